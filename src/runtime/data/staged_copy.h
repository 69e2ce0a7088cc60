/* Staged copies of large arrays between pageable host memory and a GPU. Several threads each fill or drain a pinned
 * buffer of their own, which is several times as fast as one cudaMemcpy. */
#ifndef STARCG_RUNTIME_DATA_STAGED_COPY_H
#define STARCG_RUNTIME_DATA_STAGED_COPY_H

#include "kernel/kernel.h"

/* The pinned buffers, allocated at the first copy that is large enough. Initialise it to zero. */
struct staging_area {
    void *pieces;
};

/* Fills the pinned buffer `piece` before an upload, or drains it after a download. It holds `count` elements of the
 * array, from `first` on. Called on any thread. */
typedef void piece_function(void *context, void *piece, int64_t first, int64_t count);

struct staged_copy {
    int32_t gpu; /* the CUDA device number */
    void *array; /* in the GPU's memory */
    int64_t count;
    size_t size;
    bool to_gpu;
    piece_function *function;
    void *context;
};

/* Whether a copy of this size should be staged: it is large enough, and the pinned buffers could be allocated. Always
 * false without CUDA. */
bool staged_copy_pays(struct staging_area *staging, int32_t gpu, size_t bytes);

/* Returns NULL, or the text of a CUDA error. */
const char *staged_copy_run(const struct staging_area *staging, const struct staged_copy *copy);

void staging_area_free(struct staging_area *staging);

#endif
