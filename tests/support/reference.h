/* The whole front end in plain double precision, straight from the formulas, sharing no code with the library.
 *
 * No one tolerance suits all settings: the logarithm of a nearly empty band, or the deviation of a nearly constant one,
 * magnifies rounding without bound. So each number carries its own slack, which is how far float32 arithmetic may move
 * it, and each step passes that on. The constants below are all the tolerance that there is.
 */
#ifndef MELS_TESTS_REFERENCE_H
#define MELS_TESTS_REFERENCE_H

#include "support/signals.h"

#define SLACK_ROUNDING 0x1p-23  /* of its operands, for one or two float32 operations */
#define SLACK_SUM 1e-6          /* of the terms' magnitudes, for a long sum, a logarithm or a power */
#define SLACK_FFT 1.5e-6        /* of the root mean square of the bins */
#define SLACK_RESAMPLER 1e-6    /* of the clip's peak: -120 dB */
#define SLACK_INTERPOLATED 1e-5 /* the same for rates whose filter is interpolated: -100 dB */

typedef struct estimate {
    double value;
    double slack;
} estimate;

typedef struct wave {
    estimate *samples;
    int64_t count;
} wave;

/* Rows of frames. */
typedef struct sheet {
    estimate *cells;
    int64_t frames;
    int32_t width;
} sheet;

/* Laid out as `features` are. */
typedef struct reference {
    estimate *cells;
    int64_t frames;
    int32_t channels;
    int32_t width;
    int64_t real_frames;
    uint32_t warnings;
} reference;

/* Knows nothing of dither. libsamplerate's converters have no formula, so their samples come from mels_resample. */
reference reference_features(const mels_config *config, const audio *a);
void reference_free(reference *ref);

/* The largest error, in units of slack, and where it is. Over 1 is a disagreement. The shapes must be equal. */
double reference_distance(const reference *ref, const features *f, int64_t *worst_cell);

/* The final frames for `count` samples at `sample_rate`. */
int64_t reference_frame_count(const mels_config *config, int32_t sample_rate, int64_t count);

/* The steps one by one. Free what they return with free(). */
int64_t reference_length(int32_t resampler, int32_t source_rate, int32_t target_rate, int64_t count);
wave reference_resample(int32_t resampler, int32_t source_rate, int32_t target_rate, wave in);
int64_t reference_extended(const mels_config *config, int64_t samples);
wave reference_signal(const mels_config *config, const audio *a, int32_t channel);
estimate reference_padded(wave signal, int64_t i, int32_t pad_mode);
int64_t reference_left(const mels_config *config);
int64_t reference_frames(const mels_config *config, int64_t samples);

/* Mel bands or bins before compression. `energy` takes each frame's log energy. */
sheet reference_spectrum(const mels_config *config, wave signal, estimate *energy);

#endif
