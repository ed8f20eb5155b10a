/* Settings and tables in the form that kernels take. */
#ifndef MELS_CUDA_PLAN_H
#define MELS_CUDA_PLAN_H

#include "cuda/state.h"

/* The scalars of workspace->plan; and its tables, which are sent on workspace->stream. */
void mels_gpu_describe(const mels_settings *settings, mels_gpu_plan *plan);
mels_status mels_gpu_send_tables(mels_cuda_workspace *workspace, mels_error *error);

#endif
