#include "base/isa.h"

#include "base/error.h"
#include "os/system.h"

#include <stdio.h>
#include <string.h>

mels_status mels_isa_choose(const mels_kernels **kernels, mels_error *error) {
    const char *wanted = mels_os_variable("MELSTREAM_ISA");
    for (size_t i = 0; (*kernels = mels_kernels_at(i)) != NULL; i++)
        if (!wanted || strcmp(wanted, (*kernels)->name) == 0)
            return MELS_OK;
    char names[64] = "";
    for (size_t i = 0; mels_kernels_at(i); i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? " or " : "",
                 mels_kernels_at(i)->name);
    return MELS_FAIL(error, MELS_ERR_UNSUPPORTED, "MELSTREAM_ISA is \"%.40s\", but this processor runs %s", wanted,
                     names);
}
