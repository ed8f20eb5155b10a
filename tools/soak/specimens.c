#include "specimens.h"

#include "random.h"

#include <sndfile.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static const SF_INFO kinds[] = {
    {.format = SF_FORMAT_WAV | SF_FORMAT_PCM_16, .samplerate = 16000, .channels = 1},
    {.format = SF_FORMAT_WAV | SF_FORMAT_PCM_24, .samplerate = 96000, .channels = 2},
    {.format = SF_FORMAT_WAV | SF_FORMAT_FLOAT, .samplerate = 44101, .channels = 1},
    {.format = SF_FORMAT_WAV | SF_FORMAT_ULAW, .samplerate = 8000, .channels = 1},
    {.format = SF_FORMAT_WAVEX | SF_FORMAT_PCM_16, .samplerate = 48000, .channels = 6},
    {.format = SF_FORMAT_RF64 | SF_FORMAT_PCM_16, .samplerate = 32000, .channels = 2},
    {.format = SF_FORMAT_AIFF | SF_FORMAT_PCM_16, .samplerate = 22050, .channels = 2},
    {.format = SF_FORMAT_CAF | SF_FORMAT_PCM_16, .samplerate = 11025, .channels = 1},
    {.format = SF_FORMAT_NIST | SF_FORMAT_PCM_16, .samplerate = 16000, .channels = 1},
    {.format = SF_FORMAT_FLAC | SF_FORMAT_PCM_16, .samplerate = 16000, .channels = 1},
    {.format = SF_FORMAT_FLAC | SF_FORMAT_PCM_24, .samplerate = 48000, .channels = 2},
    {.format = SF_FORMAT_OGG | SF_FORMAT_VORBIS, .samplerate = 44100, .channels = 2},
#ifdef SNDFILE_WRITES_MP3
    {.format = SF_FORMAT_OGG | SF_FORMAT_OPUS, .samplerate = 24000, .channels = 1},
    {.format = SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III, .samplerate = 44100, .channels = 2},
    {.format = SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III, .samplerate = 16000, .channels = 1},
#endif
};

static const char *const ffmpeg_kinds[] = {"-ar 16000 -movflags faststart -f ipod",
                                           "-ar 44100 -ac 2 -movflags empty_moov -frag_duration 100000 -f mp4",
                                           "-ar 48000 -f webm", "-ar 22050 -f adts"};
_Static_assert((COUNT_OF(kinds) + COUNT_OF(ffmpeg_kinds)) * SPECIMEN_CONDITIONS <= MOST_SPECIMENS,
               "there is room for each");

/* -1 if this libsndfile has no such encoder. */
static int encode(SF_INFO kind, const float *samples) {
    const int fd = memfd_create("specimen", MFD_CLOEXEC);
    SNDFILE *file = fd < 0 ? NULL : sf_open_fd(dup(fd), SFM_WRITE, &kind, SF_TRUE);
    if (!file) {
        close(fd);
        return -1;
    }
    sf_writef_float(file, samples, kind.samplerate / 3);
    sf_close(file);
    return fd;
}

static bool damage(int fd, int condition) {
    char junk[400];
    memset(junk, 0xff, sizeof junk); /* NaN, in a file of floats */
    const off_t late = lseek(fd, 0, SEEK_END) * 3 / 4;
    switch (condition) {
    case SPECIMEN_TRUNCATED:
        return ftruncate(fd, late) == 0;
    case SPECIMEN_HOLED:
        return pwrite(fd, junk, sizeof junk, late) > 0;
    case SPECIMEN_BAD_HEADER:
        return pwrite(fd, junk, 24, 12) > 0;
    default:
        return true;
    }
}

/* Makes each condition of the file at `fd`, which it closes. */
static int add_conditions(int fd, specimen *specimens) {
    int count = 0;
    for (int condition = 0; fd >= 0 && condition < SPECIMEN_CONDITIONS; condition++) {
        specimen *s = &specimens[count];
        *s = (specimen){.fd = memfd_create("specimen", MFD_CLOEXEC), .condition = condition};
        snprintf(s->path, sizeof s->path, "/proc/self/fd/%d", s->fd);
        const off_t bytes = lseek(fd, 0, SEEK_END);
        count += s->fd >= 0 && sendfile(s->fd, fd, &(off_t){0}, (size_t)bytes) == bytes && damage(s->fd, condition);
    }
    close(fd);
    return count;
}

int write_specimens(const float *samples, specimen *specimens) {
    int count = 0;
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        count += add_conditions(encode(kinds[kind], samples), specimens + count);
    return count;
}

int write_ffmpeg_specimens(specimen *specimens) {
    int count = 0;
    for (size_t kind = 0; kind < COUNT_OF(ffmpeg_kinds); kind++) {
        const int fd = memfd_create("specimen", 0);
        char command[256];
        snprintf(command, sizeof command, "ffmpeg -nostdin -y -f lavfi -i sine=d=0.333 %s /proc/self/fd/%d 2>/dev/null",
                 ffmpeg_kinds[kind], fd);
        if (system(command) == 0)
            count += add_conditions(fd, specimens + count);
        else
            close(fd);
    }
    return count;
}
