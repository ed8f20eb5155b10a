/* Opus packets, through libopus. RFC 7845 gives the header and the trimming. */
#include "base/memory.h"
#include "decode/codecs/ogg_codec.h"
#include "decode/io/bytes.h"

#include <opus_multistream.h>

enum { GRANULE_RATE = 48000, LONGEST_PACKET = 5760 /* granules: 120 ms */, HEADER = 19, MAPPING_AT = 21 };
enum { MOST_FRAMES = 48 /* in a packet */, CELT_ONLY = 0x80 /* a bit of a packet's first byte */ };

typedef struct progress {
    int64_t granule;  /* at the end of the packets so far */
    int64_t to_drop;  /* samples of the lead that are still to come */
    bool needs_reset; /* the decoder has missed the latest packet */
} progress;

typedef struct opus {
    mels_ogg_codec codec;
    OpusMSDecoder *decoder;
    void *saved_decoder;
    size_t decoder_bytes;
    bool has_one_stream; /* the mode of any further one lies deep in the packet */
    progress now, saved;
    float *block;
    int64_t used; /* the block's samples from here to `end` are waiting */
    int64_t end;
} opus;

/* As libsndfile does, decode at the lowest of the codec's rates that holds all of the recording's band. */
static int64_t rate_for(int64_t recorded_rate) {
    static const int64_t rates[] = {8000, 12000, 16000, 24000};
    for (size_t i = 0; recorded_rate && i < sizeof rates / sizeof *rates; i++)
        if (recorded_rate <= rates[i])
            return rates[i];
    return GRANULE_RATE;
}

static mels_status take_header(mels_ogg_codec *codec, int index, ogg_packet *packet) {
    (void)index;
    opus *self = (opus *)codec;
    const uint8_t *p = packet->packet;
    if (packet->bytes < HEADER || p[8] > 15 /* a later version */)
        return MELS_ERR_DAMAGED;
    const int channels = p[9], family = p[18];
    if (family == 0 ? channels > 2 : family == 3 || packet->bytes < MAPPING_AT + channels)
        return family == 3 ? MELS_ERR_UNSUPPORTED : MELS_ERR_DAMAGED;
    if (rate_for(codec->rate) != codec->rate)
        codec->rate = rate_for(mels_le32(p + 12));
    codec->channels = channels;
    codec->has_speakers = family == 1;
    codec->granules_per_sample = GRANULE_RATE / codec->rate;
    codec->lead_granules = mels_le16(p + 10);
    const int streams = family ? p[19] : 1, coupled = family ? p[20] : channels - 1;
    self->has_one_stream = streams == 1;
    self->now.to_drop = codec->lead_granules / codec->granules_per_sample;
    int outcome;
    self->decoder = opus_multistream_decoder_create((int)codec->rate, channels, streams, coupled,
                                                    family ? p + MAPPING_AT : (const uint8_t *)"\0\1", &outcome);
    if (!self->decoder)
        return outcome == OPUS_ALLOC_FAIL ? MELS_ERR_MEMORY : MELS_ERR_DAMAGED;
    opus_multistream_decoder_ctl(self->decoder, OPUS_SET_GAIN((int16_t)mels_le16(p + 16)));
    self->block = mels_alloc((size_t)(LONGEST_PACKET / codec->granules_per_sample * channels) * sizeof(float));
    self->decoder_bytes = (size_t)opus_multistream_decoder_get_size(streams, coupled);
    self->saved_decoder = mels_alloc(self->decoder_bytes);
    return self->block && self->saved_decoder ? MELS_OK : MELS_ERR_MEMORY;
}

/* A packet is countable if the audio from a second after it is the same without it. That holds for the CELT mode, whose
 * state fades, and which resets SILK's. It does not hold for the SILK and hybrid modes: they compute in integers, and
 * on a sustained sound a rounding error of up to 0.01 stays in their filters for as long as it lasts. */
static void classify(mels_ogg_codec *codec, const ogg_packet *packet) {
    opus_int16 sizes[MOST_FRAMES];
    const int frames = opus_packet_parse(packet->packet, (opus_int32)packet->bytes, NULL, NULL, sizes, NULL);
    for (int i = 0; i < frames; i++)
        codec->has_empty_frame |= sizes[i] <= 1;
    codec->is_countable = frames > 0 && (packet->packet[0] & CELT_ONLY);
}

static int64_t measure(mels_ogg_codec *codec, ogg_packet *previous, ogg_packet *packet) {
    (void)codec, (void)previous;
    return packet->bytes
               ? mels_max(opus_packet_get_nb_samples(packet->packet, (opus_int32)packet->bytes, GRANULE_RATE), 0)
               : 0;
}

static mels_status decode(mels_ogg_codec *codec, ogg_packet *packet, int64_t last_granule, bool unheard) {
    opus *self = (opus *)codec;
    progress *now = &self->now;
    const int64_t step = codec->granules_per_sample;
    if (!packet->bytes) /* libopus would make up audio for it */
        return MELS_OK;
    if (self->has_one_stream)
        classify(codec, packet);
    const bool counts = unheard && codec->is_countable;
    if (now->needs_reset && !counts)
        opus_multistream_decoder_ctl(self->decoder, OPUS_RESET_STATE);
    now->needs_reset = counts;
    const int64_t count = counts
                              ? measure(codec, NULL, packet) / step
                              : opus_multistream_decode_float(self->decoder, packet->packet, (opus_int32)packet->bytes,
                                                              self->block, (int)(LONGEST_PACKET / step), 0);
    if (count < 0)
        return MELS_ERR_DAMAGED;
    self->end = last_granule < 0 ? count : mels_clamp((last_granule - now->granule) / step, 0, count);
    self->used = mels_min(now->to_drop, self->end);
    now->to_drop -= self->used;
    now->granule = packet->granulepos < 0 ? now->granule + count * step : mels_claimed((uint64_t)packet->granulepos);
    return MELS_OK;
}

static void restart(mels_ogg_codec *codec) {
    ((opus *)codec)->now.needs_reset = true;
}

/* libopus keeps a decoder's whole state in one block, and allows it to be copied. */
static void save(mels_ogg_codec *codec) {
    opus *self = (opus *)codec;
    self->saved = self->now;
    if (!self->saved.needs_reset)
        memcpy(self->saved_decoder, self->decoder, self->decoder_bytes);
}

static void restore(mels_ogg_codec *codec) {
    opus *self = (opus *)codec;
    self->now = self->saved;
    self->used = self->end = 0;
    if (!self->saved.needs_reset)
        memcpy(self->decoder, self->saved_decoder, self->decoder_bytes);
}

static int64_t take(mels_ogg_codec *codec, float *samples, int64_t capacity) {
    opus *self = (opus *)codec;
    const int64_t count = mels_min(self->end - self->used, capacity);
    if (samples)
        memcpy(samples, self->block + self->used * codec->channels, (size_t)(count * codec->channels) * sizeof(float));
    self->used += count;
    return count;
}

static void release(mels_ogg_codec *codec) {
    opus *self = (opus *)codec;
    if (self->decoder)
        opus_multistream_decoder_destroy(self->decoder);
    mels_dealloc(self->saved_decoder);
    mels_dealloc(self->block);
}

const mels_ogg_codec_calls mels_opus_calls = {sizeof(opus), 2,    take_header, decode, measure,
                                              restart,      take, release,     save,   restore};
