/* mels_encode: checks a spec, bounds the file's size, and hands the job to the writer of its container. */
#include "base/bounds.h"
#include "base/error.h"
#include "base/sized.h"
#include "encode/job.h"

typedef mels_status writer(mels_job *job, mels_error *error);

static writer *const writers[MELS_CONTAINER_FLAC + 1] = {
#ifndef MELS_NO_SNDFILE
    [MELS_CONTAINER_WAV] = mels_write_wav,
#endif
#ifndef MELS_NO_DECODE
    [MELS_CONTAINER_FLAC] = mels_write_flac,
#else
    NULL
#endif
};

static mels_status check_range(const char *name, int64_t value, int64_t least, int64_t most, mels_error *error) {
    if (value < least || value > most)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "%s is %lld, but must be from %lld to %lld", name, (long long)value,
                         (long long)least, (long long)most);
    return MELS_OK;
}

static mels_status check_bits(const mels_encode_spec *spec, mels_error *error) {
    const int bits = spec->bits;
    const bool is_narrow = bits == 8 || bits == 16 || bits == 24;
    const char *rule = NULL;
    if (spec->container == MELS_CONTAINER_FLAC)
        rule = spec->store == MELS_STORE_INTEGER && is_narrow ? NULL : "FLAC holds only integers, of 8, 16 or 24 bits";
    else if (spec->store == MELS_STORE_INTEGER)
        rule = is_narrow || bits == 32 ? NULL : "WAV holds integers of 8, 16, 24 or 32 bits";
    else if (spec->store == MELS_STORE_FLOAT)
        rule = bits == 32 || bits == 64 ? NULL : "WAV holds floats of 32 or 64 bits";
    else
        rule = bits == 8 ? NULL : "mu-law and A-law have 8 bits";
    return rule ? MELS_FAIL(error, MELS_ERR_ARGUMENT, "cannot store %d bits in this way: %s", bits, rule) : MELS_OK;
}

/* Fills in the defaults too. */
static mels_status check_spec(mels_encode_spec *spec, mels_error *error) {
    const bool is_flac = spec->container == MELS_CONTAINER_FLAC;
    if (!spec->channels)
        spec->channels = 1;
    if (!spec->bits)
        spec->bits = spec->store == MELS_STORE_INTEGER ? 16 : spec->store == MELS_STORE_FLOAT ? 32 : 8;
    MELS_TRY(check_range("container", spec->container, MELS_CONTAINER_WAV, MELS_CONTAINER_FLAC, error));
    MELS_TRY(check_range("store", spec->store, MELS_STORE_INTEGER, MELS_STORE_ALAW, error));
    MELS_TRY(check_range("effort", spec->effort, 0, 9, error));
    MELS_TRY(check_range("sample_rate", spec->sample_rate, 1, MELS_MAX_RATE, error));
    MELS_TRY(check_range("the number of channels", spec->channels, 1, is_flac ? 8 : MELS_MAX_CHANNELS, error));
    /* FLAC's header has 36 bits for it, and WAV ends sooner. */
    MELS_TRY(check_range("the number of samples", spec->count, 0, (INT64_C(1) << 36) - 1, error));
    MELS_TRY(check_range("channel_stride", spec->channel_stride, 0, MELS_MAX_POSITION / 2, error));
    if (spec->format != MELS_F32 && spec->format != MELS_S16 && spec->format != MELS_ENCODE_FROM_F64)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "format must be MELS_F32, MELS_S16 or MELS_ENCODE_FROM_F64");
    if (spec->count && !spec->samples)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "samples is NULL");
    return check_bits(spec, error);
}

static mels_status bound_size(const mels_encode_spec *spec, size_t *bytes, mels_error *error) {
    const bool is_flac = spec->container == MELS_CONTAINER_FLAC;
    const uint64_t values = (uint64_t)spec->count * (uint64_t)spec->channels;
    /* At worst FLAC stores samples as they are. Two more bits for each cover the frames' headers, the wider channel
     * of a stereo difference, and the error in libFLAC's estimates. WAV's header grows with the number of channels. */
    const uint64_t header = 1024 + 8 * (uint64_t)spec->channels;
    const uint64_t bound = header + values * (uint64_t)(spec->bits + (is_flac ? 2 : 0)) / 8;
    if (!is_flac && bound > UINT32_MAX)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "WAV holds at most 4 GiB: use FLAC, fewer bits, or several files");
    *bytes = (size_t)bound;
    return *bytes == bound ? MELS_OK : MELS_FAIL_MEMORY(error, "the file");
}

mels_status mels_encode(const mels_encode_spec *spec, void *file, size_t capacity, size_t *bytes, mels_error *error) {
    mels_job job = {.file = file, .capacity = capacity};
    if (!bytes)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "bytes is NULL");
    *bytes = 0;
    MELS_TRY(mels_sized_read(&job.spec, sizeof job.spec, spec, "mels_encode_spec", error));
    MELS_TRY(check_spec(&job.spec, error));
    writer *const write_file = writers[job.spec.container];
    if (!write_file)
        return MELS_FAIL(error, MELS_ERR_UNSUPPORTED, "this build of melstream cannot write %s",
                         job.spec.container == MELS_CONTAINER_FLAC ? "FLAC, which needs MELS_DECODE=ON"
                                                                   : "WAV, which needs MELS_DECODE=ON and libsndfile");
    size_t bound = 0;
    MELS_TRY(bound_size(&job.spec, &bound, error));
    const mels_status status = file ? write_file(&job, error) : MELS_OK;
    if (job.overflowed)
        return MELS_FAIL(error, MELS_ERR_CAPACITY, "the file does not fit in %zu bytes; %zu would do", capacity, bound);
    if (status == MELS_OK)
        *bytes = file ? job.size : bound;
    return status;
}
