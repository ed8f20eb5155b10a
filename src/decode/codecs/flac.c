/* FLAC, through libFLAC. We walk the metadata ourselves and show libFLAC the STREAMINFO block alone, so that pictures
 * and seek tables cost no memory; and we look between frames, to tell tags from damage. Between two frames,
 * the lanes (flac_lanes.h) may take over. libFLAC then starts afresh at the first frame that they do not give. */
#include "base/memory.h"
#include "decode/codecs/flac_lanes.h"
#include "decode/decoder.h"
#include "decode/io/bytes.h"
#include "decode/io/tags.h"
#include "os/compiler.h"

#include <FLAC/stream_decoder.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MARKER = 4,
    BLOCK_HEADER = 4,
    PREAMBLE = MARKER + BLOCK_HEADER + 34,  /* up to the end of STREAMINFO */
    BLOCKS_AT = MARKER + BLOCK_HEADER,      /* 16 bits each of the least and the most samples in a frame */
    SIGNAL_AT = MARKER + BLOCK_HEADER + 10, /* 20 bits of rate, 3 of channels, 5 of depth, 36 of length */
    FEED_BYTES = MELS_INPUT_HISTORY / 2     /* so that the next frame's start is still at hand in a pipe */
};

typedef struct flac {
    mels_decoder decoder;
    FLAC__StreamDecoder *codec;
    uint8_t preamble[PREAMBLE];
    int64_t frames_at; /* the input's offset of what libFLAC sees right after the preamble */
    int64_t fed;       /* libFLAC's own offset */
    int64_t promised;  /* STREAMINFO's length, or 0 */
    int64_t next;      /* the number of the sample that should come next; -1 if any may */
    int64_t origin;    /* the number of the first sample: not 0 in a piece of a longer stream; -1 until it is known */
    uint32_t speaker_mask; /* or 0 */
    bool ended;
    bool at_frame;  /* the bytes that libFLAC was last set to decode begin like a frame */
    bool corrupt;   /* libFLAC has met bytes that are no frame, or a frame that fails its checksum */
    bool has_frame; /* `header` and `block` are new */
    bool out_of_memory;
    FLAC__FrameHeader header;
    void *block; /* the last frame, interleaved, in the format that it needs */
    size_t block_bytes;
    const void *samples; /* `block`, or a frame that the lanes hold */
    int64_t block_samples;
    int64_t block_used;
    mels_flac_lanes lanes;
    int64_t wanted;                 /* samples, by the read in progress */
    int64_t lanes_start, lanes_end; /* the input's offsets of the last frame; the end is 0 unless the lanes gave it */
} flac;

static FLAC__StreamDecoderReadStatus give_bytes(const FLAC__StreamDecoder *codec, FLAC__byte *buffer, size_t *bytes,
                                                void *user) {
    (void)codec;
    flac *self = user;
    const uint8_t *data = self->preamble + mels_min(self->fed, PREAMBLE);
    int64_t there = PREAMBLE - self->fed;
    if (there <= 0)
        there = (int64_t)mels_input_view(self->decoder.input, self->frames_at + self->fed - PREAMBLE, 1, &data);
    *bytes = (size_t)mels_min(mels_min(there, FEED_BYTES), (int64_t)*bytes);
    memcpy(buffer, data, *bytes);
    self->fed += (int64_t)*bytes;
    return *bytes ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
}

static FLAC__StreamDecoderSeekStatus seek_bytes(const FLAC__StreamDecoder *codec, FLAC__uint64 offset, void *user) {
    (void)codec;
    flac *self = user;
    /* After a bad frame libFLAC goes back for the next one, and drops what it has been given if it cannot. */
    const mels_input *input = self->decoder.input;
    if (input->is_pipe && self->frames_at + mels_claimed(offset) - PREAMBLE < mels_input_earliest(input))
        return FLAC__STREAM_DECODER_SEEK_STATUS_UNSUPPORTED;
    self->fed = mels_claimed(offset);
    return FLAC__STREAM_DECODER_SEEK_STATUS_OK;
}

static FLAC__StreamDecoderTellStatus give_position(const FLAC__StreamDecoder *codec, FLAC__uint64 *offset, void *user) {
    (void)codec;
    *offset = (FLAC__uint64)((const flac *)user)->fed;
    return FLAC__STREAM_DECODER_TELL_STATUS_OK;
}

