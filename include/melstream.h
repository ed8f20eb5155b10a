/* melstream: audio to mel spectrograms in fixed memory. This header is the library's reference.
 *
 *   mels_config     settings: a plain struct, filled from a preset and then edited
 *   mels_plan       validated settings and their read-only tables; any number of threads may share one
 *   mels_workspace  all that a transform mutates, in one block; one thread at a time
 *   mels_source     decoded audio from a path, memory, a descriptor or callbacks; one thread at a time
 *
 * For the features of files, start with melstream_request.h, which puts these together in one call.
 *
 * Conventions
 * - A call that can fail returns a mels_status and, when it fails, fills the mels_error that it is given (or NULL).
 * - Every struct begins with its size, so that later releases can add fields at its end. Make each one with
 *   MELS_INIT, those that the library fills too. Except in mels_config, zero is every field's default.
 * - A "sample" is one instant: one value for each channel, interleaved. A "frame" is one column of features.
 * - The library starts no thread, prints nothing, installs no signal handler, leaves the floating-point mode as it
 *   found it, and works in a child after fork.
 */
#ifndef MELSTREAM_H
#define MELSTREAM_H

#include <stddef.h>
#include <stdint.h>

#define MELS_VERSION "0.3.0"

#if defined(__GNUC__)
#define MELS_API __attribute__((visibility("default")))
#else
#define MELS_API
#endif

/* A zeroed struct that carries its size: mels_error error = MELS_INIT(mels_error);
 * A static one in C takes {.size = sizeof(mels_error)}. */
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

/* The version of the library that is running, such as "0.3.0". */
MELS_API const char *mels_version(void);

/* ---- Errors and warnings ------------------------------------------------------------------------------------- */

typedef enum mels_status {
    MELS_OK = 0,
    MELS_ERR_ARGUMENT = 1,     /* an argument is missing or out of range */
    MELS_ERR_CONFIG = 2,       /* a setting is unknown, out of range, or contradicts another or the request */
    MELS_ERR_STATE = 3,        /* calls came in the wrong order */
    MELS_ERR_MEMORY = 4,       /* an allocation failed, or the caller's block is too small */
    MELS_ERR_CAPACITY = 5,     /* the output is too small for the whole result */
    MELS_ERR_SAMPLE = 6,       /* a sample is NaN or infinite, or so large that the features overflow */
    MELS_ERR_IO = 7,           /* the system refused to open, read or write */
    MELS_ERR_FORMAT = 8,       /* the input is not audio, or nothing at hand decodes it */
    MELS_ERR_DAMAGED = 9,      /* the input is audio, but not whole */
    MELS_ERR_CANCELLED = 10,   /* one of the caller's callbacks asked to stop */
    MELS_ERR_UNSUPPORTED = 11, /* this build or this processor cannot do it */
    MELS_ERR_DEVICE = 12,      /* the GPU or its driver is missing or failed */
    MELS_ERR_TOO_LONG = 13     /* the audio decodes to more than max_seconds */
} mels_status;

/* Whose fault an error is. A program that works through many inputs may pass over those with MELS_FAULT_INPUT. Any
 * other fault would strike the next input too, so it should stop. */
enum {
    MELS_FAULT_CALLER, /* the settings, the arguments or the order of calls; also a cancellation */
    MELS_FAULT_INPUT,  /* this clip or file: it is missing, unreadable or damaged, or the settings do not suit it */
    MELS_FAULT_MACHINE /* memory, descriptors, temporary files or the GPU */
};

#define MELS_MESSAGE_BYTES 1024

typedef struct mels_error {
    size_t size;
    mels_status status;
    int32_t os_error;                 /* the errno behind MELS_ERR_IO, or 0 */
    char message[MELS_MESSAGE_BYTES]; /* one line: which value, why, and what would work. It may quote a file's
                                         name byte for byte, so escape it before showing it on a terminal. */
    int64_t fault;                    /* MELS_FAULT_ */
} mels_error;

/* Bits of the `warnings` fields. */
enum {
    MELS_WARN_CUT = 1,       /* clip_samples, out_frames or MELS_CLIP_CUT_TO_FIT left audio out */
    MELS_WARN_NO_FRAMES = 2, /* no real frame: the clip is empty, too short, or ends before first_frame */
    MELS_WARN_DAMAGED = 4,   /* MELS_DAMAGE_KEEP passed over damage; mels_source_info.damage says what it was */
    MELS_WARN_DOUBT = 8,     /* a label of the file is in doubt; mels_source_info.doubt says why */
    MELS_WARN_SHORT = 16     /* a request's segment starts after the audio has ended, or ends over 0.06 s after it */
};

