/* The header of release 0.1.0, without its comments. It must never change. */
#ifndef MELSTREAM_H
#define MELSTREAM_H

#include <stddef.h>
#include <stdint.h>

#define MELS_VERSION "0.1.0"

#if defined(__GNUC__)
#define MELS_API __attribute__((visibility("default")))
#else
#define MELS_API
#endif

#ifdef __cplusplus
extern "C++" {
template <typename T> inline T mels_sized() {
    T value = T();
    value.size = sizeof(T);
    return value;
}
}
#define MELS_INIT(type) mels_sized<type>()
extern "C" {
#else
#define MELS_INIT(type) ((type){.size = sizeof(type)})
#endif

MELS_API const char *mels_version(void);

typedef enum mels_status {
    MELS_OK = 0,
    MELS_ERR_ARGUMENT = 1,
    MELS_ERR_CONFIG = 2,
    MELS_ERR_STATE = 3,
    MELS_ERR_MEMORY = 4,
    MELS_ERR_CAPACITY = 5,
    MELS_ERR_SAMPLE = 6,
    MELS_ERR_IO = 7,
    MELS_ERR_FORMAT = 8,
    MELS_ERR_DAMAGED = 9,
    MELS_ERR_CANCELLED = 10,
    MELS_ERR_UNSUPPORTED = 11,
    MELS_ERR_DEVICE = 12
} mels_status;

#define MELS_MESSAGE_BYTES 1024

typedef struct mels_error {
    size_t size;
    mels_status status;
    int32_t os_error;
    char message[MELS_MESSAGE_BYTES];
} mels_error;

enum { MELS_WARN_CUT = 1, MELS_WARN_NO_FRAMES = 2, MELS_WARN_DAMAGED = 4 };

enum { MELS_CHANNEL_MEAN = -1, MELS_CHANNEL_ALL = -2 };
enum {
    MELS_RESAMPLER_HQ,
    MELS_RESAMPLER_SINC,
    MELS_RESAMPLER_FFMPEG,
    MELS_RESAMPLER_SRC_BEST,
    MELS_RESAMPLER_SRC_MEDIUM,
    MELS_RESAMPLER_SRC_FASTEST
};
enum { MELS_FILL_ZERO, MELS_FILL_REPEAT };
enum { MELS_FRAMING_CENTER, MELS_FRAMING_NONE, MELS_FRAMING_SAME, MELS_FRAMING_SNIP, MELS_FRAMING_KALDI };
enum { MELS_PAD_REFLECT, MELS_PAD_ZERO, MELS_PAD_SYMMETRIC };
enum { MELS_SCOPE_FRAME, MELS_SCOPE_SIGNAL };
enum { MELS_WINDOW_HANN, MELS_WINDOW_HAMMING, MELS_WINDOW_POVEY, MELS_WINDOW_BLACKMAN, MELS_WINDOW_RECTANGULAR };
enum { MELS_STFT_NORM_NONE, MELS_STFT_NORM_WINDOW, MELS_STFT_NORM_LENGTH };
enum { MELS_SCALE_HTK, MELS_SCALE_SLANEY };
enum { MELS_TRIANGLES_HZ, MELS_TRIANGLES_MEL };
enum { MELS_MEL_NORM_NONE, MELS_MEL_NORM_SLANEY };
enum { MELS_SPACING_EXACT, MELS_SPACING_LINSPACE };
enum { MELS_COMPRESS_NONE, MELS_COMPRESS_LN, MELS_COMPRESS_LOG10, MELS_COMPRESS_DB, MELS_COMPRESS_PCEN };
enum { MELS_NORMALIZE_NONE, MELS_NORMALIZE_MEAN, MELS_NORMALIZE_MEAN_STD };
enum { MELS_LAYOUT_BINS_FRAMES, MELS_LAYOUT_FRAMES_BINS };

typedef struct mels_config {
    size_t size;

    int32_t sample_rate;
    int32_t channel;
    int32_t max_channels;
    int32_t resampler;
    int32_t low_latency;
    int32_t round_to_int16;
    double gain;
    int32_t clip_samples;
    int32_t clip_fill;

    int32_t n_fft;
    int32_t win_length;
    int32_t hop_length;
    int32_t framing;
    int32_t pad_mode;
    int32_t drop_last_frame;
    double dither;
    uint64_t dither_seed;
    double preemphasis;
    int32_t preemphasis_scope;
    int32_t remove_dc;
    int32_t window;
    int32_t periodic;

    int32_t power;
    int32_t stft_norm;
    double magnitude_eps;
    double f_min;
    double f_max;
    int32_t n_mels;
    int32_t mel_scale;
    int32_t mel_triangles;
    int32_t mel_norm;
    int32_t bin_spacing;

    int32_t compress;
    double log_offset;
    double log_floor;
    double pcen_time;
    double pcen_eps;
    double pcen_gain;
    double pcen_bias;
    double pcen_power;
    double dynamic_range;
    double lifter;
    int32_t n_mfcc;
    int32_t energy;
    int32_t deltas;
    int32_t normalize;
    double var_eps;
    double std_eps;
    double out_scale;
    double out_offset;
    double out_fill;
    int32_t out_frames;
    int32_t stack;
    int32_t layout;
    int32_t reserved;

    const float *custom_window;
    size_t custom_window_count;
    const float *custom_filterbank;
    size_t custom_filterbank_count;
    const float *stats;
    size_t stats_count;
} mels_config;

MELS_API mels_status mels_config_preset(mels_config *config, const char *preset, mels_error *error);

MELS_API mels_status mels_config_set(mels_config *config, const char *name, const char *text, mels_error *error);

#define MELS_VALUE_BYTES 32

MELS_API mels_status mels_config_get(const mels_config *config, const char *name, char *text, size_t bytes,
                                     mels_error *error);

typedef struct mels_memory {
    size_t size;
    size_t workspace_bytes;
    size_t converter_bytes;
    size_t table_bytes;
    size_t filter_bytes;
} mels_memory;

MELS_API mels_status mels_config_check(const mels_config *config, mels_memory *memory, mels_error *error);

enum { MELS_OPTION_SWITCH, MELS_OPTION_INTEGER, MELS_OPTION_REAL, MELS_OPTION_CHOICE };

typedef struct mels_option_info {
    size_t size;
    const char *name;
    const char *group;
    const char *help;
    const char *choices;
    int64_t type;
} mels_option_info;

typedef struct mels_preset_info {
    size_t size;
    const char *name;
    const char *matches;
} mels_preset_info;

MELS_API int mels_option_at(size_t index, mels_option_info *info);
MELS_API int mels_preset_at(size_t index, mels_preset_info *info);

MELS_API mels_status mels_table_read(const char *path, float *values, size_t capacity, size_t *rows, size_t *columns,
                                     mels_error *error);

typedef struct mels_plan mels_plan;

MELS_API mels_status mels_plan_create(const mels_config *config, mels_plan **plan, mels_error *error);

MELS_API void mels_plan_destroy(mels_plan *plan);

typedef struct mels_plan_info {
    size_t size;
    int32_t bins;
    int32_t floats_per_bin;
    int32_t win_length;
    int32_t hop_length;
    int32_t empty_filters;
    int32_t finishing_passes;
    int32_t intermediate_bins;
    int32_t layout;
    const char *isa;
    size_t workspace_bytes;
    int32_t sample_rate;
    int32_t max_channels;
} mels_plan_info;

MELS_API void mels_plan_describe(const mels_plan *plan, mels_plan_info *info);

MELS_API int64_t mels_plan_frames(const mels_plan *plan, int64_t samples, int32_t sample_rate);

MELS_API int64_t mels_plan_intermediate_frames(const mels_plan *plan, int64_t samples, int32_t sample_rate);

MELS_API int64_t mels_plan_latency(const mels_plan *plan, int32_t sample_rate);

typedef struct mels_workspace mels_workspace;

MELS_API mels_status mels_workspace_create(const mels_plan *plan, void *block, size_t bytes, mels_workspace **workspace,
                                           mels_error *error);
MELS_API void mels_workspace_destroy(mels_workspace *workspace);

enum { MELS_F32, MELS_S16 };

enum { MELS_CLIP_INTERMEDIATE = 1, MELS_CLIP_SEED = 2, MELS_CLIP_DECODED = 4, MELS_CLIP_CUT_TO_FIT = 8 };

typedef struct mels_clip {
    size_t size;
    int32_t sample_rate;
    int32_t channels;
    int32_t format;
    uint32_t flags;
    uint64_t dither_seed;

    int64_t first_frame;
    int64_t frame_count;
} mels_clip;

typedef struct mels_output {
    size_t size;
    float *data;
    int64_t capacity;
    int64_t frame_stride;
    int64_t bin_stride;
    int64_t channel_stride;

    int (*drain)(void *user, int64_t frames);
    void *user;
} mels_output;

typedef struct mels_result {
    size_t size;
    int64_t used;
    int64_t frames;
    int64_t real_frames;
    int64_t filled_frames;
    uint32_t warnings;
    int32_t done;
} mels_result;

MELS_API mels_status mels_transform(mels_workspace *workspace, const mels_clip *clip, const void *samples,
                                    int64_t count, const mels_output *output, mels_result *result, mels_error *error);

typedef struct mels_source mels_source;

MELS_API mels_status mels_transform_source(mels_workspace *workspace, const mels_clip *clip, mels_source *source,
                                           const mels_output *output, mels_result *result, mels_error *error);

MELS_API mels_status mels_reset(mels_workspace *workspace, const mels_clip *clip, mels_error *error);

MELS_API mels_status mels_push(mels_workspace *workspace, const void *samples, int64_t count, const mels_output *output,
                               mels_result *result, mels_error *error);

MELS_API mels_status mels_finish(mels_workspace *workspace, const mels_output *output, mels_result *result,
                                 mels_error *error);

MELS_API mels_status mels_finalize(mels_workspace *workspace, const mels_output *block, int64_t count,
                                   const mels_output *output, mels_result *result, mels_error *error);

enum { MELS_FROM_PATH, MELS_FROM_MEMORY, MELS_FROM_FD, MELS_FROM_CALLBACKS };
enum { MELS_RAW_NONE, MELS_RAW_S16LE, MELS_RAW_F32LE };
enum { MELS_DAMAGE_ERROR, MELS_DAMAGE_KEEP };

typedef struct mels_source_spec {
    size_t size;
    int32_t from;
    int32_t fd;
    const char *path;
    const void *data;
    size_t bytes;

    int64_t (*read)(void *user, void *buffer, size_t bytes);

    int64_t (*seek)(void *user, int64_t offset, int whence);

    int (*cancelled)(void *user);
    void *user;
    const char *name;
    const char *temp_dir;

    int32_t raw;
    int32_t raw_rate;
    int32_t raw_channels;
    int32_t on_damage;
    int32_t no_ffmpeg;
    int32_t ffmpeg_stall_ms;

    int32_t mono;
    int32_t sample_rate;
    int32_t resampler;
    int32_t reserved;
} mels_source_spec;

MELS_API mels_status mels_source_open(const mels_source_spec *spec, mels_source **source, mels_error *error);
MELS_API void mels_source_close(mels_source *source);

typedef struct mels_source_info {
    size_t size;
    int32_t sample_rate;
    int32_t channels;
    int32_t input_rate;
    int32_t input_channels;
    int64_t length;
    int64_t position;
    int32_t format;
    uint32_t warnings;
    const char *name;
    const char *codec;
    const char *damage;
} mels_source_info;

MELS_API void mels_source_describe(const mels_source *source, mels_source_info *info);

MELS_API mels_status mels_source_select(mels_source *source, int64_t start, int64_t length, mels_error *error);

MELS_API mels_status mels_source_read(mels_source *source, int32_t format, void *samples, int64_t capacity,
                                      int64_t *count, mels_error *error);

MELS_API int64_t mels_resampled_length(int32_t resampler, int32_t source_rate, int32_t target_rate, int64_t count);

MELS_API mels_status mels_resample(int32_t resampler, int32_t source_rate, int32_t target_rate, const float *samples,
                                   int64_t count, float *output, int64_t capacity, mels_error *error);

typedef struct mels_cache_info {
    size_t size;
    size_t held_bytes;
    size_t idle_bytes;
    size_t limit_bytes;
    size_t entries;
} mels_cache_info;

MELS_API void mels_cache_describe(mels_cache_info *info);

MELS_API void mels_cache_set_limit(size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
