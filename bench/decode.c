/* Decoding alone, which bounds the speed of converting files.
 *
 *     bench_decode FILE...             through mels_source and through bare libsndfile, in times real time
 *     bench_decode --each FILE...      one file against another: the time to open, decode and close each
 *     bench_decode --flac FILE...      FLAC's lanes against libFLAC: decoding, crops, and the whole way to log-mel
 *     bench_decode --once FILE...      one pass of libsndfile, for timing from outside; prints the seconds of audio
 */
#include "bench.h"

#include <math.h>
#include <sndfile.h>
#include <stdbool.h>

enum { BLOCK_VALUES = 16384, ROUNDS = 7 };

static union {
    float f32[BLOCK_VALUES];
    int16_t s16[BLOCK_VALUES];
} block;

/* A decoder reads a whole file, as int16 where that is exact since it is faster, and gives its seconds of audio. */
typedef double decoder(const char *path);

static double with_sndfile(const char *path) {
    SF_INFO info = {0};
    SNDFILE *file = sf_open(path, SFM_READ, &info);
    if (!file)
        bench_fail(sf_strerror(NULL));
    int as_int16 = (info.format & SF_FORMAT_SUBMASK) == SF_FORMAT_PCM_16;
    sf_count_t capacity = BLOCK_VALUES / info.channels, total = 0, count;
    while ((count = as_int16 ? sf_readf_short(file, block.s16, capacity) : sf_readf_float(file, block.f32, capacity)))
        total += count;
    sf_close(file);
    return (double)total / info.samplerate;
}

/* `length` samples from `start` on, or all for -1. */
static double read_source(const char *path, int64_t start, int64_t length) {
    mels_source_spec spec = {.size = sizeof spec, .path = path, .silence_ffmpeg = 1};
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source *source = NULL;
    bench_check(mels_source_open(&spec, &source, &bench_error));
    bench_check(mels_source_select(source, start, length, &bench_error));
    mels_source_describe(source, &info);
    int64_t total = 0, count = 0;
    do {
        bench_check(mels_source_read(source, info.format, &block, BLOCK_VALUES / info.channels, &count, &bench_error));
        total += count;
    } while (count);
    mels_source_close(source);
    return (double)total / info.sample_rate;
}

static double with_source(const char *path) {
    return read_source(path, 0, -1);
}

static double decode_all(decoder *decode, char **paths) {
    double audio = 0;
    for (; *paths; paths++)
        audio += decode(*paths);
    return audio;
}

static double speed(decoder *decode, char **paths) {
    double start = bench_seconds();
    double audio = decode_all(decode, paths);
    return audio / (bench_seconds() - start);
}

/* The files take turns, so that a slow moment of the machine strikes all alike. */
static void compare_files(int count, char **paths) {
    enum { MOST_FILES = 16, TURNS = 31 };
    static double seconds[MOST_FILES][TURNS];
    if (count > MOST_FILES)
        bench_fail("--each takes at most 16 files");
    for (int turn = 0; turn < TURNS; turn++)
        for (int i = 0; i < count; i++) {
            const double start = bench_seconds();
            with_source(paths[i]);
            seconds[i][turn] = bench_seconds() - start;
        }
    printf("| file | ms | times the first |\n|---|---|---|\n");
    for (int i = 0; i < count; i++) {
        const double median = bench_quantile(seconds[i], TURNS, 0.5);
        printf("| %s | %.2f | %.2f |\n", paths[i], 1000 * median, median / bench_quantile(seconds[0], TURNS, 0.5));
    }
}

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

typedef struct flac_work {
    const char *name;
    int64_t start, length; /* in samples */
    bool transforms;
} flac_work;

static double time_flac(const char *path, const flac_work *work, bench_transform *t, bool in_lanes) {
    setenv("MELSTREAM_FLAC", in_lanes ? "lanes" : "libflac", 1);
    const double start = thread_seconds();
    if (work->transforms) {
        const mels_source_spec spec = {.size = sizeof spec, .path = path};
        mels_source *source = NULL;
        bench_check(mels_source_open(&spec, &source, &bench_error));
        bench_check(mels_transform_source(t->workspace, NULL, source, &t->output, NULL, &bench_error));
        mels_source_close(source);
    } else {
        read_source(path, work->start, work->length);
    }
    return thread_seconds() - start;
}

/* The best of many turns, in processor time. */
static void compare_flac(char **paths) {
    enum { TURNS = 200 };
    static const flac_work works[] = {
        {"to log-mel under `whisper`", 0, -1, true},        {"decoding", 0, -1, false},
        {"the first 5,000 samples", 0, 5000, false},        {"the first 9,000 samples", 0, 9000, false},
        {"1,000 samples from 81,000", 81000, 1000, false},  {"6,000 samples from 81,000", 81000, 6000, false},
        {"16,000 samples from 81,000", 81000, 16000, false}};
    const mels_config config = bench_config("whisper");
    printf("| file | kernels | work | libFLAC, ms | lanes, ms | speed ratio |\n|---|---|---|---|---|---|\n");
    for (; *paths; paths++) {
        bench_transform t = bench_open(&config, (int)with_source(*paths) + 2);
        for (size_t w = 0; w < sizeof works / sizeof *works; w++) {
            double best[2] = {INFINITY, INFINITY};
            for (int turn = 0; turn < 2 * TURNS; turn++)
                best[turn % 2] = fmin(best[turn % 2], time_flac(*paths, &works[w], &t, turn % 2));
            printf("| %s | %s | %s | %.3f | %.3f | %.2f |\n", *paths, t.info.isa, works[w].name, 1000 * best[0],
                   1000 * best[1], best[0] / best[1]);
        }
        bench_close(&t);
    }
}

int main(int argc, char **argv) {
    if (argc < 2)
        bench_fail("usage: bench_decode [--once | --each | --flac] FILE...");
    if (strcmp(argv[1], "--each") == 0) {
        compare_files(argc - 2, argv + 2);
        return 0;
    }
    if (strcmp(argv[1], "--flac") == 0) {
        compare_flac(argv + 2);
        return 0;
    }
    if (strcmp(argv[1], "--once") == 0) {
        printf("%.3f\n", decode_all(with_sndfile, argv + 2));
        return 0;
    }
    double source[ROUNDS], sndfile[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        source[round] = speed(with_source, argv + 1);
        sndfile[round] = speed(with_sndfile, argv + 1);
    }
    printf("| decoder | times real time |\n|---|---|\n| mels_source | %.0f |\n| libsndfile | %.0f |\n",
           bench_quantile(source, ROUNDS, 0.5), bench_quantile(sndfile, ROUNDS, 0.5));
    return 0;
}
