/* A source that can be read from any position: by going on, from its latest samples, or by a jump. */
#ifndef MELS_REQUEST_RECORDING_H
#define MELS_REQUEST_RECORDING_H

#include "decode/decoder.h"
#include "request/stretch.h"

typedef struct mels_recording {
    mels_source *source; /* the caller's; NULL once the recording is closed */
    int32_t rate, channels, format;
    int64_t length; /* by the header, or -1 */
    size_t sample_bytes;
    mels_report opened; /* what the source had to say before any read */

    int64_t position; /* of the next sample that the source gives */
    int64_t origin;   /* of the decoding that is under way: see mels_decoder_calls */
    bool has_read, ended, failed;

    char *ring; /* sample n lies at n % capacity */
    int64_t capacity;
    int64_t held; /* the samples before `position` that it has */

    int64_t first_damage;             /* the position at which the source first met any */
    mels_damage found;                /* the latest damage that was passed over */
    int64_t damage_start, damage_end; /* the samples that were being read then */
} mels_recording;

void mels_recording_open(mels_recording *recording, mels_source *source);
void mels_recording_close(mels_recording *recording);

/* Prepares for several parts: it keeps `overlap` seconds, to go back by without a jump, but at most 16 MiB if it can
 * jump. It keeps `needed` seconds in any case. */
mels_status mels_recording_share(mels_recording *recording, double overlap, double needed, mels_error *error);

/* Errors of the functions below lack the source's name, and go to the report, as do warnings. */

/* Goes to the start of a stretch. If `*is_as_fresh` comes back true, reading the stretch gives the samples and the
 * report of a fresh opening. For input that can be read only once, that is not always to be had. */
mels_status mels_recording_begin(mels_recording *recording, mels_stretch stretch, bool *is_as_fresh,
                                 mels_report *report);

/* Reads up to `capacity` samples from `start`, in the source's own format. `*count` is 0 only past the end. */
mels_status mels_recording_read(mels_recording *recording, int64_t start, void *samples, int64_t capacity,
                                int64_t *count, mels_report *report);

/* Whether there is a sample at `position`. Afterwards it can still be read from `start`, within the overlap. */
mels_status mels_recording_reaches(mels_recording *recording, int64_t start, int64_t position, bool *reaches,
                                   mels_report *report);

/* Each adds some of the source's warnings to a report: those of its opening, or all of them. */
void mels_recording_warn_of_opening(const mels_recording *recording, mels_report *report);
void mels_recording_warn_of_all(const mels_recording *recording, mels_report *report);

/* Of its damage, these add only what the read of the samples `read` met, or else all that a pipe had to pass until
 * their end. */
void mels_recording_warn_within(const mels_recording *recording, mels_stretch read, mels_report *report);
void mels_recording_warn_until(const mels_recording *recording, mels_stretch read, mels_report *report);

#endif
