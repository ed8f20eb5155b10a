/* libsndfile, for the compressed encodings of WAV, AIFF, CAF and AU, and for rarer containers. */
#include "base/bounds.h"
#include "decode/decoder.h"
#include "os/lock.h"

#include <errno.h>
#include <sndfile.h>
#include <stdio.h>
#include <string.h>

typedef struct sndfile {
    mels_decoder decoder;
    SNDFILE *file;
    int64_t start; /* libsndfile sees nothing outside these: it loses audio behind a tag, and plays one behind audio */
    int64_t end;
    int64_t at;
} sndfile;

static sf_count_t give_length(void *user) {
    const sndfile *self = user;
    return self->end - self->start;
}

static sf_count_t give_position(void *user) {
    return ((const sndfile *)user)->at;
}

static sf_count_t seek_bytes(sf_count_t offset, int whence, void *user) {
    sndfile *self = user;
    const int64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? self->at : give_length(self);
    if (offset < -from || offset > MELS_MAX_POSITION - from)
        return -1;
    return self->at = from + offset;
}

static sf_count_t give_bytes(void *buffer, sf_count_t bytes, void *user) {
    sndfile *self = user;
    sf_count_t done = 0;
    bytes = mels_min(bytes, give_length(self) - self->at);
    for (sf_count_t got = 1; got && done < bytes; done += got, self->at += got)
        got = (sf_count_t)mels_input_read(self->decoder.input, self->start + self->at, (char *)buffer + done,
                                          (size_t)(bytes - done));
    return done;
}

static mels_status read_sndfile(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count) {
    const sndfile *self = (const sndfile *)decoder;
    *count = decoder->format == MELS_S16 ? sf_readf_short(self->file, samples, capacity)
                                         : sf_readf_float(self->file, samples, capacity);
    if (sf_error(self->file) != SF_ERR_NO_ERROR)
        return mels_decoder_damage(decoder, MELS_CAUSE_CODEC_STOPS, sf_error_number(sf_error(self->file)));
    if (!*count && decoder->position < decoder->length)
        return mels_decoder_ended_early(decoder, decoder->position, decoder->length);
    return MELS_OK;
}

/* Encodings whose state runs on from block to block either refuse to seek or land on other samples. */
static bool seeks_exactly(int format) {
    const int encoding = format & SF_FORMAT_SUBMASK;
    const bool in_blocks = encoding == SF_FORMAT_IMA_ADPCM || encoding == SF_FORMAT_MS_ADPCM;
    return encoding <= SF_FORMAT_ALAW || (in_blocks && (format & SF_FORMAT_TYPEMASK) != SF_FORMAT_AIFF);
}

static mels_status skip_sndfile(mels_decoder *decoder, int64_t count) {
    const sndfile *self = (const sndfile *)decoder;
    count = mels_min(count, decoder->length - 1);
    if (count <= decoder->position || decoder->cannot_skip)
        return MELS_OK;
    if (sf_seek(self->file, count, SEEK_SET) != count)
        return MELS_FAIL_RUINED(decoder->report, MELS_CAUSE_FAILED_SEEK, NULL, NULL);
    decoder->position = count;
    return MELS_OK;
}

static void release_sndfile(mels_decoder *decoder) {
    const sndfile *self = (const sndfile *)decoder;
    if (self->file)
        sf_close(self->file);
}

static bool fits_16_bits(int format) {
    static const int wider[] = {SF_FORMAT_PCM_24,  SF_FORMAT_PCM_32,  SF_FORMAT_FLOAT,
                                SF_FORMAT_DOUBLE,  SF_FORMAT_DWVW_24, SF_FORMAT_DWVW_N,
                                SF_FORMAT_ALAC_20, SF_FORMAT_ALAC_24, SF_FORMAT_ALAC_32};
    for (size_t i = 0; i < sizeof wider / sizeof *wider; i++)
        if ((format & SF_FORMAT_SUBMASK) == wider[i])
            return false;
    return true;
}

static void name_codec(mels_decoder *decoder, int format) {
    SF_FORMAT_INFO encoding = {.format = format & SF_FORMAT_SUBMASK};
    const size_t container = strcspn(decoder->codec, ",");
    if (sf_command(NULL, SFC_GET_FORMAT_INFO, &encoding, sizeof encoding) == 0)
        snprintf(decoder->codec + container, sizeof decoder->codec - container, ", %s", encoding.name);
}

mels_status mels_sndfile_open(mels_opening *opening) {
    static const mels_decoder_calls calls = {
        .read = read_sndfile, .skip = skip_sndfile, .release = release_sndfile, .restart = mels_decoder_skip_on};
    /* libsndfile seeks; and a caller's function, run under the lock, could wait for a thread that is forking. */
    MELS_TRY(mels_input_spool(opening->input));
    sndfile *self = mels_decoder_create(opening, sizeof *self, &calls);
    if (!self)
        return MELS_ERR_MEMORY;
    self->start = opening->start;
    self->end = opening->end;
    SF_VIRTUAL_IO io = {.get_filelen = give_length, .seek = seek_bytes, .read = give_bytes, .tell = give_position};
    SF_INFO info = {0};
    /* Opening writes its error and its log to variables of the process. */
    mels_lock(MELS_LOCK_DECODE);
    errno = 0;
    self->file = sf_open_virtual(&io, SFM_READ, &info, self);
    const bool out_of_memory = errno == ENOMEM;
    mels_unlock(MELS_LOCK_DECODE);
    if (!self->file)
        return out_of_memory ? MELS_FAIL_MEMORY(&opening->report->error, "libsndfile") : MELS_DECLINED;
    self->decoder.format = fits_16_bits(info.format) ? MELS_S16 : MELS_F32;
    self->decoder.length = mels_min(info.frames, MELS_MAX_POSITION);
    self->decoder.cannot_skip = !info.seekable || !seeks_exactly(info.format);
    name_codec(&self->decoder, info.format);
    return mels_decoder_set_signal(&self->decoder, info.samplerate, info.channels);
}
