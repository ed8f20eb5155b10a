#include "dataset/manifests/times.h"

#include "base/bounds.h"
#include "melstream_dataset.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *symbol, *wanted;
} units[] = {[MELS_TIME_USUAL] = {"s", "seconds, 0 or more, such as 1.5"},
             [MELS_TIME_SECONDS] = {"s", "seconds, 0 or more, such as 1.5"},
             [MELS_TIME_SAMPLES] = {"samples", "a whole number of samples, as --time-unit says"},
             [MELS_TIME_MILLISECONDS] = {"ms", "milliseconds, 0 or more, as --time-unit says"}};

void mels_reject(mels_problem problem, const char *format, ...) {
    va_list values;
    va_start(values, format);
    if (!*problem)
        vsnprintf(problem, sizeof(mels_problem), format, values);
    va_end(values);
}

double mels_read_time(const char *word) {
    char number[64], *end = NULL;
    if (!*word || word[strspn(word, "0123456789.,+-eE")] || !mels_copy(number, sizeof number, word))
        return -1;
    if (strchr(number, ','))
        *strchr(number, ',') = '.';
    const double time = strtod(number, &end);
    return !*end && time >= 0 && time <= MELS_MOST_SECONDS ? time + 0.0 : -1; /* adding zero drops the sign of -0 */
}

static double read_column(const char *name, const char *word, int64_t unit, mels_problem problem) {
    const double time = mels_read_time(word);
    if (*word && (time < 0 || (unit == MELS_TIME_SAMPLES && time != floor(time))))
        mels_reject(problem, "its %s is \"%.60s\", but must be %s", name, word, units[unit].wanted);
    return time;
}

/* Telephone corpora call the two sides of a call A and B. */
static int32_t read_channel(const char *word, mels_problem problem) {
    const double number = strcmp(word, "A") == 0 ? 0 : strcmp(word, "B") == 0 ? 1 : mels_read_time(word);
    if (number >= 0 && number < MELS_MAX_CHANNELS && number == floor(number))
        return (int32_t)number;
    if (*word)
        mels_reject(problem, "its channel is \"%.60s\", but must be a number from 0, or A or B", word);
    return -1;
}

mels_extent mels_read_extent(const mels_extent_words *words, int64_t unit, mels_problem problem) {
    mels_extent extent;
    extent.start = read_column(words->start_name, words->start, unit, problem);
    extent.duration = read_column(words->duration_name, words->duration, unit, problem);
    extent.channel = read_channel(words->channel, problem);
    const double end = extent.duration < 0 ? read_column(words->end_name, words->end, unit, problem) : -1;
    if (end >= 0) {
        extent.start = fmax(extent.start, 0);
        extent.duration = end - extent.start;
        if (extent.duration <= 0)
            mels_reject(problem, "it ends at %g %s, which is not after its start at %g %s", end, units[unit].symbol,
                        extent.start, units[unit].symbol);
    }
    if (extent.duration == 0)
        mels_reject(problem, "its duration is 0");
    /* A table that gives its cuts in samples still gives a whole file's length in seconds. */
    if (unit == MELS_TIME_SAMPLES && extent.start < 0 && strpbrk(words->duration, ".,"))
        mels_reject(problem, "its duration \"%.60s\" looks like seconds; leave --time-unit out", words->duration);
    return extent;
}
