/* Uncompressed samples, from any container with a layout. Pipes are read as they come. */
#include "decode/io/bytes.h"
#include "decode/io/tags.h"
#include "decode/pcm/layout.h"
#include "os/compiler.h"

#include <stdio.h>

typedef struct pcm {
    mels_decoder decoder;
    mels_layout layout;
    int64_t sample_bytes;
    int64_t at;
    int64_t end;          /* of this run of audio; MELS_UNSIZED until a pipe's end is in sight */
    int64_t searched;     /* in a pipe, no tag before this ends the audio */
    bool is_settled;      /* `end` has been checked against the input's size */
    bool last_run;        /* nothing behind `end` is audio */
    int16_t of_byte[256]; /* what each value of a one-byte encoding stands for */
} pcm;

/* ITU-T G.711: a sign, three bits of exponent and four of mantissa. */
static int from_ulaw(int byte) {
    const int code = ~byte, size = ((((code & 15) << 3) + 132) << (code >> 4 & 7)) - 132;
    return code & 128 ? -size : size;
}

static int from_alaw(int byte) {
    const int code = byte ^ 0x55, exponent = code >> 4 & 7, mantissa = ((code & 15) << 4) + 8;
    const int size = exponent ? (mantissa + 256) << (exponent - 1) : mantissa;
    return code & 128 ? size : -size;
}

static void tabulate_bytes(pcm *self) {
    const mels_encoding encoding = self->layout.encoding;
    for (int byte = 0; byte < 256; byte++)
        self->of_byte[byte] = (int16_t)(encoding == MELS_ENCODING_ULAW   ? from_ulaw(byte)
                                        : encoding == MELS_ENCODING_ALAW ? from_alaw(byte)
                                        : encoding == MELS_ENCODING_U8   ? (byte - 128) * 256
                                                                         : ((byte ^ 128) - 128) * 256);
}

static inline float from_int32(uint32_t bits) {
    return (float)(int32_t)bits * 0x1p-31F;
}

/* Inlined once for each byte order, so that the loops hold no branch. */
MELS_SPECIALIZED void unpack_wide(mels_encoding encoding, bool big, const uint8_t *restrict p, int64_t values,
                                  void *restrict output) {
    float *floats = output;
    if (encoding == MELS_ENCODING_S16)
        for (int64_t i = 0; i < values; i++)
            ((int16_t *)output)[i] = (int16_t)mels_u16(p + 2 * i, big);
    else if (encoding == MELS_ENCODING_S24)
        for (int64_t i = 0; i < values; i++, p += 3)
            floats[i] = from_int32(mels_u16(p + !big, big) << 16 | (uint32_t)p[big ? 2 : 0] << 8);
    else if (encoding == MELS_ENCODING_S24_IN_32)
        for (int64_t i = 0; i < values; i++)
            floats[i] = from_int32(mels_u32(p + 4 * i, big) << 8);
    else if (encoding == MELS_ENCODING_S32)
        for (int64_t i = 0; i < values; i++)
            floats[i] = from_int32(mels_u32(p + 4 * i, big));
    else if (encoding == MELS_ENCODING_F32)
        for (int64_t i = 0; i < values; i++) {
            const uint32_t bits = mels_u32(p + 4 * i, big);
            memcpy(floats + i, &bits, sizeof bits);
        }
    else
        for (int64_t i = 0; i < values; i++) {
            const uint64_t bits = big ? mels_be64(p + 8 * i) : mels_le64(p + 8 * i);
            double value;
            memcpy(&value, &bits, sizeof value);
            floats[i] = (float)value;
        }
}

static bool needs_no_unpacking(const mels_layout *layout) {
    return (layout->encoding == MELS_ENCODING_S16 || layout->encoding == MELS_ENCODING_F32) &&
           layout->big_endian == MELS_BIG_ENDIAN;
}

static void unpack(const pcm *self, const uint8_t *data, int64_t samples, void *output) {
    const mels_layout *layout = &self->layout;
    const int64_t values = samples * layout->channels;
    if (needs_no_unpacking(layout))
        memcpy(output, data, (size_t)(samples * self->sample_bytes));
    else if (mels_encoding_bytes(layout->encoding) == 1)
        for (int64_t i = 0; i < values; i++)
            ((int16_t *)output)[i] = self->of_byte[data[i]];
    else if (layout->big_endian)
        unpack_wide(layout->encoding, true, data, values, output);
    else
        unpack_wide(layout->encoding, false, data, values, output);
}