/* ---- Settings ------------------------------------------------------------------------------------------------ */
/*     mels_config config = MELS_INIT(mels_config);
 *     mels_config_preset(&config, "whisper", &error);
 *     config.n_mels = 128;                                   by field,
 *     mels_config_set(&config, "f_max", "7600", &error);     or by name and text
 *
 * docs/options.md gives each option's formula and limits. Switches are 0 or 1.
 */

enum { MELS_CHANNEL_MEAN = -1, MELS_CHANNEL_ALL = -2 };
enum {
    MELS_RESAMPLER_HQ,
    MELS_RESAMPLER_SINC,
    MELS_RESAMPLER_FFMPEG,
    MELS_RESAMPLER_SRC_BEST,
    MELS_RESAMPLER_SRC_MEDIUM,
    MELS_RESAMPLER_SRC_FASTEST
};
enum { MELS_LEVEL_NONE, MELS_LEVEL_PEAK, MELS_LEVEL_MAX, MELS_LEVEL_RMS, MELS_LEVEL_STANDARD, MELS_LEVEL_RANGE };
enum { MELS_FILL_ZERO, MELS_FILL_REPEAT, MELS_FILL_NONE };
enum { MELS_FRAMING_CENTER, MELS_FRAMING_NONE, MELS_FRAMING_SAME, MELS_FRAMING_SNIP, MELS_FRAMING_KALDI };
enum { MELS_PAD_REFLECT, MELS_PAD_ZERO, MELS_PAD_SYMMETRIC };
enum { MELS_SCOPE_FRAME, MELS_SCOPE_SIGNAL };
enum { MELS_START_ZERO, MELS_START_DROP, MELS_START_REFLECT };
enum { MELS_WINDOW_HANN, MELS_WINDOW_HAMMING, MELS_WINDOW_POVEY, MELS_WINDOW_BLACKMAN, MELS_WINDOW_RECTANGULAR };
enum { MELS_STFT_NORM_NONE, MELS_STFT_NORM_WINDOW, MELS_STFT_NORM_LENGTH };
enum { MELS_SCALE_HTK, MELS_SCALE_SLANEY };
enum { MELS_TRIANGLES_HZ, MELS_TRIANGLES_MEL };
enum { MELS_SHAPE_TRIANGLE, MELS_SHAPE_SYMMETRIC, MELS_SHAPE_FLOOR };
enum { MELS_MEL_NORM_NONE, MELS_MEL_NORM_SLANEY };
enum { MELS_SPACING_EXACT, MELS_SPACING_LINSPACE };
enum { MELS_COMPRESS_NONE, MELS_COMPRESS_LN, MELS_COMPRESS_LOG10, MELS_COMPRESS_DB, MELS_COMPRESS_PCEN };
enum { MELS_NORMALIZE_NONE, MELS_NORMALIZE_MEAN, MELS_NORMALIZE_MEAN_STD };
enum { MELS_DDOF_1, MELS_DDOF_0 };
enum { MELS_STACK_FILL, MELS_STACK_EDGE, MELS_STACK_DROP };
enum { MELS_LAYOUT_BINS_FRAMES, MELS_LAYOUT_FRAMES_BINS };

