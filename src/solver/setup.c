/* All that a solver builds before the first iteration. */
#include <math.h>

#include "base/clock.h"
#include "base/error.h"
#include "linop/inverse_diagonal.h"
#include "solver/automatic.h"
#include "solver/needs.h"
#include "sparse/distribute.h"

/* A batch is about 20 ms of work, so that a solve can be stopped promptly, and at most so many iterations, since up to
 * two batches run empty at the end. */
static const double CPU_BATCH_TRAFFIC = 1e9, GPU_BATCH_TRAFFIC = 50e9;
enum { AUTO_BATCH = 64 };

/* A GPU runs a small system's batch as one kernel, which ends with the solve. */
static const double SMALL_TRAFFIC = 50e6;
enum { SMALL_BATCH = 256 };

/* A user's steps do their work even in a batch that is empty otherwise, so those batches are shorter. */
static const double USERS_BATCH_SHARE = 0.05;

/* An iteration with a built-in preconditioner has many steps, which a GPU's graph must record, and there are few. */
enum { PRECONDITIONED_BATCH = 4 };

/* Between ranks, even an empty iteration sends its messages. One MPI rank keeps this length, so that a monitor stops a
 * solve as promptly on any number of ranks. */
enum { DISTRIBUTED_BATCH = 4 };

static int32_t choose_batch(const starcg_solver *solver, int32_t columns)
{
    if (solver->options.batch != COUNT_AUTO)
        return solver->options.batch == BATCH_OFF ? 1 : (int32_t)solver->options.batch;
    if (solver->matrix->distribution.collective)
        return solver->setup.kind == PRECOND_AMG ? 1 : DISTRIBUTED_BATCH;
    const double budget = solver->setup.placement.fits_gpus ? GPU_BATCH_TRAFFIC : CPU_BATCH_TRAFFIC,
                 traffic = traffic_before(solver->matrix, solver->matrix->csr.rows, type_size(solver->setup.type));
    if (takes_steps(solver->setup.kind))
        return (int32_t)fmax(1, fmin(solver->setup.kind == PRECOND_AMG ? 1 : PRECONDITIONED_BATCH, budget / traffic));
    if (solver->setup.placement.fits_gpus && solver->setup.placement.blocks == 1 && !has_operations(solver) &&
        columns == 1 && traffic <= SMALL_TRAFFIC)
        return SMALL_BATCH;
    return (int32_t)fmax(1, fmin(AUTO_BATCH, budget * (has_operations(solver) ? USERS_BATCH_SHARE : 1) / traffic));
}

/* A team gains nothing on batches of one iteration, whose steps are long enough to be tasks; but those of coarse levels
 * are not. */
static enum batching choose_mode(const starcg_solver *solver, int32_t columns)
{
    const enum batching mode = batching_of(solver);
    return mode == BATCHING_BUILT_IN && solver->setup.placement.pinned && choose_batch(solver, columns) == 1 &&
                   solver->setup.kind != PRECOND_AMG
               ? BATCHING_BY_BLOCK
               : mode;
}

static struct vector_layout layout_of(struct setup *setup, int32_t columns)
{
    return (struct vector_layout){setup->builder, &setup->partition, setup->type, columns, setup->ordering.order};
}

/* The conversion runs on threads of its own, so StarPU's workers rest meanwhile. */
static starcg_status pack_matrix(starcg_solver *solver, const starcg_matrix *ordered)
{
    struct setup *const setup = &solver->setup;
    const struct sell_source source = {.matrix = &ordered->csr,
                                       .rows = own_range(ordered),
                                       .type = setup->type,
                                       .scale = solver_scale(solver),
                                       .symmetric = solver->diagonal.exactly_hermitian};
    runtime_leave();
    const starcg_status status = block_matrix_create(setup->builder, source, map_of(ordered), &setup->partition,
                                                     &setup->partition, &setup->matrix);
    runtime_enter();
    TRY(status);
    TRY(check_blocks(solver, 1));
    block_matrix_upload(&setup->matrix, setup->builder);
    return STARCG_OK;
}

/* A GPU does the setup if it holds the whole system, unless that would make the bits depend on it. */
static starcg_status build_precond(starcg_solver *solver, const starcg_matrix *ordered)
{
    struct setup *const setup = &solver->setup;
    const struct placement *const placement = &setup->placement;
    const bool on_gpu = placement->fits_gpus && !solver->options.reproducible && !on_several_ranks(solver);
    const struct precond_source source = {ordered,
                                          &solver->diagonal,
                                          solver_scale(solver),
                                          &setup->matrix,
                                          layout_of(setup, 1),
                                          setup->geometry,
                                          on_gpu ? placement->first_gpu : -1,
                                          placement->spare_gpu_bytes};
    const starcg_status status =
        ranks_conclude(ranks_of(solver), AFTER_ATTEMPT, precond_create(setup->kind, &source, &setup->precond));
    describe_preconditioner(solver, status == STARCG_OK);
    if (status == STARCG_OK || status == STARCG_DEVICE_ERROR || solver->options.precond != PRECOND_AUTO)
        return status;
    snprintf(setup->warning, sizeof setup->warning, "jacobi stands in for %s: %s", precond_name(setup->kind),
             starcg_last_error());
    builder_forget(setup->builder);
    precond_free(&setup->precond, false);
    setup->kind = PRECOND_JACOBI;
    return STARCG_OK;
}

