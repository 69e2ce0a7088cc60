/* A solver's life, and all that it builds before the first iteration. */
#include <math.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "precond/jacobi.h"
#include "solver/solver.h"

/* A batch is about 20 ms of work, so that a solve can be stopped promptly, and at most so many iterations, since up to
 * two batches run empty at the end. */
static const double CPU_BATCH_TRAFFIC = 1e9, GPU_BATCH_TRAFFIC = 50e9;
enum { AUTO_BATCH = 32 };

enum { CG_VECTORS = 5 };

bool solver_tests_scaled(const starcg_solver *solver)
{
    return solver->diagonal.largest > 1e6 * solver->diagonal.smallest;
}

double solver_rtol(const starcg_solver *solver)
{
    return solver->options.rtol >= 0 ? solver->options.rtol : type_is_single(solver->setup.type) ? 1e-5 : 1e-8;
}

double solver_scale(const starcg_solver *solver)
{
    return ldexp(solver->diagonal.negative ? -1 : 1, -solver->exponent);
}

/* The columns are solved in groups of equal size. */
static int32_t group_size(const starcg_solver *solver, int64_t columns)
{
    const int64_t most = min64(MAX_COLUMNS, UINT32_MAX / solver->matrix->rows);
    return (int32_t)divide_up(columns, divide_up(columns, most));
}

static struct demand demand_of(const starcg_solver *solver, starcg_type type, int32_t columns)
{
    const starcg_matrix *const matrix = solver->matrix;
    const double size = (double)type_size(type), entries = (double)matrix->starts[matrix->rows];
    return (struct demand){traffic_before(matrix, matrix->rows, type_size(type)),
                           entries * (size + sizeof(int32_t)) +
                               (double)matrix->rows * size * (CG_VECTORS * columns + 1)};
}

static int32_t choose_batch(const starcg_solver *solver, struct demand demand)
{
    if (solver->options.batch != COUNT_AUTO)
        return solver->options.batch == BATCH_OFF ? 1 : (int32_t)solver->options.batch;
    const double budget = solver->setup.placement.device == DEVICE_CPU ? CPU_BATCH_TRAFFIC : GPU_BATCH_TRAFFIC;
    return (int32_t)fmax(1, fmin(AUTO_BATCH, budget / demand.traffic));
}

/* The conversion runs on threads of its own, so StarPU's workers rest meanwhile. */
static starcg_status build_matrix(starcg_solver *solver)
{
    struct setup *const setup = &solver->setup;
    const struct placement *const placement = &setup->placement;
    TRY(partition_by_bytes(solver->matrix, placement->blocks, placement->shares, &setup->partition));
    TRY(plan_create(placement->blocks, placement->workers, solver->options.batch != BATCH_OFF, &setup->plan));
    runtime_leave();
    const starcg_status status = block_matrix_create(solver->matrix, solver_scale(solver), setup->type,
                                                     &setup->partition, &setup->partition, &setup->matrix);
    runtime_enter();
    TRY(status);
    block_matrix_upload(&setup->matrix, setup->plan);
    if (solver->options.precond != PRECOND_NONE || solver_tests_scaled(solver))
        setup->weights =
            jacobi_weights(&setup->constants, &(struct space){setup->plan, &setup->partition, setup->type, 1},
                           solver->diagonal.values, solver_scale(solver));
    return setup->constants.status;
}

static starcg_status check_range(const starcg_solver *solver, starcg_type type)
{
    const int32_t span = ilogb(solver->diagonal.largest) - ilogb(solver->diagonal.smallest);
    if (span <= (type_is_single(type) ? FLT_MAX_EXP : DBL_MAX_EXP - 64))
        return STARCG_OK;
    return FAIL(STARCG_INVALID, "the diagonal spans %.3g to %.3g, which is too much for %s precision",
                solver->diagonal.smallest, solver->diagonal.largest, type_is_single(type) ? "single" : "double");
}

static starcg_status start_runtime(starcg_solver *solver, starcg_type type, struct demand demand)
{
    struct setup *const setup = &solver->setup;
    const double start = seconds_now();
    TRY(check_range(solver, type));
    TRY(placement_create(&solver->options, demand, &setup->placement));
    setup->holds_runtime = true;
    setup->type = type;
    setup->policy = runtime_policy();
    solver->starpu_seconds += seconds_now() - start;
    return STARCG_OK;
}

static starcg_status build_vectors(starcg_solver *solver, int32_t columns, struct demand demand)
{
    struct setup *const setup = &solver->setup;
    cg_free(&setup->cg);
    setup->cg = (struct cg){.space = {setup->plan, &setup->partition, setup->type, columns},
                            .matrix = &setup->matrix,
                            .weights = setup->weights,
                            .jacobi = solver->options.precond != PRECOND_NONE,
                            .batch = choose_batch(solver, demand)};
    return cg_create(&setup->cg);
}

starcg_status solver_prepare(starcg_solver *solver, starcg_type type, int64_t columns)
{
    struct setup *const setup = &solver->setup;
    const int32_t group = group_size(solver, columns);
    const struct demand demand = demand_of(solver, type, group);
    if (setup->ready && setup->type != type)
        solver_unprepare(solver);
    if (setup->ready)
        runtime_enter();
    else
        TRY(start_runtime(solver, type, demand));
    const double start = seconds_now();
    starcg_status status = setup->ready ? STARCG_OK : build_matrix(solver);
    if (status == STARCG_OK && setup->cg.space.columns != group)
        status = build_vectors(solver, group, demand);
    solver->setup_seconds += seconds_now() - start;
    setup->ready = status == STARCG_OK;
    if (!setup->ready) {
        runtime_leave();
        solver_unprepare(solver);
    }
    return status;
}

void solver_unprepare(starcg_solver *solver)
{
    struct setup *const setup = &solver->setup;
    if (!setup->holds_runtime)
        return;
    runtime_enter();
    cg_free(&setup->cg);
    pool_free(&setup->constants);
    block_matrix_free(&setup->matrix);
    plan_free(setup->plan);
    partition_free(&setup->partition);
    placement_free(&setup->placement);
    runtime_release();
    *setup = (struct setup){0};
}

starcg_status starcg_solver_create(starcg_matrix *matrix, const starcg_options *options, starcg_solver **solver)
{
    REQUIRE(matrix && solver);
    const double start = seconds_now();
    starcg_solver *const made = *solver = allocate_zeroed(1, sizeof *made);
    if (made == NULL)
        return STARCG_NO_MEMORY;
    made->matrix = csr_hold(matrix);
    made->options = options_or_defaults(options);
    const starcg_status status = check_for_cg(matrix, &made->diagonal);
    if (status != STARCG_OK) {
        starcg_solver_free(made);
        *solver = NULL;
        return status;
    }
    made->exponent = (int32_t)max64((ilogb(made->diagonal.smallest) + ilogb(made->diagonal.largest)) / 2, DBL_MIN_EXP);
    made->setup_seconds = seconds_now() - start;
    return STARCG_OK;
}

void solver_clear_results(starcg_solver *solver)
{
    while (solver->columns > 0)
        history_free(&solver->results[--solver->columns].history);
    free(solver->results);
    solver->results = NULL;
}

void starcg_solver_free(starcg_solver *solver)
{
    if (solver == NULL)
        return;
    solver_unprepare(solver);
    solver_clear_results(solver);
    starcg_matrix_free(solver->matrix);
    free(solver->diagonal.values);
    free(solver);
}