typedef struct mels_config {
    size_t size;

    /* Signal */
    int32_t sample_rate;    /* Hz at which frames are taken; other input is resampled to it */
    int32_t channel;        /* an index from 0, or MELS_CHANNEL_ */
    int32_t max_channels;   /* the most channels that MELS_CHANNEL_ALL takes */
    int32_t resampler;      /* MELS_RESAMPLER_ */
    int32_t low_latency;    /* resample sample by sample, not in blocks: slower, for live streams */
    int32_t round_to_int16; /* round decoded audio to 16 bits after resampling */
    double gain;
    int32_t clip_samples; /* cut or fill every clip to this many samples at sample_rate; 0: off */
    int32_t clip_fill;    /* MELS_FILL_ */

    /* Frames */
    int32_t n_fft;
    int32_t win_length; /* 0: n_fft */
    int32_t hop_length; /* 0: win_length / 2 */
    int32_t framing;    /* MELS_FRAMING_ */
    int32_t pad_mode;   /* MELS_PAD_ */
    int32_t drop_last_frame;
    double dither; /* deviation of the noise added to each frame, after gain */
    uint64_t dither_seed;
    double preemphasis;
    int32_t preemphasis_scope; /* MELS_SCOPE_ */
    int32_t remove_dc;
    int32_t window; /* MELS_WINDOW_ */
    int32_t periodic;

    /* Spectrum and mel */
    int32_t power;     /* 2: power; 1: magnitude; 0: complex bins */
    int32_t stft_norm; /* MELS_STFT_NORM_ */
    double magnitude_eps;
    double f_min;
    double f_max;          /* 0 or less: added to half the sample rate */
    int32_t n_mels;        /* 0: keep the FFT's bins */
    int32_t mel_scale;     /* MELS_SCALE_ */
    int32_t mel_triangles; /* MELS_TRIANGLES_ */
    int32_t mel_norm;      /* MELS_MEL_NORM_ */
    int32_t bin_spacing;   /* MELS_SPACING_ */

    /* Compression and after */
    int32_t compress; /* MELS_COMPRESS_ */
    double log_offset;
    double log_floor;
    double pcen_time;
    double pcen_eps;
    double pcen_gain;
    double pcen_bias;
    double pcen_power;
    double dynamic_range; /* clip-wide; 0: off */
    double lifter;
    int32_t n_mfcc;
    int32_t energy;
    int32_t deltas;    /* 0, 1 or 2 */
    int32_t normalize; /* MELS_NORMALIZE_; clip-wide */
    double var_eps;
    double std_eps;
    double out_scale;
    double out_offset;
    double out_fill;
    int32_t out_frames; /* cut or fill to this many frames, before stacking; 0: off */
    int32_t stack;
    int32_t layout; /* MELS_LAYOUT_ */
    int32_t reserved;

    /* The caller's own tables, or NULL, each with its number of floats. A plan copies them. */
    const float *custom_window; /* win_length weights, in place of `window` */
    size_t custom_window_count;
    const float *custom_filterbank; /* n_mels rows of n_fft / 2 + 1 weights, in place of the mel filters */
    size_t custom_filterbank_count;
    /* A row of means, then a row of deviations, each as wide as a frame before stacking or after it.
     * (v - mean) / deviation takes the place of `normalize`; a deviation of 0 gives 0. */
    const float *stats;
    size_t stats_count;

    /* Since release 0.2.0. Zero leaves each of these off, and must do so for every field that is added. */
    double level_target; /* 0: one */
    double level_eps;
    int32_t level; /* MELS_LEVEL_; clip-wide, and never in a stream */
    int32_t level_raise_only;
    int32_t extend_before; /* zeros, in samples at sample_rate */
    int32_t extend_after;
    int32_t extend_least;
    int32_t extend_multiple;
    int32_t preemphasis_start; /* MELS_START_ */
    int32_t mel_shape;         /* MELS_SHAPE_ */
    int32_t filter_rate;       /* 0: sample_rate */
    int32_t subtract_max;      /* clip-wide */
    int32_t delta_width;       /* 0: two */
    int32_t variance;          /* MELS_DDOF_: the option `ddof` */
    int32_t frames_multiple;
    int32_t stack_hop; /* 0: stack */
    int32_t stack_left;
    int32_t stack_end; /* MELS_STACK_ */
} mels_config;

/* Fills every field from a preset. NULL names the default, "logmel". A preset that needs a field which the caller's
 * struct lacks gives MELS_ERR_UNSUPPORTED. */
MELS_API mels_status mels_config_preset(mels_config *config, const char *preset, mels_error *error);

/* Sets one option from text, in any locale: "80", "1e-10", "true", "slaney". Dashes in `name` read as underscores. */
MELS_API mels_status mels_config_set(mels_config *config, const char *name, const char *text, mels_error *error);

#define MELS_VALUE_BYTES 32

/* Writes an option as text from which mels_config_set restores it exactly. MELS_VALUE_BYTES always suffice. */
MELS_API mels_status mels_config_get(const mels_config *config, const char *name, char *text, size_t bytes,
                                     mels_error *error);

/* What settings need, whatever the clips' lengths and rates. */
typedef struct mels_memory {
    size_t size;
    size_t workspace_bytes; /* one workspace, exactly */
    size_t converter_bytes; /* at most this beside each workspace, for libsamplerate's state; else 0 */
    size_t table_bytes;     /* at most this for a plan and its tables, shared by all its workspaces */
    size_t filter_bytes;    /* at most this for each input rate in use; a workspace holds its last 16 */
} mels_memory;

/* Validates settings and reports their memory, without allocating. `memory` may be NULL. */
MELS_API mels_status mels_config_check(const mels_config *config, mels_memory *memory, mels_error *error);

enum { MELS_OPTION_SWITCH, MELS_OPTION_INTEGER, MELS_OPTION_REAL, MELS_OPTION_CHOICE };

/* The strings here and in mels_preset_info live as long as the library. */
typedef struct mels_option_info {
    size_t size;
    const char *name;
    const char *group;   /* "signal", "frames", "spectrum" or "output" */
    const char *help;    /* one line */
    const char *choices; /* the words that it takes, as "htk|slaney", or NULL. `channel` takes numbers as well. */
    int64_t type;        /* MELS_OPTION_ */
    int64_t on_gpu;      /* 0: the GPU back end refuses any value but the default */
} mels_option_info;

