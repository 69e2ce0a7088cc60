/* The contract of each kernel: what it computes, and the pointers that it takes. */
#ifndef STARCG_KERNEL_CALLS_H
#define STARCG_KERNEL_CALLS_H

#include <math.h>

#include "kernel/sell.h"
#include "kernel/volumes.h"
#include "starcg/map_reduce.h"

/* The factors of alpha u + beta v. With beta = 0, v is not read. */
struct linear {
    starcg_scalar alpha, beta;
};

/* x = value. */
struct fill_call {
    struct shape shape;
    starcg_scalar value;
    void *x;
};
DECLARE_KERNELS(fill);

/* out[i] = (w x)[indices[i]] in each column; without the real weights, w = 1. `shape` is that of out. */
struct pack_call {
    struct shape shape;
    int64_t x_rows;
    const int32_t *indices;
    const void *x, *weights;
    void *out;
};
DECLARE_KERNELS(pack);

enum { GATHER_PARTS = 16 };

/* Lays the parts end to end in each column of out, from row `first` on. `shape` is that of out. A part's columns are
 * `part_stride` elements apart. */
struct gather_call {
    struct shape shape;
    int64_t first;
    int32_t parts;
    int64_t part_rows[GATHER_PARTS], part_stride[GATHER_PARTS];
    const void *part[GATHER_PARTS];
    void *out;
};
DECLARE_KERNELS(gather);

/* The two sums are the real and imaginary parts of x'(w y), or of x^T (w y) if it is `bilinear`. Without the real
 * weights, w = 1. Per row: two reads. */
struct dot_call {
    struct shape shape;
    struct sum_target sums;
    bool bilinear;
    const void *x, *y, *weights;
};
DECLARE_KERNELS(dot);

/* Finishes the tree over the roots of all blocks, and runs the recurrences on each running column's totals.
 * `shape.rows` counts the roots. Without recurrences, the totals are stored in `totals` as one root instead. */
struct reduce_call {
    struct shape shape;
    recurrence_list recurrences;
    const double *roots;
    struct scalars *scalars;
    double *totals;
};
DECLARE_KERNELS(reduce);

/* y = own x + previous y + step w (b - A x), summed in that order. With a factor of 0, its vector is not read. */
struct relaxation {
    double own, previous, step;
};

/* y = A x and, if there are roots, the sum Re x'y. Per row: its entries, one read of x, one write of y.
 * If `scaled`, y = alpha A x + beta addend instead; the addend may be y. With a step, y is relaxed instead: the addend
 * is b, and without it or the real weights, b = 0 and w = 1. */
struct spmv_call {
    struct shape shape;
    struct sum_target sums;
    struct sell_layout layout;
    struct sell_view matrix;
    const void *x, *ghosts;
    void *y;
    bool scaled;
    struct linear factors;
    const void *addend;
    struct relaxation relaxation;
    const void *weights;
};
DECLARE_KERNELS(spmv);

struct conversion {
    double factor;
    int64_t first;    /* x's first element */
    starcg_type from; /* x's type: y's, in either precision */
    int32_t power;    /* -1, 0 or 1 */
};

/* y = (factor w) (unit x) in y's precision, in each running column; without the real weights, w = 1. */
struct convert_call {
    struct shape shape;
    struct conversion by;
    const struct scalars *scalars; /* may be left out if the power is 0 */
    const void *x, *weights;
    void *y;
};
DECLARE_KERNELS(convert);

/* A power of two near the norm of the column's x, to that power. */
SHARED_FUNCTION double conversion_unit(const struct convert_call *call, int32_t column)
{
    const double square = call->by.power != 0 ? call->scalars[column].progress.magnitude : 0;
    return square > 0 && is_finite(square) ? ldexp(1.0, call->by.power * (ilogb(square) / 2)) : 1;
}

/* 32 rows of a triangle. Entry j of lane l is at start + 32 j + l. */
struct __attribute__((aligned(16))) triangle_slice {
    int64_t start;
    int32_t width;
    int32_t outer; /* the entries before this one read earlier slices, and the others this slice */
};

/* Forward substitution in each running column. Row i sets work[32 + i] to w b[sources[i]] plus its values times the
 * work at their codes, in order, and copies that to x[targets[i]]. A code is that of an earlier row, or 0 with a value
 * of zero. The real weights, and x with its targets, may be left out. */
struct triangular_solve_call {
    struct shape shape;
    const struct scalars *scalars;
    const struct triangle_slice *slices;
    const int32_t *codes, *sources, *targets;
    const void *values, *weights;
    int64_t b_rows;
    const void *b;
    void *work, *x;
};
DECLARE_KERNELS(triangular_solve);

SHARED_FUNCTION int64_t triangular_solve_work_rows(int64_t rows)
{
    return (divide_up(rows, LANES) + 1) * LANES;
}

