/* The functions of melstream_cuda.h, from a library that is loaded when a GPU is first asked for. */
#ifndef MELS_ENGINE_GPU_H
#define MELS_ENGINE_GPU_H

#include "melstream_cuda.h"

typedef struct mels_cuda_calls {
    __typeof__(mels_cuda_check) *check;
    __typeof__(mels_cuda_current_device) *current_device;
    __typeof__(mels_cuda_device_memory) *device_memory;
    __typeof__(mels_cuda_workspace_create) *workspace_create;
    __typeof__(mels_cuda_workspace_destroy) *workspace_destroy;
    __typeof__(mels_cuda_transform_device) *transform_device;
    __typeof__(mels_cuda_resample_device) *resample_device;
    __typeof__(mels_cuda_wait) *wait;
    __typeof__(mels_cuda_transform_host) *transform_host;
    __typeof__(mels_cuda_transform_reader) *transform_reader;
} mels_cuda_calls;

mels_status mels_cuda_load(mels_cuda_calls *calls, mels_error *error);

#endif
