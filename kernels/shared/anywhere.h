/* Marks a small function that CUDA kernels share with the host. */
#ifndef MELS_KERNELS_SHARED_ANYWHERE_H
#define MELS_KERNELS_SHARED_ANYWHERE_H

#ifdef __CUDACC__
#define MELS_ANYWHERE static inline __host__ __device__
#else
#define MELS_ANYWHERE static inline
#endif

#endif
