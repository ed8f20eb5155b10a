#include "dataset/lists/segments.h"

#include "dataset/files/textfile.h"
#include "dataset/lists/list.h"

#include <string.h>

typedef struct segments_file {
    mels_dataset *dataset;
    mels_recordings *recordings;
    const char *name;
} segments_file;

static char *next_word(char **rest) {
    char *word = mels_trim(*rest), *end = word;
    while (*end && !mels_blank_at(end))
        end++;
    *rest = end + mels_blank_at(end);
    *end = '\0';
    return mels_unquote(word);
}

static bool is_minus_one(const char *word) {
    return mels_starts_with(word, "-1") && strspn(word + 2, ".0") == strlen(word + 2);
}

static mels_status take_segment(void *user, char *line, size_t number, mels_error *error) {
    const segments_file *self = user;
    line = mels_line_content(line);
    if (!line)
        return MELS_OK;
    const char *id = next_word(&line), *recording = next_word(&line), *start = next_word(&line),
               *end = next_word(&line), *channel = next_word(&line), *path = NULL, *path_problem = NULL;
    mels_problem problem = "";
    if (!*end || *next_word(&line))
        mels_reject(problem, "a segment is four words: its id, its recording's id, its start and its end; a fifth may "
                             "give its channel");
    const mels_extent_words words = {start, "", is_minus_one(end) ? "" : end, channel, "start", "", "end"};
    const mels_extent extent = mels_read_extent(&words, MELS_TIME_SECONDS, problem);
    if (!*problem)
        MELS_TRY(mels_recordings_find(self->recordings, recording, &path, &path_problem, error));
    if (!path) {
        mels_reject(problem, "no list has the recording \"%.300s\"", recording);
        return mels_give_bad_line(self->dataset, self->name, number, problem, error);
    }
    mels_entry *entry = mels_entry_start(self->dataset, path, self->name, number);
    entry->extent = extent;
    if (*path_problem)
        mels_entry_fail(entry, "%s", path_problem);
    mels_entry_name_as_given(entry, id);
    return mels_entry_give(self->dataset, error);
}

static mels_status parse_segments(void *user, mels_reader *reader, mels_error *error) {
    segments_file *self = user;
    self->name = reader->name;
    return mels_visit_lines(reader, take_segment, self, error);
}

mels_status mels_give_segments(mels_dataset *dataset, mels_recordings *recordings, mels_error *error) {
    segments_file self = {.dataset = dataset, .recordings = recordings};
    return mels_read_text_file(dataset->spec.segments, &dataset->caller, parse_segments, &self, error);
}
