#include "support/settings.h"

#include "support/signals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

mels_config preset_config(const char *name) {
    mels_config config = MELS_INIT(mels_config);
    if (mels_config_preset(&config, name, NULL) != MELS_OK)
        abort();
    return config;
}

const char *preset_name(size_t index) {
    mels_preset_info info = MELS_INIT(mels_preset_info);
    return mels_preset_at(index, &info) ? info.name : NULL;
}

int32_t window_length(const mels_config *config) {
    return config->win_length ? config->win_length : config->n_fft;
}

int32_t hop_length(const mels_config *config) {
    return config->hop_length ? config->hop_length : window_length(config) / 2;
}

int32_t stack_hop(const mels_config *config) {
    return config->stack_hop ? config->stack_hop : config->stack;
}

int32_t frame_width(const mels_config *config) {
    const int32_t bands = config->n_mels ? config->n_mels : config->n_fft / 2 + 1;
    return (config->n_mfcc ? config->n_mfcc : bands) * (1 + config->deltas);
}

bool has_clip_wide_steps(const mels_config *config) {
    return config->level != MELS_LEVEL_NONE || config->subtract_max || config->dynamic_range > 0 ||
           config->normalize != MELS_NORMALIZE_NONE;
}

bool suits_gpu(const mels_config *config) {
    mels_option_info option = MELS_INIT(mels_option_info);
    for (size_t i = 0; mels_option_at(i, &option); i++)
        if (!option.on_gpu && mels_config_records(config, option.name))
            return false;
    return config->clip_fill != MELS_FILL_NONE;
}

static float *random_table(rng *r, size_t count, double low, double high) {
    float *table = must_allocate(count, sizeof *table);
    for (size_t i = 0; i < count; i++)
        table[i] = (float)random_real(r, low, high);
    return table;
}

static int32_t random_fft_size(rng *r) {
    /* Powers of two; even, odd and prime sizes; and twice a large prime. Each takes its own route. */
    static const int32_t sizes[] = {1, 2, 3, 4, 16, 37, 64, 74, 75, 97, 128, 200, 243, 256, 400, 401, 441, 512, 1024};
    return random_one_in(r, 2) ? RANDOM_PICK(r, sizes) : random_int(r, 2, 160);
}

static void draw_frames(rng *r, settings *s, unsigned without) {
    mels_config *c = &s->config;
    c->n_fft = random_fft_size(r);
    c->win_length = random_one_in(r, 2) ? 0 : random_int(r, 1, c->n_fft);
    const int32_t window = window_length(c);
    if (window < 2 || !random_one_in(r, 6))
        c->hop_length = random_int(r, 1, random_one_in(r, 5) ? 3 * c->n_fft : window);
    c->framing = random_int(r, MELS_FRAMING_CENTER, MELS_FRAMING_KALDI);
    c->pad_mode = random_int(r, MELS_PAD_REFLECT, MELS_PAD_SYMMETRIC);
    c->drop_last_frame = random_one_in(r, 4);
    if (random_one_in(r, 4) && !(without & WITHOUT_DITHER)) {
        c->dither = random_real(r, 1e-4, 0.1);
        c->dither_seed = random_bits(r);
    }
    c->remove_dc = random_one_in(r, 3);
    c->preemphasis = random_one_in(r, 3) ? random_real(r, 0.1, 1) : 0;
    c->preemphasis_scope = random_int(r, MELS_SCOPE_FRAME, MELS_SCOPE_SIGNAL);
    c->window = random_int(r, MELS_WINDOW_HANN, MELS_WINDOW_RECTANGULAR);
    c->periodic = random_one_in(r, 2);
    if (random_one_in(r, 8)) {
        c->custom_window_count = (size_t)window;
        c->custom_window = s->window = random_table(r, c->custom_window_count, -0.2, 1);
    }
    /* A tapered window of two points is all zeros, and has no norm to divide by. */
    if (window > 2 && random_one_in(r, 3))
        c->stft_norm = random_int(r, MELS_STFT_NORM_WINDOW, MELS_STFT_NORM_LENGTH);
}

