#include "base/bounds.h"
#include "decode/ffmpeg/ffmpeg.h"

/* Versions of FFmpeg differ in how much of an encoder's lead-in they drop. */
enum { LONGEST_LEAD_IN = 4096 };

mels_stated_length mels_state_length(mels_decoder *decoder, const mels_opening *opening, const mels_format *format) {
    mels_stated_length stated = {.least = opening->promised};
    decoder->length = opening->promised ? opening->promised : -1;
    if (format->structure == MELS_STRUCTURE_MP4)
        stated.timing = mels_mp4_find_timing(opening);
    const int64_t ticks = stated.timing.length, second = stated.timing.ticks_per_second;
    if (ticks) {
        const int64_t samples = ticks / second * decoder->rate + ticks % second * decoder->rate / second;
        decoder->length = decoder->limit = mels_min(samples, MELS_MAX_POSITION);
        stated.least = decoder->length - LONGEST_LEAD_IN;
    }
    return stated;
}

mels_status mels_check_length(mels_decoder *decoder, const mels_stated_length *stated, int64_t samples) {
    return samples < stated->least ? mels_decoder_ended_early(decoder, samples, decoder->length) : MELS_OK;
}
