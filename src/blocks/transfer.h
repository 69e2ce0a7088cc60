/* Moves the caller's vectors into blocks and back. The solver works on a system scaled by powers of two, which changes
 * no bit of the answer but keeps every intermediate in range. */
#ifndef STARCG_BLOCKS_TRANSFER_H
#define STARCG_BLOCKS_TRANSFER_H

#include "blocks/block_matrix.h"

/* Plus or minus a power of two, in two halves, since the whole may lie outside the range of a double. */
struct factor {
    double first, second;
};

struct factor factor_of(int32_t exponent, bool negative);

static inline starcg_scalar scaled(starcg_scalar value, struct factor factor)
{
    return (starcg_scalar){value.re * factor.first * factor.second, value.im * factor.first * factor.second};
}

/* One of the caller's vectors: in host memory, or in a handle from element `first` on. With neither, it is read as zero
 * and not written. */
struct caller_vector {
    void *elements;
    starpu_data_handle_t handle;
    int64_t first;
    struct factor factor; /* applied on the way */
};

/* About the largest magnitude, or infinity if an element is not finite. */
starcg_status measure_vector(starcg_type type, const struct caller_vector *vector, int64_t rows, double *largest);

/* `vectors` has an entry for each column of the space. Handles must have the space's type. */
starcg_status load_vectors(const struct vector_layout *layout, starcg_type type, const struct caller_vector *vectors,
                           block_vector blocks);

/* `in_range` tells, for each column, whether it kept its value: it neither overflowed nor underflowed as a whole. */
starcg_status store_vectors(const struct vector_layout *layout, block_vector blocks, starcg_type type,
                            const struct caller_vector *vectors, bool *in_range);

/* The elements in host memory, until close_vector. */
const void *open_vector(starcg_type type, const struct caller_vector *vector);
void close_vector(const struct caller_vector *vector);

#endif