static void draw_signal(rng *r, mels_config *c, unsigned without) {
    static const int32_t rates[] = {8000, 11025, 16000, 16000, 16000, 22050, 24000, 44100, 48000};
    static const double gains[] = {32768, 0.01, 3.7};
    c->sample_rate = RANDOM_PICK(r, rates);
    c->channel = random_one_in(r, 2) ? MELS_CHANNEL_MEAN : random_int(r, 0, 2);
    if (random_one_in(r, 5) && !(without & WITHOUT_ALL_CHANNELS)) {
        c->channel = MELS_CHANNEL_ALL;
        c->max_channels = random_int(r, 1, 3);
    }
    c->resampler = random_int(r, MELS_RESAMPLER_HQ, MELS_RESAMPLER_FFMPEG);
    if (random_one_in(r, 6) && !(without & WITHOUT_LIBSAMPLERATE) && LAST_RESAMPLER >= MELS_RESAMPLER_SRC_BEST)
        c->resampler = random_int(r, MELS_RESAMPLER_SRC_BEST, MELS_RESAMPLER_SRC_FASTEST);
    c->low_latency = random_one_in(r, 3);
    c->round_to_int16 = random_one_in(r, 4);
    c->gain = random_one_in(r, 4) ? RANDOM_PICK(r, gains) : 1;
    if (random_one_in(r, 5) && !(without & WITHOUT_FILLING)) {
        c->clip_samples = random_int(r, 1, c->n_fft + 30 * hop_length(c));
        c->clip_fill = random_int(r, MELS_FILL_ZERO, MELS_FILL_REPEAT);
    }
}

static void draw_filterbank(rng *r, settings *s) {
    mels_config *c = &s->config;
    c->custom_filterbank_count = (size_t)c->n_mels * (size_t)(c->n_fft / 2 + 1);
    c->custom_filterbank = s->filterbank = random_table(r, c->custom_filterbank_count, 0, 1);
    const int sparseness = random_int(r, 1, 20);
    for (size_t i = 0; i < c->custom_filterbank_count; i++)
        if (!random_one_in(r, sparseness))
            s->filterbank[i] = 0;
}

static void draw_spectrum(rng *r, settings *s) {
    mels_config *c = &s->config;
    c->power = random_int(r, 1, 2);
    c->magnitude_eps = c->power == 1 && random_one_in(r, 2) ? 1e-4 : 0;
    c->n_mels = random_one_in(r, 6) ? 0 : random_int(r, 1, random_one_in(r, 4) ? 130 : 24);
    if (!c->n_mels)
        return;
    c->filter_rate = random_one_in(r, 8) ? random_int(r, 4000, 50000) : 0;
    c->mel_shape = random_one_in(r, 4) ? random_int(r, MELS_SHAPE_SYMMETRIC, MELS_SHAPE_FLOOR) : MELS_SHAPE_TRIANGLE;
    const double nyquist = (c->filter_rate ? c->filter_rate : c->sample_rate) / 2.0;
    c->f_min = random_one_in(r, 2) ? 0 : random_real(r, 0, 0.3 * nyquist);
    c->f_max = random_one_in(r, 2) ? 0 : random_real(r, 0.5, 0.99) * nyquist - (random_one_in(r, 2) ? nyquist : 0);
    c->mel_scale = random_int(r, MELS_SCALE_HTK, MELS_SCALE_SLANEY);
    c->mel_triangles = random_int(r, MELS_TRIANGLES_HZ, MELS_TRIANGLES_MEL);
    c->mel_norm = random_int(r, MELS_MEL_NORM_NONE, MELS_MEL_NORM_SLANEY);
    c->bin_spacing = random_int(r, MELS_SPACING_EXACT, MELS_SPACING_LINSPACE);
    if (random_one_in(r, 8))
        draw_filterbank(r, s);
}