/* All that depends on the matrix's values, except a preconditioner that is still there. */
static starcg_status build_values(starcg_solver *solver, const starcg_matrix *ordered)
{
    struct setup *const setup = &solver->setup;
    const struct vector_layout layout = layout_of(setup, 1);
    const struct operation *const multiplier = multiplier_of(solver), *const preconditioner =
                                                                          chosen_preconditioner(&solver->options);
    TRY(multiplier != NULL
            ? context_create(&multiplier->given, multiplier->name, solver->matrix, layout, &setup->multiplier)
            : pack_matrix(solver, ordered));
    if (takes_steps(setup->kind) && setup->precond.kind != setup->kind)
        TRY(build_precond(solver, ordered));
    setup->inverse_diagonal = setup->spare_inverse_diagonal = NULL;
    if (needs_inverse_diagonal(solver))
        setup->inverse_diagonal =
            inverse_diagonal_create(&setup->constants, &layout, own_diagonal(solver), solver_scale(solver));
    TRY(setup->constants.status);
    if (preconditioner == NULL)
        return STARCG_OK;
    TRY(own_square(solver->matrix, &setup->square));
    setup->preconditioner.matrix = setup->square;
    return setup->preconditioner.operation != NULL ? STARCG_OK
                                                   : context_create(&preconditioner->given, preconditioner->name,
                                                                    setup->square, layout, &setup->preconditioner);
}

static void free_values(struct setup *setup, starcg_keep keep)
{
    if (setup->builder != NULL)
        builder_forget(setup->builder);
    if (keep == STARCG_KEEP_PRECONDITIONER) {
        precond_keep_matrix(&setup->precond, &setup->matrix);
    } else {
        context_free(&setup->preconditioner);
        precond_free(&setup->precond, keep == STARCG_KEEP_AGGREGATES);
    }
    context_free(&setup->multiplier);
    pool_free(&setup->constants);
    block_matrix_free(&setup->matrix);
    starcg_matrix_free(setup->square);
    setup->square = NULL;
}

/* The classic iteration hides its only exchange behind other work by itself. */
static void split_edges(starcg_solver *solver, const starcg_matrix *ordered)
{
    struct setup *const setup = &solver->setup;
    const bool waits = takes_steps(setup->kind) || solver->options.method == METHOD_SINGLE_REDUCTION;
    if (!waits || setup->kind == PRECOND_IC || has_operations(solver) || solver->options.blocks != COUNT_AUTO ||
        !setup->placement.pinned)
        return;
    for (int32_t upper = 0; upper < EDGES; upper++)
        if (partition_split_edge(ordered, upper, &setup->partition))
            placement_split(&setup->placement, upper ? setup->placement.blocks - 1 : 0);
}

static starcg_status build_blocks(starcg_solver *solver, const starcg_matrix *ordered, int32_t columns)
{
    struct setup *const setup = &solver->setup;
    const struct placement *const placement = &setup->placement;
    const bool distributed = on_several_ranks(solver);
    TRY(distributed && solver->options.reproducible && row_multiple(solver) == 1
            ? partition_in_one_tree(ordered, placement->blocks, placement->shares, &setup->partition)
            : partition_by_bytes(ordered, placement->blocks, placement->shares, row_multiple(solver),
                                 &setup->partition));
    if (distributed)
        split_edges(solver, ordered);
    TRY(builder_create(placement->blocks, placement->workers, choose_mode(solver, columns), &setup->builder));
    if (distributed)
        TRY(builder_join(setup->builder, ranks_of(solver)));
    return build_values(solver, ordered);
}

static starcg_status start_runtime(starcg_solver *solver, const starcg_matrix *ordered, int64_t columns)
{
    struct setup *const setup = &solver->setup;
    struct cost_model cost;
    TRY(cost_model_of(solver, ordered, setup->type, columns, &cost));
    const double start = seconds_now();
    TRY(placement_create((enum device_choice)solver->options.device, solver->options.blocks, &cost, &setup->placement));
    setup->holds_runtime = true;
    setup->policy = runtime_policy();
    solver->starpu_seconds += seconds_now() - start;
    TRY(choose_preconditioner(solver, group_size(solver, columns)));
    return check_host_memory(solver, group_size(solver, columns), cost.packed);
}

