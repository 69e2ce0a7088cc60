/* All that a solver builds before the first iteration. */
#include <math.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/resources.h"
#include "operator/matrix_free.h"
#include "precond/jacobi.h"
#include "solver/solver.h"

/* A batch is about 20 ms of work, so that a solve can be stopped promptly, and at most so many iterations, since up to
 * two batches run empty at the end. */
static const double CPU_BATCH_TRAFFIC = 1e9, GPU_BATCH_TRAFFIC = 50e9;
enum { AUTO_BATCH = 32 };

/* A user's steps do their work even in a batch that is empty otherwise, so those batches are shorter. */
static const double USERS_BATCH_SHARE = 0.05;

enum { CG_VECTORS = 6 };

bool solver_tests_scaled(const starcg_solver *solver)
{
    return solver->diagonal.largest > 1e6 * solver->diagonal.smallest;
}

double solver_rtol(const starcg_solver *solver)
{
    return solver->options.rtol >= 0 ? solver->options.rtol : type_is_single(solver->setup.type) ? 1e-5 : 1e-8;
}

static const struct operation *multiplier_of(const starcg_solver *solver)
{
    return solver->matrix->matrix_free != NULL ? &solver->matrix->matrix_free->operation : NULL;
}

/* The user's operations, up to NULL. */
static void list_operations(const starcg_solver *solver, const struct operation *list[3])
{
    const struct operation *const multiplier = multiplier_of(solver), *const preconditioner =
                                                                          chosen_preconditioner(&solver->options);
    list[0] = multiplier != NULL ? multiplier : preconditioner;
    list[1] = multiplier != NULL ? preconditioner : NULL;
    list[2] = NULL;
}

static bool has_operations(const starcg_solver *solver)
{
    return multiplier_of(solver) != NULL || chosen_preconditioner(&solver->options) != NULL;
}

/* A user's operation is made for A as it is. */
int32_t solver_exponent(const starcg_solver *solver)
{
    const int32_t middle = (ilogb(solver->diagonal.smallest) + ilogb(solver->diagonal.largest)) / 2;
    return has_operations(solver) ? 0 : (int32_t)max64(middle, DBL_MIN_EXP);
}

double solver_scale(const starcg_solver *solver)
{
    return ldexp(solver->diagonal.negative ? -1 : 1, -solver_exponent(solver));
}

starcg_type solver_type(const starcg_solver *solver, starcg_type type)
{
    return type_of(type_is_single(type) || solver->options.precision == PRECISION_SINGLE, type_is_complex(type));
}

static bool uses_jacobi(const starcg_solver *solver)
{
    return solver->options.precond == PRECOND_JACOBI ||
           (solver->options.precond == PRECOND_AUTO && solver->diagonal.values != NULL);
}

/* The columns are solved in groups of equal size. A user's operation takes one at a time. */
static int32_t group_size(const starcg_solver *solver, int64_t columns)
{
    const int64_t most = has_operations(solver) ? 1 : min64(MAX_COLUMNS, UINT32_MAX / solver->matrix->rows);
    return (int32_t)divide_up(columns, divide_up(columns, most));
}

/* What the cuts must be multiples of to suit every operation. */
static int64_t row_multiple(const starcg_solver *solver)
{
    const struct operation *list[3];
    list_operations(solver, list);
    const int64_t first = list[0] != NULL ? list[0]->given.row_multiple : 1,
                  second = list[1] != NULL ? list[1]->given.row_multiple : 1;
    int64_t common = first;
    while (common % second != 0 && common < solver->matrix->rows)
        common += first;
    return common;
}

static struct demand demand_of(const starcg_solver *solver, starcg_type type, int32_t columns)
{
    const starcg_matrix *const matrix = solver->matrix;
    const double size = (double)type_size(type),
                 entries = matrix->starts != NULL ? (double)matrix->starts[matrix->rows] : 0;
    struct demand demand = {
        traffic_before(matrix, matrix->rows, type_size(type)),
        entries * (size + sizeof(int32_t)) + (double)matrix->rows * size * (CG_VECTORS * columns + 1),
        STARPU_CPU | STARPU_CUDA, false,
        (int32_t)(row_multiple(solver) > 1 ? min64(MAX_BLOCKS, divide_up(matrix->rows, row_multiple(solver)))
                                           : MAX_BLOCKS)};
    const struct operation *list[3];
    list_operations(solver, list);
    for (const struct operation **each = list; *each != NULL; each++) {
        const starcg_operation *const operation = &(*each)->given;
        demand.devices &= operation->where != 0 ? operation->where : demand.devices;
        demand.needs_core = demand.needs_core || !(operation->where & STARPU_CUDA);
        demand.max_blocks = (int32_t)min64(demand.max_blocks, operation->max_blocks);
    }
    demand.devices = demand.devices != 0 ? demand.devices : STARPU_CUDA; /* with a core for the other operation */
    return demand;
}

