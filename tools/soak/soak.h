/* melstream-soak runs a scenario in rounds. Between rounds every worker rests, and the process is measured. */
#ifndef MELS_SOAK_SOAK_H
#define MELS_SOAK_SOAK_H

#include "give_up.h"
#include "probe.h"
#include "random.h"
#include "transformer.h"

enum { MOST_THREADS = 256, ROUNDS = 100, CACHE_LIMIT = 8 << 20 };

typedef struct options {
    mels_config config;
    const char *preset;
    const char *device;
    int64_t transforms; /* 0: the scenario's own number */
    int threads;
    int32_t input_rate;
    uint64_t seed;
    bool json;
    char *const *files; /* the user's own, for the scenario `files` */
    int file_count;
} options;

typedef struct worker {
    const options *options;
    int index;
    rng random;
    transformer *transformer; /* destroyed when the worker leaves, as `output` is freed */
    float *output;
    int64_t drifted;
    char first_drift[256];
} worker;

/* `prepare` works out what every transform must give, each in a fresh workspace, so that checking a step later costs
 * no memory. It may replace a default in `options`. Functions other than `step` may be NULL. */
typedef struct scenario {
    const char *name;
    const char *summary;
    int64_t transforms;
    int least_threads;
    bool cpu_only;
    bool allocates;             /* whether a step may call the allocator at all */
    int64_t resident_allowance; /* bytes, for each thread: what the allocator may keep of memory that was freed */
    void (*prepare)(options *o);
    void (*enter)(worker *w);
    void (*step)(worker *w);
    void (*leave)(worker *w);
    void (*release)(void);
} scenario;

extern const scenario reuse_scenario, recreate_scenario, churn_scenario, files_scenario, endless_scenario,
    fork_scenario;

/* What one run saw. `first` and `last` are taken with the cache's idle entries dropped, so they compare exactly. */
typedef struct record {
    const scenario *scenario;
    options options;
    sample first, last;
    sample samples[ROUNDS + 1];
    int sample_count;
    int64_t drifted;
    char first_drift[256];
    double seconds;
} record;

/* run.c */
void run_scenario(const scenario *s, const options *given, record *out);

/* drift.c */
void note_drift(worker *w, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* verdict.c */
typedef struct verdict {
    int fault_count;
    char faults[12][400];
    int64_t resident_growth;
} verdict;

verdict judge(const record *r);

/* report.c */
void show_progress(const record *r);
void print_report(const record *r, const verdict *v);

#endif
