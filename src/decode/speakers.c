#include "decode/speakers.h"

#include "base/fpmode.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

enum { FEWEST_NAMED = 3, MOST_NAMED = 8 };

/* `orders` lists the places of 3 to 8 channels. */
static mels_speakers by_count(const char *const orders[], int64_t channels) {
    mels_speakers speakers = {""};
    if (channels >= FEWEST_NAMED && channels <= MOST_NAMED)
        snprintf(speakers.places, sizeof speakers.places, "%s", orders[channels - FEWEST_NAMED]);
    return speakers;
}

mels_speakers mels_speakers_in_order(const uint8_t *order, int64_t count, int64_t channels) {
    static const char of_bit[] = "FFC-SSFFSSS"; /* those overhead follow */
    static const char *const guesses[] = {"FF-", "FFCS", "FFCSS", "FFC-SS", "FFC-SSS", "FFC-SSSS"};
    mels_speakers speakers = {""};
    assert(count <= MELS_MOST_SPEAKERS);
    for (int64_t c = 0; c < count; c++)
        speakers.places[c] = (char)(order[c] < strlen(of_bit) ? of_bit[order[c]] : '-');
    return count == channels && count >= FEWEST_NAMED && strpbrk(speakers.places, "CFS") ? speakers
                                                                                         : by_count(guesses, channels);
}

mels_speakers mels_speakers_of_mask(uint64_t mask, int64_t channels) {
    uint8_t order[MELS_MOST_SPEAKERS] = {0};
    int64_t count = 0;
    for (uint8_t bit = 0; bit < 64 && count < MELS_MOST_SPEAKERS; bit++)
        if (mask >> bit & 1)
            order[count++] = bit;
    return mels_speakers_in_order(order, count, channels);
}

mels_speakers mels_speakers_of_flac(int64_t channels) {
    static const char *const orders[] = {"FFC", "FFSS", "FFCSS", "FFC-SS", "FFC-SSS", "FFC-SSSS"};
    return by_count(orders, channels);
}

mels_speakers mels_speakers_of_vorbis(int64_t channels) {
    static const char *const orders[] = {"FCF", "FFSS", "FCFSS", "FCFSS-", "FCFSSS-", "FCFSSSS-"};
    return by_count(orders, channels);
}

void mels_speakers_mix(const mels_speakers *speakers, const float *samples, int64_t count, float *mono) {
    const mels_fpmode mode = mels_fpmode_enter();
    const int64_t channels = (int64_t)strlen(speakers->places);
    float weights[MELS_MOST_SPEAKERS], total = 0;
    /* swresample's levels: 3 dB down for the front, and 3 dB more for the surround. */
    for (int64_t c = 0; c < channels; c++) {
        const char place = speakers->places[c];
        total += weights[c] = place == 'C' ? 1 : place == 'F' ? 0.70710678F : place == 'S' ? 0.5F : 0;
    }
    assert(total > 0);
    for (int64_t c = 0; c < channels; c++)
        weights[c] /= total;
    for (int64_t i = 0; i < count; i++) {
        float sum = 0;
        for (int64_t c = 0; c < channels; c++)
            sum += weights[c] * samples[i * channels + c];
        mono[i] = sum;
    }
    mels_fpmode_leave(mode);
}
