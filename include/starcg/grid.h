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
    double spacing[3];
    /* For each axis, u(x + L) = wrap u(x): 1 is periodic, and another number of magnitude 1 is a Bloch phase. 0 puts a
     * wall with u = 0 one spacing outside each end; a stencil that reaches past it finds u mirrored and negated. */
    starcg_scalar wrap[3];
    const double *potential; /* V at each point; NULL for none */
    /* P^H is starcg_integrate with dv = 1 and the first k-point, and P is starcg_add. */
    const starcg_volume *volumes;
    int64_t volume_count;
    starcg_matrix *coupling; /* D: Hermitian, with a row for each coefficient; needed only with volumes */
    /* Of the Laplacian's central differences: 2, 4, 6 or 8, with 0 for 2. At a wall, an order above 2 holds only if the
     * even derivatives of u across it vanish, as they do where u has decayed. */
    int64_t order;
} starcg_grid;

/* A matrix-free matrix for starcg_solver_create. It is complex if a wrap, a phase or D is. Unless the solver is given
 * a preconditioning matrix, it builds amg, ic and chebyshev from the one below. */
STARCG_API starcg_status starcg_matrix_from_grid(const starcg_grid *grid, starcg_matrix **matrix);

/* A stored, positive definite matrix for starcg_solver_set_preconditioning_matrix: the second-order -laplacian + |V|,
 * whatever the order, and without P D P^H. If no wrap is 0, it adds 1 / L^2 for the longest period L. It is complex if
 * a wrap is. */
STARCG_API starcg_status starcg_preconditioning_matrix_from_grid(const starcg_grid *grid, starcg_matrix **matrix);

/* Gives the solver's grid operator a new V, or none for NULL. Only what depends on V is renewed, and the caller's
 * starcg_matrix is not changed. A preconditioner from starcg_solver_set_preconditioning_matrix stays as it is; any
 * other is treated as `keep` says. If V is refused, the solver keeps the old one; else it drops the last solve's
 * results. */
STARCG_API starcg_status starcg_solver_update_potential(starcg_solver *solver, const double *potential,
                                                        starcg_keep keep);

#ifdef __cplusplus
}
#endif

#endif