/* Asked only for a seek, which a pipe never gets. */
static FLAC__StreamDecoderLengthStatus give_length(const FLAC__StreamDecoder *codec, FLAC__uint64 *bytes, void *user) {
    (void)codec;
    const flac *self = user;
    *bytes = (FLAC__uint64)(self->decoder.input->size - self->frames_at + PREAMBLE);
    return FLAC__STREAM_DECODER_LENGTH_STATUS_OK;
}

/* A read of no bytes tells of the end. */
static FLAC__bool is_at_end(const FLAC__StreamDecoder *codec, void *user) {
    (void)codec, (void)user;
    return false;
}

static void note_corruption(const FLAC__StreamDecoder *codec, FLAC__StreamDecoderErrorStatus status, void *user) {
    (void)codec, (void)status;
    ((flac *)user)->corrupt = true;
}

/* Inlined for one channel and for two, where a known stride lets the loops be vectorised. */
MELS_SPECIALIZED void interleave_16(const FLAC__int32 *const *planes, int64_t channels, int64_t samples, uint32_t shift,
                                    int16_t *block) {
    for (int64_t i = 0; i < samples; i++)
        for (int64_t c = 0; c < channels; c++)
            block[i * channels + c] = (int16_t)((uint32_t)planes[c][i] << shift);
}

/* Once samples are floats, they stay so. */
static int32_t format_of_frame(const flac *self) {
    return self->header.bits_per_sample > 16 ? MELS_F32 : self->decoder.format;
}

static void interleave(flac *self, const FLAC__int32 *const *planes) {
    const int64_t channels = self->header.channels, samples = self->header.blocksize;
    const uint32_t bits = self->header.bits_per_sample;
    if (format_of_frame(self) == MELS_F32) {
        const float scale = 1.0F / (float)(UINT32_C(1) << (bits - 1));
        for (int64_t c = 0; c < channels; c++)
            for (int64_t i = 0; i < samples; i++)
                ((float *)self->block)[i * channels + c] = (float)planes[c][i] * scale;
    } else if (channels == 1) {
        interleave_16(planes, 1, samples, 16 - bits, self->block);
    } else if (channels == 2) {
        interleave_16(planes, 2, samples, 16 - bits, self->block);
    } else {
        interleave_16(planes, channels, samples, 16 - bits, self->block);
    }
}

static bool frame_fits(const flac *self) {
    const mels_decoder *decoder = &self->decoder;
    return self->header.sample_rate == (uint32_t)decoder->rate &&
           self->header.channels == (uint32_t)decoder->channels && format_of_frame(self) == decoder->format;
}

/* libFLAC may make up silent frames for a hole just before the real one. Only the last is kept, so the hole shows. */
static FLAC__StreamDecoderWriteStatus take_frame(const FLAC__StreamDecoder *codec, const FLAC__Frame *frame,
                                                 const FLAC__int32 *const planes[], void *user) {
    (void)codec;
    flac *self = user;
    self->header = frame->header;
    self->has_frame = true;
    const size_t bytes =
        frame->header.blocksize * mels_sample_bytes(format_of_frame(self), (int32_t)frame->header.channels);
    if (bytes > self->block_bytes) {
        mels_dealloc(self->block);
        self->block = mels_alloc(bytes);
        self->block_bytes = self->block ? bytes : 0;
    }
    if (!self->block) {
        self->out_of_memory = true;
        return FLAC__STREAM_DECODER_WRITE_STATUS_ABORT;
    }
    interleave(self, planes);
    self->samples = self->block;
    return FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE;
}

static mels_status check_memory(flac *self) {
    if (self->out_of_memory ||
        FLAC__stream_decoder_get_state(self->codec) == FLAC__STREAM_DECODER_MEMORY_ALLOCATION_ERROR)
        return MELS_FAIL_MEMORY(&self->decoder.report->error, "the FLAC decoder");
    return MELS_OK;
}

/* Starts libFLAC on the preamble and the frames at `offset`. */
static mels_status start_codec(flac *self, int64_t offset) {
    self->frames_at = offset;
    self->fed = self->lanes_end = 0;
    self->corrupt = false;
    if (self->codec)
        FLAC__stream_decoder_delete(self->codec);
    self->codec = FLAC__stream_decoder_new();
    if (!self->codec || FLAC__stream_decoder_init_stream(self->codec, give_bytes, seek_bytes, give_position,
                                                         give_length, is_at_end, take_frame, NULL, note_corruption,
                                                         self) != FLAC__STREAM_DECODER_INIT_STATUS_OK)
        return MELS_FAIL_MEMORY(&self->decoder.report->error, "the FLAC decoder");
    FLAC__stream_decoder_process_until_end_of_metadata(self->codec);
    return check_memory(self);
}

