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
#define LN_OF_SUM(offset) LN, .log_offset = (offset), .log_floor = 0
#define DB .compress = MELS_COMPRESS_DB
#define BY_FRAME .layout = MELS_LAYOUT_FRAMES_BINS
#define MIXED .channel = MELS_CHANNEL_MEAN
#define HAMMING .window = MELS_WINDOW_HAMMING
/* 25 ms every 10 ms at 16 kHz, padded to a power of two. */
#define SPEECH_FRAMES .n_fft = 512, .win_length = 400, .hop_length = 160

#define TORCHAUDIO DEFAULTS, .bin_spacing = MELS_SPACING_LINSPACE
#define LIBROSA DEFAULTS, HQ, SLANEY, .sample_rate = 22050, .n_fft = 2048, .hop_length = 512, .pad_mode = MELS_PAD_ZERO
#define WHISPER_SCALE .compress = MELS_COMPRESS_LOG10, .dynamic_range = 8, .out_scale = 0.25, .out_offset = 1
#define WHISPER                                                                                                        \
    DEFAULTS, SLANEY, .resampler = MELS_RESAMPLER_FFMPEG, .hop_length = 160, .drop_last_frame = 1, .n_mels = 80,       \
                      WHISPER_SCALE
#define KALDI                                                                                                          \
    DEFAULTS, SPEECH_FRAMES, LN, BY_FRAME, .channel = 0, .gain = 32768, .framing = MELS_FRAMING_SNIP,                  \
                                           .pad_mode = MELS_PAD_SYMMETRIC, .remove_dc = 1, .preemphasis = 0.97,        \
                                           .window = MELS_WINDOW_POVEY, .periodic = 0, .n_mels = 23, .f_min = 20,      \
                                           .mel_triangles = MELS_TRIANGLES_MEL, .log_floor = 0x1p-23
#define PANNS                                                                                                          \
    LIBROSA, DB, BY_FRAME, .sample_rate = 32000, .n_fft = 1024, .hop_length = 320, .pad_mode = MELS_PAD_REFLECT,       \
                           .n_mels = 64, .f_min = 50, .f_max = 14000
#define NEMO                                                                                                           \
    DEFAULTS, HQ, SPEECH_FRAMES, SLANEY, BY_FRAME, LN_OF_SUM(0x1p-24),                                                 \
        .pad_mode = MELS_PAD_ZERO, .drop_last_frame = 1, .preemphasis = 0.97, .preemphasis_scope = MELS_SCOPE_SIGNAL,  \
        .periodic = 0, .n_mels = 80
#define PARAKEET NEMO, .normalize = MELS_NORMALIZE_MEAN_STD, .std_eps = 1e-5
#define HIFIGAN                                                                                                        \
    LIBROSA, LN, .n_fft = 1024, .hop_length = 256, .framing = MELS_FRAMING_SAME, .pad_mode = MELS_PAD_REFLECT,         \
                 .power = 1, .magnitude_eps = 1e-9, .n_mels = 80, .f_max = 8000, .log_floor = 1e-5
#define VOCOS                                                                                                          \
    TORCHAUDIO, LN, .sample_rate = 24000, .n_fft = 1024, .hop_length = 256, .power = 1, .n_mels = 100, .log_floor = 1e-7
#define VGGISH                                                                                                         \
    DEFAULTS, HQ, SPEECH_FRAMES, LN_OF_SUM(0.01), BY_FRAME, .framing = MELS_FRAMING_SNIP, .power = 1, .n_mels = 64,    \
                                                            .f_min = 125, .f_max = 7500,                               \
                                                            .mel_triangles = MELS_TRIANGLES_MEL

