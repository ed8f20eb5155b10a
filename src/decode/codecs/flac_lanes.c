#include "decode/codecs/flac_lanes.h"

#include "base/bounds.h"
#include "base/error.h"
#include "base/isa.h"
#include "base/memory.h"
#include "os/system.h"

#include <string.h>

enum {
    CRC_BYTES = 2,
    FRAME_OVERHEAD = 64, /* bytes beyond the plain samples: more than the headers and the CRC need */
    /* For each lane. The longest frame has two channels, one of them a side of 17 bits. */
    LANE_BYTES = MELS_FLAC_MOST_BLOCK * 33 / 8 + FRAME_OVERHEAD,
    /* A batch takes as long as one or two frames of libFLAC's. The last frame that a pipe has begun is seldom whole. */
    LEAST_PIPED_FRAMES = 4,
    SHORT_CROP = 8,    /* frames */
    SHORT_READ = 16384 /* bytes */
};

/* A place that has the header of the next frame. Only decoding the frame before it shows whether it really is one. */
typedef struct candidate {
    int32_t start;  /* in the batch's bytes */
    mels_bits bits; /* what is still to be decoded, up to the next candidate */
    mels_flac_header header;
    int32_t wasted[2];
    bool is_sound; /* so far */
} candidate;

typedef struct mels_flac_batch {
    int64_t offset; /* of `bytes` in the input; 0 before the first batch */
    int32_t filled;
    int64_t number; /* of the first frame */
    int count;
    bool is_first;                         /* it may be a crop's only one, and so reads less far ahead */
    candidate frames[MELS_MOST_LANES + 1]; /* and the header that ends the last */
    uint8_t *bytes;
    int16_t *planes[2]; /* for each channel, those of all lanes */
    int16_t joined[2 * MELS_FLAC_PLANE];
} batch;

mels_status mels_flac_lanes_start(mels_flac_lanes *lanes, const mels_flac_stream *stream, mels_error *error) {
    mels_flac_lanes_release(lanes);
    *lanes = (mels_flac_lanes){.stream = *stream};
    const char *wanted = mels_os_variable("MELSTREAM_FLAC");
    if (wanted && strcmp(wanted, "libflac") == 0)
        return MELS_OK;
    if (wanted && strcmp(wanted, "lanes") != 0)
        return MELS_FAIL(error, MELS_ERR_CONFIG, "MELSTREAM_FLAC is \"%.40s\", but must be lanes or libflac", wanted);
    const bool is_ordinary = stream->channels <= 2 && stream->depth >= 8 && stream->depth <= 16 &&
                             stream->block >= 16 && stream->block <= MELS_FLAC_MOST_BLOCK;
    const mels_kernels *set;
    if (is_ordinary && mels_isa_choose(&set, NULL) == MELS_OK)
        lanes->kernels = mels_flac_kernels_of(set);
    return MELS_OK;
}

void mels_flac_lanes_release(mels_flac_lanes *lanes) {
    mels_dealloc(lanes->batch);
    lanes->batch = NULL;
}

bool mels_flac_lanes_are_worthwhile(mels_flac_lanes *lanes, int64_t wanted) {
    return lanes->kernels && (lanes->batch || wanted > lanes->stream.block || ++lanes->frames_declined >= SHORT_CROP);
}

static int32_t byte_capacity(const mels_flac_lanes *lanes) {
    return lanes->kernels->lanes * LANE_BYTES;
}

static batch *create_batch(const mels_flac_lanes *lanes) {
    enum { CACHE_LINE = 64 };
    const size_t samples = (size_t)lanes->kernels->lanes * MELS_FLAC_PLANE;
    batch *made = mels_alloc(sizeof *made + CACHE_LINE + 2 * samples * sizeof(int16_t) + (size_t)byte_capacity(lanes) +
                             MELS_FLAC_MARGIN);
    if (!made)
        return NULL;
    memset(made, 0, offsetof(batch, joined));
    made->planes[0] = (int16_t *)(made + 1) + (0 - (uintptr_t)(made + 1)) % CACHE_LINE / sizeof(int16_t);
    made->planes[1] = made->planes[0] + samples;
    made->bytes = (uint8_t *)(made->planes[1] + samples);
    return made;
}