/* Channels in another order than the format's own are named by a comment. */
static uint32_t find_speaker_mask(mels_input *input, int64_t offset, int64_t bytes) {
    static const char name[] = "WAVEFORMATEXTENSIBLE_CHANNEL_MASK=0";
    const uint8_t *p;
    bytes = mels_min(bytes, MELS_INPUT_VIEW);
    bytes = mels_min(bytes, (int64_t)mels_input_view(input, offset, (size_t)bytes, &p));
    const uint8_t *found = mels_find_bytes(p, (size_t)bytes, name, strlen(name));
    if (!found)
        return 0;
    char digits[12] = "";
    found += strlen(name) - 1;
    memcpy(digits, found, (size_t)mels_min(p + bytes - found, sizeof digits - 1));
    return (uint32_t)strtoul(digits, NULL, 16);
}

static mels_flac_stream describe_stream(const uint8_t *preamble) {
    const uint32_t least = mels_be16(preamble + BLOCKS_AT), most = mels_be16(preamble + BLOCKS_AT + 2);
    const uint32_t signal = mels_be32(preamble + SIGNAL_AT);
    return (mels_flac_stream){.block = least == most ? (int32_t)most : 0,
                              .rate = (int32_t)(signal >> 12),
                              .channels = (int32_t)(signal >> 9 & 7) + 1,
                              .depth = (int32_t)(signal >> 4 & 31) + 1};
}

/* Reads the header of the stream at `offset`, and starts on its frames. */
static mels_status start_stream(flac *self, int64_t offset) {
    mels_decoder *decoder = &self->decoder;
    const uint8_t *p = mels_input_peek(decoder->input, offset, PREAMBLE);
    if (!p)
        return MELS_FAIL_CUT_HEADER(decoder->report, "FLAC");
    if ((mels_be32(p + MARKER) & 0x7FFFFFFF) != PREAMBLE - MARKER - BLOCK_HEADER)
        return MELS_FAIL_BAD_HEADER(decoder->report, "FLAC", "it does not begin with a STREAMINFO block");
    memcpy(self->preamble, p, PREAMBLE);
    mels_input_commit(decoder->input); /* so that a pipe does not keep the pictures */
    self->preamble[MARKER] |= 0x80;    /* the last block */
    self->promised = (int64_t)(mels_be64(p + SIGNAL_AT) & 0xFFFFFFFFF);
    self->next = self->promised ? 0 : -1;
    self->origin = -1;
    const mels_flac_stream stream = describe_stream(self->preamble);
    MELS_TRY(mels_flac_lanes_start(&self->lanes, &stream, &decoder->report->error));
    offset += MARKER;
    for (bool last = false; !last;) {
        if (!(p = mels_input_peek(decoder->input, offset, BLOCK_HEADER)))
            return MELS_FAIL_CUT_HEADER(decoder->report, "FLAC");
        last = p[0] & 0x80;
        const int64_t bytes = mels_be32(p) & 0xFFFFFF;
        if ((p[0] & 0x7F) == FLAC__METADATA_TYPE_VORBIS_COMMENT)
            self->speaker_mask = find_speaker_mask(decoder->input, offset + BLOCK_HEADER, bytes);
        offset += BLOCK_HEADER + bytes;
    }
    if (!mels_input_peek(decoder->input, offset - 1, 1))
        return MELS_FAIL_CUT_HEADER(decoder->report, "FLAC");
    return start_codec(self, offset);
}

static mels_status end_stream(flac *self) {
    mels_decoder *decoder = &self->decoder;
    self->ended = true;
    if (self->next < self->promised && self->next >= 0)
        return mels_decoder_ended_early(decoder, self->next, self->promised);
    if (self->at_frame)
        return mels_decoder_damage(decoder, MELS_CAUSE_CUT_FRAME, NULL);
    return MELS_OK;
}

/* Checks the frame that libFLAC has just delivered against those before it. */
static mels_status accept_frame(flac *self) {
    mels_decoder *decoder = &self->decoder;
    const FLAC__FrameHeader *header = &self->header;
    const int64_t number = mels_claimed(header->number.sample_number), gap = self->next < 0 ? 0 : number - self->next;
    /* Nothing is missing from a piece that was cut out of a longer stream, but the header is still that of all of it.
     */
    const bool is_piece = self->origin < 0 && gap && !self->corrupt;
    if (self->origin < 0)
        self->origin = is_piece || self->next < 0 ? number : 0;
    if (!frame_fits(self)) {
        MELS_TRY(mels_decoder_change(decoder, header->sample_rate, header->channels, format_of_frame(self)));
    } else if (is_piece) {
        decoder->length = -1;
        mels_damage damage = mels_damage_of_numbers(MELS_CAUSE_PIECE, mels_decoder_seconds(decoder), number, 0);
        damage.rate = decoder->rate;
        MELS_TRY(mels_report_damage(decoder->report, &damage));
    } else if (gap || self->corrupt) {
        MELS_TRY(mels_decoder_damage(decoder, MELS_CAUSE_LOST_FRAMES, NULL));
        mels_decoder_fill_hole(decoder, gap);
    }
    self->next = number + header->blocksize;
    self->block_samples = header->blocksize;
    self->block_used = 0;
    return MELS_OK;
}