typedef struct mels_preset_info {
    size_t size;
    const char *name;
    const char *matches; /* whose numbers it gives, in one line */
} mels_preset_info;

/* List the options and the presets: they fill `info` and return 1 for an index from 0, and 0 past the last. */
MELS_API int mels_option_at(size_t index, mels_option_info *info);
MELS_API int mels_preset_at(size_t index, mels_preset_info *info);

/* ---- Tables -------------------------------------------------------------------------------------------------- */

/* Reads a window, a filterbank or the file of `melstream stats`: a .npy of float32 or float64 with one axis (one row)
 * or two. With `values` NULL it reports the shape alone; otherwise it stores rows * columns floats, row by row. */
MELS_API mels_status mels_table_read(const char *path, float *values, size_t capacity, size_t *rows, size_t *columns,
                                     mels_error *error);

/* Points the settings at the caller's `table`, which is "custom_window", "custom_filterbank" or "stats", and checks its
 * shape. Call it once the options are set. A window sets win_length, a filterbank sets n_mels, and stats switch
 * normalize off, unless that option is among `given`: the names of those that the user set, ended by NULL. `given` may
 * be NULL. */
MELS_API mels_status mels_config_attach(mels_config *config, const char *table, const float *values, size_t rows,
                                        size_t columns, const char *const *given, mels_error *error);

/* The tables in force, the caller's own or those that the options describe. A window is win_length floats, without
 * stft_norm. A filterbank is n_mels rows of n_fft / 2 + 1 floats. */
MELS_API mels_status mels_config_window(const mels_config *config, float *values, size_t capacity, mels_error *error);
MELS_API mels_status mels_config_filterbank(const mels_config *config, float *values, size_t capacity,
                                            mels_error *error);

/* ---- Settings files ------------------------------------------------------------------------------------------ */
/*     mels_config_json(&config, "whisper", NULL, &text, &error);       write `text` to a file, then mels_free(text)
 *
 *     mels_config_load(&config, "whisper.json", NULL, &loaded, &error);
 *     mels_plan_create(&config, &plan, &error);
 *     mels_free(loaded);
 *
 * One JSON file holds every option and the caller's own tables; docs/options.md describes it. Every later release
 * reads it. A corpus folder's settings.json is such a file, with further members.
 */

/* Validates settings and gives the text of their file. `preset` is only a label: a preset's name, or NULL. `members` is
 * NULL, or further members of the JSON object, each followed by a comma. */
MELS_API mels_status mels_config_json(const mels_config *config, const char *preset, const char *members, char **text,
                                      mels_error *error);

/* Whether that file records the option. Options that came after release 0.1.0 are left out while they are at their
 * defaults, so that adding one changes no stored settings. */
MELS_API int mels_config_records(const mels_config *config, const char *name);

/* What mels_config_load found. It also holds the tables that the settings point at. */
typedef struct mels_loaded {
    size_t size;
    const char *preset; /* the file's label if this release has that preset, and otherwise "logmel" */
    const char *text;   /* since release 0.3.0: the file's JSON, as plain text whatever its encoding */
} mels_loaded;

/* Fills every field from a settings file or a corpus folder. A file that is damaged gives MELS_ERR_DAMAGED or
 * MELS_ERR_FORMAT, and one that needs a later release MELS_ERR_UNSUPPORTED. Folders of release 0.1.0 lack their tables,
 * which gives MELS_ERR_CONFIG, unless the caller will attach them and names them in `given`, as for mels_config_attach.
 * With `config` NULL, only the syntax and the version are checked, for a caller that wants the text. */
MELS_API mels_status mels_config_load(mels_config *config, const char *path, const char *const *given,
                                      mels_loaded **loaded, mels_error *error);

/* Frees what mels_config_json or mels_config_load gave, or the array of an outcome. */
MELS_API void mels_free(void *memory);

/* ---- Plans --------------------------------------------------------------------------------------------------- */

typedef struct mels_plan mels_plan;

/* Settings seen before cost about a microsecond: their tables come from the cache. */
MELS_API mels_status mels_plan_create(const mels_config *config, mels_plan **plan, mels_error *error);

/* The plan lives on until its last workspace is destroyed. Every destroy and close function accepts NULL. */
MELS_API void mels_plan_destroy(mels_plan *plan);

