#include "corpus.h"

#include "specimens.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CAPACITY = 64 };

typedef struct outcome {
    mels_status status;
    digest features;
} outcome;

typedef struct entry {
    const char *path;
    bool no_ffmpeg;
    outcome expected[2]; /* by mels_source_spec.on_damage */
} entry;

static struct {
    entry *entries;
    int count;
    specimen specimens[MOST_SPECIMENS];
    int specimen_count;
    int64_t width;
} corpus;

typedef struct sink {
    const float *data;
    digest features;
} sink;

static int drain(void *user, int64_t frames) {
    sink *s = user;
    digest_add(&s->features, s->data, frames * corpus.width);
    return 0;
}

static outcome transform_file(transformer *t, const entry *e, int32_t on_damage, float *data) {
    mels_source_spec spec = MELS_INIT(mels_source_spec);
    spec.path = e->path;
    spec.on_damage = on_damage;
    spec.no_ffmpeg = e->no_ffmpeg;
    spec.silence_ffmpeg = 1;
    sink s = {.data = data};
    mels_output output = rows_output(data, CAPACITY, corpus.width);
    output.drain = drain;
    output.user = &s;
    mels_source *source = NULL;
    mels_status status = mels_source_open(&spec, &source, NULL);
    if (status == MELS_OK)
        status = transformer_run_source(t, source, &output);
    mels_source_close(source);
    return (outcome){status, status == MELS_OK ? s.features : (digest){0}};
}

static void learn(const options *o, entry *e) {
    for (int32_t on_damage = MELS_DAMAGE_ERROR; on_damage <= MELS_DAMAGE_KEEP; on_damage++) {
        mels_error error = MELS_INIT(mels_error);
        transformer *t;
        OR_GIVE_UP(transformer_create(o->device, &o->config, &t, &error), error);
        corpus.width = transformer_width(t);
        float *data = allocate(corpus_output_floats(), sizeof *data);
        e->expected[on_damage] = transform_file(t, e, on_damage, data);
        free(data);
        transformer_destroy(t);
    }
}

/* Starting the ffmpeg program for each file would take most of the run, so these are left out without its libraries. */
static void add_ffmpeg_specimens(void) {
    specimen *added = corpus.specimens + corpus.specimen_count;
    const int count = write_ffmpeg_specimens(added);
    const mels_source_spec spec = {.size = sizeof spec, .path = added->path};
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source *source = NULL;
    if (count && mels_source_open(&spec, &source, NULL) == MELS_OK)
        mels_source_describe(source, &info);
    const bool in_process = source && strstr(info.codec, "libraries");
    mels_source_close(source);
    for (int i = 0; !in_process && i < count; i++)
        close(added[i].fd);
    corpus.specimen_count += in_process ? count : 0;
}

void corpus_create(const options *o) {
    corpus.specimen_count = o->file_count ? 0 : write_specimens(sound(), corpus.specimens);
    const int without_ffmpeg = corpus.specimen_count;
    if (!o->file_count)
        add_ffmpeg_specimens();
    corpus.count = o->file_count + corpus.specimen_count;
    corpus.entries = allocate((size_t)corpus.count, sizeof *corpus.entries);
    int readable = 0;
    for (int i = 0; i < corpus.count; i++) {
        entry *e = &corpus.entries[i];
        e->path = o->file_count ? o->files[i] : corpus.specimens[i].path;
        e->no_ffmpeg = i < without_ffmpeg;
        learn(o, e);
        readable += e->expected[MELS_DAMAGE_ERROR].status == MELS_OK;
    }
    if (!readable)
        give_up("none of the files can be read as audio, so the run would prove nothing");
}

void corpus_destroy(void) {
    for (int i = 0; i < corpus.specimen_count; i++)
        close(corpus.specimens[i].fd);
    free(corpus.entries);
}

size_t corpus_output_floats(void) {
    return CAPACITY * (size_t)corpus.width;
}

static void check(worker *w, transformer *t, const entry *e, int32_t on_damage) {
    const outcome got = transform_file(t, e, on_damage, w->output), *expected = &e->expected[on_damage];
    if (got.status != expected->status || !digest_equal(got.features, expected->features))
        note_drift(w, "file %d gave another outcome than in a fresh workspace (status %d, then %d)",
                   (int)(e - corpus.entries) + 1, expected->status, got.status);
}

void corpus_step(worker *w, transformer *t) {
    const entry *e = &corpus.entries[random_int(&w->random, 0, corpus.count - 1)];
    check(w, t, e, random_int(&w->random, MELS_DAMAGE_ERROR, MELS_DAMAGE_KEEP));
}

void corpus_visit_all(worker *w, transformer *t) {
    for (int i = 0; i < corpus.count; i++)
        check(w, t, &corpus.entries[i], MELS_DAMAGE_KEEP);
}
