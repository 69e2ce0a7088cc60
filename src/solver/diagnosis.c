#include "solver/diagnosis.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "solver/scaling.h"
#include "sparse/curvature.h"
#include "sparse/floating.h"

/* Curvature within so many roundings of the terms that make it up is zero. */
static const double ZERO_ROUNDINGS = 16;

static starcg_status find_floating(const struct group *group, int32_t i, double rounding, struct floating_part *part)
{
    const starcg_solver *const solver = group->solver;
    *part = (struct floating_part){0, 0};
    if (solver->matrix->matrix_free != NULL || !(solver->diagonal.properties & (HERMITIAN | SYMMETRIC)))
        return STARCG_OK;
    struct open_vector b;
    starcg_status status = open_vector(group->type, &group->b[i], own_rows(solver->matrix), STARPU_R, &b);
    if (status == STARCG_OK)
        status = find_floating_part(solver->matrix, rounding, group->type, b.elements, part);
    return close_vector(&b, status);
}

starcg_status find_singularity(const struct group *group, int32_t i, struct singularity *singularity)
{
    struct floating_part part;
    TRY(find_rounding_of_entries(group->solver->matrix, &singularity->rounding));
    TRY(find_floating(group, i, singularity->rounding, &part));
    singularity->floats = part.rows > 0;
    return STARCG_OK;
}

static bool is_overloaded(const struct convergence_test *test, struct floating_part part)
{
    const double least = part.net_load * part.net_load * test->b_square;
    return part.net_load > pow(epsilon_of(&test->criterion), 0.75) && least > test->goal.relative &&
           least > test->goal.absolute;
}

starcg_status proves_inconsistent(const struct group *group, int32_t i, bool *proved)
{
    struct floating_part part;
    TRY(find_floating(group, i, 0, &part));
    *proved = is_overloaded(&group->tests[i], part);
    return STARCG_OK;
}

/* The run has left p in the first work vector. */
static starcg_status measure_on_host(const struct group *group, int32_t i, struct curvature *curvature)
{
    const starcg_solver *const solver = group->solver;
    const struct krylov *const k = &solver->setup.krylov;
    const starcg_type type = double_type(type_parts(group->type));
    struct caller_vector p[MAX_COLUMNS] = {0};
    bool in_range[MAX_COLUMNS];
    p[i] = (struct caller_vector){.elements = allocate(own_rows(solver->matrix), type_size(type)), .factor = {1, 1}};
    starcg_status status =
        p[i].elements != NULL ? store_vectors(&k->layout, k->work[DIRECTION], type, p, in_range) : STARCG_NO_MEMORY;
    if (status == STARCG_OK)
        status = measure_curvature(solver->matrix, &solver->diagonal, type, p[i].elements, curvature);
    free(p[i].elements);
    return status;
}

starcg_status is_null_direction(const struct group *group, int32_t i, bool *is_null)
{
    struct curvature found = {NAN, NAN};
    if (group->solver->matrix->matrix_free == NULL)
        TRY(measure_on_host(group, i, &found));
    *is_null = fabs(found.share) <= ZERO_ROUNDINGS * DBL_EPSILON;
    return STARCG_OK;
}

/* Ap is formed anew, since later steps may have left it undefined in a column that had stopped. */
static starcg_status measure_slope(struct krylov *k, int32_t i, double norm, double *slope)
{
    double p[MAX_COLUMNS][SUM_SLOTS], q[MAX_COLUMNS][SUM_SLOTS];
    TRY(krylov_multiply(k, k->work[DIRECTION]));
    TRY(krylov_square(k, k->work[DIRECTION], p));
    TRY(krylov_square(k, k->work[PRODUCT], q));
    *slope = q[i][0] == 0 ? 0 : sqrt(q[i][0] / p[i][0]) / norm;
    return STARCG_OK;
}

/* A semidefinite matrix is flat only where Ap is small too. */
static bool is_steep(const struct criterion *criterion, double slope)
{
    return !(slope <= pow(epsilon_of(criterion), 0.25));
}

static starcg_status examine_stored(struct group *group, int32_t i, struct evidence *evidence)
{
    starcg_solver *const solver = group->solver;
    const struct criterion *const criterion = &group->tests[i].criterion;
    struct curvature found;
    double rounding = 0;
    TRY(measure_on_host(group, i, &found));
    if (found.share > ZERO_ROUNDINGS * epsilon_of(criterion)) {
        evidence->direction = DIRECTION_CURVED;
    } else if (found.share < -ZERO_ROUNDINGS * DBL_EPSILON) {
        TRY(find_rounding_of_entries(solver->matrix, &rounding));
        evidence->direction = -found.share <= rounding ? DIRECTION_ROUNDED : DIRECTION_INDEFINITE;
    } else {
        TRY(know_holds(solver));
        evidence->direction = is_steep(criterion, found.slope) ? DIRECTION_INDEFINITE : DIRECTION_FLAT;
        evidence->sure = evidence->sure && solver->holds.contrast < FLAT_CONTRAST;
    }
    return STARCG_OK;
}

starcg_status examine_direction(struct group *group, int32_t i, struct evidence *evidence)
{
    starcg_solver *const solver = group->solver;
    struct krylov *const k = &solver->setup.krylov;
    const struct convergence_test *const test = &group->tests[i];
    const double norm =
        solver->diagonal.values != NULL ? fabs(solver_scale(solver)) * solver->diagonal.largest : group->runs[i].top;
    double x[MAX_COLUMNS][SUM_SLOTS] = {{0}}, slope = 0;
    struct floating_part part;
    TRY(find_floating(group, i, 0, &part));
    if (group->start_x != NULL)
        TRY(krylov_square(k, group->start_x, x));
    *evidence = (struct evidence){.direction = DIRECTION_FLAT,
                                  .start = norm * sqrt(x[i][0] / test->b_square),
                                  .sure = !test->criterion.single || part.rows > 0,
                                  .proved = is_overloaded(test, part)};
    if (evidence->proved || !(group->method->matrices & DEFINITE))
        return STARCG_OK;
    if (solver->matrix->matrix_free == NULL)
        return examine_stored(group, i, evidence);
    if (group->runs[i].stop == STOP_FLAT)
        TRY(measure_slope(k, i, norm, &slope));
    if (group->runs[i].stop != STOP_FLAT || is_steep(&test->criterion, slope))
        evidence->direction = DIRECTION_INDEFINITE;
    return STARCG_OK;
}
