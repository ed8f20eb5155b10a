/* decode_dump WAY FILE [NAME=NUMBER...]: writes a source's samples as floats to standard output, and what else there is
 * to know to the file "report", one "name value" a line. WAY is path, memory, fd, callbacks or trickle; FILE - is
 * standard input. With arrivals=1, the file "arrivals" gets the bytes and the samples so far after each read. */
#include "melstream.h"
#include "soak/heap.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BLOCK = 1 << 16 };

static char **options;
static int fd;
static int64_t bytes_read, polls, peak_heap;

static int64_t option(const char *name, int64_t otherwise) {
    const size_t length = strlen(name);
    for (char **word = options; *word; word++)
        if (strncmp(*word, name, length) == 0 && (*word)[length] == '=')
            return strtoll(*word + length + 1, NULL, 10);
    return otherwise;
}

static int64_t read_bytes(void *user, void *buffer, size_t bytes) {
    (void)user;
    const int64_t got = read(fd, buffer, bytes);
    bytes_read += got;
    return got;
}

/* Like a slow network: a few hundred bytes at a time, or up to `piece`, ending anywhere. */
static int64_t read_a_little(void *user, void *buffer, size_t bytes) {
    const size_t some = (size_t)((bytes_read + option("seed", 0)) * 7919 % option("piece", 701)) + 1;
    return read_bytes(user, buffer, some < bytes ? some : bytes);
}

static int64_t seek_bytes(void *user, int64_t offset, int whence) {
    (void)user;
    return lseek(fd, offset, whence);
}

static int watch(void *user) {
    (void)user;
    peak_heap = heap_bytes() > peak_heap ? heap_bytes() : peak_heap;
    return ++polls >= option("cancel", INT64_MAX);
}

static mels_source_spec spec_for(const char *way, const char *path) {
    mels_source_spec spec = {.size = sizeof spec, .path = path, .name = path, .cancelled = watch};
    spec.fd = fd = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (option("skip", 0))
        lseek(fd, option("skip", 0), SEEK_SET);
    if (strcmp(way, "memory") == 0) {
        spec.from = MELS_FROM_MEMORY;
        spec.bytes = (size_t)lseek(fd, 0, SEEK_END);
        spec.data = spec.bytes ? mmap(NULL, spec.bytes, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    } else if (strcmp(way, "fd") == 0) {
        spec.from = MELS_FROM_FD;
    } else if (strcmp(way, "path") != 0) {
        spec.from = MELS_FROM_CALLBACKS;
        spec.seek = strcmp(way, "callbacks") == 0 ? seek_bytes : NULL;
        spec.read = spec.seek ? read_bytes : read_a_little;
    }
    spec.on_damage = (int32_t)option("keep", 0);
    spec.no_ffmpeg = (int32_t)option("no_ffmpeg", 0);
    spec.ffmpeg_stall_ms = (int32_t)option("stall_ms", 0);
    spec.raw = (int32_t)option("raw", 0);
    spec.raw_rate = (int32_t)option("raw_rate", 0);
    spec.raw_channels = (int32_t)option("raw_channels", 0);
    spec.track = (int32_t)option("track", 0);
    spec.has_track = option("track", INT64_MAX) != INT64_MAX;
    spec.silence_ffmpeg = option("silence", 1);
    spec.mono = (int32_t)option("mono", 0);
    spec.sample_rate = (int32_t)option("rate", 0);
    return spec;
}

static mels_status dump(mels_source *source, FILE *report, mels_error *error) {
    static float block[BLOCK];
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_status status = mels_source_select(source, option("start", 0), option("length", -1), error);
    mels_source_describe(source, &info);
    fprintf(report, "rate %d\nchannels %d\npromised %" PRId64 "\ncodec %s\n", info.sample_rate, info.channels,
            info.length, info.codec);
    fprintf(report, "track %d\ntracks ", info.track);
    mels_track_info track = MELS_INIT(mels_track_info);
    for (size_t i = 0; mels_source_track_at(source, i, &track); i++)
        fprintf(report, "%s/%d/%d/%s/%d;", track.codec, track.sample_rate, track.channels, track.language,
                (int)track.is_default);
    fputc('\n', report);
    const int discard = (int)option("discard", 0);
    FILE *arrivals = option("arrivals", 0) ? fopen("arrivals", "we") : NULL;
    for (int64_t count = 1, total = 0; status == MELS_OK && count;) {
        status = mels_source_read(source, MELS_F32, block, option("capacity", BLOCK / info.channels), &count, error);
        if (!discard)
            fwrite(block, sizeof *block, (size_t)(count * info.channels), stdout);
        if (arrivals) {
            fprintf(arrivals, "%" PRId64 " %" PRId64 "\n", bytes_read, total += count);
            fflush(stdout);
        }
    }
    if (arrivals)
        fclose(arrivals);
    mels_source_describe(source, &info);
    fprintf(report, "count %" PRId64 "\ndamage %s\ndoubt %s\n", info.position, info.damage, info.doubt);
    fprintf(report, "damage_kind %" PRId64 "\ndamage_ms %.0f\n", info.damage_kind, 1000 * info.damage_seconds);
    return status;
}

int main(int argc, char **argv) {
    FILE *report = argc >= 3 ? fopen("report", "we") : NULL;
    if (!report)
        return EXIT_FAILURE;
    options = argv + 3;
    mels_error error = MELS_INIT(mels_error);
    const mels_source_spec spec = spec_for(argv[1], argv[2]);
    const int64_t heap_before = peak_heap = heap_bytes();
    mels_source *source = NULL;
    mels_status status = mels_source_open(&spec, &source, &error);
    if (status == MELS_OK)
        status = dump(source, report, &error);
    watch(NULL);
    mels_source_close(source);
    fprintf(report, "status %d\nmessage %s\nbytes_read %" PRId64 "\npeak_heap %" PRId64 "\n", status, error.message,
            bytes_read, peak_heap - heap_before);
    fprintf(report, "fault %" PRId64 "\n", error.fault);
    return fclose(report) != 0;
}
