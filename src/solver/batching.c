#include "solver/batching.h"

#include <math.h>

#include "solver/compatibility.h"
#include "solver/user_operations.h"

/* A batch is about 20 ms of work, so that a solve can be stopped promptly, and at most so many iterations, since up to
 * two batches run empty at the end. */
static const double CPU_BATCH_TRAFFIC = 1e9, GPU_BATCH_TRAFFIC = 50e9;
enum { AUTO_BATCH = 64 };

/* A GPU runs CG's batch on a small system as one kernel, which ends with the solve. */
static const double SMALL_TRAFFIC = 50e6;
enum { SMALL_BATCH = 256 };

/* A user's steps do their work even in a batch that is empty otherwise, so those batches are shorter. */
static const double USERS_BATCH_SHARE = 0.05;

/* An iteration with a preconditioner made of the entries has many steps, which a GPU's graph must record, and there are
 * few. */
enum { PRECONDITIONED_BATCH = 4 };

/* An iteration with multigrid has at least so many times the traffic of a plain one. */
static const double CYCLE_PASSES = 3;

/* Between ranks, even an empty iteration sends its messages. One MPI rank keeps this length, so that a monitor stops a
 * solve as promptly on any number of ranks. */
enum { DISTRIBUTED_BATCH = 4 };

/* A user's operation takes one at a time. */
int32_t group_size(const starcg_solver *solver, int64_t columns)
{
    const int64_t most =
        has_operations(solver) ? 1 : min64(MAX_COLUMNS, UINT32_MAX / most_owned(map_of(solver->matrix)));
    return (int32_t)divide_up(columns, divide_up(columns, most));
}

enum batching allowed_batching(const starcg_solver *solver)
{
    return solver->options.batch == BATCH_OFF                   ? BATCHING_OFF
           : has_operations(solver) || on_several_ranks(solver) ? BATCHING_BY_BLOCK
                                                                : BATCHING_BUILT_IN;
}

/* Whether one task can loop over multigrid's cycles. On the cores, that saves StarPU a pass over the handles of all
 * levels and blocks for each cycle. */
static bool repeats_cycles(const starcg_solver *solver)
{
    const struct placement *const placement = &solver->setup.placement;
    return !solver->matrix->distribution.collective &&
           (placement->first_gpu < 0 ? builder_is_whole(solver->setup.builder)
                                     : placement->fits_gpus && placement->blocks == 1);
}

int32_t choose_batch_length(const starcg_solver *solver, int32_t columns)
{
    const struct setup *const setup = &solver->setup;
    if (solver->options.batch != COUNT_AUTO)
        return solver->options.batch == BATCH_OFF ? 1 : (int32_t)solver->options.batch;
    if (setup->precond->multilevel && !repeats_cycles(solver))
        return 1;
    if (solver->matrix->distribution.collective)
        return DISTRIBUTED_BATCH;
    const double budget = setup->placement.fits_gpus ? GPU_BATCH_TRAFFIC : CPU_BATCH_TRAFFIC,
                 traffic = traffic_before(solver->matrix, solver->matrix->csr.rows, type_size(setup->type));
    const double passes = setup->precond->multilevel && !setup->placement.fits_gpus ? CYCLE_PASSES : 1;
    if (setup->precond->needs == NEEDS_ENTRIES)
        return (int32_t)fmax(1, fmin(PRECONDITIONED_BATCH, budget / (passes * traffic)));
    if (setup->placement.fits_gpus && setup->placement.blocks == 1 && !has_operations(solver) && columns == 1 &&
        traffic <= SMALL_TRAFFIC && method_of(solver) == &method_cg)
        return SMALL_BATCH;
    return (int32_t)fmax(1, fmin(AUTO_BATCH, budget * (has_operations(solver) ? USERS_BATCH_SHARE : 1) / traffic));
}
