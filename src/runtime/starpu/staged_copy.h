/* Copies between pageable host memory and a GPU. For a large array, several threads each fill or drain a pinned buffer
 * of their own, which is several times as fast as one cudaMemcpy. The buffers last as long as the runtime. */
#ifndef STARCG_RUNTIME_STARPU_STAGED_COPY_H
#define STARCG_RUNTIME_STARPU_STAGED_COPY_H

#include "kernel/kernel.h"

struct bus_copy {
    int32_t gpu; /* the CUDA device number, which must be this thread's */
    void *to;
    const void *from;
    size_t bytes;
    bool to_gpu;
};

/* Comes after the work on this thread's default stream, and waits for the copy. Returns NULL, or the text of a CUDA
 * error. */
const char *staged_copy(struct bus_copy copy);

/* Says whether the pinned buffers may exist. With false, they are freed. */
void staging_allow(bool allowed);

#endif
