#include "solver/auto/start.h"

#include <math.h>

#include "base/error.h"
#include "solver/auto/expectation.h"
#include "solver/auto/offered.h"
#include "solver/auto/weighing.h"
#include "solver/batching.h"
#include "solver/compatibility.h"
#include "solver/default_source.h"

/* Iterations: at least so many, and so many for each point along the side of a plane mesh. */
enum { PATIENCE = 1000, PATIENCE_PER_SIDE = 10 };

/* A factor is all setup, so it gives no way back. Where it is predicted to gain less, Jacobi's own rate decides. */
static const double GAIN_FOR_A_FACTOR = 1.3;

/* Why the options leave nothing to choose, or NULL. */
static const char *reason_in_options(const starcg_solver *solver)
{
    if (solver->options.reproducible)
        return "reproducible fixes it";
    return solver->options.iterations >= 0 ? "a fixed count of iterations is for timing" : NULL;
}

/* Why the matrix does, or NULL. */
static const char *reason_in_matrix(const starcg_solver *solver)
{
    if (source_matrix(solver)->matrix_free != NULL)
        return "the matrix is matrix-free";
    if ((solver->preconditioning == NULL && !(method_of(solver)->matrices & DEFINITE)) ||
        check_precond(solver, &precond_amg) != STARCG_OK)
        return "the others need a matrix that is known to be definite";
    return NULL;
}

/* Jacobi costs nothing to try, so it goes first unless the size of the mesh already rules it out. */
static void weigh_by_rows(starcg_solver *solver, int64_t columns)
{
    struct setup *const setup = &solver->setup;
    const int32_t group = group_size(solver, columns);
    setup->automatic.may_move = true;
    take_profile(solver);
    const double iterations = least_jacobi_iterations(solver);
    const struct verdict verdict =
        weigh(solver, &(struct prospect){group, iterations, iterations, later_solves(solver, group, columns - group)});
    setup->precond = verdict.best->direct && verdict.gain < GAIN_FOR_A_FACTOR ? &precond_jacobi : verdict.best;
    if (setup->precond != &precond_jacobi)
        add_to_account(solver,
                       "began with %s, predicted to be %.1f times as fast as some %.0f iterations of "
                       "jacobi on this mesh",
                       verdict.best->name, verdict.gain, iterations);
    else
        add_to_account(solver, "began with jacobi, since %s",
                       iterations > 0 ? "no setup is yet predicted to pay on this mesh"
                                      : "the rows do not show how many iterations it needs");
}

static void decide(starcg_solver *solver, int64_t columns)
{
    const char *const reason = reason_in_options(solver) != NULL ? reason_in_options(solver)
                               : offers_default_source(solver)
                                   ? weigh_offered_matrix(solver, group_size(solver, columns))
                                   : reason_in_matrix(solver);
    if (reason != NULL)
        add_to_account(solver, "%s", reason);
    else
        weigh_by_rows(solver, columns);
}

/* The rank with the most rows decides for all. */
starcg_status choose_preconditioner(starcg_solver *solver, int64_t columns)
{
    struct setup *const setup = &solver->setup;
    struct auto_state *const state = &setup->automatic;
    const int32_t deciding = largest_rank(map_of(solver->matrix));
    if (solver->options.precond != PRECOND_AUTO)
        return STARCG_OK;
    if (rank_of(ranks_of(solver)) == deciding)
        decide(solver, columns);
    int32_t choice[] = {precond_index(setup->precond), state->may_move};
    TRY(ranks_broadcast(ranks_of(solver), choice, sizeof choice, deciding));
    TRY(ranks_broadcast(ranks_of(solver), state->account, sizeof state->account, deciding));
    setup->precond = precond_at(choice[0]);
    state->may_move = choice[1];
    setup->chosen_for_timing = solver->options.iterations >= 0;
    return STARCG_OK;
}

int64_t patience_of(const starcg_solver *solver)
{
    const bool may_fall_back = solver->options.precond == PRECOND_AUTO && solver->options.iterations < 0;
    return may_fall_back && !solver->setup.m->facts.pointwise
               ? max64(PATIENCE, PATIENCE_PER_SIDE * (int64_t)sqrt((double)total_rows(solver->matrix)))
               : 0;
}
