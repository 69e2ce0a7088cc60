/* starcg's operations, for StarPU programs. Each has a CPU and a CUDA implementation that give the same bits.
 *
 * A call checks its arguments, submits one task and returns; StarPU orders the tasks by their handles. StarPU must be
 * running, through starpu_init or starcg_init. If starcg started it, the first operation wakes its workers for good.
 *
 * A handle is a StarPU vector or variable that holds elements of `type`: float, double or either complex type. A scalar
 * must be real when the type is. An output is a different handle from the inputs unless that is said to be allowed. */
#ifndef STARCG_OPERATIONS_H
#define STARCG_OPERATIONS_H

#include <starcg/grid.h>
#include <starpu.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Vectors ---- */

/* x = value. */
STARCG_API starcg_status starcg_fill(starcg_type type, starcg_scalar value, starpu_data_handle_t x);

/* x = 0. */
STARCG_API starcg_status starcg_zero(starcg_type type, starpu_data_handle_t x);

/* y = x, bit for bit. */
STARCG_API starcg_status starcg_copy(starcg_type type, starpu_data_handle_t x, starpu_data_handle_t y);

/* x = alpha x. With alpha = 0, x is not read. */
STARCG_API starcg_status starcg_scale(starcg_type type, starcg_scalar alpha, starpu_data_handle_t x);

/* y = alpha x + beta y. A vector whose factor is 0 is not read. x may be y. */
STARCG_API starcg_status starcg_axpby(starcg_type type, starcg_scalar alpha, starpu_data_handle_t x, starcg_scalar beta,
                                      starpu_data_handle_t y);

/* ---- Reductions ---- */

/* Which elements are reduced, and where the results go. NULL in its place means the whole of x, into element 0. */
typedef struct starcg_span {
    int64_t first, length;   /* vector v is x[first + v stride] and the length - 1 elements after it */
    int64_t vectors, stride; /* 0 vectors counts as 1 */
    int64_t result;          /* vector v goes to element result + v; other elements are left */
} starcg_span;

enum {
    STARCG_ACCUMULATE = 1, /* combine with what the result holds: this is how a vector in several handles is reduced */
    STARCG_CONJUGATE = 2   /* for starcg_dot: conjugate x */
};

/* The sum of x[i] y[i], of the same type. x may be y. */
STARCG_API starcg_status starcg_dot(starcg_type type, const starcg_span *span, starpu_data_handle_t x,
                                    starpu_data_handle_t y, starpu_data_handle_t result, uint32_t flags);

/* The 2-norm, a real of the type's precision. Nothing overflows or underflows on the way. */
STARCG_API starcg_status starcg_norm(starcg_type type, const starcg_span *span, starpu_data_handle_t x,
                                     starpu_data_handle_t result, uint32_t flags);

typedef enum starcg_reduction {
    STARCG_SUM = 0, /* of nothing, 0 */
    STARCG_MIN = 1, /* not of nothing, and not complex */
    STARCG_MAX = 2,
    STARCG_MAX_MAGNITUDE = 3 /* a real; of nothing, 0 */
} starcg_reduction;

/* Also takes STARCG_INT32 and STARCG_INT64, whose results are int64, modulo 2^64. Otherwise the result has the type's
 * precision, and is NaN if an element is. */
STARCG_API starcg_status starcg_reduce(starcg_reduction reduction, starcg_type type, const starcg_span *span,
                                       starpu_data_handle_t x, starpu_data_handle_t result, uint32_t flags);

/* Made by STARCG_DEFINE_REDUCER in starcg/map_reduce.h. */
typedef struct starcg_reducer starcg_reducer;

/* Combines map(x[i], y[i], parameters) over i. y may be x, or NULL for x. The map gets four parameters, which are zero
 * if `parameters` is NULL. The reducer must outlive the task. */
STARCG_API starcg_status starcg_map_reduce(const starcg_reducer *reducer, const starcg_span *span,
                                           starpu_data_handle_t x, starpu_data_handle_t y, const double parameters[4],
                                           starpu_data_handle_t result, uint32_t flags);

/* ---- Sparse products: z = alpha A x + beta y ----
 * With beta = 0, y is not read and may be NULL. z may be y, but not x. */

