/* Features of the float samples on standard input, as floats on standard output:
 *     bare_transform PRESET RATE CHANNELS [OPTION VALUE]...
 * With MELS_SECONDS in the environment it repeats the transform for that long, and prints the best time instead. */
#include <melstream.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_VALUES = 1 << 22 };

static mels_error error = {.size = sizeof error};
static float samples[MOST_VALUES], features[MOST_VALUES];

static void check(mels_status status) {
    if (status == MELS_OK)
        return;
    fprintf(stderr, "%s\n", error.message);
    exit(1);
}

static double now(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void print_best_time(mels_workspace *workspace, const mels_clip *clip, int64_t count, const mels_output *output,
                            double seconds) {
    double best = seconds;
    for (const double end = now() + seconds; now() < end;) {
        const double start = now();
        check(mels_transform(workspace, clip, samples, count, output, NULL, &error));
        const double taken = now() - start;
        best = taken < best ? taken : best;
    }
    printf("%g\n", best);
}

int main(int argc, char **argv) {
    if (argc < 4 || argc % 2)
        return 2;
    mels_config config = MELS_INIT(mels_config);
    check(mels_config_preset(&config, argv[1], &error));
    for (int i = 4; i < argc; i += 2)
        check(mels_config_set(&config, argv[i], argv[i + 1], &error));
    mels_clip clip = MELS_INIT(mels_clip);
    clip.sample_rate = (int32_t)strtol(argv[2], NULL, 10);
    clip.channels = (int32_t)strtol(argv[3], NULL, 10);

    mels_plan *plan;
    mels_workspace *workspace;
    mels_plan_info info = MELS_INIT(mels_plan_info);
    check(mels_plan_create(&config, &plan, &error));
    check(mels_workspace_create(plan, NULL, 0, &workspace, &error));
    mels_plan_describe(plan, &info);

    const int64_t count = (int64_t)fread(samples, sizeof(float) * clip.channels, MOST_VALUES / clip.channels, stdin);
    mels_output output = MELS_INIT(mels_output);
    output.data = features;
    output.capacity = mels_plan_frames(plan, count, clip.sample_rate);
    const int64_t floats =
        output.capacity * info.bins * info.floats_per_bin * (config.channel == MELS_CHANNEL_ALL ? clip.channels : 1);
    if (floats > MOST_VALUES)
        return 2;
    check(mels_transform(workspace, &clip, samples, count, &output, NULL, &error));
    const char *seconds = getenv("MELS_SECONDS");
    if (seconds)
        print_best_time(workspace, &clip, count, &output, strtod(seconds, NULL));
    else
        fwrite(features, sizeof(float), (size_t)floats, stdout);
    mels_workspace_destroy(workspace);
    mels_plan_destroy(plan);
    return 0;
}
