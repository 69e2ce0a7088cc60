/* A supernodal Cholesky factor in host memory, and the contract of the solve with it. There is no CUDA kernel. */
#ifndef STARCG_KERNEL_SUPERNODAL_H
#define STARCG_KERNEL_SUPERNODAL_H

#include "kernel/calls.h"

/* The lower triangle L, in double. A supernode is a run of columns with one pattern below their diagonal block. Its
 * values are a dense column-major array, whose first rows are that block. */
struct supernodes {
    int64_t count;
    int32_t parts;                /* doubles in a value: 2 if complex */
    const int64_t *first_columns; /* count + 1 of them; NULL if each supernode is one column */
    const int64_t *row_starts;    /* count + 1 offsets into `rows` */
    const int64_t *value_starts;  /* offsets into `values`, in values */
    const int64_t *rows;
    const double *values;
};

SHARED_FUNCTION int64_t supernode_first(const struct supernodes *l, int64_t node)
{
    return l->first_columns != NULL ? l->first_columns[node] : node;
}

SHARED_FUNCTION int64_t supernode_height(const struct supernodes *l, int64_t node)
{
    return l->row_starts[node + 1] - l->row_starts[node];
}

/* L L' = P W A W P', for a diagonal W. */
struct supernodal_factor {
    struct supernodes l;
    int64_t tallest;       /* the most rows of a supernode */
    const int64_t *order;  /* the row of A for each row of L */
    const double *weights; /* W, by the rows of A */
};

/* x = W P' (L L')^-1 P W b, in double whatever the vectors' type. It reads L twice, for all columns together. x may be
 * b. */
struct supernodal_solve_call {
    struct shape shape;
    const struct scalars *scalars; /* the stop mask, or NULL */
    const struct supernodal_factor *factor;
    const void *b;
    double *work;
    void *x;
};

DECLARE_CPU_KERNELS(supernodal_solve, portable);
DECLARE_CPU_KERNELS(supernodal_solve, avx2);
DECLARE_CPU_KERNELS(supernodal_solve, avx512);

/* In doubles. */
SHARED_FUNCTION int64_t supernodal_solve_work(const struct supernodal_factor *factor, struct shape shape)
{
    return (shape.rows + factor->tallest) * shape.columns * type_parts(shape.type);
}

#endif