/* Gives a reference to the matrix in the solver's numbering. */
static starcg_status order_matrix(const starcg_solver *solver, starcg_matrix **ordered)
{
    struct csr permuted;
    if (solver->setup.ordering.order == NULL) {
        *ordered = matrix_hold(solver->matrix);
        return STARCG_OK;
    }
    TRY(ordering_apply(&solver->setup.ordering, &solver->matrix->csr, &permuted));
    return matrix_create(permuted, ordered);
}

/* All but the vectors. Once it holds the runtime, that is entered. */
static starcg_status build_matrix(starcg_solver *solver, starcg_type type, int64_t columns)
{
    struct setup *const setup = &solver->setup;
    starcg_matrix *ordered = NULL;
    setup->type = type;
    setup->kind = asked_kind(solver);
    TRY(check_fit(solver, type));
    TRY(geometry_of(solver, &setup->geometry));
    const bool by_nodes =
        setup->kind == PRECOND_AMG || (solver->options.precond == PRECOND_AUTO && !solver->options.reproducible);
    TRY(ordering_create(&solver->matrix->csr, reorder_of(solver), &setup->ordering));
    ordering_keep_nodes(&setup->ordering, solver->matrix->csr.rows, by_nodes ? setup->geometry.node_size : 1);
    TRY(order_matrix(solver, &ordered));
    starcg_status status = start_runtime(solver, ordered, columns);
    if (status == STARCG_OK)
        status = build_blocks(solver, ordered, group_size(solver, columns));
    starcg_matrix_free(ordered);
    return status;
}

static starcg_status fit_precond(struct setup *setup)
{
    builder_wait(setup->builder);
    return takes_steps(setup->kind) ? precond_fit(&setup->precond, setup->cg.layout) : STARCG_OK;
}

static starcg_status build_vectors(starcg_solver *solver, int32_t columns)
{
    struct setup *const setup = &solver->setup;
    cg_free(&setup->cg);
    TRY(check_host_memory(solver, columns, 0));
    TRY(check_blocks(solver, columns));
    setup->cg = (struct cg){.layout = layout_of(setup, columns),
                            .matrix = multiplier_of(solver) == NULL ? &setup->matrix : NULL,
                            .multiplier = &setup->multiplier,
                            .method = (enum method_choice)solver->options.method,
                            .batch = choose_batch(solver, columns),
                            .in_step = solver->options.batch == 1 || solver->options.batch == BATCH_OFF};
    use_preconditioner(solver);
    TRY(cg_create(&setup->cg));
    return fit_precond(setup);
}

starcg_status solver_prepare(starcg_solver *solver, starcg_type type, int64_t columns)
{
    struct setup *const setup = &solver->setup;
    const starcg_type arithmetic = solver_type(solver, type);
    const int32_t group = group_size(solver, columns);
    if (setup->holds_runtime && setup->type != arithmetic)
        solver_unprepare(solver);
    const double start = seconds_now() - solver->starpu_seconds;
    starcg_status status = STARCG_OK;
    if (setup->holds_runtime)
        runtime_enter();
    else
        status = build_matrix(solver, arithmetic, columns);
    if (status == STARCG_OK && setup->cg.layout.columns != group)
        status = build_vectors(solver, group);
    solver->setup_seconds += seconds_now() - solver->starpu_seconds - start;
    if (!setup->holds_runtime)
        solver_unprepare(solver);
    return status == STARCG_OK || !setup->holds_runtime ? status : solver_leave(solver, status);
}

starcg_status solver_leave(starcg_solver *solver, starcg_status status)
{
    runtime_leave();
    if ((status = ranks_conclude(ranks_of(solver), AFTER_ATTEMPT, status)) != STARCG_OK)
        solver_unprepare(solver);
    return status;
}

starcg_status solver_refresh(starcg_solver *solver, starcg_keep keep)
{
    struct setup *const setup = &solver->setup;
    starcg_matrix *ordered = NULL;
    if (!setup->holds_runtime)
        return STARCG_OK;
    starcg_status status = check_fit(solver, setup->type);
    if (status == STARCG_OK)
        status = order_matrix(solver, &ordered);
    runtime_enter();
    free_values(setup, keep);
    if (status == STARCG_OK)
        status = build_values(solver, ordered);
    if (status == STARCG_OK)
        status = fit_precond(setup);
    use_preconditioner(solver);
    starcg_matrix_free(ordered);
    return solver_leave(solver, status);
}

void solver_unprepare(starcg_solver *solver)
{
    struct setup *const setup = &solver->setup;
    ordering_free(&setup->ordering);
    if (!setup->holds_runtime)
        return;
    runtime_enter();
    cg_free(&setup->cg);
    free_values(setup, STARCG_KEEP_NOTHING);
    builder_free(setup->builder);
    partition_free(&setup->partition);
    placement_free(&setup->placement);
    runtime_release();
    *setup = (struct setup){0};
}
