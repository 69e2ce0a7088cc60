/* A solver's next matrix in a sequence of systems: new values, or another matrix with the same rows. */
#include <inttypes.h>
#include <string.h>

#include "base/arguments.h"
#include "base/clock.h"
#include "base/error.h"
#include "solver/examine.h"
#include "sparse/array.h"
#include "sparse/assemble.h"
#include "sparse/gpu_rows.h"

static starcg_status check_keep(const starcg_solver *solver, starcg_keep keep)
{
    TRY(check_between(keep, STARCG_KEEP_NOTHING, STARCG_KEEP_AUTO, "keep"));
    return ranks_check_same(ranks_of(solver), &keep, sizeof keep, "what they keep");
}

static starcg_status examine_values(starcg_solver *solver, starcg_type type, int64_t count, const void *values,
                                    starcg_keep keep, struct examined_matrix *examined)
{
    starcg_matrix *renewed = NULL;
    if (values == NULL && own_rows(solver->matrix) > 0)
        return FAIL(STARCG_INVALID, "starcg_solver_update_values: an argument is NULL");
    TRY(check_keep(solver, keep));
    TRY(IN_PHASE(solver, SETUP_CHECKS, reassemble(callers_matrix(solver), type, count, values, &renewed)));
    const starcg_status status = examine_matrix(solver, renewed, examined);
    starcg_matrix_free(renewed);
    return status;
}

static starcg_status check_successor(const starcg_solver *solver, const starcg_matrix *matrix)
{
    if (matrix == NULL)
        return FAIL(STARCG_INVALID, "starcg_solver_update_matrix: an argument is NULL");
    if (matrix->matrix_free != NULL || solver->matrix->matrix_free != NULL)
        return FAIL(STARCG_INVALID, "only a stored matrix can replace a stored one, and the %s one is matrix-free",
                    matrix->matrix_free != NULL ? "new" : "solver's");
    if (map_of(matrix)->ranks != ranks_of(solver))
        return FAIL(STARCG_INVALID, "the new matrix must be made on the solver's own ranks");
    if (own_rows(matrix) != own_rows(solver->matrix))
        return FAIL(STARCG_INVALID, "the new matrix must have %" PRId64 " rows, as the old one has, not %" PRId64,
                    own_rows(solver->matrix), own_rows(matrix));
    return STARCG_OK;
}

static starcg_status examine_successor(starcg_solver *solver, starcg_matrix *matrix, starcg_keep keep,
                                       struct examined_matrix *examined)
{
    TRY(ranks_vote(ranks_of(solver), check_successor(solver, matrix)));
    TRY(check_keep(solver, keep));
    return examine_matrix(solver, matrix, examined);
}

/* For two matrices with the same rows. Where they cannot be compared, they count as different. */
static bool have_one_pattern(const starcg_matrix *first, const starcg_matrix *second)
{
    const struct csr *const a = &first->csr, *const b = &second->csr;
    bool same = false;
    if (memcmp(a->starts, b->starts, (size_t)(a->rows + 1) * sizeof *a->starts) != 0)
        return false;
    if (first->on_gpu != NULL && second->on_gpu != NULL && first->on_gpu->gpu == second->on_gpu->gpu)
        return gpu_rows_compare_columns(first->on_gpu, second->on_gpu, &same) == STARCG_OK && same;
    return matrix_fetch(first) == STARCG_OK && matrix_fetch(second) == STARCG_OK &&
           memcmp(a->columns, b->columns, (size_t)a->starts[a->rows] * sizeof *a->columns) == 0;
}

/* What auto has chosen may not suit the new values, and the filling of empty rows may change the pattern. */
static bool keeps_setup(const starcg_solver *solver, const struct examined_matrix *examined)
{
    return examined->diagonal.properties == solver->diagonal.properties && examined->unfilled == NULL &&
           solver->unfilled == NULL;
}

/* Another matrix may have other ghosts on several ranks, another type, or nodes of another size. */
static bool keeps_setup_for_successor(const starcg_solver *solver, const starcg_matrix *matrix)
{
    const struct attachments *const attached = &matrix->attachments;
    const int64_t node_size =
        attached->coordinates != NULL ? own_rows(matrix) / max64(attached->coordinates->rows, 1) : attached->node_size;
    return !on_several_ranks(solver) && matrix->csr.parts == solver->matrix->csr.parts &&
           (node_size <= 1 || node_size == solver->setup.geometry.node_size);
}

/* Ends an update whose matrix was `examined` with this status. */
static starcg_status take_matrix(starcg_solver *solver, starcg_status status, struct examined_matrix *examined,
                                 bool is_successor, starcg_keep keep)
{
    status = ranks_conclude(ranks_of(solver), AFTER_CALL, status);
    if (status == STARCG_OK && examined->matrix != NULL) {
        const bool kept =
            keeps_setup(solver, examined) && (!is_successor || keeps_setup_for_successor(solver, examined->matrix));
        const bool new_pattern = kept && is_successor && !have_one_pattern(examined->matrix, solver->matrix);
        solver_clear_results(solver);
        if (!kept)
            solver_unprepare(solver);
        swap_matrix(solver, examined);
        solver->takes_new_values = !is_successor;
        status = ranks_conclude(ranks_of(solver), AFTER_CALL, solver_refresh(solver, new_pattern, keep));
    }
    examined_free(examined);
    return status;
}

starcg_status starcg_solver_update_values(starcg_solver *solver, starcg_type type, int64_t count, const void *values,
                                          starcg_keep keep)
{
    REQUIRE(solver);
    const double start = seconds_now();
    struct examined_matrix examined = {0};
    const starcg_status status =
        take_matrix(solver, examine_values(solver, type, count, values, keep, &examined), &examined, false, keep);
    solver->setup_seconds += seconds_now() - start;
    return status;
}

starcg_status starcg_solver_update_matrix(starcg_solver *solver, starcg_matrix *matrix, starcg_keep keep)
{
    REQUIRE(solver);
    const double start = seconds_now();
    struct examined_matrix examined = {0};
    const starcg_status status =
        take_matrix(solver, examine_successor(solver, matrix, keep, &examined), &examined, true, keep);
    solver->setup_seconds += seconds_now() - start;
    return status;
}