static void draw_pcen(rng *r, mels_config *c) {
    c->pcen_time = random_real(r, 0.002, 0.5);
    c->pcen_eps = random_real(r, 1e-6, 1e-2);
    c->pcen_gain = random_real(r, 0.3, 1);
    c->pcen_bias = random_real(r, 0.5, 10);
    c->pcen_power = random_real(r, 0.1, 1);
}

static void draw_compression(rng *r, mels_config *c, unsigned without) {
    static const double floors[] = {1e-10, 1e-5, 0.1};
    c->compress = random_int(r, MELS_COMPRESS_NONE, without & WITHOUT_PCEN ? MELS_COMPRESS_DB : MELS_COMPRESS_PCEN);
    if (c->compress == MELS_COMPRESS_PCEN) {
        if (random_one_in(r, 2))
            draw_pcen(r, c);
    } else if (c->compress != MELS_COMPRESS_NONE) {
        c->log_offset = random_one_in(r, 3) ? random_real(r, 1e-7, 1e-2) : 0;
        c->log_floor = c->log_offset > 0 && random_one_in(r, 2) ? 0 : RANDOM_PICK(r, floors);
    }
    if (random_one_in(r, 5) && !(without & WITHOUT_CLIP_WIDE))
        c->dynamic_range = random_real(r, 0.5, 6) * (c->compress == MELS_COMPRESS_DB ? 10 : 1);
    if (c->n_mels && random_one_in(r, 3)) {
        c->n_mfcc = random_int(r, 1, c->n_mels);
        c->lifter = random_one_in(r, 2) ? random_real(r, 1, 30) : 0;
        c->energy = random_one_in(r, 2);
    }
    c->deltas = random_one_in(r, 3) ? random_int(r, 1, 2) : 0;
}

static void draw_stats(rng *r, settings *s, int32_t width) {
    free(s->stats);
    s->config.stats_count = 2 * (size_t)width;
    s->config.stats = s->stats = random_table(r, s->config.stats_count, 0.5, 4);
    if (random_one_in(r, 2))
        s->stats[width + random_int(r, 0, width - 1)] = 0;
}

static void draw_output(rng *r, settings *s, unsigned without) {
    mels_config *c = &s->config;
    if (random_one_in(r, 3) && !(without & WITHOUT_CLIP_WIDE))
        c->normalize = random_int(r, MELS_NORMALIZE_MEAN, MELS_NORMALIZE_MEAN_STD);
    if (c->normalize == MELS_NORMALIZE_MEAN_STD) {
        c->var_eps = random_one_in(r, 2) ? random_real(r, 1e-7, 0.1) : 0;
        c->std_eps = random_one_in(r, 2) ? random_real(r, 1e-5, 0.1) : 0;
    }
    if (c->normalize == MELS_NORMALIZE_NONE && random_one_in(r, 6))
        draw_stats(r, s, frame_width(c));
    c->out_scale = random_one_in(r, 4) ? random_real(r, -2, 2) : 1;
    c->out_offset = random_one_in(r, 4) ? random_real(r, -2, 2) : 0;
    c->out_fill = random_one_in(r, 2) ? random_real(r, -9, 9) : 0;
    c->out_frames = random_one_in(r, 5) && !(without & WITHOUT_FILLING) ? random_int(r, 1, 50) : 0;
    c->stack = random_one_in(r, 4) ? random_int(r, 2, random_one_in(r, 8) ? 64 : 5) : 1;
}