/* Once the input's size is known: finds where audio of unknown length ends, and holds a header to its promise. */
static mels_status settle_end(pcm *self) {
    mels_decoder *decoder = &self->decoder;
    const mels_layout *layout = &self->layout;
    const int64_t size = decoder->input->size;
    if (size < 0)
        return MELS_OK;
    bool is_cut = false;
    const int64_t end =
        layout->is_raw ? size : mels_find_audio_end(decoder->input, decoder->report, layout, self->at, &is_cut);
    const int64_t held = end - layout->start, promised = layout->bytes / self->sample_bytes;
    self->last_run = end != self->end;
    self->is_settled = true;
    self->end = end;
    if (layout->is_raw && held % self->sample_bytes) {
        const int64_t samples = held / self->sample_bytes;
        const mels_damage damage =
            mels_damage_of_numbers(MELS_CAUSE_CUT_SAMPLE, (double)samples / decoder->rate, held, self->sample_bytes);
        return mels_report_damage(decoder->report, &damage);
    }
    if (is_cut && held / self->sample_bytes < promised)
        return mels_decoder_ended_early(decoder, held / self->sample_bytes, promised);
    return size < layout->start ? mels_decoder_damage(decoder, MELS_CAUSE_CUT_HEADER, NULL) : MELS_OK;
}

static int32_t format_of(const mels_layout *layout) {
    return mels_encoding_bytes(layout->encoding) <= 2 ? MELS_S16 : MELS_F32;
}

static mels_status begin_run(pcm *self, const mels_layout *layout) {
    self->layout = *layout;
    self->sample_bytes = mels_encoding_bytes(layout->encoding) * layout->channels;
    self->decoder.is_integer = layout->encoding != MELS_ENCODING_F32 && layout->encoding != MELS_ENCODING_F64;
    if (mels_encoding_bytes(layout->encoding) == 1)
        tabulate_bytes(self);
    self->at = layout->start;
    self->end = layout->bytes == MELS_UNSIZED ? MELS_UNSIZED : layout->start + layout->bytes;
    self->last_run = self->is_settled = false;
    return settle_end(self);
}

static mels_status begin_next_run(pcm *self) {
    mels_decoder *decoder = &self->decoder;
    mels_layout next = self->layout;
    bool found;
    /* A run of less than a sample has not been read, so a pipe may end before it. */
    if (!self->is_settled && !mels_input_peek(decoder->input, self->end, 1))
        MELS_TRY(settle_end(self));
    if (self->last_run)
        return MELS_OK;
    self->last_run = true;
    if (!next.riff_end)
        return mels_check_tail(decoder->input, decoder->report, &next);
    MELS_TRY(mels_wav_sequel(decoder->input, decoder->report, &next, &found));
    if (!found)
        return MELS_OK;
    if (!mels_encoding_bytes(next.encoding) || next.channels < 1 || next.channels > MELS_MAX_CHANNELS)
        return mels_decoder_damage(decoder, MELS_CAUSE_SECOND_WAV_ENCODING, NULL);
    if (next.rate != decoder->rate || next.channels != decoder->channels || next.encoding != self->layout.encoding)
        MELS_TRY(mels_decoder_change(decoder, next.rate, next.channels, format_of(&next)));
    if (next.start == self->end) {
        mels_doubt(decoder->report, "its header's size is out of date: what follows at %.3f s was read as audio too",
                   mels_decoder_seconds(decoder));
        next.start = self->at; /* that size may have fallen within a sample */
    }
    return begin_run(self, &next);
}

static bool run_is_over(const pcm *self) {
    return self->end != MELS_UNSIZED && self->end - self->at < self->sample_bytes;
}

/* A tag too long to be held back may begin among the `bytes` at `data`. If so, this reads past it, which shows whether
 * the pipe ends there, and returns true: `data` is then gone. */
static bool looks_past_tag(pcm *self, const uint8_t *data, int64_t bytes) {
    mels_input *input = self->decoder.input;
    const int64_t known = mels_clamp(self->searched - self->at, 0, bytes);
    const int64_t tag = self->at + known + (int64_t)mels_find_tag(data + known, (size_t)(bytes - known));
    if (tag == self->at + bytes || (self->end != MELS_UNSIZED && tag >= self->end))
        return false;
    self->searched = tag + 1;
    mels_input_keep_from(input, self->at);
    mels_input_peek(input, mels_skip_tags(input, tag), MELS_TRAILER_BYTES);
    mels_input_commit(input);
    return true;
}

