/* The entries that a matrix was assembled from, kept so that new values can be given in the same order. */
#ifndef STARCG_SPARSE_ASSEMBLY_RECORD_H
#define STARCG_SPARSE_ASSEMBLY_RECORD_H

#include "kernel/kernel.h"

/* What an off-diagonal entry (i, j) implies for entry (j, i). */
enum mirror { MIRROR_NONE, MIRROR_SAME, MIRROR_CONJUGATE, MIRROR_NEGATED };

/* The row of an entry that is only padding. */
enum { NO_ROW = -1 };

struct position {
    int32_t row, column;
};

struct assembly_record {
    struct position *origins; /* in the order given; NULL if that was the order of the CSR arrays */
    int64_t count;
    enum mirror mirror;
    bool by_columns; /* without origins: the order was that of the transpose, which has the same pattern */
};

static inline starcg_scalar mirrored(enum mirror mirror, starcg_scalar value)
{
    return (starcg_scalar){mirror == MIRROR_NEGATED ? -value.re : value.re,
                           mirror == MIRROR_SAME ? value.im : -value.im};
}

#endif
