#include "progress.h"

#include "cli/base/fail.h"
#include "cli/base/terminal.h"

#include <string.h>
#include <time.h>

enum { WARNINGS_SHOWN = 20, BAR_WIDTH = 30 };
#define REDRAW_SECONDS 0.2

static const char *const tally_words[CLI_TALLIES] = {
    [CLI_REPEATED] = "named more than once",
    [CLI_FIELDS_LEFT_OUT] = "left out as repeats with other fields",
    [CLI_PASSED_OVER] = "passed over as hidden or not audio",
    [CLI_SAMPLES_LEFT_OUT] = "left out of tar shards as bad",
    [CLI_OF_EARLIER_RELEASE] = "written by an earlier release (see --redo-before)",
    [CLI_NOT_GIVEN] = "kept from earlier runs though not among these inputs (--prune drops them)",
    [CLI_PRUNED] = "removed as not among these inputs",
    [CLI_DROPPED] = "dropped as their audio is gone or in doubt",
    [CLI_LOST] = "dropped as their features are missing or damaged",
    [CLI_REMOVED_AS_STALE] = "removed as their audio has changed and now fails",
    [CLI_REMOVED_AS_OUTDATED] = "removed as made with other settings",
};

static double now(void) {
    struct timespec time = {0};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void mels_cli_progress_start(cli_progress *progress, int quiet) {
    *progress = (cli_progress){.lock = PTHREAD_MUTEX_INITIALIZER, .quiet = quiet, .start = now()};
    progress->first_work = progress->start;
}

void mels_cli_progress_done(cli_progress *progress, const char *source, const cli_result *result) {
    const int warned = !result->failed && *result->note;
    pthread_mutex_lock(&progress->lock);
    progress->failed += result->failed;
    progress->converted += !result->failed;
    progress->audio_seconds += result->seconds;
    const int64_t warnings = progress->warned += warned;
    pthread_mutex_unlock(&progress->lock);

    if (result->failed)
        mels_cli_say("%s", result->note);
    else if (warned && !progress->quiet && warnings <= WARNINGS_SHOWN)
        mels_cli_say("warning: %s: %s%s", source, result->note,
                     warnings == WARNINGS_SHOWN ? " (further warnings are only counted)" : "");
}

void mels_cli_progress_skipped(cli_progress *progress) {
    pthread_mutex_lock(&progress->lock);
    progress->current++;
    if (!progress->converted)
        progress->first_work = now();
    pthread_mutex_unlock(&progress->lock);
}

void mels_cli_progress_count(cli_progress *progress, cli_tally what, int64_t count) {
    pthread_mutex_lock(&progress->lock);
    progress->tallies[what] += count;
    pthread_mutex_unlock(&progress->lock);
}

static void add_clock(mels_text *text, double seconds) {
    const long long rounded = (long long)(seconds + 0.5);
    mels_text_format(text, "%lld:%02lld:%02lld", rounded / 3600, rounded / 60 % 60, rounded % 60);
}

static void add_figures(mels_text *text, const cli_progress *progress, int64_t done) {
    const double working = now() - progress->first_work;
    mels_text_format(text, "%lld/%lld files, %.2f h of audio", (long long)done, (long long)progress->total,
                     progress->audio_seconds / 3600);
    if (progress->converted && working > 0) {
        mels_text_format(text, ", %.0fx, ", progress->audio_seconds / working);
        add_clock(text, working * (double)(progress->total - done) / (double)(progress->converted + progress->failed));
        mels_text_format(text, " left");
    }
    if (progress->failed)
        mels_text_format(text, ", %lld failed", (long long)progress->failed);
}

static void show(const mels_text *figures, double share) {
    /* A line that wraps could not be drawn over. */
    const int columns = mels_cli_terminal_columns(), room = columns - (int)figures->length - 4;
    const int width = room < BAR_WIDTH ? room : BAR_WIDTH;
    char line[200];
    mels_text text = mels_text_in(line, columns > 0 && columns < (int)sizeof line ? (size_t)columns : sizeof line);
    if (width >= 5 && share >= 0) {
        mels_text_add(&text, "[", 1);
        for (int i = 0; i < width; i++)
            mels_text_add(&text, i + 1 <= share * width ? "#" : ".", 1);
        mels_text_add(&text, "] ", 2);
    }
    mels_text_add(&text, figures->data, figures->length);
    mels_cli_show_status(line);
}

void mels_cli_progress_draw(cli_progress *progress) {
    if (progress->quiet || !progress->total || !mels_cli_terminal_columns())
        return;
    char figures[160];
    mels_text text = MELS_TEXT(figures);
    pthread_mutex_lock(&progress->lock);
    const int64_t done = progress->converted + progress->current + progress->failed;
    const int shows_reading = progress->last_reading && !done;
    add_figures(&text, progress, done);
    pthread_mutex_unlock(&progress->lock);
    if (!shows_reading)
        show(&text, (double)done / (double)progress->total);
}

void mels_cli_progress_expect(cli_progress *progress, int64_t total) {
    progress->total = total;
    progress->shows_one_file = total == 1 && !progress->quiet && mels_cli_terminal_columns();
}

void mels_cli_progress_count_inputs(cli_progress *progress, const cli_inputs *inputs) {
    progress->tallies[CLI_REPEATED] = inputs->repeats;
    progress->tallies[CLI_FIELDS_LEFT_OUT] = inputs->conflicts;
    progress->tallies[CLI_PASSED_OVER] = inputs->summary.skipped;
}

void mels_cli_progress_reading(cli_progress *progress, double seconds, double length) {
    const double time = now();
    if (time - (progress->last_reading ? progress->last_reading : progress->start) < REDRAW_SECONDS)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->last_reading = time;
    pthread_mutex_unlock(&progress->lock);
    char figures[160];
    mels_text text = MELS_TEXT(figures);
    add_clock(&text, seconds);
    if (length > 0) {
        mels_text_format(&text, " of ");
        add_clock(&text, length);
    }
    mels_text_format(&text, " read, %.0fx", seconds / (time - progress->start));
    show(&text, length > 0 ? seconds / length : -1);
}

static void add_count(mels_text *text, int64_t count, const char *what) {
    if (count)
        mels_text_format(text, ", %lld %s", (long long)count, what);
}

void mels_cli_progress_summarise(const cli_progress *progress, const char *verb) {
    if (progress->quiet)
        return;
    char line[1000];
    const double elapsed = now() - progress->start, audio = progress->audio_seconds;
    mels_text text = MELS_TEXT(line);
    mels_text_format(&text, "%lld %s", (long long)progress->converted, verb);
    add_count(&text, progress->current, "skipped as up to date");
    add_count(&text, progress->failed, "failed");
    add_count(&text, progress->total - progress->converted - progress->current - progress->failed, "still to do");
    add_count(&text, progress->warned, "with warnings");
    for (int i = 0; i < CLI_TALLIES; i++)
        add_count(&text, progress->tallies[i], tally_words[i]);
    mels_text_format(&text, audio < 360 ? "; %.1f s of audio in %.1f s" : "; %.2f h of audio in %.1f s",
                     audio < 360 ? audio : audio / 3600, elapsed);
    mels_cli_say("%s", line);
}

mels_status mels_cli_progress_verdict(const cli_progress *progress, mels_error *error) {
    const int64_t lost = progress->tallies[CLI_SAMPLES_LEFT_OUT] + progress->tallies[CLI_FIELDS_LEFT_OUT];
    return progress->failed || lost ? CLI_FAIL(error, MELS_ERR_DAMAGED, "%s", "") : MELS_OK;
}
