/* The fast path for FLAC: a batch of frames is decoded at once, with one frame in each vector lane.
 *
 * It takes streams of one or two channels, 8 to 16 bits and a fixed block of at most MELS_FLAC_MOST_BLOCK samples. It
 * gives a frame only if that is valid, intact and decoded exactly. It reports nothing: whatever it does not give is
 * libFLAC's to decode or to call damaged. It never waits for a pipe.
 */
#ifndef MELS_DECODE_CODECS_FLAC_LANES_H
#define MELS_DECODE_CODECS_FLAC_LANES_H

#include "decode/codecs/flac_syntax.h"
#include "decode/io/input.h"

typedef struct mels_flac_lanes {
    const mels_flac_kernels *kernels; /* NULL if libFLAC is to decode all of the stream */
    mels_flac_stream stream;
    int frames_declined;           /* before the first batch */
    struct mels_flac_batch *batch; /* one block of a fixed size, allocated at the first use */
} mels_flac_lanes;

typedef struct mels_flac_frame {
    const int16_t *samples; /* interleaved and scaled to 16 bits; they last until the next call */
    int32_t count;
    int64_t end; /* the input's offset after the frame */
} mels_flac_frame;

/* Begins a stream. `lanes` is zeroed, or has served the stream before this one. It fails only for a wrong
 * MELSTREAM_FLAC. */
mels_status mels_flac_lanes_start(mels_flac_lanes *lanes, const mels_flac_stream *stream, mels_error *error);
void mels_flac_lanes_release(mels_flac_lanes *lanes);

/* Whether to ask for the next frame, when the reader is known to want that many samples more. A batch costs more than
 * one frame of libFLAC's, so a short crop is better off without. */
bool mels_flac_lanes_are_worthwhile(mels_flac_lanes *lanes, int64_t wanted);

/* Gives the frame that lies at `offset` and begins with sample `first`, if it can. Ask the above first. */
bool mels_flac_lanes_read(mels_flac_lanes *lanes, mels_input *input, int64_t offset, int64_t first,
                          mels_flac_frame *frame);

#endif