static mels_status run_codec(flac *self) {
    self->has_frame = self->corrupt = false;
    for (bool going = true; going && !self->has_frame;)
        going = FLAC__stream_decoder_process_single(self->codec) &&
                FLAC__stream_decoder_get_state(self->codec) < FLAC__STREAM_DECODER_END_OF_STREAM;
    return check_memory(self);
}

/* What libFLAC makes of a hole depends on the frame before it. So where holes are kept, it decodes that one again. */
static mels_status take_back_from_lanes(flac *self) {
    if (!self->decoder.report->keep)
        return start_codec(self, self->lanes_end);
    MELS_TRY(start_codec(self, self->lanes_start));
    return run_codec(self);
}

static mels_status decode_frame(flac *self) {
    if (self->lanes_end)
        MELS_TRY(take_back_from_lanes(self));
    MELS_TRY(run_codec(self));
    return self->has_frame ? accept_frame(self) : end_stream(self);
}

static bool is_frame(const uint8_t *p, size_t bytes) {
    return bytes && p[0] == 0xFF && (bytes == 1 || (p[1] & 0xFE) == 0xF8);
}

/* The lanes only continue from a sound frame. So the first is libFLAC's, and so is every seek. */
static bool take_from_lanes(flac *self, int64_t offset) {
    const mels_decoder *decoder = &self->decoder;
    const int64_t left = self->promised ? self->promised - self->next : INT64_MAX;
    mels_flac_frame frame;
    if (self->origin < 0 || self->corrupt || left <= 0 || decoder->format != MELS_S16 ||
        !mels_flac_lanes_are_worthwhile(&self->lanes, self->wanted))
        return false;
    if (!mels_flac_lanes_read(&self->lanes, decoder->input, offset, self->next, &frame) || frame.count > left)
        return false;
    const mels_flac_stream *stream = &self->lanes.stream;
    self->header = (FLAC__FrameHeader){.blocksize = (uint32_t)frame.count,
                                       .sample_rate = (uint32_t)stream->rate,
                                       .channels = (uint32_t)stream->channels,
                                       .bits_per_sample = (uint32_t)stream->depth,
                                       .number.sample_number = (FLAC__uint64)self->next};
    self->samples = frame.samples;
    self->lanes_start = offset;
    self->lanes_end = frame.end;
    return true;
}

static int64_t end_of_frame(const flac *self) {
    if (self->lanes_end)
        return self->lanes_end;
    FLAC__uint64 fed = 0;
    FLAC__stream_decoder_get_decode_position(self->codec, &fed);
    return self->frames_at + (int64_t)fed - PREAMBLE;
}

/* Goes on from the end of a frame: to the next, to the end, or to what should not be there. */
static mels_status advance(flac *self) {
    mels_decoder *decoder = &self->decoder;
    const int64_t offset = end_of_frame(self);
    /* To go on from a damaged frame takes a return to its start, which may lie further back than a pipe's history. */
    if (decoder->report->keep)
        mels_input_keep_from(decoder->input, self->lanes_end ? self->lanes_start : offset);
    if (take_from_lanes(self, offset))
        return accept_frame(self);
    const uint8_t *p;
    const size_t there = mels_input_view(decoder->input, offset, 2, &p);
    self->at_frame = is_frame(p, there);
    if (self->next < self->promised && self->next >= 0)
        return decode_frame(self);
    if (self->at_frame && self->promised) {
        /* The header understates the length, and libFLAC would stop there. Wipe its 36 bits. */
        self->preamble[SIGNAL_AT + 3] &= 0xF0;
        memset(self->preamble + SIGNAL_AT + 4, 0, 4);
        self->promised = 0;
        MELS_TRY(start_codec(self, offset));
    }
    if (self->at_frame)
        return decode_frame(self);
    const int64_t untagged = mels_skip_tags(decoder->input, offset);
    if ((p = mels_input_peek(decoder->input, untagged, MARKER)) && mels_begins(p, "fLaC")) {
        MELS_TRY(mels_decoder_damage(decoder, MELS_CAUSE_SECOND_FLAC, NULL));
        const mels_status status = start_stream(self, untagged);
        self->ended = status != MELS_OK;
        return status == MELS_ERR_DAMAGED ? MELS_OK : status;
    }
    const bool is_trailer = !decoder->input->is_pipe && !self->promised &&
                            mels_find_trailer(decoder->input, offset, MELS_NO_STATED_END) == offset;
    if (self->promised || untagged > offset || is_trailer)
        return end_stream(self);
    MELS_TRY(decode_frame(self));
    if (!self->has_frame && decoder->input->size - offset > MELS_LONGEST_PADDING)
        return mels_decoder_damage(decoder, MELS_CAUSE_NO_NEXT_FRAME, NULL);
    return MELS_OK;
}

