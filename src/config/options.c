#include "config/options.h"

#include "base/bounds.h"
#include "base/error.h"
#include "base/sized.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* Real options are used as floats, so they stay well inside that range. */
#define BIG 1e30

#define FIELD(name) #name, offsetof(mels_config, name)
#define SWITCH(name) FIELD(name), MELS_STORED_INT32, MELS_OPTION_SWITCH, 0, 1, NULL
#define INTEGER(name, low, high) FIELD(name), MELS_STORED_INT32, MELS_OPTION_INTEGER, low, high, NULL
#define REAL(name, low, high) FIELD(name), MELS_STORED_DOUBLE, MELS_OPTION_REAL, low, high, NULL
#define CHOICE(name, words) FIELD(name), MELS_STORED_INT32, MELS_OPTION_CHOICE, 0, 0, words

/* Whether the GPU back end has code for an option. It refuses the others unless they are at their defaults. */
enum { CPU_ONLY, GPU };

/* A stored folder's id depends on the order of these rows, so rows may be inserted but never moved. */
static const mels_option options[] = {
    {INTEGER(sample_rate, MELS_MIN_RATE, MELS_MAX_RATE), GPU, "signal", "rate in Hz that audio is resampled to"},
    {FIELD(channel), MELS_STORED_INT32, MELS_OPTION_INTEGER, 0, MELS_MAX_CHANNELS - 1, "mean|all", GPU, "signal",
     "the mean of the channels, all (each by itself), or one index from 0"},
    {INTEGER(max_channels, 1, MELS_MAX_CHANNELS), GPU, "signal", "the most channels that channel=all takes"},
    {CHOICE(resampler, "hq|sinc|ffmpeg|src-best|src-medium|src-fastest"), GPU, "signal",
     "as in soxr and librosa, torchaudio and Kaldi, ffmpeg, or libsamplerate"},
    {SWITCH(low_latency), GPU, "signal", "resample sample by sample, not in blocks: slower, for live streams"},
    {SWITCH(round_to_int16), GPU, "signal", "round decoded audio to 16 bits after resampling"},
    {CHOICE(level, "none|peak|max|rms|standard|range"), CPU_ONLY, "signal",
     "bring the clip to a level, by this measure (clip-wide)"},
    {REAL(level_target, 0, BIG), CPU_ONLY, "signal", "the level to bring it to; 0: 1"},
    {REAL(level_eps, 0, BIG), CPU_ONLY, "signal", "added to the measure, or in `standard` to the variance"},
    {SWITCH(level_raise_only), CPU_ONLY, "signal", "leave a clip that is above the level as it is"},
    {REAL(gain, -BIG, BIG), GPU, "signal", "factor on samples, whose full scale is 1"},
    {INTEGER(extend_before, 0, 1 << 26), CPU_ONLY, "signal", "zeros to put before the clip"},
    {INTEGER(extend_after, 0, 1 << 26), CPU_ONLY, "signal", "zeros to put after the clip"},
    {INTEGER(extend_least, 0, 1 << 26), CPU_ONLY, "signal", "add zeros until there are this many samples"},
    {INTEGER(extend_multiple, 0, 1 << 26), CPU_ONLY, "signal",
     "then until those past extend_least are a multiple of this; 0: off"},
    {INTEGER(clip_samples, 0, 1 << 26), GPU, "signal", "cut or fill every clip to this many samples; 0: off"},
    {CHOICE(clip_fill, "zero|repeat|none"), GPU, "signal", "what fills a clip up to clip_samples; none: only cut"},

    {INTEGER(n_fft, 1, MELS_MAX_FFT), GPU, "frames", "size of the FFT"},
    {INTEGER(win_length, 0, MELS_MAX_FFT), GPU, "frames", "samples in a window; 0: n_fft"},
    {INTEGER(hop_length, 0, MELS_MAX_FFT), GPU, "frames", "samples from frame to frame; 0: half a window"},
    {CHOICE(framing, "center|none|same|snip|kaldi"), GPU, "frames",
     "where frames lie, and how far the ends are padded"},
    {CHOICE(pad_mode, "reflect|zero|symmetric"), GPU, "frames", "what lies beyond the ends"},
    {SWITCH(drop_last_frame), GPU, "frames", "leave out the last frame"},
    {REAL(dither, 0, BIG), GPU, "frames", "deviation of Gaussian noise added to each frame, after gain"},
    {FIELD(dither_seed), MELS_STORED_UINT64, MELS_OPTION_INTEGER, 0, 0, NULL, GPU, "frames", "seed of that noise"},
    {SWITCH(remove_dc), GPU, "frames", "subtract each frame's mean"},
    {REAL(preemphasis, 0, 1), GPU, "frames", "p in x[i] - p x[i-1]"},
    {CHOICE(preemphasis_scope, "frame|signal"), GPU, "frames", "pre-emphasize within each frame, or before framing"},
    {CHOICE(preemphasis_start, "zero|drop|reflect"), CPU_ONLY, "frames",
     "what the first sample is filtered with, in the scope `signal`"},
    {CHOICE(window, "hann|hamming|povey|blackman|rectangular"), GPU, "frames", "shape of the window"},
    {SWITCH(periodic), GPU, "frames", "a periodic window, not a symmetric one"},

    {INTEGER(power, 0, 2), GPU, "spectrum", "2: power; 1: magnitude; 0: complex bins"},
    {REAL(magnitude_eps, 0, BIG), GPU, "spectrum", "added to the power before its root is taken"},
    {CHOICE(stft_norm, "none|window|length"), GPU, "spectrum",
     "divide bins by the root of the window's energy or of n_fft"},
    {INTEGER(n_mels, 0, MELS_MAX_MELS), GPU, "spectrum", "mel bands; 0: keep the FFT's bins"},
    {REAL(f_min, 0, MELS_MAX_RATE), GPU, "spectrum", "lower edge of the first band, in Hz"},
    {REAL(f_max, -MELS_MAX_RATE, MELS_MAX_RATE), GPU, "spectrum",
     "upper edge of the last band, in Hz; 0 or less: added to half the sample rate"},
    {CHOICE(mel_scale, "htk|slaney"), GPU, "spectrum", "formula of the mel scale"},
    {CHOICE(mel_triangles, "hz|mel"), GPU, "spectrum", "the unit in which filters are triangles"},
    {CHOICE(mel_shape, "triangle|symmetric|floor"), GPU, "spectrum",
     "the usual filters, SpeechBrain's, or those of python_speech_features"},
    {INTEGER(filter_rate, 0, MELS_MAX_RATE), GPU, "spectrum",
     "build the filters as if this were the rate; 0: sample_rate"},
    {CHOICE(mel_norm, "none|slaney"), GPU, "spectrum", "filters of equal height, or of equal area"},
    {CHOICE(bin_spacing, "exact|linspace"), GPU, "spectrum",
     "linspace follows torchaudio for odd sizes and rates, and lets f_max pass half the rate"},

    {CHOICE(compress, "none|ln|log10|db|pcen"), GPU, "output", "compression of each band"},
    {REAL(log_offset, 0, BIG), GPU, "output", "added before the logarithm"},
    {REAL(log_floor, 0, BIG), GPU, "output", "least value that the logarithm sees"},
    {REAL(pcen_time, 1e-6, 1e6), GPU, "output", "PCEN's time constant, in seconds"},
    {REAL(pcen_eps, 1e-30, BIG), GPU, "output", "added to PCEN's smoothed level"},
    {REAL(pcen_gain, 0, 100), GPU, "output", "exponent of PCEN's gain control"},
    {REAL(pcen_bias, 0, BIG), GPU, "output", "added before PCEN's root"},
    {REAL(pcen_power, 1e-6, 100), GPU, "output", "exponent of PCEN's root"},
    {REAL(dynamic_range, 0, BIG), GPU, "output", "raise values to the clip's largest less this (clip-wide); 0: off"},
    {SWITCH(subtract_max), CPU_ONLY, "output", "subtract the clip's largest value (clip-wide)"},
    {INTEGER(n_mfcc, 0, MELS_MAX_MELS), GPU, "output", "cepstral coefficients; 0: keep the bands"},
    {REAL(lifter, 0, 1e6), GPU, "output", "cepstral liftering; 0: off"},
    {SWITCH(energy), GPU, "output", "put the frame's log energy in coefficient 0"},
    {INTEGER(deltas, 0, 2), GPU, "output", "append deltas up to this order"},
    {INTEGER(delta_width, 0, MELS_MAX_DELTA_WIDTH), CPU_ONLY, "output", "frames that a delta reads to each side; 0: 2"},
    {CHOICE(normalize, "none|mean|mean-std"), GPU, "output", "normalize each bin over the clip (clip-wide)"},
    {"ddof", offsetof(mels_config, variance), MELS_STORED_INT32, MELS_OPTION_CHOICE, 0, 0, "1|0", CPU_ONLY, "output",
     "the variance in mean-std is over the frames less this"},
    {REAL(var_eps, 0, BIG), GPU, "output", "added to the variance in mean-std"},
    {REAL(std_eps, 0, BIG), GPU, "output", "added to the deviation in mean-std"},
    {REAL(out_scale, -BIG, BIG), GPU, "output", "factor on the result"},
    {REAL(out_offset, -BIG, BIG), GPU, "output", "added after that factor"},
    {INTEGER(out_frames, 0, 1 << 24), GPU, "output", "cut or fill to this many frames, before stacking; 0: off"},
    {INTEGER(frames_multiple, 0, 1 << 24), CPU_ONLY, "output",
     "fill to a multiple of this many frames, before stacking; 0: off"},
    {REAL(out_fill, -BIG, BIG), GPU, "output", "the value that fills for out_frames, frames_multiple and stack"},
    {INTEGER(stack, 1, MELS_MAX_STACK), GPU, "output", "join this many frames into one"},
    {INTEGER(stack_hop, 0, MELS_MAX_STACK), CPU_ONLY, "output", "frames from one stack to the next; 0: stack"},
    {INTEGER(stack_left, 0, MELS_MAX_STACK - 1), CPU_ONLY, "output", "start each stack this many frames early"},
    {CHOICE(stack_end, "fill|edge|drop"), CPU_ONLY, "output",
     "complete the last stacks with out_fill or the last frame, or drop them"},
    {CHOICE(layout, "bins-frames|frames-bins"), GPU, "output", "order of the result's axes"},
};

