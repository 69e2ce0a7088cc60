/* All that a solver builds before the first iteration: the ordering, the placement, the cut and the vectors. */
#include "base/clock.h"
#include "base/error.h"
#include "precond/amg/near_nullspace.h"
#include "solver/auto/keep.h"
#include "solver/auto/start.h"
#include "solver/batching.h"
#include "solver/compatibility.h"
#include "solver/default_source.h"
#include "solver/estimate.h"
#include "solver/gpu_copy.h"
#include "solver/operators.h"
#include "solver/reordering.h"
#include "solver/scaling.h"
#include "solver/user_operations.h"
#include "sparse/array.h"

/* Coordinates that came with the matrix give way to a node size that they do not fit. */
static starcg_status geometry_of(const starcg_solver *solver, struct geometry *geometry)
{
    const starcg_matrix *const source = source_matrix(solver);
    const struct attachments *const attached =
        &(source->pattern_owner != NULL ? source->pattern_owner : source)->attachments;
    const starcg_array *const own = attached->coordinates;
    const int64_t size = max64(solver->options.node_size, 0);
    *geometry = (struct geometry){
        .node_size = (int32_t)size, .coordinates = solver->coordinates, .near_nullspace = solver->near_nullspace};
    bool misfit = own == NULL || (size > 0 && size * own->rows != own_rows(source));
    TRY(ranks_any(ranks_of(solver), &misfit));
    if (solver->coordinates == NULL && !misfit)
        geometry->coordinates = own;
    if (geometry->coordinates == NULL && geometry->near_nullspace == NULL)
        geometry->near_nullspace = attached->near_nullspace;
    if (size == 0 && geometry->coordinates == NULL)
        geometry->node_size = attached->node_size;
    return geometry_check(source, geometry);
}

/* Gives the rows that wait for other ranks blocks of their own. A method that fuses Jacobi hides its only exchange
 * behind other work by itself. */
static void split_edges(starcg_solver *solver, const starcg_matrix *ordered)
{
    struct setup *const setup = &solver->setup;
    const bool waits = setup->precond->needs == NEEDS_ENTRIES || !method_of(solver)->fuses_jacobi;
    if (!waits || setup->precond->block_local || has_operations(solver) || solver->options.blocks != COUNT_AUTO)
        return;
    for (int32_t upper = 0; upper < EDGES; upper++)
        if (partition_split_edge(ordered, upper, &setup->partition))
            placement_split(&setup->placement, upper ? setup->placement.blocks - 1 : 0);
}

static starcg_status build_blocks(starcg_solver *solver, starcg_matrix *ordered)
{
    struct setup *const setup = &solver->setup;
    const struct placement *const placement = &setup->placement;
    TRY(on_several_ranks(solver) && solver->options.reproducible && row_multiple(solver) == 1
            ? partition_in_one_tree(ordered, placement->blocks, placement->shares, &setup->partition)
            : partition_by_bytes(ordered, placement->blocks, placement->shares, row_multiple(solver),
                                 &setup->partition));
    if (on_several_ranks(solver))
        split_edges(solver, ordered);
    TRY(builder_create(placement->blocks, placement->workers, placement->latitude, allowed_batching(solver),
                       &setup->builder));
    TRY(builder_join(setup->builder, ranks_of(solver)));
    return operators_setup(solver, ordered);
}

static starcg_status start_runtime(starcg_solver *solver, const starcg_matrix *ordered, int64_t columns)
{
    struct setup *const setup = &solver->setup;
    struct cost_model cost;
    TRY(IN_PHASE(solver, SETUP_CHOICE, cost_model_of(solver, ordered, setup->type, columns, &cost)));
    const double start = seconds_now();
    TRY(placement_create((enum device_choice)solver->options.device, solver->options.blocks, &cost, &setup->placement));
    setup->holds_runtime = true;
    setup->policy = policy_running();
    solver->starpu_seconds += seconds_now() - start;
    if (!setup->placement.fits_gpus)
        gpu_copy_drop(solver);
    setup->automatic.packed_bytes = cost.packed;
    TRY(IN_PHASE(solver, SETUP_CHOICE, choose_preconditioner(solver, columns)));
    if (solver->has_default_source && solver->options.precond == PRECOND_AUTO)
        TRY(geometry_of(solver, &setup->geometry));
    return check_host_memory(solver, group_size(solver, columns), cost.packed);
}

/* All but the vectors. Once it holds the runtime, that is entered. */
static starcg_status build_matrix(starcg_solver *solver, starcg_type type, int64_t columns)
{
    struct setup *const setup = &solver->setup;
    starcg_matrix *ordered = NULL;
    setup->type = type;
    setup->precond = asked_precond(solver);
    if (setup->precond->needs == NEEDS_ENTRIES && offers_default_source(solver))
        TRY(adopt_default_source(solver));
    TRY(check_fit(solver, type));
    TRY(geometry_of(solver, &setup->geometry));
    TRY(IN_PHASE(solver, SETUP_ORDERING, choose_ordering(solver, columns)));
    TRY(IN_PHASE(solver, SETUP_ORDERING, order_matrix(&setup->ordering, solver->matrix, &ordered)));
    starcg_status status = start_runtime(solver, ordered, columns);
    if (status == STARCG_OK)
        status = build_blocks(solver, ordered);
    starcg_matrix_free(ordered);
    return status;
}