static void draw_cpu_only_signal(rng *r, mels_config *c, unsigned without) {
    const int32_t span = 2 * c->n_fft + 5 * hop_length(c);
    if (random_one_in(r, 3) && !(without & (WITHOUT_CLIP_WIDE | WITHOUT_LEVEL))) {
        c->level = random_int(r, MELS_LEVEL_PEAK, MELS_LEVEL_RANGE);
        c->level_target = random_one_in(r, 2) ? random_real(r, 0.05, 2) : 0;
        c->level_eps = random_one_in(r, 4) && c->level < MELS_LEVEL_STANDARD ? 0 : random_real(r, 1e-4, 1e-2);
        c->level_raise_only = c->level < MELS_LEVEL_STANDARD && random_one_in(r, 2);
    }
    int32_t *extensions[] = {&c->extend_before, &c->extend_after, &c->extend_least, &c->extend_multiple};
    for (int i = 0; i < 4 && !(without & WITHOUT_FILLING); i++)
        *extensions[i] = random_one_in(r, 4) ? random_int(r, 1, span) : 0;
    if (c->clip_samples && random_one_in(r, 3))
        c->clip_fill = MELS_FILL_NONE;
    if (c->preemphasis_scope == MELS_SCOPE_SIGNAL)
        c->preemphasis_start = random_int(r, MELS_START_ZERO, MELS_START_REFLECT);
}

static void draw_cpu_only_output(rng *r, settings *s, unsigned without) {
    mels_config *c = &s->config;
    c->subtract_max = random_one_in(r, 5) && !(without & WITHOUT_CLIP_WIDE);
    c->delta_width = random_int(r, 0, random_one_in(r, 8) ? 16 : 4);
    c->variance = random_int(r, MELS_DDOF_1, MELS_DDOF_0);
    c->frames_multiple = random_one_in(r, 4) && !(without & WITHOUT_FILLING) ? random_int(r, 1, 20) : 0;
    if (random_one_in(r, 2)) {
        c->stack = random_int(r, 1, random_one_in(r, 10) ? 100 : 7);
        c->stack_hop = random_int(r, 0, c->stack + 2);
        c->stack_left = random_one_in(r, 2) ? random_int(r, 0, c->stack - 1) : 0;
        c->stack_end = random_int(r, MELS_STACK_FILL, MELS_STACK_DROP);
    }
    if (c->normalize == MELS_NORMALIZE_NONE && random_one_in(r, 4))
        draw_stats(r, s, frame_width(c) * c->stack);
}

settings random_settings(rng *r, unsigned without) {
    settings s = {.config = preset_config("torchaudio")};
    const bool cpu_only = random_one_in(r, 2) && !(without & WITHOUT_CPU_ONLY);
    draw_frames(r, &s, without);
    draw_signal(r, &s.config, without);
    if (cpu_only)
        draw_cpu_only_signal(r, &s.config, without);
    s.config.layout = random_int(r, MELS_LAYOUT_BINS_FRAMES, MELS_LAYOUT_FRAMES_BINS);
    if (random_one_in(r, 8)) {
        s.config.power = 0;
        s.config.n_mels = 0;
        return s;
    }
    draw_spectrum(r, &s);
    draw_compression(r, &s.config, without);
    draw_output(r, &s, without);
    if (cpu_only)
        draw_cpu_only_output(r, &s, without);
    return s;
}

void settings_free(settings *s) {
    free(s->window);
    free(s->filterbank);
    free(s->stats);
}

void settings_text(const mels_config *config, char *text, size_t bytes) {
    const mels_config plain = preset_config("torchaudio");
    size_t used = (size_t)snprintf(text, bytes, "%s%s%s--preset torchaudio", config->custom_window ? "(window) " : "",
                                   config->custom_filterbank ? "(filterbank) " : "", config->stats ? "(stats) " : "");
    mels_option_info option = MELS_INIT(mels_option_info);
    for (size_t i = 0; used < bytes && mels_option_at(i, &option); i++) {
        char value[MELS_VALUE_BYTES] = "?", usual[MELS_VALUE_BYTES] = "";
        mels_config_get(config, option.name, value, sizeof value, NULL);
        mels_config_get(&plain, option.name, usual, sizeof usual, NULL);
        if (strcmp(value, usual) != 0)
            used += (size_t)snprintf(text + used, bytes - used, " --%s=%s", option.name, value);
    }
}
