#include "decode/ffmpeg/loader.h"

#include "os/library.h"
#include "os/lock.h"

#include <string.h>

static const mels_av_calls *load(void) {
    const mels_av_calls *(*module)(void);
    void *library = mels_library_load(MELS_LIBAV_FILE, "MELSTREAM_LIBAV");
    if (!library || !mels_library_bind(library, "mels_av_module", &module))
        return NULL;
    return strcmp(module()->release, MELS_VERSION) == 0 ? module() : NULL;
}

/* A failure is not remembered: it may have been for want of memory or descriptors. */
const mels_av_calls *mels_load_libav(void) {
    static const mels_av_calls *loaded;
    mels_lock(MELS_LOCK_DECODE);
    if (!loaded)
        loaded = load();
    const mels_av_calls *calls = loaded;
    mels_unlock(MELS_LOCK_DECODE);
    return calls;
}