/* The sums of update_residual. Without the real weights, there is only the first. */
enum { RESIDUAL_RR, RESIDUAL_RWR, RESIDUAL_WRWR };

/* r = keep r - alpha q, with the sums r'r, r'(w r) and (w r)'(w r). Per row: two reads, the weight, one write. */
struct update_residual_call {
    struct shape shape;
    struct sum_target sums;
    struct coefficient keep, alpha; /* the first is real */
    const void *q, *weights;
    void *r;
};
DECLARE_KERNELS(update_residual);

/* Whether a factor needs complex arithmetic. In a real type, its imaginary part is zero. */
SHARED_FUNCTION bool is_complex_factor(struct coefficient factor, starcg_type type)
{
    return factor.parts == 2 && type_is_complex(type);
}

/* Whether it is more than r -= alpha q with a real alpha. */
SHARED_FUNCTION bool is_general_update(const struct update_residual_call *call)
{
    return call->keep.parts > 0 || is_complex_factor(call->alpha, call->shape.type);
}

/* x += step p, then p = w z + beta p, on the running columns and, if it is the `last`, on those that owe a step too.
 * Without the real weights, w = 1. x may be left out. Per row: three reads, the weight, two writes. */
struct update_direction_call {
    struct shape shape;
    struct coefficient step, beta; /* both real or both complex */
    bool last;
    const struct scalars *scalars;
    const void *z, *weights;
    void *x, *p;
};
DECLARE_KERNELS(update_direction);

SHARED_FUNCTION bool takes_direction_update(const struct update_direction_call *call, int32_t column)
{
    const enum phase phase = call->scalars[column].progress.phase;
    return phase == PHASE_RUNNING || (call->last && phase == PHASE_OWING);
}

enum { MAX_TERMS = 3 };

/* y = the sum, in order, of two or three vectors times their factors, in each running column. Any of them may be y. Per
 * row: a read for each, one write. */
struct lincomb_call {
    struct shape shape;
    int32_t terms;
    struct coefficient factors[MAX_TERMS];
    const struct scalars *scalars;
    const void *x[MAX_TERMS];
    void *y;
};
DECLARE_KERNELS(lincomb);

/* y = alpha x + beta y, on `shape.rows` elements. x may be y; with alpha = 0 it is NULL. */
struct axpby_call {
    struct shape shape;
    struct linear factors;
    const void *x;
    void *y;
};
DECLARE_KERNELS(axpby);

/* The first four are those of starcg_reduction. */
enum reduction_kind {
    REDUCE_SUM,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_MAGNITUDE,
    REDUCE_DOT,
    REDUCE_CONJUGATE_DOT,
    REDUCE_NORM
};

/* The user's reducer or, without one, a built-in kind. Integers come as the real type of their size. */
struct map_reduce_call {
    struct shape shape;
    const struct starcg_reducer *reducer;
    enum reduction_kind kind;
    bool integers;
    starcg_reduce_job job;
};
DECLARE_KERNELS(map_reduce);

struct ell_layout {
    int64_t width, value_pitch, column_pitch, base;
    int64_t x_rows, z_rows;
};

/* starcg_ell_spmv on `shape.rows` rows. Entry j is multiply-added to partial sum j mod ell_ways, and those are folded
 * by halves. */
struct ell_spmv_call {
    struct shape shape;
    struct ell_layout layout;
    struct linear factors;
    const int32_t *columns, *lengths, *row_map;
    const void *values, *x, *y;
    void *z;
};
DECLARE_KERNELS(ell_spmv);

enum { MAX_ELL_WAYS = 32 };

/* How many GPU threads share a row: one for each 32 entries. */
SHARED_FUNCTION int32_t ell_ways(int64_t width)
{
    return 1 << log2_up(min64(divide_up(width, 32), MAX_ELL_WAYS));
}

enum paste_mode { PASTE_KEEP, PASTE_ZERO, PASTE_CUT };

struct box {
    int64_t count;
    int32_t inner[3], outer[3], start[3];
    enum paste_mode mode;
};

/* starcg_paste, starcg_paste_zero or starcg_cut. `shape.rows` counts the elements written. A phase of 1 copies bits. */
struct paste_call {
    struct shape shape;
    struct box box;
    starcg_scalar phase;
    const void *from;
    void *to;
};
DECLARE_KERNELS(paste);

/* starcg_integrate; the scratch has layout.partials elements for each grid. `shape.rows` counts the elements of c. */
struct integrate_call {
    struct shape shape;
    struct volume_view volumes;
    int64_t grids;
    double dv;
    const void *a;
    void *scratch, *c;
};
DECLARE_KERNELS(integrate);

/* starcg_add. */
struct add_localised_call {
    struct shape shape;
    struct volume_view volumes;
    int64_t grids;
    const void *c;
    void *a;
};
DECLARE_KERNELS(add_localised);

#endif