static int32_t choose_batch(const starcg_solver *solver, struct demand demand)
{
    if (solver->options.batch != COUNT_AUTO)
        return solver->options.batch == BATCH_OFF ? 1 : (int32_t)solver->options.batch;
    const double budget = solver->setup.placement.device == DEVICE_CPU ? CPU_BATCH_TRAFFIC : GPU_BATCH_TRAFFIC;
    return (int32_t)fmax(1,
                         fmin(AUTO_BATCH, budget * (has_operations(solver) ? USERS_BATCH_SHARE : 1) / demand.traffic));
}

static starcg_status check_fit(const starcg_solver *solver, starcg_type type)
{
    static const char *const names[TYPE_COUNT] = {"float", "double", "complex float", "complex double"};
    const struct operation *list[3];
    list_operations(solver, list);
    for (const struct operation **each = list; *each != NULL; each++)
        if (!((*each)->given.types >> type & 1))
            return FAIL(STARCG_INVALID, "the operation '%s' does not take vectors of %s", (*each)->name, names[type]);
    if (uses_jacobi(solver) && solver->diagonal.values == NULL)
        return FAIL(STARCG_INVALID, "jacobi needs a diagonal, and the matrix-free matrix was given none");
    const int64_t high = ilogb(solver->diagonal.largest) - solver_exponent(solver),
                  low = ilogb(solver->diagonal.smallest) - solver_exponent(solver);
    if (has_operations(solver) ? max64(high, -low) < (type_is_single(type) ? FLT_MAX_EXP - 2 : DBL_MAX_EXP - 2)
                               : high - low <= (type_is_single(type) ? FLT_MAX_EXP : DBL_MAX_EXP - 64))
        return STARCG_OK;
    return FAIL(STARCG_INVALID, "the diagonal spans %.3g to %.3g, which is too much for %s precision",
                solver->diagonal.smallest, solver->diagonal.largest, type_is_single(type) ? "single" : "double");
}

static struct space space_of(struct setup *setup, int32_t columns)
{
    return (struct space){setup->plan, &setup->partition, setup->type, columns};
}

/* The conversion runs on threads of its own, so StarPU's workers rest meanwhile. */
static starcg_status pack_matrix(starcg_solver *solver)
{
    struct setup *const setup = &solver->setup;
    runtime_leave();
    const starcg_status status = block_matrix_create(solver->matrix, solver_scale(solver), setup->type,
                                                     &setup->partition, &setup->partition, &setup->matrix);
    runtime_enter();
    if (status == STARCG_OK)
        block_matrix_upload(&setup->matrix, setup->plan);
    return status;
}

/* All that depends on the matrix's values, except a preconditioner that is still there. */
static starcg_status build_values(starcg_solver *solver)
{
    struct setup *const setup = &solver->setup;
    const struct space space = space_of(setup, 1);
    const struct operation *const multiplier = multiplier_of(solver), *const preconditioner =
                                                                          chosen_preconditioner(&solver->options);
    TRY(multiplier != NULL
            ? context_create(&multiplier->given, multiplier->name, solver->matrix, space, &setup->multiplier)
            : pack_matrix(solver));
    setup->weights = NULL;
    if (uses_jacobi(solver) || solver_tests_scaled(solver))
        setup->weights = jacobi_weights(&setup->constants, &space, solver->diagonal.values, solver_scale(solver));
    setup->cg.weights = setup->weights;
    setup->preconditioner.matrix = solver->matrix;
    TRY(setup->constants.status);
    if (preconditioner == NULL || setup->preconditioner.operation != NULL)
        return STARCG_OK;
    return context_create(&preconditioner->given, preconditioner->name, solver->matrix, space, &setup->preconditioner);
}

