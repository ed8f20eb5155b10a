/* Writes a third of a second of audio in many formats, rates and channel counts, each whole and damaged. */
#ifndef MELS_SOAK_SPECIMENS_H
#define MELS_SOAK_SPECIMENS_H

enum { MOST_SPECIMENS = 80, SPECIMEN_SAMPLES = 96000 };
enum { SPECIMEN_WHOLE, SPECIMEN_TRUNCATED, SPECIMEN_HOLED, SPECIMEN_BAD_HEADER, SPECIMEN_CONDITIONS };

/* It is in no folder, so it vanishes however the program ends. The caller closes `fd`. */
typedef struct specimen {
    int fd;
    int condition;
    char path[32];
} specimen;

/* From SPECIMEN_SAMPLES values. Returns how many files it made. */
int write_specimens(const float *samples, specimen *specimens);

/* M4A, WebM and the like, which the ffmpeg program writes. It makes none if that is missing. */
int write_ffmpeg_specimens(specimen *specimens);

#endif
