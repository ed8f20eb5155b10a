#include "os/stdfile.h"

#include "base/error.h"

#include <errno.h>
#include <sys/stat.h>

mels_status mels_stdfile_open(const char *path, FILE **file, mels_error *error) {
    *file = fopen(path, "rbe");
    return *file ? MELS_OK : MELS_FAIL_OS(error, errno, "cannot open it");
}

int64_t mels_stdfile_bytes(FILE *file) {
    struct stat facts;
    return fstat(fileno(file), &facts) == 0 && S_ISREG(facts.st_mode) ? facts.st_size : -1;
}

bool mels_is_folder(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}
