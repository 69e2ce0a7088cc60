#include "solver/reordering.h"

#include "base/error.h"
#include "solver/batching.h"
#include "solver/estimate.h"
#include "solver/user_operations.h"

/* The host takes as long to reorder a matrix as a GPU saves in so many products. */
static const double GPU_BREAK_EVEN = 2000;

/* The products of a solve with multigrid, in terms of the first level's. */
static const double MULTIGRID_PRODUCTS = 200;

/* Ranks keep their rows, so auto does too if the bits are to be the same as theirs. A direct solver's few products
 * would not repay a new order, and a matrix that was given on a GPU is to stay there. */
static bool keeps_order(const starcg_solver *solver)
{
    return has_operations(solver) || on_several_ranks(solver) ||
           (solver->options.reorder == REORDER_AUTO &&
            (solver->options.reproducible || solver->setup.precond->direct || solver->matrix->on_gpu != NULL));
}

static bool repays_on_gpu(const starcg_solver *solver, int64_t columns)
{
    const bool by_multigrid = solver->setup.precond->multilevel || solver->options.precond == PRECOND_AUTO;
    const double products = solver->options.iterations >= 0 ? (double)solver->options.iterations
                            : by_multigrid                  ? MULTIGRID_PRODUCTS
                                                            : likely_iterations(solver);
    return products * (double)divide_up(max64(columns, solver->options.expected_solves), group_size(solver, columns)) >=
           GPU_BREAK_EVEN;
}

/* The device is foreseen without a timing, so that a run can be repeated. */
static starcg_status may_pay(const starcg_solver *solver, int64_t columns, bool *pays)
{
    struct cost_model cost;
    struct choice choice;
    const bool on_any_device = repays_on_gpu(solver, columns);
    *pays = (on_any_device || solver->on_gpu == NULL) && is_badly_numbered(&solver->matrix->csr);
    if (!*pays || on_any_device)
        return STARCG_OK;
    TRY(cost_model_of(solver, solver->matrix, solver->setup.type, columns, &cost));
    cost.value_count = 0;
    TRY(choose_device((enum device_choice)solver->options.device, &cost, &choice));
    *pays = choice.device != DEVICE_CUDA;
    return STARCG_OK;
}

starcg_status choose_ordering(starcg_solver *solver, int64_t columns)
{
    struct setup *const setup = &solver->setup;
    const bool by_nodes =
        setup->precond->multilevel || (solver->options.precond == PRECOND_AUTO && !solver->options.reproducible);
    bool reorders = solver->options.reorder != REORDER_NONE && !keeps_order(solver);
    if (reorders && solver->options.reorder == REORDER_AUTO)
        TRY(may_pay(solver, columns, &reorders));
    if (reorders)
        TRY(matrix_fetch(solver->matrix));
    return ordering_create(&solver->matrix->csr, by_nodes ? setup->geometry.node_size : 1,
                           reorders ? (enum reorder_choice)solver->options.reorder : REORDER_NONE, &setup->ordering);
}