typedef struct mels_plan_info {
    size_t size;
    int32_t bins;              /* in a final frame, with deltas and stacking */
    int32_t floats_per_bin;    /* 1, or 2 for complex bins: real, then imaginary */
    int32_t win_length;        /* in force: never 0 */
    int32_t hop_length;        /* in force: never 0 */
    int32_t empty_filters;     /* mel filters that cover no FFT bin */
    int32_t finishing_passes;  /* 0, 1 or 2: see mels_finalize */
    int32_t intermediate_bins; /* in an intermediate frame */
    int32_t layout;            /* MELS_LAYOUT_ */
    const char *isa;           /* "c", "avx2", "avx512", "neon" or "simd128": the best at hand, or MELSTREAM_ISA */
    size_t workspace_bytes;    /* as in mels_memory */
    int32_t sample_rate;
    int32_t max_channels; /* the most channels that come out: 1 except with MELS_CHANNEL_ALL */
    const char *fft;      /* "lanes", "fftw" or "plain": see docs/performance.md */
    int32_t is_live;      /* the settings have no clip-wide step */
    int32_t stack_hop;    /* frames before stacking from one final frame to the next: never 0 */
} mels_plan_info;

MELS_API void mels_plan_describe(const mels_plan *plan, mels_plan_info *info);

/* The final frames, filled ones included, that `samples` samples at `sample_rate` give (0: the plan's rate).
 * -1 if the count or the rate is out of range. */
MELS_API int64_t mels_plan_frames(const mels_plan *plan, int64_t samples, int32_t sample_rate);

/* The same for intermediate frames, which come before out_frames and stack. */
MELS_API int64_t mels_plan_intermediate_frames(const mels_plan *plan, int64_t samples, int32_t sample_rate);

/* The most input samples past the end of a frame's window that a stream takes before it emits that frame; for stacked
 * frames, past the last window. -1 if the rate is out of range. */
MELS_API int64_t mels_plan_latency(const mels_plan *plan, int32_t sample_rate);

/* ---- Workspaces ---------------------------------------------------------------------------------------------- */

typedef struct mels_workspace mels_workspace;

/* With `block` NULL the workspace is one allocation. Otherwise it lives in the caller's `block` of at least
 * mels_memory.workspace_bytes, at any alignment and with any content. Destroy it in both cases. */
MELS_API mels_status mels_workspace_create(const mels_plan *plan, void *block, size_t bytes, mels_workspace **workspace,
                                           mels_error *error);
MELS_API void mels_workspace_destroy(mels_workspace *workspace);

enum { MELS_F32, MELS_S16 }; /* float, full scale 1; int16_t, full scale 32768 */

/* Bits of mels_clip.flags. */
enum {
    MELS_CLIP_INTERMEDIATE = 1, /* streams: emit intermediate frames if the settings have clip-wide steps */
    MELS_CLIP_SEED = 2,         /* dither from mels_clip.dither_seed, not from the settings' seed */
    MELS_CLIP_DECODED = 4,      /* the samples come from a file, so round_to_int16 applies; implied for a source */
    MELS_CLIP_CUT_TO_FIT = 8,   /* whole clips with no drain: write the first frames that fit, rather than fail */
    MELS_CLIP_UNROUNDED = 16    /* a source holds the caller's own samples, so it does not imply MELS_CLIP_DECODED */
};

/* What is known of one clip. Wherever one is asked for, NULL stands for all the defaults. */
typedef struct mels_clip {
    size_t size;
    int32_t sample_rate; /* 0: the plan's */
    int32_t channels;    /* 0: one */
    int32_t format;      /* MELS_F32 or MELS_S16 */
    uint32_t flags;      /* MELS_CLIP_ */
    uint64_t dither_seed;
    /* A range of final frames, bit for bit that slice of the whole clip's, and shorter if the clip ends first. The
     * input is still the whole clip; whole-clip calls read only what the range needs. Refused with PCEN or clip-wide
     * steps. */
    int64_t first_frame;
    int64_t frame_count; /* 0: to the end */
} mels_clip;

/* Says whether the plan takes such a clip: its rate, its channels and its range. It allocates nothing. */
MELS_API mels_status mels_plan_check_clip(const mels_plan *plan, const mels_clip *clip, mels_error *error);

/* Where frames go. Bin b of frame t of channel c is data[c * channel_stride + t * frame_stride + b * bin_stride]; only
 * MELS_CHANNEL_ALL gives more than one channel, and then there must be room for all that the clip or source has.
 * Strides count floats. With all three 0 the array is dense in the settings' layout: [channel][bins][capacity] or
 * [channel][capacity][bins]. Every call writes from frame 0, and touches nothing but the frames that it reports. */
typedef struct mels_output {
    size_t size;
    float *data;
    int64_t capacity; /* frames */
    int64_t frame_stride;
    int64_t bin_stride;
    int64_t channel_stride;
    /* Whole-clip calls only. If set, it is called whenever the output is full and for the last frames, after which
     * `data` is written again from frame 0, so that a clip of any length passes through a small output. Returning
     * non-zero cancels the call. */
    int (*drain)(void *user, int64_t frames);
    void *user;
} mels_output;