const mels_option *mels_option_by_index(size_t index) {
    return index < sizeof options / sizeof *options ? &options[index] : NULL;
}

int mels_option_at(size_t index, mels_option_info *info) {
    const mels_option *option = mels_option_by_index(index);
    if (!option)
        return 0;
    const mels_option_info ours = {sizeof ours,     option->name, option->group, option->help,
                                   option->choices, option->type, option->on_gpu};
    mels_sized_write(info, &ours, sizeof ours);
    return 1;
}

size_t mels_option_bytes(const mels_option *option) {
    return option->storage == MELS_STORED_INT32 ? sizeof(int32_t) : sizeof(uint64_t);
}

bool mels_option_is_original(const mels_option *option) {
    return option->offset < offsetof(mels_config, custom_window);
}

bool mels_same_name(const char *typed, const char *name) {
    while (*name && (*typed == *name || (*typed == '-' && *name == '_')))
        typed++, name++;
    return !*typed && !*name;
}

mels_status mels_option_find(const char *name, const mels_option **option, mels_error *error) {
    if (!name)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the option's name is NULL");
    for (size_t i = 0; (*option = mels_option_by_index(i)) != NULL; i++)
        if (mels_same_name(name, (*option)->name))
            return MELS_OK;
    return MELS_FAIL(error, MELS_ERR_CONFIG, "unknown option \"%.80s\"; `melstream --help-settings` lists them", name);
}

