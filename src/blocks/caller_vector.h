/* One of the caller's vectors, wherever it lies. */
#ifndef STARCG_BLOCKS_CALLER_VECTOR_H
#define STARCG_BLOCKS_CALLER_VECTOR_H

#include <starpu.h>

#include "kernel/setup/vectors.h"

struct factor factor_of(int32_t exponent, bool negative);

/* In the memory of the host or of a GPU, or in a handle from element `first` on. With neither elements nor a handle, it
 * is read as zero and not written. */
struct caller_vector {
    void *elements;
    starpu_data_handle_t handle;
    int64_t first;
    struct factor factor; /* applied on the way */
    bool on_gpu;
    int32_t gpu; /* the CUDA device */
};

static inline void *element_at(const void *vector, starcg_type type, int64_t index)
{
    return (char *)vector + (size_t)index * type_size(type);
}

/* About the largest magnitude, or infinity if an element is not finite. */
starcg_status measure_vector(starcg_type type, const struct caller_vector *vector, int64_t rows, double *largest);

/* Does the move on the cores, and gives the largest magnitude that it read. */
double move_on_host(struct moving_vector move, int64_t count);

/* A vector's elements in host memory, which for a GPU's are a copy. */
struct open_vector {
    void *elements;
    const struct caller_vector *vector;
    size_t bytes;
    bool writes;
};

/* Close it after a failure too. */
starcg_status open_vector(starcg_type type, const struct caller_vector *vector, int64_t rows,
                          enum starpu_data_access_mode mode, struct open_vector *open);

/* Passes the status on, unless it fails itself. After a failure, a copy is not written back. */
starcg_status close_vector(const struct open_vector *open, starcg_status status);

#endif
