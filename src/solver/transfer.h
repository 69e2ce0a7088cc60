/* Moves the caller's vectors into blocks and back. The solver works on a system scaled by powers of two, which changes
 * no bit of the answer but keeps every intermediate in range. */
#ifndef STARCG_SOLVER_TRANSFER_H
#define STARCG_SOLVER_TRANSFER_H

#include "matrix/blocked.h"

/* Plus or minus a power of two, in two halves, since the whole may lie outside the range of a double. */
struct factor {
    double first, second;
};

struct factor factor_of(int32_t exponent, bool negative);

static inline struct entry scaled(struct entry value, struct factor factor)
{
    return (struct entry){value.re * factor.first * factor.second, value.im * factor.first * factor.second};
}

/* One of the caller's vectors. With null elements, it is read as zero and not written. */
struct host_vector {
    void *elements;
    struct factor factor; /* applied on the way */
};

/* The largest magnitude among the real and imaginary parts, or infinity if one is not finite. */
double largest_part(starcg_type type, const void *vector, int64_t rows);

/* `vectors` has an entry for each column of the space. */
void load_vectors(const struct space *space, starcg_type type, const struct host_vector *vectors, block_vector blocks);

/* `in_range` tells, for each column, whether it kept its value: it neither overflowed nor underflowed as a whole. */
void store_vectors(const struct space *space, block_vector blocks, starcg_type type, const struct host_vector *vectors,
                   bool *in_range);

#endif
