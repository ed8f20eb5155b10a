/* The presets: rows of data. Each is the defaults, then a family's settings, then its own; a later value wins. */
#include "config/presets.h"

#include "base/error.h"
#include "base/sized.h"

#include <stdio.h>
#include <string.h>

#if defined(__clang__)
#pragma clang diagnostic ignored "-Winitializer-overrides"
#else
#pragma GCC diagnostic ignored "-Woverride-init"
#endif

#define DEFAULTS                                                                                                       \
    .size = sizeof(mels_config), .sample_rate = 16000, .channel = MELS_CHANNEL_MEAN, .max_channels = 8,                \
    .resampler = MELS_RESAMPLER_SINC, .gain = 1, .n_fft = 400, .periodic = 1, .power = 2, .n_mels = 128,               \
    .log_floor = 1e-10, .pcen_time = 0.4, .pcen_eps = 1e-6, .pcen_gain = 0.98, .pcen_bias = 2, .pcen_power = 0.5,      \
    .out_scale = 1, .stack = 1

#define HQ .resampler = MELS_RESAMPLER_HQ
#define SLANEY .mel_scale = MELS_SCALE_SLANEY, .mel_norm = MELS_MEL_NORM_SLANEY
#define LN .compress = MELS_COMPRESS_LN
#define DB .compress = MELS_COMPRESS_DB
#define BY_FRAME .layout = MELS_LAYOUT_FRAMES_BINS
/* 25 ms every 10 ms at 16 kHz, padded to a power of two. */
#define SPEECH_FRAMES .n_fft = 512, .win_length = 400, .hop_length = 160

#define TORCHAUDIO DEFAULTS, .bin_spacing = MELS_SPACING_LINSPACE
#define LIBROSA DEFAULTS, HQ, SLANEY, .sample_rate = 22050, .n_fft = 2048, .hop_length = 512, .pad_mode = MELS_PAD_ZERO
#define WHISPER                                                                                                        \
    DEFAULTS, SLANEY, .resampler = MELS_RESAMPLER_FFMPEG, .hop_length = 160, .drop_last_frame = 1, .n_mels = 80,       \
                      .compress = MELS_COMPRESS_LOG10, .dynamic_range = 8, .out_scale = 0.25, .out_offset = 1
#define KALDI                                                                                                          \
    DEFAULTS, SPEECH_FRAMES, LN, BY_FRAME, .channel = 0, .gain = 32768, .framing = MELS_FRAMING_SNIP,                  \
                                           .pad_mode = MELS_PAD_SYMMETRIC, .remove_dc = 1, .preemphasis = 0.97,        \
                                           .window = MELS_WINDOW_POVEY, .periodic = 0, .n_mels = 23, .f_min = 20,      \
                                           .mel_triangles = MELS_TRIANGLES_MEL, .log_floor = 0x1p-23
#define PANNS                                                                                                          \
    LIBROSA, DB, BY_FRAME, .sample_rate = 32000, .n_fft = 1024, .hop_length = 320, .pad_mode = MELS_PAD_REFLECT,       \
                           .n_mels = 64, .f_min = 50, .f_max = 14000

/* AST's (v - mean) / (2 deviation), with AudioSet's mean of -4.2677393 and deviation of 4.5689974. */
#define AST_SCALE 0.10943319862690226
#define AST_OFFSET 0.4670323625047368

