/* Carries large arrays between plain host memory and a GPU several times as fast as one copy would: threads each fill
 * or empty a pinned piece of their own. */
#ifndef STARCG_RUNTIME_DATA_STAGED_COPY_H
#define STARCG_RUNTIME_DATA_STAGED_COPY_H

#include "kernel/kernel.h"

/* Zeroed at first. */
struct staging_area {
    void *pieces;
};

/* Writes or reads the piece, which stands for the elements from `first` on. It is called on any thread. */
typedef void piece_function(void *context, void *piece, int64_t first, int64_t count);

struct staged_copy {
    int32_t gpu; /* its number for CUDA */
    void *array; /* there */
    int64_t count;
    size_t size;
    bool to_gpu;
    piece_function *function;
    void *context;
};

/* Whether so many bytes are worth it, and the pieces could be had. Never without CUDA. */
bool staged_copy_pays(struct staging_area *staging, int32_t gpu, size_t bytes);

/* Gives NULL, or the text of an error. */
const char *staged_copy_run(const struct staging_area *staging, const struct staged_copy *copy);

void staging_area_free(struct staging_area *staging);

#endif
