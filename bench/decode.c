/* Decoding alone, which bounds the speed of converting files.
 *
 *     bench_decode FILE...             through mels_source and through bare libsndfile, in times real time
 *     bench_decode --each FILE...      one file against another: the time to open, decode and close each
 *     bench_decode --once FILE...      one pass of libsndfile, for timing from outside; prints the seconds of audio
 */
#include "bench.h"

#include <sndfile.h>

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

static double with_source(const char *path) {
    mels_source_spec spec = {.size = sizeof spec, .path = path, .silence_ffmpeg = 1};
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source *source = NULL;
    bench_check(mels_source_open(&spec, &source, &bench_error));
    mels_source_describe(source, &info);
    int64_t total = 0, count = 0;
    do {
        bench_check(mels_source_read(source, info.format, &block, BLOCK_VALUES / info.channels, &count, &bench_error));
        total += count;
    } while (count);
    mels_source_close(source);
    return (double)total / info.sample_rate;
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

int main(int argc, char **argv) {
    if (argc < 2)
        bench_fail("usage: bench_decode [--once | --each] FILE...");
    if (strcmp(argv[1], "--each") == 0) {
        compare_files(argc - 2, argv + 2);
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
