#include "cuda/stages/upload.h"

/* Each piece begins on a boundary of this many floats. */
enum { PIECE_FLOATS = 4 };

int64_t mels_gpu_upload_room(const mels_gpu_staging *upload) {
    return upload->floats - upload->used;
}

mels_status mels_gpu_upload_take(mels_gpu_staging *upload, int64_t floats, void **pinned, const void **device,
                                 mels_error *error) {
    if (upload->used == 0)
        MELS_TRY(MELS_CUDA(cudaEventSynchronize(upload->emptied[upload->side])));
    *pinned = upload->pinned[upload->side] + upload->used;
    *device = upload->device[upload->side] + upload->used;
    upload->used = mels_min(upload->used + mels_round_up(floats, PIECE_FLOATS), upload->floats);
    return MELS_OK;
}

mels_status mels_gpu_upload_send(mels_gpu_staging *upload, cudaStream_t stream, mels_error *error) {
    const int side = upload->side;
    if (upload->used == 0)
        return MELS_OK;
    MELS_TRY(MELS_CUDA(cudaMemcpyAsync(upload->device[side], upload->pinned[side], (size_t)upload->used * sizeof(float),
                                       cudaMemcpyHostToDevice, upload->stream)));
    MELS_TRY(MELS_CUDA(cudaEventRecord(upload->filled[side], upload->stream)));
    return MELS_CUDA(cudaStreamWaitEvent(stream, upload->filled[side], 0));
}

mels_status mels_gpu_upload_turn(mels_gpu_staging *upload, cudaStream_t stream, mels_error *error) {
    if (upload->used == 0)
        return MELS_OK;
    MELS_TRY(MELS_CUDA(cudaEventRecord(upload->emptied[upload->side], stream)));
    upload->side ^= 1;
    upload->used = 0;
    return MELS_OK;
}
