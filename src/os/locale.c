#include "os/locale.h"

#include "base/error.h"

#include <locale.h>

mels_status mels_locale_enter(void **saved, mels_error *error) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return MELS_FAIL_MEMORY(error, "a locale");
    *saved = uselocale(plain);
    return MELS_OK;
}

void mels_locale_leave(void *saved) {
    freelocale(uselocale(saved));
}