const char *mels_option_word(const mels_option *option, int32_t value, int *length) {
    int64_t place = option->type == MELS_OPTION_INTEGER ? -1 - (int64_t)value : value;
    const char *word = place < 0 ? NULL : option->choices;
    for (; word && place > 0; place--) {
        word = strchr(word, '|');
        word = word ? word + 1 : NULL;
    }
    *length = word ? (int)strcspn(word, "|") : 0;
    return word;
}

mels_status mels_option_refuse(const mels_option *option, const char *value, mels_error *error) {
    char rule[160];
    if (option->type == MELS_OPTION_SWITCH)
        snprintf(rule, sizeof rule, "true or false");
    else if (option->type == MELS_OPTION_CHOICE)
        snprintf(rule, sizeof rule, "one of %s", option->choices);
    else if (option->storage == MELS_STORED_UINT64)
        snprintf(rule, sizeof rule, "a whole number from 0 to 2^64 - 1");
    else
        snprintf(rule, sizeof rule, "%s%sa %snumber from %.10g to %.10g", option->choices ? option->choices : "",
                 option->choices ? " or " : "", option->type == MELS_OPTION_INTEGER ? "whole " : "", option->low,
                 option->high);
    return MELS_FAIL(error, MELS_ERR_CONFIG, "%s is \"%.80s\", but must be %s", option->name, value, rule);
}

mels_status mels_option_check(const mels_option *option, const mels_config *config, mels_error *error) {
    if (option->storage == MELS_STORED_UINT64)
        return MELS_OK;
    const void *field = (const char *)config + option->offset;
    const double value = option->storage == MELS_STORED_DOUBLE ? *(const double *)field : *(const int32_t *)field;
    int length = 0;
    if (value >= option->low && value <= option->high)
        return MELS_OK;
    if (option->choices && mels_option_word(option, (int32_t)value, &length))
        return MELS_OK;
    char text[MELS_VALUE_BYTES];
    snprintf(text, sizeof text, "%.10g", value);
    return mels_option_refuse(option, text, error);
}
