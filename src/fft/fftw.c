#include "base/memory.h"
#include "fft/complex.h"

#include "base/arena.h"
#include "os/lock.h"

#include <fftw3.h>

/* FFTW's estimate prefers code that works its twiddles out to code that loads them, which is faster. For the usual
 * sizes it is therefore told of a measured plan: always the same one, so that results do not vary from run to run.
 * Another version of FFTW, or a processor without AVX, refuses the advice and keeps its estimate. */
static void advise(int32_t size, int direction) {
#ifdef MELS_PRIVATE_FFTW
    static const struct {
        int32_t size;
        const char *wisdom;
    } measured[] = {
#include "fft/wisdom.inc"
    };
    for (size_t i = 0; i < sizeof measured / sizeof *measured; i++)
        if (measured[i].size == size && direction == MELS_FORWARD)
            fftwf_import_wisdom_from_string(measured[i].wisdom);
#else
    (void)size, (void)direction; /* A shared planner's wisdom is the host's. */
#endif
}

mels_fft *mels_fft_create(int32_t size, int direction) {
    /* The planner looks at where these arrays lie, but never into them. */
    const size_t bytes = (size_t)size * sizeof(fftwf_complex) + MELS_ALIGNMENT;
    char *memory = mels_alloc(2 * bytes);
    if (!memory)
        return NULL;
    mels_lock(MELS_LOCK_PLANNER);
    advise(size, direction);
    /* Out of place, since in-place plans allocate. Estimated, since measured plans differ from run to run. */
    fftwf_plan plan = fftwf_plan_dft_1d(size, (fftwf_complex *)mels_align(memory),
                                        (fftwf_complex *)mels_align(memory + bytes), direction, FFTW_ESTIMATE);
#ifdef MELS_PRIVATE_FFTW
    /* The planner remembers every size that it has seen, which would be slow growth. */
    fftwf_forget_wisdom();
#endif
    mels_unlock(MELS_LOCK_PLANNER);
    mels_dealloc(memory);
    return (mels_fft *)plan;
}

void mels_fft_destroy(mels_fft *fft) {
    if (!fft)
        return;
    mels_lock(MELS_LOCK_PLANNER);
    fftwf_destroy_plan((fftwf_plan)fft);
    mels_unlock(MELS_LOCK_PLANNER);
}

const char *mels_fft_name(void) {
    return "fftw";
}

size_t mels_fft_bytes(int32_t size) {
    return (size_t)size * 2 * sizeof(fftwf_complex) + 8192;
}

void mels_fft_run(const mels_fft *fft, const float *in, float *out) {
    fftwf_execute_dft((fftwf_plan)fft, (fftwf_complex *)in, (fftwf_complex *)out);
}
