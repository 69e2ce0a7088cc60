/* Functions that are localised on a grid, and a matrix-free grid operator built on them. Needs no StarPU header. */
#ifndef STARCG_GRID_H
#define STARCG_GRID_H

#include <starcg.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Consecutive points of the grid, counted through it in row-major order. */
typedef struct starcg_run {
    int64_t start, length;
} starcg_run;

/* A volume W. Its support points G_W(g) are those of its runs, in order. Supports may overlap. */
typedef struct starcg_volume {
    const starcg_run *runs;
    int64_t run_count;
    const double *values; /* A_W[g, m] at g * functions + m */
    int64_t functions;
    int64_t first_coefficient;   /* M_W; periodic images share it */
    const starcg_scalar *phases; /* phi[q, W] for each k-point q; NULL for all 1 */
} starcg_volume;

/* The operator -laplacian + V + P D P^H. Zero the struct, then set `size` and what you need. */
typedef struct starcg_grid {
    size_t size;       /* sizeof(starcg_grid) */
    int64_t points[3]; /* row-major; slabs are cut along the first axis */
    double spacing[3]; /* of the second-order seven-point Laplacian */
    /* For each axis, u(x + L) = wrap u(x): 1 is periodic, another number of magnitude 1 is a Bloch phase, and 0 makes u
     * zero outside the grid. */
    starcg_scalar wrap[3];
    const double *potential; /* V at each point; NULL for none */
    /* P^H is starcg_integrate with dv = 1 and the first k-point, and P is starcg_add. */
    const starcg_volume *volumes;
    int64_t volume_count;
    starcg_matrix *coupling; /* D: Hermitian, with a row for each coefficient; needed only with volumes */
} starcg_grid;

/* A matrix-free matrix for starcg_solver_create. It is complex if a wrap, a phase or D is. */
STARCG_API starcg_status starcg_matrix_from_grid(const starcg_grid *grid, starcg_matrix **matrix);

#ifdef __cplusplus
}
#endif

#endif