typedef struct mels_result {
    size_t size;
    int64_t used;          /* by this call: samples (mels_finalize: intermediate frames) */
    int64_t frames;        /* written by this call, for each channel */
    int64_t real_frames;   /* final frames written since the clip began that are made of its audio */
    int64_t filled_frames; /* and those after them, that are only filling */
    uint32_t warnings;     /* MELS_WARN_, for the clip so far */
    int32_t done;          /* this step has written its last frame */
} mels_result;

/* ---- Whole clips --------------------------------------------------------------------------------------------- */
/*     output.capacity = mels_plan_frames(plan, count, clip.sample_rate);
 *     output.data = ...;                                      capacity * bins * floats_per_bin floats, times the
 *                                                             clip's channels with MELS_CHANNEL_ALL
 *     mels_transform(workspace, &clip, samples, count, &output, &result, &error);
 *
 * These calls reset the workspace themselves and apply clip-wide steps. `result` may be NULL. After an error
 * neither it nor the output means anything.
 */

/* Allocates nothing, unless the rate is new to the workspace. */
MELS_API mels_status mels_transform(mels_workspace *workspace, const mels_clip *clip, const void *samples,
                                    int64_t count, const mels_output *output, mels_result *result, mels_error *error);

typedef struct mels_source mels_source;

/* Reads what remains of `source`, which supplies the clip's rate, channels and format as it delivers them. Errors name
 * the source. Reading stops early once a range is complete or MELS_WARN_CUT is certain.
 * Clip-wide steps spill a long clip's intermediate frames, or its samples, to an unnamed file in the source's temp_dir.
 */
MELS_API mels_status mels_transform_source(mels_workspace *workspace, const mels_clip *clip, mels_source *source,
                                           const mels_output *output, mels_result *result, mels_error *error);

/* ---- Streams ------------------------------------------------------------------------------------------------- */
/*     mels_reset(workspace, &clip, &error);
 *     for each chunk:  until it is used up:  mels_push(workspace, chunk, count, &output, &result, &error);
 *                                            take result.frames frames; step over result.used samples
 *     until result.done:                     mels_finish(workspace, &output, &result, &error);
 *                                            take result.frames frames
 *
 * Any split of the input and any capacity give the same bytes as mels_transform. Push, finish and finalize allocate
 * nothing, take no lock and make no system call. They need a `result`. After any error the workspace can be reset and
 * used again.
 */

/* Starts a clip. It may fetch a resampling filter, but only for a rate outside the workspace's last 16.
 * Settings with clip-wide steps are refused unless the clip has MELS_CLIP_INTERMEDIATE, and `level` always is.
 * For live audio under such settings, see melstream_rolling.h. */
MELS_API mels_status mels_reset(mels_workspace *workspace, const mels_clip *clip, mels_error *error);

/* Takes samples and writes every frame that they complete. A full output is no error: push again what was not used.
 * If result.frames is the whole capacity, more frames may be waiting; a push of no samples fetches them.
 * A push with a NaN or infinite sample is refused whole, and leaves the stream as it was. Samples so large
 * that the features overflow end the stream. */
MELS_API mels_status mels_push(mels_workspace *workspace, const void *samples, int64_t count, const mels_output *output,
                               mels_result *result, mels_error *error);

/* Ends the input and writes the remaining frames. Call it until result.done. */
MELS_API mels_status mels_finish(mels_workspace *workspace, const mels_output *output, mels_result *result,
                                 mels_error *error);

/* dynamic_range, subtract_max and normalize need the whole clip, so with them a stream emits intermediate frames for
 * the caller to keep. Once mels_finish is done, make finishing_passes passes over them; the last one writes the final
 * frames.
 *
 *     each pass:  for each block, in order:  until it is used up:  mels_finalize(workspace, &block, count, ...);
 *                 until result.done:                               mels_finalize(workspace, NULL, 0, ...);
 *
 * `block` describes intermediate frames the way an output does, and its first `count` are read. Blocks may have any
 * size. As with a push, go on from result.used. `block` and `output` must not overlap. */
MELS_API mels_status mels_finalize(mels_workspace *workspace, const mels_output *block, int64_t count,
                                   const mels_output *output, mels_result *result, mels_error *error);

/* ---- Sources ------------------------------------------------------------------------------------------------- */
/*     mels_source_spec spec = MELS_INIT(mels_source_spec);
 *     spec.path = "speech.flac";
 *     mels_source_open(&spec, &source, &error);
 *     mels_transform_source(...), or mels_source_read(...) until it gives 0 samples
 *     mels_source_close(source);
 *
 * The format comes from the content, never the name. Audio is read whole, or the error names the source and the cause;
 * docs/formats.md lists both. A source allocates a bounded amount and returns it at close. In a build without decoding,
 * mels_source_open gives MELS_ERR_UNSUPPORTED.
 */

