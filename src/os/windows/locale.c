#include "os/locale.h"

#include "base/error.h"
#include "base/memory.h"

#include <locale.h>
#include <string.h>

typedef struct former_locale {
    int scope; /* the thread's own, or the program's */
    char name[256];
} former_locale;

mels_status mels_locale_enter(void **saved, mels_error *error) {
    *saved = NULL;
    if (strcmp(localeconv()->decimal_point, ".") == 0)
        return MELS_OK;
    former_locale *former = mels_alloc(sizeof *former);
    if (!former)
        return MELS_FAIL_MEMORY(error, "a locale");
    former->scope = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    strncpy_s(former->name, sizeof former->name, setlocale(LC_NUMERIC, NULL), _TRUNCATE);
    setlocale(LC_NUMERIC, "C");
    *saved = former;
    return MELS_OK;
}

void mels_locale_leave(void *saved) {
    former_locale *former = saved;
    if (!former)
        return;
    setlocale(LC_NUMERIC, former->name);
    _configthreadlocale(former->scope);
    mels_dealloc(former);
}
