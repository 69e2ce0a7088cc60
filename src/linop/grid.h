/* The grid operator -laplacian + V + P D P^H: what its matrix holds, for grid.c, grid_slabs.c and grid_laplacian.c. */
#ifndef STARCG_LINOP_GRID_H
#define STARCG_LINOP_GRID_H

#include "linop/volumes.h"
#include "starcg/codelet.h"

/* The finite-difference -laplacian with its boundary conditions. */
struct laplacian {
    struct stencil stencil; /* over the whole grid */
    double centre;          /* the stencil's central weight */
    double spacing[AXES];
    starcg_scalar wrap[AXES];
};

/* P and D. Matrices that differ only in their potential share them. */
struct projectors {
    _Atomic int32_t holders;
    struct volume_set set;
    starcg_matrix *coupling; /* or NULL */
};

/* The data of the matrix's operation. */
struct grid {
    struct laplacian laplacian;
    double *potential; /* or NULL */
    struct projectors *projectors;
    bool is_complex;
    bool auto_keeps_jacobi;
};

/* ---- grid.c ---- */

/* A matrix like `matrix`, which must be a grid operator, but for the potential. */
starcg_status grid_with_potential(const starcg_matrix *matrix, const double *potential, starcg_matrix **renewed);

/* ---- grid_slabs.c: the functions of the operation ---- */

starcg_status slabs_setup(void *data, starcg_context *context, void **state);

/* Gives each slab the stencil's centre, which is all that depends on the potential. */
starcg_status slabs_load_centre(void *data, starcg_context *context, void *state);

starcg_status slabs_apply(void *data, void *state, starcg_context *context, const starpu_data_handle_t *in,
                          const starpu_data_handle_t *out);

void slabs_release(void *data, void *state);

/* ---- grid_laplacian.c ---- */

/* Checks the points, the spacing, the wraps and the order. */
starcg_status laplacian_create(const starcg_grid *given, struct laplacian *laplacian);

/* Saturates at INT64_MAX. */
int64_t laplacian_points(const struct laplacian *laplacian);

/* Whether a wrap is. */
bool laplacian_is_complex(const struct laplacian *laplacian);

/* u at some index on an axis is `factor` times u at `index`, which lies in the grid. */
struct image {
    int64_t index;
    starcg_scalar factor; /* zero on a wall */
};

/* Applies the boundary condition to an index that may lie any distance outside the grid. */
struct image image_of(const struct laplacian *laplacian, int32_t axis, int64_t index);

/* See starcg_preconditioning_matrix_from_grid. The potential may be NULL. */
starcg_status laplacian_assemble(const struct laplacian *laplacian, const double *potential, starcg_matrix **matrix);

/* The side of the cube on which Poisson's equation has about the condition number of -laplacian + |V|. */
double laplacian_equivalent_side(const struct laplacian *laplacian, const double *potential);

#endif
