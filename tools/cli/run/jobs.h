/* Runs one function on several threads, while the caller's thread draws the progress bar. */
#ifndef MELS_CLI_JOBS_H
#define MELS_CLI_JOBS_H

#include "cli/base/arguments.h"
#include "progress.h"

typedef mels_status cli_job(void *user, size_t index, mels_error *error);

/* --jobs or the usable cores, but no more than there are tasks, and at least 1. */
size_t mels_cli_job_count(const cli_request *request, int64_t tasks);

/* The first job to fail stops the others (mels_cli_stop), and its error is returned. */
mels_status mels_cli_run_jobs(size_t count, cli_job *job, void *user, cli_progress *progress, mels_error *error);

#endif
