/* Passes live audio through a telephone's band, 300 to 3,400 Hz, by way of the STFT and its inverse. It reads and
 * writes one channel of 32-bit floats at 16 kHz:
 *
 *     arecord -t raw -f FLOAT_LE -r 16000 | filter | aplay -t raw -f FLOAT_LE -r 16000
 */
#include <melstream_inverse.h>
#include <stdio.h>

enum { RATE = 16000, SIZE = 512, HOP = 128, BINS = SIZE / 2 + 1, LOWEST_HZ = 300, HIGHEST_HZ = 3400 };

static float frame[BINS][2];
static const mels_output one_frame = {.size = sizeof one_frame, .data = *frame, .capacity = 1};
static mels_error error = {.size = sizeof error};

/* Filters the frame, and writes the samples that it completes, which are never more than a hop. */
static int pass_on(mels_inverse *inverse) {
    for (int k = 0; k < BINS; k++)
        if (k * RATE < LOWEST_HZ * SIZE || k * RATE > HIGHEST_HZ * SIZE)
            frame[k][0] = frame[k][1] = 0;
    float samples[HOP];
    mels_inverse_result result = MELS_INIT(mels_inverse_result);
    if (mels_inverse_push(inverse, &one_frame, 1, samples, HOP, &result, &error))
        return 1;
    fwrite(samples, sizeof *samples, (size_t)result.samples, stdout);
    return fflush(stdout);
}

static int filter(mels_workspace *workspace, mels_inverse *inverse) {
    float samples[HOP];
    int64_t length = 0;
    mels_result result = MELS_INIT(mels_result);
    for (int64_t count; !feof(stdin) && !ferror(stdin); length += count) {
        count = (int64_t)fread(samples, sizeof *samples, HOP, stdin);
        for (int64_t at = 0; at < count || result.frames; at += result.used)
            if (mels_push(workspace, samples + at, count - at, &one_frame, &result, &error) ||
                (result.frames && pass_on(inverse)))
                return 1;
    }
    do {
        if (mels_finish(workspace, &one_frame, &result, &error) || (result.frames && pass_on(inverse)))
            return 1;
    } while (!result.done);
    for (mels_inverse_result rest = MELS_INIT(mels_inverse_result); !rest.done;) {
        if (mels_inverse_finish(inverse, length, samples, HOP, &rest, &error))
            return 1;
        fwrite(samples, sizeof *samples, (size_t)rest.samples, stdout);
    }
    return ferror(stdin) || fflush(stdout);
}

int main(void) {
    mels_config config = MELS_INIT(mels_config);
    mels_plan *plan = NULL;
    mels_workspace *workspace = NULL;
    mels_inverse *inverse = NULL;

    int failed = mels_config_preset(&config, "spectrogram", &error);
    config.sample_rate = RATE;
    config.n_fft = SIZE;
    config.hop_length = HOP;
    config.power = 0;
    failed = failed || mels_plan_create(&config, &plan, &error) ||
             mels_workspace_create(plan, NULL, 0, &workspace, &error) || mels_reset(workspace, NULL, &error) ||
             mels_inverse_create(&config, NULL, 0, &inverse, &error) || filter(workspace, inverse);
    if (failed)
        fprintf(stderr, "%s\n", error.status ? error.message : "cannot read or write the audio");
    mels_inverse_destroy(inverse);
    mels_workspace_destroy(workspace);
    mels_plan_destroy(plan);
    return failed;
}