static const struct preset {
    const char *name;
    const char *matches;
    mels_config config;
} presets[] = {
    {"logmel",
     "librosa's mel spectrogram with the usual speech settings, then ln",
     {DEFAULTS, HQ, SLANEY, LN, BY_FRAME, .hop_length = 160, .n_mels = 80}},
    {"torchaudio", "torchaudio's MelSpectrogram", {TORCHAUDIO}},
    {"torchaudio-db", "torchaudio's MelSpectrogram, then AmplitudeToDB", {TORCHAUDIO, DB}},
    {"torchaudio-mfcc", "torchaudio's MFCC", {TORCHAUDIO, DB, .dynamic_range = 80, .n_mfcc = 40}},
    {"spectrogram", "torchaudio's Spectrogram", {TORCHAUDIO, .n_mels = 0}},
    {"librosa", "librosa's load and melspectrogram", {LIBROSA}},
    {"librosa-db", "librosa's melspectrogram, then power_to_db", {LIBROSA, DB, .dynamic_range = 80}},
    {"librosa-mfcc", "librosa's mfcc", {LIBROSA, DB, .dynamic_range = 80, .n_mfcc = 20}},
    {"librosa-pcen",
     "librosa's pcen of a magnitude mel spectrogram, scaled by 2^31",
     {LIBROSA, .gain = 0x1p31, .power = 1, .compress = MELS_COMPRESS_PCEN}},
    {"whisper", "Whisper up to large-v2, on files read through ffmpeg", {WHISPER, .round_to_int16 = 1}},
    {"whisper-v3",
     "Whisper large-v3 and turbo, on files read through ffmpeg",
     {WHISPER, .round_to_int16 = 1, .n_mels = 128}},
    {"whisper-30s", "transformers' WhisperFeatureExtractor: cut or filled to 30 s", {WHISPER, .clip_samples = 480000}},
    {"whisper-v3-30s",
     "transformers' WhisperFeatureExtractor for large-v3: cut or filled to 30 s",
     {WHISPER, .clip_samples = 480000, .n_mels = 128}},
    {"kaldi-fbank", "Kaldi's compute-fbank-feats, without dither", {KALDI}},
    {"kaldi-mfcc", "Kaldi's compute-mfcc-feats, without dither", {KALDI, .n_mfcc = 13, .lifter = 22, .energy = 1}},
    {"lhotse",
     "lhotse's Fbank, as in icefall",
     {KALDI, .gain = 1, .framing = MELS_FRAMING_KALDI, .n_mels = 80, .f_max = -400}},
    {"ast",
     "transformers' ASTFeatureExtractor",
     {KALDI, .gain = 1, .window = MELS_WINDOW_HANN, .n_mels = 128, .out_scale = AST_SCALE, .out_offset = AST_OFFSET,
      .out_frames = 1024, .out_fill = AST_OFFSET}},
    {"w2v-bert",
     "transformers' SeamlessM4TFeatureExtractor, for w2v-BERT 2.0",
     {KALDI, .n_mels = 80, .normalize = MELS_NORMALIZE_MEAN_STD, .var_eps = 1e-7, .stack = 2}},
    {"parakeet",
     "transformers' ParakeetFeatureExtractor: its valid frames",
     {DEFAULTS, HQ, SPEECH_FRAMES, SLANEY, LN, BY_FRAME, .pad_mode = MELS_PAD_ZERO, .drop_last_frame = 1,
      .preemphasis = 0.97, .preemphasis_scope = MELS_SCOPE_SIGNAL, .periodic = 0, .n_mels = 80, .log_offset = 0x1p-24,
      .log_floor = 0, .normalize = MELS_NORMALIZE_MEAN_STD, .std_eps = 1e-5}},
    {"hifigan",
     "HiFi-GAN's mel_spectrogram at 22.05 kHz",
     {LIBROSA, LN, .n_fft = 1024, .hop_length = 256, .framing = MELS_FRAMING_SAME, .pad_mode = MELS_PAD_REFLECT,
      .power = 1, .magnitude_eps = 1e-9, .n_mels = 80, .f_max = 8000, .log_floor = 1e-5}},
    {"vocos",
     "Vocos's MelSpectrogramFeatures at 24 kHz",
     {TORCHAUDIO, LN, .sample_rate = 24000, .n_fft = 1024, .hop_length = 256, .power = 1, .n_mels = 100,
      .log_floor = 1e-7}},
    {"panns", "the log-mel of PANNs at 32 kHz", {PANNS}},
    {"clap",
     "transformers' ClapFeatureExtractor, unfused: repeated or cut to 10 s",
     {PANNS, .sample_rate = 48000, .hop_length = 480, .clip_samples = 480000, .clip_fill = MELS_FILL_REPEAT}},
    {"vggish",
     "VGGish's log-mel, before it is cut into examples",
     {DEFAULTS, HQ, SPEECH_FRAMES, LN, BY_FRAME, .framing = MELS_FRAMING_SNIP, .power = 1, .n_mels = 64, .f_min = 125,
      .f_max = 7500, .mel_triangles = MELS_TRIANGLES_MEL, .log_offset = 0.01, .log_floor = 0}},
};

enum { PRESETS = sizeof presets / sizeof *presets };

int mels_preset_at(size_t index, mels_preset_info *info) {
    if (index >= PRESETS)
        return 0;
    const mels_preset_info ours = {sizeof ours, presets[index].name, presets[index].matches};
    mels_sized_write(info, &ours, sizeof ours);
    return 1;
}

const mels_config mels_config_defaults = {DEFAULTS};

bool mels_option_at_default(const mels_option *option, const mels_config *config) {
    return memcmp((const char *)config + option->offset, (const char *)&mels_config_defaults + option->offset,
                  mels_option_bytes(option)) == 0;
}

mels_status mels_config_read(const mels_config *theirs, mels_config *ours, mels_error *error) {
    *ours = mels_config_defaults;
    return mels_sized_read(ours, sizeof *ours, theirs, "mels_config", error);
}

static mels_status refuse_short_struct(const char *field, mels_error *error) {
    return MELS_FAIL(error, MELS_ERR_UNSUPPORTED,
                     "these settings use %s, which this program's mels_config lacks: build it with the melstream.h of "
                     "release " MELS_VERSION,
                     field);
}

mels_status mels_config_write(mels_config *theirs, const mels_config *ours, mels_error *error) {
    mels_config unused;
    MELS_TRY(mels_config_read(theirs, &unused, error));
    const mels_option *option = NULL;
    for (size_t i = 0; (option = mels_option_by_index(i)) != NULL; i++)
        if (option->offset + mels_option_bytes(option) > theirs->size && !mels_option_at_default(option, ours))
            return refuse_short_struct(option->name, error);
    if (theirs->size <= offsetof(mels_config, stats_count) &&
        (ours->custom_window || ours->custom_filterbank || ours->stats))
        return refuse_short_struct("a table", error);
    mels_sized_write(theirs, ours, sizeof *ours);
    return MELS_OK;
}

static const struct preset *find_preset(const char *name) {
    for (size_t i = 0; i < PRESETS; i++)
        if (strcmp(name, presets[i].name) == 0)
            return &presets[i];
    return NULL;
}

const char *mels_preset_named(const char *name) {
    const struct preset *found = find_preset(name);
    return found ? found->name : NULL;
}

static mels_status refuse_preset(const char *name, mels_error *error) {
    char names[MELS_MESSAGE_BYTES - 128];
    int length = 0;
    for (size_t i = 0; i < PRESETS && length < (int)sizeof names; i++)
        length += snprintf(names + length, sizeof names - (size_t)length, "%s%s", i ? ", " : "", presets[i].name);
    return MELS_FAIL(error, MELS_ERR_CONFIG, "unknown preset \"%.80s\"; the presets are %s", name, names);
}

mels_status mels_config_preset(mels_config *config, const char *preset, mels_error *error) {
    const struct preset *found = preset ? find_preset(preset) : presets;
    return found ? mels_config_write(config, &found->config, error) : refuse_preset(preset, error);
}
