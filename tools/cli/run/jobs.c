#include "jobs.h"

#include "cli/base/cores.h"
#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "cli/base/terminal.h"

#include <stdlib.h>
#include <time.h>

enum { STACK_BYTES = 2 << 20, REDRAW_NS = 200000000 };

typedef struct pool {
    cli_job *job;
    void *user;
    pthread_mutex_t lock;
    pthread_cond_t ended;
    size_t next_index, finished;
    mels_status status;
    mels_error *error;
} pool;

size_t mels_cli_job_count(const cli_request *request, int64_t tasks) {
    const size_t wanted = request->jobs ? (size_t)request->jobs : mels_cli_usable_cores();
    return tasks < 1 ? 1 : (uint64_t)tasks < wanted ? (size_t)tasks : wanted;
}

/* With the lock held. Those that were merely stopped must not hide the one that stopped them. */
static void note_failure(pool *all, mels_status status, const mels_error *error) {
    if (all->status == MELS_OK || (all->status == MELS_ERR_CANCELLED && status != MELS_ERR_CANCELLED)) {
        all->status = status;
        *all->error = *error;
    }
    mels_cli_stop();
}

static void *run_job(void *argument) {
    pool *all = argument;
    mels_error error = MELS_INIT(mels_error);
    pthread_mutex_lock(&all->lock);
    const size_t index = all->next_index++;
    pthread_mutex_unlock(&all->lock);

    const mels_status status = all->job(all->user, index, &error);

    pthread_mutex_lock(&all->lock);
    if (status != MELS_OK)
        note_failure(all, status, &error);
    all->finished++;
    pthread_cond_signal(&all->ended);
    pthread_mutex_unlock(&all->lock);
    return NULL;
}

/* Returns how many were started. */
static size_t start_threads(pool *all, pthread_t *threads, size_t count) {
    pthread_attr_t attributes;
    size_t started = 0;
    int code = pthread_attr_init(&attributes);
    if (code == 0) {
        code = pthread_attr_setstacksize(&attributes, STACK_BYTES);
        while (code == 0 && started < count) {
            code = pthread_create(&threads[started], &attributes, run_job, all);
            started += code == 0;
        }
        pthread_attr_destroy(&attributes);
    }
    if (code != 0) {
        mels_error error = MELS_INIT(mels_error);
        mels_cli_set_error(&error, MELS_ERR_MEMORY, code, "cannot start %zu threads; try fewer --jobs", count);
        pthread_mutex_lock(&all->lock);
        note_failure(all, MELS_ERR_MEMORY, &error);
        pthread_mutex_unlock(&all->lock);
    }
    return started;
}

static void draw_until_finished(pool *all, size_t started, cli_progress *progress) {
    pthread_mutex_lock(&all->lock);
    while (all->finished < started) {
        struct timespec until = {0};
        mels_cli_progress_draw(progress);
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + REDRAW_NS) / 1000000000;
        until.tv_nsec = (until.tv_nsec + REDRAW_NS) % 1000000000;
        pthread_cond_timedwait(&all->ended, &all->lock, &until);
    }
    pthread_mutex_unlock(&all->lock);
    mels_cli_progress_draw(progress);
    mels_cli_show_status("");
}

mels_status mels_cli_run_jobs(size_t count, cli_job *job, void *user, cli_progress *progress, mels_error *error) {
    pool all = {
        .job = job, .user = user, .lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER, .error = error};
    pthread_t *threads = calloc(count, sizeof *threads);
    if (!threads)
        return CLI_FAIL_MEMORY(error);
    const size_t started = start_threads(&all, threads, count);
    draw_until_finished(&all, started, progress);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return all.status;
}