static void free_values(struct setup *setup, starcg_keep keep)
{
    if (setup->plan != NULL)
        plan_forget(setup->plan);
    if (keep == STARCG_KEEP_NOTHING)
        context_free(&setup->preconditioner);
    context_free(&setup->multiplier);
    pool_free(&setup->constants);
    block_matrix_free(&setup->matrix);
}

/* What the host is sure to fill: with a GPU, only b and x of the vectors. */
static starcg_status check_host_memory(const starcg_solver *solver, int32_t columns, bool with_matrix)
{
    const starcg_matrix *const matrix = solver->matrix;
    const int32_t vectors = solver->setup.placement.device == DEVICE_CPU ? CG_VECTORS - 1 : 2;
    const int64_t values = with_matrix && matrix->starts != NULL ? matrix->starts[matrix->rows] + matrix->rows : 0;
    return check_memory((double)(values + matrix->rows * vectors * columns) * (double)type_size(solver->setup.type),
                        "the solve");
}

static starcg_status build_blocks(starcg_solver *solver, int32_t columns)
{
    struct setup *const setup = &solver->setup;
    const struct placement *const placement = &setup->placement;
    TRY(check_host_memory(solver, columns, true));
    TRY(partition_by_bytes(solver->matrix, placement->blocks, placement->shares, row_multiple(solver),
                           &setup->partition));
    TRY(plan_create(placement->blocks, placement->workers, solver->options.batch != BATCH_OFF, &setup->plan));
    return build_values(solver);
}

static starcg_status start_runtime(starcg_solver *solver, starcg_type type, struct demand demand)
{
    struct setup *const setup = &solver->setup;
    const double start = seconds_now();
    TRY(check_fit(solver, type));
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
    TRY(check_host_memory(solver, columns, false));
    setup->cg = (struct cg){.space = space_of(setup, columns),
                            .matrix = multiplier_of(solver) == NULL ? &setup->matrix : NULL,
                            .multiplier = &setup->multiplier,
                            .preconditioner = setup->preconditioner.operation != NULL ? &setup->preconditioner : NULL,
                            .weights = setup->weights,
                            .jacobi = uses_jacobi(solver),
                            .batch = choose_batch(solver, demand)};
    return cg_create(&setup->cg);
}

starcg_status solver_prepare(starcg_solver *solver, starcg_type type, int64_t columns)
{
    struct setup *const setup = &solver->setup;
    const starcg_type arithmetic = solver_type(solver, type);
    const int32_t group = group_size(solver, columns);
    const struct demand demand = demand_of(solver, arithmetic, group);
    if (setup->ready && setup->type != arithmetic)
        solver_unprepare(solver);
    if (setup->ready)
        runtime_enter();
    else
        TRY(start_runtime(solver, arithmetic, demand));
    const double start = seconds_now();
    starcg_status status = setup->ready ? STARCG_OK : build_blocks(solver, group);
    if (status == STARCG_OK && setup->cg.space.columns != group)
        status = build_vectors(solver, group, demand);
    solver->setup_seconds += seconds_now() - start;
    setup->ready = true;
    return status == STARCG_OK ? status : solver_leave(solver, status);
}

starcg_status solver_leave(starcg_solver *solver, starcg_status status)
{
    runtime_leave();
    if (status != STARCG_OK)
        solver_unprepare(solver);
    return status;
}

starcg_status solver_refresh(starcg_solver *solver, starcg_keep keep)
{
    if (!solver->setup.ready)
        return STARCG_OK;
    runtime_enter();
    free_values(&solver->setup, keep);
    const starcg_status status = check_fit(solver, solver->setup.type);
    return solver_leave(solver, status == STARCG_OK ? build_values(solver) : status);
}

void solver_unprepare(starcg_solver *solver)
{
    struct setup *const setup = &solver->setup;
    if (!setup->holds_runtime)
        return;
    runtime_enter();
    cg_free(&setup->cg);
    free_values(setup, STARCG_KEEP_NOTHING);
    plan_free(setup->plan);
    partition_free(&setup->partition);
    placement_free(&setup->placement);
    runtime_release();
    *setup = (struct setup){0};
}