/* Makes the bytes begin at `offset`, and keeps those that were read beyond it. */
static void move_to(batch *b, int64_t offset) {
    const int64_t kept = mels_max(b->offset + b->filled - offset, 0);
    memmove(b->bytes, b->bytes + b->filled - kept, (size_t)kept);
    b->offset = offset;
    b->filled = (int32_t)kept;
    memset(b->bytes + b->filled, 0, MELS_FLAC_MARGIN);
}

/* Of a pipe, it takes only what the input's window holds already. */
static bool read_more(const mels_flac_lanes *lanes, mels_input *input) {
    batch *b = lanes->batch;
    const int64_t offset = b->offset + b->filled;
    int64_t wanted = mels_min(b->is_first ? SHORT_READ : MELS_INPUT_WINDOW, byte_capacity(lanes) - b->filled);
    if (input->is_pipe)
        wanted =
            offset < input->window_start ? 0 : mels_min(wanted, input->window_start + (int64_t)input->filled - offset);
    const size_t got = wanted > 0 ? mels_input_read(input, offset, b->bytes + b->filled, (size_t)wanted) : 0;
    b->filled += (int32_t)got;
    memset(b->bytes + b->filled, 0, MELS_FLAC_MARGIN);
    return got > 0;
}

/* Looks for the next frame's header from `*at` up to `limit`, and leaves `*at` where it found it or gave up. */
static bool find_header(const mels_flac_lanes *lanes, mels_input *input, int32_t *at, int32_t limit) {
    _Static_assert((int)MELS_FLAC_LONGEST_HEADER <= (int)MELS_FLAC_MARGIN, "a header is parsed at any byte");
    batch *b = lanes->batch;
    for (bool more = true; more && *at < limit;) {
        if (*at + MELS_FLAC_LONGEST_HEADER >= b->filled && (more = read_more(lanes, input)))
            continue;
        const int32_t end = (int32_t)mels_min(limit, b->filled - (more ? MELS_FLAC_LONGEST_HEADER : 0));
        for (const uint8_t *p; *at < end && (p = memchr(b->bytes + *at, 0xFF, (size_t)(end - *at))); ++*at) {
            *at = (int32_t)(p - b->bytes);
            if (p[1] == 0xF8 &&
                mels_flac_parse_header(p, &lanes->stream, b->number + b->count, &b->frames[b->count].header))
                return true;
        }
        *at = end;
    }
    return false;
}

/* Encoders store the plain samples where prediction would take more room, which bounds the search. */
static void find_frames(const mels_flac_lanes *lanes, mels_input *input) {
    const mels_flac_stream *stream = &lanes->stream;
    const int32_t longest = stream->block * (stream->channels * (stream->depth + 1) - 1) / 8 + FRAME_OVERHEAD;
    batch *b = lanes->batch;
    const int64_t most = mels_min(b->is_first ? SHORT_CROP : MELS_MOST_LANES, lanes->kernels->lanes);
    int32_t at = 0;
    for (bool found = find_header(lanes, input, &at, 1); found && b->count < most;) {
        candidate *frame = &b->frames[b->count++];
        frame->start = at;
        frame->is_sound = true;
        at += frame->header.bytes;
        found = find_header(lanes, input, &at, frame->start + longest);
        frame->bits = (mels_bits){8 * (int32_t)mels_min(frame->start + frame->header.bytes, at), 8 * at};
    }
}

static bool is_side(mels_stereo stereo, int channel) {
    return stereo != MELS_LEFT_RIGHT && channel == (stereo != MELS_SIDE_RIGHT);
}