/* The caller's own ELL arrays. Zero the struct, then set `size` and what you need. */
typedef struct starcg_ell {
    size_t size; /* sizeof(starcg_ell) */
    int64_t rows, width;
    starpu_data_handle_t values;  /* entry j of row i is at i + j value_pitch */
    starpu_data_handle_t columns; /* int32, at i + j column_pitch. An entry whose column is outside x is padding. */
    int64_t value_pitch, column_pitch;
    int64_t base;                 /* of the columns: 0 or 1 */
    starpu_data_handle_t lengths; /* int32, at most the width; NULL if every row has the full width */
    starpu_data_handle_t row_map; /* int32, from 0, one-to-one: row i goes to z[row_map[i]]; NULL for z[i] */
} starcg_ell;

/* Elements of z that no row goes to are left as they are. */
STARCG_API starcg_status starcg_ell_spmv(starcg_type type, const starcg_ell *matrix, starcg_scalar alpha,
                                         starpu_data_handle_t x, starcg_scalar beta, starpu_data_handle_t y,
                                         starpu_data_handle_t z);

/* A matrix in the solver's own storage, which is usually the faster one. */
typedef struct starcg_sparse starcg_sparse;

/* Packs a stored matrix of any shape for vectors of `type`. */
STARCG_API starcg_status starcg_sparse_create(const starcg_matrix *matrix, starcg_type type, starcg_sparse **sparse);

/* x has an element for each column, and y and z one for each row. */
STARCG_API starcg_status starcg_spmv(const starcg_sparse *matrix, starcg_scalar alpha, starpu_data_handle_t x,
                                     starcg_scalar beta, starpu_data_handle_t y, starpu_data_handle_t z);

/* Waits for its tasks. NULL is allowed. */
STARCG_API void starcg_sparse_free(starcg_sparse *sparse);

/* ---- Boxes in 3-D arrays ---- */

/* `count` row-major arrays a of the inner shape, as many arrays b of the outer shape, and where a lies in b. */
typedef struct starcg_box {
    int64_t count;
    int64_t inner[3], outer[3], start[3];
} starcg_box;

/* b[k, start + i] = a[k, i]; the rest of b is left. */
STARCG_API starcg_status starcg_paste(starcg_type type, const starcg_box *box, starpu_data_handle_t a,
                                      starpu_data_handle_t b);

/* Likewise, but the rest of b becomes zero. An empty a may be NULL. */
STARCG_API starcg_status starcg_paste_zero(starcg_type type, const starcg_box *box, starpu_data_handle_t a,
                                           starpu_data_handle_t b);

/* a[k, i] = phase b[k, start + i]. */
STARCG_API starcg_status starcg_cut(starcg_type type, const starcg_box *box, starcg_scalar phase,
                                    starpu_data_handle_t b, starpu_data_handle_t a);

/* ---- Localised functions ----
 * `a` holds a batch of grids, one after another, and `c` as many sets of coefficients. */

typedef struct starcg_localised starcg_localised;

/* Packs volumes on a grid of `points` points, with phases for `k_points` k-points. */
STARCG_API starcg_status starcg_localised_create(starcg_type type, int64_t points, int64_t coefficients,
                                                 int64_t k_points, const starcg_volume *volumes, int64_t volume_count,
                                                 starcg_localised **localised);

/* c[x, M] = dv * sum over (W, m) with M_W + m = M of phi[q, W] * sum over g of A_W[g, m] a[x, G_W(g)]. */
STARCG_API starcg_status starcg_integrate(const starcg_localised *localised, int64_t q, double dv,
                                          starpu_data_handle_t a, starpu_data_handle_t c);

/* a[x, G_W(g)] += conj(phi[q, W]) * sum over m of A_W[g, m] c[x, M_W + m]. */
STARCG_API starcg_status starcg_add(const starcg_localised *localised, int64_t q, starpu_data_handle_t c,
                                    starpu_data_handle_t a);

/* Waits for its tasks. NULL is allowed. */
STARCG_API void starcg_localised_free(starcg_localised *localised);

/* ---- Solving ---- */

/* starcg_solve with b and x in handles that hold whole columns with no gaps. They stay wherever StarPU has them, except
 * that they pass through the host if a stored matrix is solved in single precision, is reordered or has Dirichlet rows.
 * `type` must have the precision that the solver computes in. Returns when x is complete. */
STARCG_API starcg_status starcg_solve_handles(starcg_solver *solver, starcg_type type, starpu_data_handle_t b,
                                              starpu_data_handle_t x, uint32_t flags);

#ifdef __cplusplus
}
#endif

#endif