enum { MELS_FROM_PATH, MELS_FROM_MEMORY, MELS_FROM_FD, MELS_FROM_CALLBACKS };
enum { MELS_RAW_NONE, MELS_RAW_S16LE, MELS_RAW_F32LE, MELS_RAW_MULAW, MELS_RAW_ALAW };
enum { MELS_DAMAGE_ERROR, MELS_DAMAGE_KEEP };

/* Strings are copied. Memory, a descriptor and `user` stay the caller's, and must outlive the source. */
typedef struct mels_source_spec {
    size_t size;
    int32_t from; /* MELS_FROM_ */
    int32_t fd;   /* a file, read from its current offset, or a pipe */
    const char *path;
    const void *data;
    size_t bytes;
    /* Returns the bytes read, 0 at the end, or -1 with errno set. */
    int64_t (*read)(void *user, void *buffer, size_t bytes);
    /* As lseek. NULL for input that cannot seek, which is then treated as a pipe. */
    int64_t (*seek)(void *user, int64_t offset, int whence);
    /* Optional, for any kind of input: asked between blocks and while waiting. Non-zero gives MELS_ERR_CANCELLED. */
    int (*cancelled)(void *user);
    void *user;
    const char *name;     /* for messages; NULL: the path, or the kind of input */
    const char *temp_dir; /* for pipes that cannot be streamed and for clip-wide steps; NULL: $TMPDIR, or /tmp */

    int32_t raw; /* MELS_RAW_: PCM with no header, at raw_rate with raw_channels (0: one) */
    int32_t raw_rate;
    int32_t raw_channels;
    int32_t on_damage;       /* MELS_DAMAGE_KEEP reads what it can, non-finite samples as zero, and warns */
    int32_t no_ffmpeg;       /* use neither FFmpeg's libraries nor its program, which decode M4A, WebM and the like */
    int32_t ffmpeg_stall_ms; /* stop ffmpeg when it gives nothing for this long; 0: 30 seconds */

    /* For those who read the samples themselves. A transform needs none of these: its settings say the same. */
    int32_t mono;        /* deliver the mean of the channels */
    int32_t sample_rate; /* deliver this rate; 0: the input's */
    int32_t resampler;   /* MELS_RESAMPLER_ */
    int32_t reserved;

    int32_t has_track; /* read `track`, and not the one that ffmpeg would take */
    int32_t track;     /* among the audio tracks, from 0 */
    /* Switch off the log of FFmpeg's libraries, for the whole process, if this source needs them. It is for a program
     * that has no other use for them. */
    int64_t silence_ffmpeg;

    /* Since release 0.3.0. A read fails with MELS_ERR_TOO_LONG as soon as the selection has decoded to more than this
     * many seconds, whatever a header says; 0: no limit. */
    double max_seconds;
    /* The audio is this range of the bytes of a path or a descriptor, such as a member of a tar archive. */
    int64_t first_byte;
    int64_t byte_count; /* 0: to the end */
} mels_source_spec;

MELS_API mels_status mels_source_open(const mels_source_spec *spec, mels_source **source, mels_error *error);
MELS_API void mels_source_close(mels_source *source);

/* Kinds of damage. */
enum {
    MELS_DAMAGED_NONE,
    MELS_DAMAGED_TRUNCATED, /* the audio's end is missing, or its start */
    MELS_DAMAGED_HOLE,      /* a stretch within it is missing or cannot be decoded */
    MELS_DAMAGED_CHANGE,    /* the rate, the channels or the encoding changes midway */
    MELS_DAMAGED_JOINED,    /* a second file, or more audio, follows what the header describes */
    MELS_DAMAGED_SAMPLE,    /* a sample is NaN or infinite */
    MELS_DAMAGED_HEADER     /* the header cannot be read, so none of the audio can */
};

/* The strings live until the source is closed. */
typedef struct mels_source_info {
    size_t size;
    int32_t sample_rate; /* as delivered */
    int32_t channels;
    int32_t input_rate; /* as stored */
    int32_t input_channels;
    int64_t length;     /* samples that the header promises for the selection, as delivered, or -1. Only a hint: never
                           size memory from it unchecked. Exact once a read has reached the end. */
    int64_t position;   /* samples delivered so far */
    int32_t format;     /* MELS_S16 if reading as int16 loses nothing, else MELS_F32 */
    uint32_t warnings;  /* MELS_WARN_DAMAGED and MELS_WARN_DOUBT, for what has been read so far */
    const char *name;   /* as in messages */
    const char *codec;  /* such as "WAV, 16-bit PCM" */
    const char *damage; /* the first damage that was passed over, or "" */
    const char *doubt;  /* the first careless label that was passed over, or "" */
    int32_t track;      /* the one that is read, from 0 */
    int32_t tracks;     /* of audio; 1 in most formats */
                        /* MELS_DAMAGED_: the damage that made a read fail, or else the first that was passed over. */
    int64_t damage_kind;
    double damage_seconds; /* its time in the recording, or -1 if that is unknown */
} mels_source_info;

