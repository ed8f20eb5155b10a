/* Runs the workers in rounds, and samples the process while they rest. */
#include "examples.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct team {
    const scenario *scenario;
    pthread_barrier_t barrier; /* the workers and the thread that measures */
    int64_t goal;              /* transforms, by all workers, at the end of this round; -1: leave */
} team;

typedef struct member {
    worker worker;
    team *team;
    pthread_t thread;
} member;

static void *work(void *argument) {
    member *m = argument;
    worker *w = &m->worker;
    const scenario *s = m->team->scenario;
    if (s->enter)
        s->enter(w);
    for (int64_t next = w->index;;) {
        pthread_barrier_wait(&m->team->barrier);
        if (m->team->goal < 0)
            break;
        for (; next < m->team->goal; next += w->options->threads)
            s->step(w);
        pthread_barrier_wait(&m->team->barrier);
    }
    if (s->leave)
        s->leave(w);
    transformer_destroy(w->transformer);
    free(w->output);
    return NULL;
}

static void run_round(team *c, int64_t goal) {
    c->goal = goal;
    pthread_barrier_wait(&c->barrier);
    if (goal >= 0)
        pthread_barrier_wait(&c->barrier);
}

static sample settled_sample(int64_t transforms, const char *device) {
    mels_cache_set_limit(0);
    mels_cache_set_limit(CACHE_LIMIT);
    return take_sample(transforms, device);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The first round is one transform for each thread. */
static void run_rounds(team *c, record *out) {
    const int64_t first = out->options.threads, rest = out->options.transforms - first;
    const int rounds = rest < ROUNDS ? (int)rest : ROUNDS;
    const double started = now();
    run_round(c, first);
    out->samples[out->sample_count++] = out->first = settled_sample(first, out->options.device);
    for (int round = 1; round <= rounds; round++) {
        const int64_t goal = first + rest * round / rounds;
        run_round(c, goal);
        out->samples[out->sample_count++] = take_sample(goal, out->options.device);
        out->seconds = now() - started;
        show_progress(out);
    }
    out->last = settled_sample(out->options.transforms, out->options.device);
}

void run_scenario(const scenario *s, const options *given, record *out) {
    *out = (record){.scenario = s, .options = *given};
    options *o = &out->options;
    o->threads = o->threads > s->least_threads ? o->threads : s->least_threads;
    o->transforms = o->transforms ? o->transforms : s->transforms;
    sound();
    if (s->prepare)
        s->prepare(o);
    o->transforms = o->transforms > o->threads ? o->transforms : o->threads + 1;

    team c = {.scenario = s};
    member *members = allocate((size_t)o->threads, sizeof *members);
    pthread_barrier_init(&c.barrier, NULL, (unsigned)o->threads + 1);
    for (int i = 0; i < o->threads; i++) {
        members[i] =
            (member){.worker = {.options = o, .index = i, .random = random_stream(o->seed, (uint64_t)i)}, .team = &c};
        const int code = pthread_create(&members[i].thread, NULL, work, &members[i]);
        if (code)
            give_up("cannot start thread %d: %s", i + 1, strerror(code));
    }
    run_rounds(&c, out);
    run_round(&c, -1);
    for (const member *m = members; m < members + o->threads; m++) {
        pthread_join(m->thread, NULL);
        if (!out->drifted)
            memcpy(out->first_drift, m->worker.first_drift, sizeof out->first_drift);
        out->drifted += m->worker.drifted;
    }
    pthread_barrier_destroy(&c.barrier);
    free(members);
    if (s->release)
        s->release();
}
