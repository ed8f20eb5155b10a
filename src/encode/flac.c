/* FLAC, through libFLAC's encoder. */
#include "base/error.h"
#include "encode/job.h"

#include <FLAC/stream_encoder.h>

static FLAC__StreamEncoderWriteStatus write_bytes(const FLAC__StreamEncoder *encoder, const FLAC__byte data[],
                                                  size_t bytes, uint32_t samples, uint32_t frame, void *job) {
    (void)encoder, (void)samples, (void)frame;
    return mels_job_write(job, data, bytes) ? FLAC__STREAM_ENCODER_WRITE_STATUS_OK
                                            : FLAC__STREAM_ENCODER_WRITE_STATUS_FATAL_ERROR;
}

/* At the end, the encoder goes back to put the length and the checksum into the header. */
static FLAC__StreamEncoderSeekStatus seek_bytes(const FLAC__StreamEncoder *encoder, FLAC__uint64 offset, void *job) {
    (void)encoder;
    ((mels_job *)job)->at = (size_t)offset;
    return FLAC__STREAM_ENCODER_SEEK_STATUS_OK;
}

static FLAC__StreamEncoderTellStatus give_position(const FLAC__StreamEncoder *encoder, FLAC__uint64 *offset,
                                                   void *job) {
    (void)encoder;
    *offset = ((const mels_job *)job)->at;
    return FLAC__STREAM_ENCODER_TELL_STATUS_OK;
}

static mels_status encode_all(FLAC__StreamEncoder *encoder, mels_job *job, mels_error *error) {
    const mels_encode_spec *spec = &job->spec;
    FLAC__stream_encoder_set_channels(encoder, (uint32_t)spec->channels);
    FLAC__stream_encoder_set_bits_per_sample(encoder, (uint32_t)spec->bits);
    FLAC__stream_encoder_set_sample_rate(encoder, (uint32_t)spec->sample_rate);
    FLAC__stream_encoder_set_streamable_subset(encoder, false); /* which would rule out some high rates */
    if (spec->effort)
        FLAC__stream_encoder_set_compression_level(encoder, (uint32_t)spec->effort - 1);
    const FLAC__StreamEncoderInitStatus started =
        FLAC__stream_encoder_init_stream(encoder, write_bytes, seek_bytes, give_position, NULL, job);
    if (started == FLAC__STREAM_ENCODER_INIT_STATUS_INVALID_SAMPLE_RATE)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "FLAC cannot hold a rate of %d Hz", spec->sample_rate);

    bool is_sound = started == FLAC__STREAM_ENCODER_INIT_STATUS_OK;
    while (is_sound && job->taken < spec->count) {
        int32_t values[MELS_JOB_BLOCK];
        int64_t count;
        MELS_TRY(mels_job_take_integers(job, spec->bits, values, &count, error));
        is_sound = FLAC__stream_encoder_process_interleaved(encoder, values, (uint32_t)count);
    }
    /* With checked settings, only memory can run out, or the file's room, which the caller looks at. */
    return is_sound && FLAC__stream_encoder_finish(encoder) ? MELS_OK : MELS_FAIL_MEMORY(error, "libFLAC");
}

mels_status mels_write_flac(mels_job *job, mels_error *error) {
    FLAC__StreamEncoder *encoder = FLAC__stream_encoder_new();
    if (!encoder)
        return MELS_FAIL_MEMORY(error, "libFLAC");
    const mels_status status = encode_all(encoder, job, error);
    FLAC__stream_encoder_delete(encoder);
    return status;
}
