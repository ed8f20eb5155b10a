/* Vorbis packets, through libvorbis, which also trims a stream's two ends by its granule positions. */
#include "base/bounds.h"
#include "decode/codecs/ogg_codec.h"

#include <vorbis/codec.h>

typedef struct vorbis {
    mels_ogg_codec codec;
    vorbis_info info;
    vorbis_dsp_state dsp;
    vorbis_block block;
    int64_t unheard; /* samples of packets that were counted, not decoded */
} vorbis;

static mels_status take_header(mels_ogg_codec *codec, int index, ogg_packet *packet) {
    vorbis *self = (vorbis *)codec;
    /* libvorbis wants to have seen comments before the codebooks, and knows that by the vendor's name. */
    char vendor[] = "";
    vorbis_comment comments = {.vendor = vendor};
    if (index == 0)
        vorbis_info_init(&self->info);
    if (!self->info.codec_setup)
        return MELS_ERR_MEMORY;
    const unsigned char type = index == 0 ? 1 : 5;
    if (packet->bytes < 1 || packet->packet[0] != type ||
        vorbis_synthesis_headerin(&self->info, &comments, packet) != 0)
        return MELS_ERR_DAMAGED;
    *codec = (mels_ogg_codec){
        .rate = self->info.rate, .channels = self->info.channels, .granules_per_sample = 1, .has_speakers = true};
    if (index == 0)
        return MELS_OK;
    if (vorbis_synthesis_init(&self->dsp, &self->info) != 0)
        return MELS_ERR_DAMAGED;
    vorbis_block_init(&self->dsp, &self->block);
    return MELS_OK;
}

static mels_status decode(mels_ogg_codec *codec, ogg_packet *packet, int64_t last_granule, bool unheard) {
    vorbis *self = (vorbis *)codec;
    /* The packets that libvorbis may trim, on the first page and the last, are always decoded. */
    unheard = unheard && self->dsp.granulepos >= 0 && last_granule < 0;
    const int outcome = (unheard ? vorbis_synthesis_trackonly : vorbis_synthesis)(&self->block, packet);
    if (outcome == 0)
        vorbis_synthesis_blockin(&self->dsp, &self->block);
    if (outcome == 0 && unheard)
        self->unheard = (vorbis_info_blocksize(&self->info, (int)self->dsp.lW) +
                         vorbis_info_blocksize(&self->info, (int)self->dsp.W)) /
                        4;
    /* The format allows empty packets, and has decoders pass over those that are not audio. */
    return outcome == 0 || outcome == OV_ENOTAUDIO ? MELS_OK : MELS_ERR_DAMAGED;
}

/* Blocks overlap by half, so a packet gives the samples from the middle of the previous block to that of its own. */
static int64_t measure(mels_ogg_codec *codec, ogg_packet *previous, ogg_packet *packet) {
    vorbis_info *info = &((vorbis *)codec)->info;
    return previous ? (mels_max(vorbis_packet_blocksize(info, previous), 0) +
                       mels_max(vorbis_packet_blocksize(info, packet), 0)) /
                          4
                    : 0;
}

static void restart(mels_ogg_codec *codec) {
    vorbis_synthesis_restart(&((vorbis *)codec)->dsp);
}

static int64_t take(mels_ogg_codec *codec, float *samples, int64_t capacity) {
    vorbis *self = (vorbis *)codec;
    const int64_t unheard = self->unheard;
    self->unheard = 0;
    if (unheard)
        return unheard;
    float **planes;
    const int64_t count = mels_min(vorbis_synthesis_pcmout(&self->dsp, &planes), capacity), channels = codec->channels;
    for (int64_t c = 0; samples && c < channels; c++)
        for (int64_t i = 0; i < count; i++)
            samples[i * channels + c] = planes[c][i];
    vorbis_synthesis_read(&self->dsp, (int)count);
    return count;
}

static void release(mels_ogg_codec *codec) {
    vorbis *self = (vorbis *)codec;
    vorbis_block_clear(&self->block);
    vorbis_dsp_clear(&self->dsp);
    vorbis_info_clear(&self->info);
}

const mels_ogg_codec_calls mels_vorbis_calls = {sizeof(vorbis), 3,    take_header, decode, measure,
                                                restart,        take, release,     NULL,   NULL};
