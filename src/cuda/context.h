/* The thread's context, as the driver knows it. CUDA's runtime cannot say whether a thread has one, nor take it away.
 */
#ifndef MELS_CUDA_CONTEXT_H
#define MELS_CUDA_CONTEXT_H

#include <stdbool.h>

/* Call these once the runtime has started, and so has loaded the driver. */

/* True also if the driver cannot be asked. */
bool mels_gpu_has_context(void);

/* Leaves the thread with no context. False if the driver refused. */
bool mels_gpu_drop_context(void);

#endif