static starcg_status build_vectors(starcg_solver *solver, int32_t columns)
{
    struct setup *const setup = &solver->setup;
    struct krylov *const k = &setup->krylov;
    use_preconditioner(setup);
    krylov_free(k);
    setup->start = setup->guess = setup->best = setup->iterate = NULL;
    TRY(check_host_memory(solver, columns, 0));
    TRY(check_blocks(solver, columns));
    *k = (struct krylov){.layout = {setup->builder, &setup->partition, setup->type, columns, setup->ordering.order},
                         .batch = batch_length_of(solver, columns),
                         .in_step = solver->options.batch == 1 || solver->options.batch == BATCH_OFF};
    TRY(operators_reserve(setup, columns));
    TRY(krylov_create(k));
    return krylov_fit_method(k, method_of(solver));
}

/* The search is a task of the solver's GPU, if the matrix is there. */
static starcg_status search_holds(starcg_solver *solver)
{
    const int32_t worker = solver->setup.placement.first_gpu;
    const bool in_task =
        solver->on_gpu != NULL && worker >= 0 && starpu_worker_get_devid(worker) == solver->on_gpu->gpu;
    runtime_leave();
    const starcg_status status =
        find_holds(solver->matrix, &solver->diagonal, solver->on_gpu, in_task ? worker : -1, &solver->holds);
    runtime_enter();
    return status;
}

starcg_status know_holds(starcg_solver *solver)
{
    if (solver->holds.known || solver->matrix->matrix_free != NULL ||
        missing_property(&solver->diagonal, HERMITIAN_DEFINITE) != NULL)
        return STARCG_OK;
    const double start = seconds_now();
    const starcg_status status =
        ranks_conclude(ranks_of(solver), AFTER_ATTEMPT, IN_PHASE(solver, SETUP_WEAK_ROWS, search_holds(solver)));
    if (status != STARCG_OK)
        holds_free(&solver->holds);
    solver->setup_seconds += seconds_now() - start;
    return status;
}

starcg_status solver_prepare(starcg_solver *solver, starcg_type type, int64_t columns)
{
    struct setup *const setup = &solver->setup;
    const starcg_type arithmetic = solver_type(solver, type);
    const int32_t group = group_size(solver, columns);
    TRY(runtime_check_process());
    solver->caller = caller_borrow();
    if (setup->holds_runtime &&
        (setup->type != arithmetic || (setup->chosen_for_timing && solver->options.iterations < 0)))
        solver_unprepare(solver);
    const double start = seconds_now() - solver->starpu_seconds;
    starcg_status status = STARCG_OK;
    if (setup->holds_runtime)
        runtime_enter();
    else
        status = build_matrix(solver, arithmetic, columns);
    placement_set_in_use(&setup->placement, setup->holds_runtime);
    if (status == STARCG_OK && setup->krylov.layout.columns != group)
        status = build_vectors(solver, group);
    solver->setup_seconds += seconds_now() - solver->starpu_seconds - start;
    if (!setup->holds_runtime) {
        solver_unprepare(solver);
        caller_restore(&solver->caller);
    }
    return status == STARCG_OK || !setup->holds_runtime ? status : solver_leave(solver, status);
}

starcg_status solver_leave(starcg_solver *solver, starcg_status status)
{
    placement_set_in_use(&solver->setup.placement, false);
    runtime_leave();
    if ((status = ranks_conclude(ranks_of(solver), AFTER_ATTEMPT, status)) != STARCG_OK)
        solver_unprepare(solver);
    caller_restore(&solver->caller);
    return status;
}

bool solver_keeps_setup(starcg_solver *solver)
{
    if (runtime_is_inherited())
        solver_unprepare(solver);
    if (solver->setup.holds_runtime)
        solver->caller = caller_borrow();
    return solver->setup.holds_runtime;
}

/* The geometry may have come with the old matrix. A new pattern has other ghosts, so it needs new vectors. */
starcg_status solver_refresh(starcg_solver *solver, bool new_pattern, starcg_keep keep)
{
    struct setup *const setup = &solver->setup;
    starcg_matrix *ordered = NULL;
    if (!solver_keeps_setup(solver))
        return STARCG_OK;
    starcg_status status = check_fit(solver, setup->type);
    if (status == STARCG_OK)
        status = geometry_of(solver, &setup->geometry);
    if (status == STARCG_OK)
        status = settle_keep(solver, new_pattern, &keep);
    if (status == STARCG_OK)
        status = order_matrix(&setup->ordering, solver->matrix, &ordered);
    runtime_enter();
    operators_update(solver, keep);
    if (status == STARCG_OK)
        status = operators_setup(solver, ordered);
    if (status == STARCG_OK)
        status = new_pattern ? build_vectors(solver, setup->krylov.layout.columns)
                             : operators_reserve(setup, setup->krylov.layout.columns);
    starcg_matrix_free(ordered);
    return solver_leave(solver, status);
}

void solver_unprepare(starcg_solver *solver)
{
    struct setup *const setup = &solver->setup;
    ordering_free(&setup->ordering);
    elimination_order_free(&setup->automatic.factor.order);
    drop_default_source(solver);
    if (setup->holds_runtime && runtime_is_inherited())
        *setup = (struct setup){0};
    if (!setup->holds_runtime)
        return;
    const struct caller caller = caller_borrow();
    runtime_enter();
    krylov_free(&setup->krylov);
    operators_free(setup);
    builder_free(setup->builder);
    partition_free(&setup->partition);
    placement_free(&setup->placement);
    runtime_release();
    caller_restore(&caller);
    *setup = (struct setup){0};
}
