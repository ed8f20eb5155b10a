/* WAV, through libsndfile. Samples reach it already rounded and clipped, so that FLAC and WAV hold the same values. */
#include "base/error.h"
#include "encode/job.h"
#include "os/lock.h"

#include <float.h>
#include <math.h>
#include <sndfile.h>
#include <stdio.h>

static sf_count_t give_length(void *job) {
    return (sf_count_t)((const mels_job *)job)->size;
}

static sf_count_t give_position(void *job) {
    return (sf_count_t)((const mels_job *)job)->at;
}

static sf_count_t seek_bytes(sf_count_t offset, int whence, void *job) {
    offset += whence == SEEK_SET ? 0 : whence == SEEK_CUR ? give_position(job) : give_length(job);
    ((mels_job *)job)->at = (size_t)offset;
    return offset;
}

static sf_count_t write_bytes(const void *data, sf_count_t bytes, void *job) {
    return mels_job_write(job, data, (size_t)bytes) ? bytes : 0;
}

static int subtype_of(const mels_encode_spec *spec) {
    static const int integers[] = {SF_FORMAT_PCM_U8, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24, SF_FORMAT_PCM_32};
    if (spec->store == MELS_STORE_INTEGER)
        return integers[spec->bits / 8 - 1];
    if (spec->store == MELS_STORE_FLOAT)
        return spec->bits == 32 ? SF_FORMAT_FLOAT : SF_FORMAT_DOUBLE;
    return spec->store == MELS_STORE_MULAW ? SF_FORMAT_ULAW : SF_FORMAT_ALAW;
}

static mels_status write_floats(SNDFILE *file, mels_job *job, mels_error *error) {
    double values[MELS_JOB_BLOCK];
    int64_t count;
    MELS_TRY(mels_job_take(job, values, &count, error));
    if (job->spec.bits == 32 && job->spec.format == MELS_ENCODE_FROM_F64)
        for (int64_t i = 0; i < count * job->spec.channels; i++)
            values[i] = fmax(-(double)FLT_MAX, fmin(values[i], (double)FLT_MAX));
    sf_writef_double(file, values, count);
    return MELS_OK;
}

static mels_status write_integers(SNDFILE *file, mels_job *job, mels_error *error) {
    const bool is_linear = job->spec.store == MELS_STORE_INTEGER;
    const int bits = is_linear ? job->spec.bits : 16;
    int32_t values[MELS_JOB_BLOCK];
    int64_t count;
    MELS_TRY(mels_job_take_integers(job, bits, values, &count, error));
    /* libsndfile takes the top bits of an int. For mu-law and A-law, it gives the lowest int the wrong sign. */
    const int32_t lowest = is_linear ? INT32_MIN : -INT16_MAX;
    for (int64_t i = 0; i < count * job->spec.channels; i++)
        values[i] = (values[i] < lowest ? lowest : values[i]) * (1 << (32 - bits));
    sf_writef_int(file, values, count);
    return MELS_OK;
}

mels_status mels_write_wav(mels_job *job, mels_error *error) {
    const mels_encode_spec *spec = &job->spec;
    SF_VIRTUAL_IO io = {.get_filelen = give_length, .seek = seek_bytes, .write = write_bytes, .tell = give_position};
    SF_INFO info = {
        .samplerate = spec->sample_rate, .channels = spec->channels, .format = SF_FORMAT_WAV | subtype_of(spec)};
    /* Opening writes its error and its log to variables of the process. */
    mels_lock(MELS_LOCK_DECODE);
    SNDFILE *file = sf_open_virtual(&io, SFM_WRITE, &info, job);
    mels_unlock(MELS_LOCK_DECODE);
    if (!file)
        return MELS_FAIL_MEMORY(error, "libsndfile");
    /* That chunk holds the time of day, so equal samples would give different files. */
    sf_command(file, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE);

    mels_status status = MELS_OK;
    while (status == MELS_OK && job->taken < spec->count && !job->overflowed) {
        status = spec->store == MELS_STORE_FLOAT ? write_floats(file, job, error) : write_integers(file, job, error);
        if (status == MELS_OK && sf_error(file) != SF_ERR_NO_ERROR)
            status = MELS_FAIL(error, MELS_ERR_IO, "libsndfile failed: %s", sf_error_number(sf_error(file)));
    }
    sf_close(file);
    return status;
}
