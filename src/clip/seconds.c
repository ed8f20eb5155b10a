/* Times in seconds as positions in samples. */
#include "melstream.h"

#include <math.h>

/* Past the end of any file, and small enough that a start and a length add up within 64 bits. */
#define FAR_SAMPLE 0x1p61

int64_t mels_seconds_to_samples(double seconds, int32_t sample_rate) {
    if (!(seconds >= 0 && isfinite(seconds)) || sample_rate < 0)
        return -1;
    return (int64_t)fmin(seconds * sample_rate + 0.5, FAR_SAMPLE);
}