/* Delivers what a pipe has at hand, short of anything that may prove to be a tag at its end. If that leaves no sample,
 * it waits for more bytes and delivers nothing. */
static int64_t read_before_trailer(pcm *self, void *samples, int64_t capacity) {
    enum { TAG_SIGNS = 32 /* bytes: a chunk's header, and that of the tag in it */ };
    mels_input *input = self->decoder.input;
    const uint8_t *data;
    const int64_t there = (int64_t)mels_input_view(input, self->at, (size_t)self->sample_bytes, &data);
    const int64_t ready = mels_bytes_before_trailer(data, there, capacity * self->sample_bytes) / self->sample_bytes;
    if (!ready)
        mels_input_peek(input, self->at + there, 1);
    if (!ready || looks_past_tag(self, data, mels_min(ready * self->sample_bytes + TAG_SIGNS, there)))
        return 0;
    unpack(self, data, ready, samples);
    return ready;
}

/* Delivers what is at hand of this run, which may be nothing when its end has only now come in sight. */
static mels_status read_run(pcm *self, void *samples, int64_t capacity, int64_t *count) {
    mels_input *input = self->decoder.input;
    if (!self->is_settled && input->size >= 0)
        return settle_end(self);
    if (self->end != MELS_UNSIZED)
        capacity = mels_min(capacity, (self->end - self->at) / self->sample_bytes);
    if (!input->is_pipe && needs_no_unpacking(&self->layout))
        *count = (int64_t)mels_input_read(input, self->at, samples, (size_t)(capacity * self->sample_bytes)) /
                 self->sample_bytes;
    if (!self->is_settled && !self->layout.is_raw) {
        *count = read_before_trailer(self, samples, capacity);
    } else if (!*count) {
        const uint8_t *data;
        const int64_t there = (int64_t)mels_input_view(input, self->at, (size_t)self->sample_bytes, &data);
        unpack(self, data, *count = mels_min(there / self->sample_bytes, capacity), samples);
    }
    self->at += *count * self->sample_bytes;
    return input->failure.status;
}

static bool has_more(const pcm *self) {
    return !(run_is_over(self) && self->last_run) && !mels_decoder_is_paused(&self->decoder);
}

static mels_status read_pcm(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count) {
    pcm *self = (pcm *)decoder;
    while (!*count && has_more(self))
        MELS_TRY(run_is_over(self) ? begin_next_run(self) : read_run(self, samples, capacity, count));
    return MELS_OK;
}

static mels_status skip_pcm(mels_decoder *decoder, int64_t count) {
    pcm *self = (pcm *)decoder;
    while (!decoder->input->is_pipe && decoder->position < count && has_more(self)) {
        if (run_is_over(self)) {
            MELS_TRY(begin_next_run(self));
            continue;
        }
        const int64_t step = mels_min(count - decoder->position, (self->end - self->at) / self->sample_bytes);
        self->at += step * self->sample_bytes;
        decoder->position += step;
    }
    return MELS_OK;
}

/* Counts a file's samples by skipping a copy of the decoder to the end, which also finds damage in later runs. */
static mels_status measure(pcm *self) {
    if (self->decoder.input->is_pipe) {
        const bool is_open =
            self->end == MELS_UNSIZED || (!self->is_settled && mels_layout_has_round_size(&self->layout));
        self->decoder.length = is_open ? -1 : (self->end - self->at) / self->sample_bytes;
        return MELS_OK;
    }
    pcm scout = *self;
    MELS_TRY(skip_pcm(&scout.decoder, MELS_MAX_POSITION));
    self->decoder.length = scout.decoder.change.is_due ? -1 : scout.decoder.position;
    return MELS_OK;
}

mels_status mels_pcm_open(mels_opening *opening, const mels_layout *layout) {
    static const mels_decoder_calls calls = {.read = read_pcm, .skip = skip_pcm, .restart = mels_decoder_skip_on};
    pcm *self = mels_decoder_create(opening, sizeof *self, &calls);
    if (!self)
        return MELS_ERR_MEMORY;
    mels_decoder *decoder = &self->decoder;
    MELS_TRY(mels_decoder_set_signal(decoder, layout->rate, layout->channels));
    decoder->speakers = mels_speakers_of_mask(layout->speaker_mask, layout->channels);
    decoder->format = format_of(layout);
    decoder->cannot_skip = opening->input->is_pipe;
    snprintf(decoder->codec, sizeof decoder->codec, "%s, %s", opening->name, mels_encoding_name(layout->encoding));
    MELS_TRY(begin_run(self, layout));
    return measure(self);
}