/* AST's (v - mean) / (2 deviation), with AudioSet's mean of -4.2677393 and deviation of 4.5689974. */
#define AST_SCALE 0.10943319862690226
#define AST_OFFSET 0.4670323625047368
/* The same for BEATs, with 15.41663 and 6.55582. */
#define BEATS_SCALE 0.0762681098626869
#define BEATS_OFFSET (-1.1757972305523947)
/* 10^(1.5 - 8): Whisper's range of 8, below a fixed maximum of 1.5. */
#define VOXTRAL_FLOOR 3.162277660168379e-07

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
    {"parakeet", "transformers' ParakeetFeatureExtractor: its valid frames", {PARAKEET}},
    {"hifigan", "HiFi-GAN's mel_spectrogram at 22.05 kHz", {HIFIGAN}},
    {"vocos", "Vocos's MelSpectrogramFeatures at 24 kHz", {VOCOS}},
    {"panns", "the log-mel of PANNs at 32 kHz", {PANNS}},
    {"clap",
     "transformers' ClapFeatureExtractor, unfused: repeated or cut to 10 s",
     {PANNS, .sample_rate = 48000, .hop_length = 480, .clip_samples = 480000, .clip_fill = MELS_FILL_REPEAT}},
    {"vggish", "VGGish's log-mel, before it is cut into examples", {VGGISH}},
    {"parakeet-128",
     "transformers' ParakeetFeatureExtractor with 128 bands, for Canary too",
     {PARAKEET, .n_mels = 128}},
    {"nemotron", "transformers' NemotronAsrStreamingFeatureExtractor: its valid frames", {NEMO}},
    {"voxtral-realtime",
     "transformers' VoxtralRealtimeFeatureExtractor",
     {WHISPER, .n_mels = 128, .dynamic_range = 0, .log_floor = VOXTRAL_FLOOR}},
    {"phi4",
     "transformers' Phi4MultimodalFeatureExtractor",
     {KALDI, HQ, MIXED, HAMMING, .remove_dc = 0, .n_mels = 80, .f_min = 0, .f_max = 7690, .log_floor = 1}},
    /* Its window, a periodic Hann of 512 samples in a frame of 513, is the symmetric one of 513. */
    {"gemma3n",
     "transformers' Gemma3nAudioFeatureExtractor: cut at 30 s",
     {DEFAULTS, HQ, LN, BY_FRAME, .extend_multiple = 128, .clip_samples = 480000, .clip_fill = MELS_FILL_NONE,
      .n_fft = 1024, .win_length = 513, .hop_length = 160, .framing = MELS_FRAMING_SNIP, .preemphasis = 0.97,
      .periodic = 0, .power = 1, .f_min = 125, .f_max = 7600, .log_floor = 1e-5}},
    {"granite",
     "transformers' GraniteSpeechFeatureExtractor",
     {DEFAULTS, SPEECH_FRAMES, WHISPER_SCALE, BY_FRAME, .n_mels = 80, .stack = 2, .stack_end = MELS_STACK_DROP}},
    {"qwen3-asr",
     "transformers' Qwen3ASRFeatureExtractor, as its processor calls it",
     {WHISPER, .extend_least = 8000, .n_mels = 128, .frames_multiple = 100}},
    {"speech2text",
     "transformers' Speech2TextFeatureExtractor",
     {KALDI, .n_mels = 80, .normalize = MELS_NORMALIZE_MEAN_STD, .variance = MELS_DDOF_0}},
    {"speecht5",
     "the target spectrogram of transformers' SpeechT5FeatureExtractor",
     {DEFAULTS, HQ, SLANEY, BY_FRAME, .n_fft = 1024, .hop_length = 256, .power = 1, .n_mels = 80, .f_min = 80,
      .f_max = 7600, .compress = MELS_COMPRESS_LOG10}},
    {"paraformer",
     "FunASR's WavFrontend for Paraformer and SenseVoice, without dither or CMVN",
     {KALDI, MIXED, HAMMING, .n_mels = 80, .stack = 7, .stack_hop = 6, .stack_left = 3, .stack_end = MELS_STACK_EDGE}},
    {"wespeaker",
     "the fbank of WeSpeaker's models, also in pyannote",
     {KALDI, HAMMING, .n_mels = 80, .normalize = MELS_NORMALIZE_MEAN}},
    {"campplus",
     "the fbank of the CAM++ speaker model, as in CosyVoice",
     {KALDI, MIXED, .gain = 1, .n_mels = 80, .normalize = MELS_NORMALIZE_MEAN}},
    {"speechbrain",
     "SpeechBrain's Fbank less its mean, as for ECAPA-TDNN",
     {DEFAULTS, HAMMING, DB, BY_FRAME, .hop_length = 160, .pad_mode = MELS_PAD_ZERO, .n_mels = 80,
      .mel_shape = MELS_SHAPE_SYMMETRIC, .dynamic_range = 80, .normalize = MELS_NORMALIZE_MEAN}},
    {"espnet",
     "ESPnet's DefaultFrontend",
     {DEFAULTS, HQ, SLANEY, LN, BY_FRAME, .n_fft = 512, .hop_length = 128, .n_mels = 80}},
    {"beats",
     "the preprocessing of BEATs",
     {KALDI, .n_mels = 128, .out_scale = BEATS_SCALE, .out_offset = BEATS_OFFSET}},
    {"passt",
     "the AugmentMelSTFT of PaSST and EfficientAT, outside training",
     {DEFAULTS, HQ, LN_OF_SUM(1e-5), .sample_rate = 32000, .n_fft = 1024, .win_length = 800, .hop_length = 320,
      .preemphasis = 0.97, .preemphasis_scope = MELS_SCOPE_SIGNAL, .preemphasis_start = MELS_START_DROP, .periodic = 0,
      .f_max = 15000, .mel_triangles = MELS_TRIANGLES_MEL, .out_scale = 0.2, .out_offset = 0.9}},
    {"yamnet",
     "YAMNet's patches of 96 frames, each as one row",
     {VGGISH, .extend_least = 15600, .extend_multiple = 7680, .log_offset = 1e-3, .stack = 96, .stack_hop = 48,
      .stack_end = MELS_STACK_DROP}},
    {"muq",
     "the mel spectrogram of MuQ and MusicFM, before a checkpoint's scaling",
     {TORCHAUDIO, HQ, DB, .sample_rate = 24000, .n_fft = 2048, .hop_length = 240, .drop_last_frame = 1}},
    {"beat-this",
     "the LogMelSpect of Beat This",
     {DEFAULTS, HQ, LN_OF_SUM(1), BY_FRAME, .sample_rate = 22050, .gain = 1000, .n_fft = 1024, .hop_length = 441,
      .stft_norm = MELS_STFT_NORM_LENGTH, .power = 1, .f_min = 30, .f_max = 11000, .mel_scale = MELS_SCALE_SLANEY}},
    {"bigvgan-24k",
     "BigVGAN's mel_spectrogram at 24 kHz, with 100 bands",
     {HIFIGAN, .sample_rate = 24000, .n_mels = 100, .f_max = 0}},
    {"bigvgan-44k",
     "BigVGAN's mel_spectrogram at 44.1 kHz, with a hop of 512",
     {HIFIGAN, .sample_rate = 44100, .n_fft = 2048, .hop_length = 512, .n_mels = 128, .f_max = 0}},
    {"tacotron2",
     "the TacotronSTFT of NVIDIA's Tacotron 2",
     {HIFIGAN, .framing = MELS_FRAMING_CENTER, .magnitude_eps = 0}},
    {"vits",
     "the linear spectrogram that VITS takes",
     {HIFIGAN, .magnitude_eps = 1e-6, .n_mels = 0, .compress = MELS_COMPRESS_NONE}},
    {"f5-tts", "the MelSpec of F5-TTS", {VOCOS, .log_floor = 1e-5}},
    {"cosyvoice2",
     "the mel spectrogram of CosyVoice 2",
     {HIFIGAN, .resampler = MELS_RESAMPLER_SINC, .sample_rate = 24000, .n_fft = 1920, .hop_length = 480}},
    {"styletts2",
     "the mel spectrogram of StyleTTS 2, whose filters are made for 16 kHz",
     {TORCHAUDIO, HQ, LN_OF_SUM(1e-5), .sample_rate = 24000, .n_fft = 2048, .win_length = 1200, .hop_length = 300,
      .n_mels = 80, .filter_rate = 16000, .out_scale = 0.25, .out_offset = 1}},
    {"rmvpe",
     "the MelSpectrogram of RMVPE, as in RVC",
     {DEFAULTS, HQ, LN, .n_fft = 1024, .hop_length = 160, .power = 1, .f_min = 30, .mel_norm = MELS_MEL_NORM_SLANEY,
      .log_floor = 1e-5}},
    {"torchaudio-kaldi", "torchaudio.compliance.kaldi.fbank, on samples from -1 to 1", {KALDI, .gain = 1}},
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
