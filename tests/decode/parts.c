/* decode_parts FILE KEEP START:LENGTH...: reads parts through one decoder, which is restarted for each, and writes
 * their samples as they are to standard output. Standard error gets a line for each: its origin, where the decoder
 * stood after the restart, the samples that it had, whether the file had to be opened again, the bytes read so far,
 * and on Linux the samples that libopus has decoded so far.
 */
#include "base/bounds.h"
#include "decode/decoder.h"
#include "decode/source.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BLOCK = 1 << 14 };

static int fd;
static int64_t bytes_read, opus_samples;

#ifdef COUNTS_OPUS
/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
typedef int opus_decoding(void *decoder, const unsigned char *packet, int32_t bytes, float *samples, int room, int fec);
opus_decoding __real_opus_multistream_decode_float;
__attribute__((visibility("default"))) opus_decoding __wrap_opus_multistream_decode_float;

int __wrap_opus_multistream_decode_float(void *decoder, const unsigned char *packet, int32_t bytes, float *samples,
                                         int room, int fec) {
    const int count = __real_opus_multistream_decode_float(decoder, packet, bytes, samples, room, fec);
    opus_samples += mels_max(count, 0);
    return count;
}
/* NOLINTEND(bugprone-reserved-identifier) */
#endif

static int64_t read_bytes(void *user, void *buffer, size_t bytes) {
    (void)user;
    const int64_t got = read(fd, buffer, bytes);
    bytes_read += got;
    return got;
}

static int64_t seek_bytes(void *user, int64_t offset, int whence) {
    (void)user;
    return lseek(fd, offset, whence);
}

/* Reads up to the sample `end`, and writes to `output` unless that is NULL. */
static mels_status read_to(mels_decoder *decoder, int64_t end, FILE *output) {
    static float block[BLOCK];
    for (int64_t count = 1; count && decoder->position < end;) {
        MELS_TRY(
            mels_decoder_read(decoder, block, mels_min(end - decoder->position, BLOCK / decoder->channels), &count));
        if (output)
            fwrite(block, mels_sample_bytes(decoder->format, decoder->channels), (size_t)count, output);
    }
    return MELS_OK;
}

static mels_status read_part(const mels_source_spec *spec, mels_source **source, int64_t start, int64_t length) {
    mels_decoder *decoder = *source ? (mels_decoder *)mels_source_decoder(*source) : NULL;
    mels_status status = MELS_DECLINED;
    if (decoder && decoder->calls->restart)
        status = decoder->calls->restart(decoder, mels_min(start, decoder->limit));
    const bool is_opened = status == MELS_DECLINED;
    if (is_opened) {
        mels_source_close(*source);
        lseek(fd, 0, SEEK_SET);
        MELS_TRY(mels_source_open(spec, source, NULL));
        decoder = (mels_decoder *)mels_source_decoder(*source);
        status = decoder->calls->skip(decoder, mels_min(start, decoder->limit));
    }
    MELS_TRY(status);
    const int64_t landed = decoder->position;
    MELS_TRY(read_to(decoder, start, NULL));
    MELS_TRY(read_to(decoder, start + length, stdout));
    fprintf(stderr, "%" PRId64 " %" PRId64 " %" PRId64 " %d %" PRId64 " %" PRId64 "\n",
            decoder->calls->origin ? decoder->calls->origin(decoder, start) : 0, landed,
            mels_max(decoder->position - start, 0), is_opened, bytes_read, opus_samples);
    return MELS_OK;
}

int main(int argc, char **argv) {
    if (argc < 3 || (fd = open(argv[1], O_RDONLY | O_CLOEXEC)) < 0)
        return EXIT_FAILURE;
    const mels_source_spec spec = {.size = sizeof spec,
                                   .from = MELS_FROM_CALLBACKS,
                                   .read = read_bytes,
                                   .seek = seek_bytes,
                                   .on_damage = argv[2][0] == '1' ? MELS_DAMAGE_KEEP : MELS_DAMAGE_ERROR,
                                   .silence_ffmpeg = 1};
    mels_source *source = NULL;
    mels_status status = MELS_OK;
    for (int i = 3; i < argc && status == MELS_OK; i++) {
        char *colon;
        const int64_t start = strtoll(argv[i], &colon, 10);
        status = read_part(&spec, &source, start, strtoll(colon + 1, NULL, 10));
    }
    mels_source_close(source);
    return (int)status;
}