MELS_API void mels_source_describe(const mels_source *source, mels_source_info *info);

typedef struct mels_track_info {
    size_t size;
    int32_t sample_rate; /* these two are 0 where only decoding would tell */
    int32_t channels;
    const char *codec;    /* such as "aac" */
    const char *language; /* such as "eng", or "" */
    int64_t is_default;   /* the file marks it so */
} mels_track_info;

/* Lists the audio tracks: it fills `info` and returns 1 for an index from 0, and 0 past the last. */
MELS_API int mels_source_track_at(const mels_source *source, size_t index, mels_track_info *info);

/* Before the first read, narrows the source to `length` samples (-1: all) from `start`, both at the input's own rate:
 * the same samples as that slice of a full decode, and fewer if the audio ends first. Far into the formats that FFmpeg
 * decodes, they agree only as closely as docs/formats.md says. A second call narrows the first one's selection.
 * Resampling treats the selection as the whole clip. */
MELS_API mels_status mels_source_select(mels_source *source, int64_t start, int64_t length, mels_error *error);

/* The same in seconds, each turned into samples by mels_seconds_to_samples. A negative `duration` means all. */
MELS_API mels_status mels_source_select_seconds(mels_source *source, double offset, double duration, mels_error *error);

/* The nearest count of samples; a half rounds up. -1 if `seconds` is negative or not finite. */
MELS_API int64_t mels_seconds_to_samples(double seconds, int32_t sample_rate);

/* Reads up to `capacity` interleaved samples, or from a pipe those that have come. `*count` is 0 only at the end.
 * MELS_S16 needs mels_source_info.format to be MELS_S16; it is faster, and exactly 32768 times what MELS_F32 gives. */
MELS_API mels_status mels_source_read(mels_source *source, int32_t format, void *samples, int64_t capacity,
                                      int64_t *count, mels_error *error);

/* ---- Resampling by itself ------------------------------------------------------------------------------------ */

/* The samples that `count` become, or -1 if an argument is out of range. */
MELS_API int64_t mels_resampled_length(int32_t resampler, int32_t source_rate, int32_t target_rate, int64_t count);

/* Resamples one channel, to the very samples that a transform without low_latency would frame. It borrows a bounded
 * amount of memory. */
MELS_API mels_status mels_resample(int32_t resampler, int32_t source_rate, int32_t target_rate, const float *samples,
                                   int64_t count, float *output, int64_t capacity, mels_error *error);

/* ---- The table cache ----------------------------------------------------------------------------------------- */
/* Windows, filterbanks, FFT plans and resampling filters come from one cache for the process. Entries that no plan or
 * workspace holds are kept up to a limit, 8 MiB at first. What the cache contains never changes a result. */

typedef struct mels_cache_info {
    size_t size;
    size_t held_bytes; /* in use */
    size_t idle_bytes; /* kept for reuse */
    size_t limit_bytes;
    size_t entries;
} mels_cache_info;

MELS_API void mels_cache_describe(mels_cache_info *info);

/* Takes effect at once: 0 frees every idle entry. */
MELS_API void mels_cache_set_limit(size_t bytes);

/* ---- The caller's allocator ---------------------------------------------------------------------------------- */
/* All the library's own memory can come from the caller: plans, tables, workspaces, sources and texts. Other libraries
 * (FFTW, libsamplerate, the codecs, stdio) and the GPU back end keep to the system's heap; see docs/embedding.md. */

/* Both functions run on whichever thread calls the library, and must not call it themselves. */
typedef struct mels_allocator {
    size_t size;
    void *(*allocate)(void *user, size_t bytes); /* aligned as by malloc; NULL gives MELS_ERR_MEMORY */
    void (*release)(void *user, void *memory);   /* never given NULL */
    void *user;
} mels_allocator;

/* Sets the allocator for the process; NULL restores the system's. It empties the cache, and gives MELS_ERR_STATE if
 * any other memory of the last allocator is still in use. No other thread may be in the library meanwhile. */
MELS_API mels_status mels_set_allocator(const mels_allocator *allocator, mels_error *error);

#ifdef __cplusplus
}
#endif

#endif