static mels_status read_flac(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count) {
    flac *self = (flac *)decoder;
    self->wanted = capacity;
    while (self->block_used == self->block_samples && !self->ended)
        MELS_TRY(advance(self));
    const size_t sample_bytes = mels_sample_bytes(decoder->format, decoder->channels);
    if (!mels_decoder_is_paused(decoder) && self->block_used < self->block_samples) {
        *count = mels_min(capacity, self->block_samples - self->block_used);
        memcpy(samples, (const char *)self->samples + (size_t)self->block_used * sample_bytes,
               (size_t)*count * sample_bytes);
        self->block_used += *count;
    }
    return MELS_OK;
}

static mels_status skip_flac(mels_decoder *decoder, int64_t count) {
    flac *self = (flac *)decoder;
    if (self->promised)
        count = mels_min(count, self->promised - 1);
    if (decoder->input->is_pipe || count < FLAC__MAX_BLOCK_SIZE / 8)
        return MELS_OK;
    /* A stream caught midway does not count from 0, which its first frame shows. */
    const int64_t first_frame_at = self->frames_at;
    if (self->origin < 0)
        MELS_TRY(advance(self));
    if (self->ended || self->frames_at != first_frame_at || decoder->change.is_due)
        return MELS_OK;
    const int64_t target = count + self->origin;
    self->has_frame = false;
    self->block_samples = decoder->silence = 0;
    if (FLAC__stream_decoder_seek_absolute(self->codec, (FLAC__uint64)target) && self->has_frame && frame_fits(self)) {
        self->next = target;
        self->corrupt = false; /* a search lands within frames */
        decoder->position = count;
        return accept_frame(self);
    }
    /* The target lies in damage or past the end. Decoding from the start finds out which. */
    MELS_TRY(check_memory(self));
    self->next = self->promised ? 0 : -1;
    self->origin = -1;
    return start_codec(self, first_frame_at);
}

static void release_flac(mels_decoder *decoder) {
    flac *self = (flac *)decoder;
    if (self->codec)
        FLAC__stream_decoder_delete(self->codec);
    mels_dealloc(self->block);
    mels_flac_lanes_release(&self->lanes);
}

mels_status mels_flac_open(mels_opening *opening) {
    static const mels_decoder_calls calls = {.read = read_flac, .skip = skip_flac, .release = release_flac};
    /* Only a seek keeps the damage before a part out of that part's report. */
    if (opening->will_jump && opening->report->keep && opening->input->is_pipe)
        MELS_TRY(mels_input_spool(opening->input));
    flac *self = mels_decoder_create(opening, sizeof *self, &calls);
    if (!self)
        return MELS_ERR_MEMORY;
    MELS_TRY(start_stream(self, opening->start));
    mels_decoder *decoder = &self->decoder;
    const mels_flac_stream stream = describe_stream(self->preamble);
    decoder->format = stream.depth <= 16 ? MELS_S16 : MELS_F32;
    decoder->is_integer = true;
    decoder->cannot_skip = opening->input->is_pipe;
    decoder->length = self->promised ? self->promised : -1;
    snprintf(decoder->codec, sizeof decoder->codec, "FLAC, %d-bit", stream.depth);
    MELS_TRY(mels_decoder_set_signal(decoder, stream.rate, stream.channels));
    decoder->speakers = self->speaker_mask ? mels_speakers_of_mask(self->speaker_mask, decoder->channels)
                                           : mels_speakers_of_flac(decoder->channels);
    /* Only the first frame shows whether the header's length is that of a longer file. */
    return opening->report->keep ? advance(self) : MELS_OK;
}