static void decode_channel(const mels_flac_lanes *lanes, int channel) {
    batch *b = lanes->batch;
    mels_subframe subframes[MELS_MOST_LANES];
    memset(subframes, 0, (size_t)lanes->kernels->lanes * sizeof *subframes);
    int32_t depths[MELS_MOST_LANES];
    for (int l = 0; l < b->count; l++) {
        candidate *frame = &b->frames[l];
        subframes[l].bits = frame->bits;
        subframes[l].count = frame->header.count;
        depths[l] = lanes->stream.depth + is_side(frame->header.stereo, channel);
        frame->is_sound =
            frame->is_sound && mels_flac_parse_subframe(b->bytes, depths[l], &subframes[l], &frame->wasted[channel]);
        if (!frame->is_sound)
            subframes[l] = (mels_subframe){0};
    }
    lanes->kernels->decode(b->bytes, subframes, b->planes[channel]);
    for (int l = 0; l < b->count; l++) {
        candidate *frame = &b->frames[l];
        if (!frame->is_sound)
            continue;
        const int32_t bound = 1 << (depths[l] - frame->wasted[channel] - 1);
        frame->bits = subframes[l].bits;
        frame->is_sound = subframes[l].is_exact && subframes[l].lowest >= -bound && subframes[l].highest < bound;
    }
}

static void decode_batch(const mels_flac_lanes *lanes, mels_input *input, int64_t offset, int64_t number) {
    batch *b = lanes->batch;
    b->is_first = !b->offset;
    move_to(b, offset);
    b->number = number;
    b->count = 0;
    find_frames(lanes, input);
    if (input->is_pipe && b->count < LEAST_PIPED_FRAMES)
        b->count = 0;
    for (int channel = 0; b->count && channel < lanes->stream.channels; channel++)
        decode_channel(lanes, channel);
}

/* A frame ends with zeros up to a whole byte, and its CRC. Returns its end in the batch's bytes, or 0 for a fault. */
static int32_t checked_end(const batch *b, const candidate *frame) {
    mels_bits bits = frame->bits;
    const int32_t end = (bits.at + 7) / 8 + CRC_BYTES;
    const bool is_whole = frame->is_sound && 8 * end <= bits.end && !mels_bits_take(b->bytes, &bits, -bits.at & 7);
    return is_whole && mels_flac_is_intact(b->bytes + frame->start, (size_t)(end - frame->start)) ? end : 0;
}

/* NULL if a sample does not fit the stream's depth. */
static const int16_t *finish_samples(const mels_flac_lanes *lanes, ptrdiff_t lane) {
    batch *b = lanes->batch;
    const candidate *frame = &b->frames[lane];
    const int16_t *plane = b->planes[0] + lane * MELS_FLAC_PLANE;
    if (lanes->stream.channels == 2) {
        const mels_subframe_pair pair = {.samples = {plane, b->planes[1] + lane * MELS_FLAC_PLANE},
                                         .wasted = {frame->wasted[0], frame->wasted[1]},
                                         .stereo = frame->header.stereo,
                                         .count = frame->header.count,
                                         .depth = lanes->stream.depth};
        return lanes->kernels->join(&pair, b->joined) ? b->joined : NULL;
    }
    const int32_t scale = 1 << (16 - lanes->stream.depth + frame->wasted[0]);
    if (scale == 1)
        return plane;
    for (int32_t i = 0; i < frame->header.count; i++)
        b->joined[i] = (int16_t)(plane[i] * scale);
    return b->joined;
}

static bool holds(const batch *b, int64_t offset, int64_t number) {
    const int64_t lane = number - b->number;
    return lane >= 0 && lane < b->count && b->offset + b->frames[lane].start == offset;
}

bool mels_flac_lanes_read(mels_flac_lanes *lanes, mels_input *input, int64_t offset, int64_t first,
                          mels_flac_frame *frame) {
    if (first % lanes->stream.block)
        return false;
    if (!lanes->batch && !(lanes->batch = create_batch(lanes))) {
        lanes->kernels = NULL;
        return false;
    }
    const batch *b = lanes->batch;
    const int64_t number = first / lanes->stream.block;
    if (offset >= b->offset && !holds(b, offset, number))
        decode_batch(lanes, input, offset, number);
    if (!holds(b, offset, number))
        return false;
    const ptrdiff_t lane = (ptrdiff_t)(number - b->number);
    const int32_t end = checked_end(b, &b->frames[lane]);
    *frame = (mels_flac_frame){end ? finish_samples(lanes, lane) : NULL, b->frames[lane].header.count, b->offset + end};
    return frame->samples != NULL;
}
