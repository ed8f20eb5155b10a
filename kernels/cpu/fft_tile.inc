/* From a tile of frames to their bins. Every value meets the operations that it would meet in transform_one and
 * bins_of_one, so a frame's bits do not depend on which way it went. */

typedef struct tile_job {
    const mels_lane_fft *fft;
    const mels_spectrum *spectrum;
    float *z, *tile;
} tile_job;

SPECIALIZED void untangle_pair(const mels_spectrum *spectrum, ptrdiff_t k, cwide low, cwide high, float *tile,
                               mels_bin_form form) {
    cwide bins[2] = {low, high};
    untangle(bins, (cwide){wide_set(spectrum->cosines[k]), wide_set(spectrum->sines[k])});
    UNROLLED for (ptrdiff_t i = 0; i < 2; i++) {
        const ptrdiff_t bin = i ? spectrum->bins - 1 - k : k;
        if (form == MELS_COMPLEX)
            cwide_store(tile + bin * SLOT, bins[i]);
        else
            wide_store(tile + bin * WIDE, bin_size(bins[i], wide_set(spectrum->eps), form));
    }
}

/* Bins first, first + step and so on in the lower half, and their mirrors. */
static void untangle_bins(tile_job job, ptrdiff_t first, ptrdiff_t step) {
    const mels_spectrum spectrum = *job.spectrum;
    const int32_t *places = job.fft->places;
    for (ptrdiff_t k = first, half = spectrum.bins - 1; 2 * k <= half; k += step)
        untangle_pair(&spectrum, k, cwide_load(job.z + places[k]), cwide_load(job.z + places[half - k]), job.tile,
                      spectrum.form);
}

/* Butterfly q of the last pass makes outputs q, q + count and so on, whose mirrors all come of butterfly count - q. So
 * the two go on to the power together, without a store between. This takes q = first, first + step and so on. */
typedef void joint_pass(tile_job job, ptrdiff_t count, ptrdiff_t first, ptrdiff_t step);

#define JOINT_PASS(radix)                                                                                              \
    static void joint##radix(tile_job job, ptrdiff_t count, ptrdiff_t first, ptrdiff_t step) {                         \
        const mels_spectrum spectrum = *job.spectrum;                                                                  \
        const int32_t *places = job.fft->places;                                                                       \
        for (ptrdiff_t q = first; 2 * q < count; q += step) {                                                          \
            cwide in[radix], a[radix], b[radix];                                                                       \
            load_slots(job.z + places[q], SLOT, radix, in);                                                            \
            dft##radix(in, 1, a);                                                                                      \
            load_slots(job.z + places[count - q], SLOT, radix, in);                                                    \
            dft##radix(in, 1, b);                                                                                      \
            UNROLLED for (ptrdiff_t m = 0; 2 * m < (radix); m++) {                                                     \
                untangle_pair(&spectrum, m *count + q, a[m], b[(radix)-1 - m], job.tile, MELS_POWER);                  \
                if (2 * m + 1 < (radix))                                                                               \
                    untangle_pair(&spectrum, (m + 1) * count - q, b[m], a[(radix)-1 - m], job.tile, MELS_POWER);       \
            }                                                                                                          \
        }                                                                                                              \
    }

JOINT_PASS(4)
JOINT_PASS(5)
JOINT_PASS(8)

static joint_pass *joint_pass_of(const tile_job *job) {
    const int32_t radix = job->fft->passes[job->fft->pass_count - 1].radix;
    if (job->spectrum->form != MELS_POWER || job->fft->pass_count == 1)
        return NULL;
    return radix == 4 ? joint4 : radix == 5 ? joint5 : radix == 8 ? joint8 : NULL;
}

/* The mirrors of one part's outputs all lie in one other part, so the two are finished together. */
static void transform_tile(const mels_lane_fft *fft, const mels_frames *frames, const mels_spectrum *spectrum, float *z,
                           float *tile) {
    const tile_job job = {fft, spectrum, z, tile};
    const ptrdiff_t parts = fft->passes[0].radix, last = fft->passes[fft->pass_count - 1].radix;
    const ptrdiff_t count = fft->points / last;
    joint_pass *joint = joint_pass_of(&job);
    gather(*frames, 2 * (ptrdiff_t)fft->points, z);
    by_radix[parts].twiddled(z, fft->passes);
    for (ptrdiff_t part = 0; 2 * part <= parts; part++) {
        const ptrdiff_t pair[2] = {part, parts - part}, members = part == 0 || 2 * part == parts ? 1 : 2;
        for (ptrdiff_t i = 0; i < members; i++)
            run_passes(fft, fft->pass_count - (joint != NULL), z + pair[i] * fft->passes[0].span * SLOT);
        for (ptrdiff_t i = 0; i < members; i++)
            if (joint)
                joint(job, count, pair[i] ? pair[i] : parts, parts);
            else
                untangle_bins(job, pair[i], parts);
    }
    /* One or two butterflies are their own mirrors. */
    for (ptrdiff_t q = 0; joint && 2 * q <= count; q += (count + 1) / 2) {
        by_radix[last].last(z + fft->places[q], 1);
        untangle_bins(job, q, count);
    }
}
