/* Checks a starcg_grid, and makes the matrix-free matrix -laplacian + V + P D P^H from a copy of it. */
#include "linop/grid.h"

#include <math.h>

#include "base/arguments.h"
#include "base/error.h"
#include "base/memory.h"
#include "linop/matrix_free.h"

/* ---- Checks ---- */

static starcg_status check_potential(const double *potential, int64_t points)
{
    for (int64_t i = 0; potential != NULL && i < points; i++)
        if (!isfinite(potential[i]))
            return FAIL(STARCG_INVALID, "the potential is not finite at point %lld", (long long)i + 1);
    return STARCG_OK;
}

static starcg_status check_coupling(const starcg_grid *given)
{
    double hermitian = 0;
    if (given->coupling == NULL)
        return given->volume_count == 0 ? STARCG_OK : FAIL(STARCG_INVALID, "volumes need a coupling");
    TRY(starcg_matrix_number(given->coupling, "symmetric", &hermitian));
    return hermitian != 0 ? STARCG_OK : FAIL(STARCG_INVALID, "the coupling must be square, finite and Hermitian");
}

static starcg_status copy_grid(const starcg_grid *users, starcg_grid *copy)
{
    return copy_struct(users, offsetof(starcg_grid, order), sizeof *copy, "starcg_grid", copy);
}

/* ---- The matrix ---- */

static starcg_status projectors_create(const struct volume_set *set, starcg_matrix *coupling,
                                       struct projectors **projectors)
{
    starcg_volume *const volumes = volumes_copy(set);
    if (volumes == NULL || (*projectors = allocate(1, sizeof **projectors)) == NULL) {
        free(volumes);
        return STARCG_NO_MEMORY;
    }
    **projectors = (struct projectors){1, *set, coupling != NULL ? matrix_hold(coupling) : NULL};
    (*projectors)->set.volumes = volumes;
    return STARCG_OK;
}

static void projectors_release(struct projectors *projectors)
{
    if (--projectors->holders > 0)
        return;
    free((void *)projectors->set.volumes);
    starcg_matrix_free(projectors->coupling);
    free(projectors);
}

static void free_grid(void *data)
{
    struct grid *const grid = data;
    projectors_release(grid->projectors);
    free(grid->potential);
    free(grid);
}

static starcg_status assemble_default(const void *data, starcg_matrix **matrix)
{
    const struct grid *const grid = data;
    return laplacian_assemble(&grid->laplacian, grid->potential, matrix);
}

static double equivalent_side(const void *data)
{
    const struct grid *const grid = data;
    return grid->auto_keeps_jacobi ? 0 : laplacian_equivalent_side(&grid->laplacian, grid->potential);
}

static const struct matrix_free_functions grid_functions = {free_grid, slabs_load_centre, assemble_default,
                                                            equivalent_side};

/* Jacobi's diagonal is the stencil's centre with the positive part of V, so it is positive for any V, P and D. */
static starcg_status wrap_in_matrix(struct grid *grid, const double *potential, starcg_matrix **matrix)
{
    const int64_t *const n = grid->laplacian.stencil.points, points = laplacian_points(&grid->laplacian);
    const uint32_t complex_types = 1U << STARCG_COMPLEX_FLOAT | 1U << STARCG_COMPLEX_DOUBLE;
    const starcg_operation operation = {.size = sizeof operation,
                                        .name = "grid",
                                        .data = grid,
                                        .setup = slabs_setup,
                                        .apply = slabs_apply,
                                        .release = slabs_release,
                                        .types = grid->is_complex ? complex_types : (1U << TYPE_COUNT) - 1,
                                        .where = STARPU_CPU | STARPU_CUDA,
                                        .max_blocks = n[0],
                                        .row_multiple = n[1] * n[2]};
    double *const diagonal = allocate(points, sizeof *diagonal);
    if (diagonal == NULL)
        return STARCG_NO_MEMORY;
    for (int64_t i = 0; i < points; i++)
        diagonal[i] = grid->laplacian.centre + (potential != NULL && potential[i] > 0 ? potential[i] : 0);
    const starcg_status status = starcg_matrix_from_operation(&operation, points, diagonal, matrix);

    /* The matrix has copied the diagonal, so its memory can hold the potential. */
    if (potential != NULL)
        grid->potential = memcpy(diagonal, potential, (size_t)points * sizeof *potential);
    else
        free(diagonal);
    return status;
}

/* The matrix shares the model's projectors. */
static starcg_status make_matrix(const struct grid *model, const double *potential, starcg_matrix **matrix)
{
    TRY(check_potential(potential, laplacian_points(&model->laplacian)));
    struct grid *const grid = allocate(1, sizeof *grid);
    if (grid == NULL)
        return STARCG_NO_MEMORY;
    *grid = *model;
    grid->potential = NULL;
    grid->projectors->holders++;
    const starcg_status status = wrap_in_matrix(grid, potential, matrix);
    if (status == STARCG_OK)
        (*matrix)->matrix_free->does = &grid_functions;
    else
        free_grid(grid);
    return status;
}

/* A program whose starcg_grid has no order was written when auto meant Jacobi here, and keeps its results. */
starcg_status starcg_matrix_from_grid(const starcg_grid *grid, starcg_matrix **matrix)
{
    REQUIRE(grid && matrix);
    starcg_grid given;
    struct grid model = {.auto_keeps_jacobi = grid->size <= offsetof(starcg_grid, order)};
    *matrix = NULL;
    TRY(copy_grid(grid, &given));
    TRY(check_coupling(&given));
    TRY(laplacian_create(&given, &model.laplacian));
    const struct volume_set set = {given.volumes, given.volume_count, laplacian_points(&model.laplacian),
                                   given.coupling != NULL ? given.coupling->csr.rows : 0, 1};
    TRY(volumes_check(&set, &model.is_complex));
    model.is_complex = model.is_complex || laplacian_is_complex(&model.laplacian) ||
                       (given.coupling != NULL && given.coupling->csr.parts == 2);
    TRY(projectors_create(&set, given.coupling, &model.projectors));
    const starcg_status status = make_matrix(&model, given.potential, matrix);
    projectors_release(model.projectors);
    return status;
}

starcg_status grid_with_potential(const starcg_matrix *matrix, const double *potential, starcg_matrix **renewed)
{
    if (matrix->matrix_free == NULL || matrix->matrix_free->does != &grid_functions)
        return FAIL(STARCG_INVALID, "only a matrix from starcg_matrix_from_grid has a potential");
    return make_matrix(matrix->matrix_free->operation.given.data, potential, renewed);
}

starcg_status starcg_preconditioning_matrix_from_grid(const starcg_grid *grid, starcg_matrix **matrix)
{
    REQUIRE(grid && matrix);
    starcg_grid given;
    struct laplacian laplacian;
    *matrix = NULL;
    TRY(copy_grid(grid, &given));
    TRY(laplacian_create(&given, &laplacian));
    TRY(check_potential(given.potential, laplacian_points(&laplacian)));
    return laplacian_assemble(&laplacian, given.potential, matrix);
}
