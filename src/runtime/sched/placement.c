#include "runtime/sched/placement.h"

#include <math.h>
#include <starpu.h>
#include <stdatomic.h>

#include "base/error.h"
#include "base/memory.h"
#include "cuda/device.h"
#include "runtime/machine/load.h"
#include "runtime/machine/machine.h"
#include "runtime/sched/workers.h"
#include "runtime/starpu/cuda_driver.h"

/* A block may exceed the GPU memory that it was sized for by this factor, which usable_gpu_bytes holds in reserve. */
static const double MEMORY_SLACK = 1.03;

/* A GPU that can hold less of the system than this would gain too little to repay the further tasks. */
static const double WORTH_SHARING = 0.2;

enum { SPARE_BLOCKS = 2 };

/* The StarPU workers that may own blocks: one for each GPU, and then those of the cores. */
struct owner_list {
    int workers[STARPU_NMAXWORKERS];
    int32_t gpus, size;
    double room[STARPU_NMAXWORKERS]; /* the usable bytes of each GPU */
};

#if WITH_CUDA
static void check_on_worker(void *fault)
{
    *(const char **)fault = gpu_check_kernels();
}

/* StarPU does not notice a failed launch. The check waits for the GPU's queue, so a pass is remembered. */
static starcg_status check_kernels(int worker)
{
    static _Atomic uint64_t passed;
    const uint64_t own = UINT64_C(1) << starpu_worker_get_devid(worker) % 64;
    const char *fault = NULL;
    unsigned id = (unsigned)worker;
    if (!(passed & own))
        starpu_execute_on_specific_workers(check_on_worker, (void *)&fault, 1, &id, "starcg_check_gpu");
    if (fault != NULL)
        return FAIL(STARCG_DEVICE_ERROR, "the GPU cannot run this build (%s); configure it with --with-cuda-arch",
                    fault);
    passed |= own;
    return STARCG_OK;
}

/* Checks that the GPU can run this build's kernels, and finds its usable memory. StarPU's budget ignores what other
 * programs hold. */
static starcg_status check_gpu(int worker, double *room)
{
    TRY(check_kernels(worker));
    void *const previous = cuda_enter_gpu(starpu_worker_get_devid(worker));
    const double free_bytes = (double)gpu_free_memory();
    cuda_restore_context(previous);
    const starpu_ssize_t budget = starpu_memory_get_total(starpu_worker_get_memory_node((unsigned)worker));
    *room = usable_gpu_bytes(fmin(free_bytes / machine_gpus().users, budget > 0 ? (double)budget : INFINITY));
    return STARCG_OK;
}
#endif

static bool has_gpu_of(const struct owner_list *workers, int worker)
{
    for (int32_t gpu = 0; gpu < workers->gpus; gpu++)
        if (starpu_worker_get_devid(workers->workers[gpu]) == starpu_worker_get_devid(worker))
            return true;
    return false;
}

/* A matrix that was given on one of StarPU's GPUs stays on that one. */
static void keep_to_holding_gpu(const struct cost_model *cost, struct owner_list *workers)
{
    for (int32_t gpu = 0; cost->given_on_gpu && gpu < workers->gpus; gpu++)
        if (starpu_worker_get_devid(workers->workers[gpu]) == cost->gpu) {
            workers->workers[0] = workers->workers[gpu];
            workers->gpus = 1;
        }
}

static starcg_status find_workers(enum device_choice device, const struct cost_model *cost, struct owner_list *workers)
{
    *workers = (struct owner_list){.size = 0};
    for (int worker = 0; device != DEVICE_CPU && worker < (int)starpu_worker_get_count(); worker++)
        if (starpu_worker_get_type(worker) == STARPU_CUDA_WORKER && !has_gpu_of(workers, worker))
            workers->workers[workers->gpus++] = worker;
    keep_to_holding_gpu(cost, workers);
    workers->size = workers->gpus;
    if (device != DEVICE_CUDA)
        workers->size += (int32_t)starpu_worker_get_ids_by_type(STARPU_CPU_WORKER, workers->workers + workers->gpus,
                                                                (unsigned)(STARPU_NMAXWORKERS - workers->gpus));
    if ((device != DEVICE_CUDA && workers->size == workers->gpus) || (device != DEVICE_CPU && workers->gpus == 0))
        return FAIL(STARCG_DEVICE_ERROR, "StarPU did not start the workers for device %s", device_name(device));
#if WITH_CUDA
    for (int32_t gpu = 0; gpu < workers->gpus; gpu++)
        TRY(check_gpu(workers->workers[gpu], &workers->room[gpu]));
#endif
    return STARCG_OK;
}

/* A GPU's fraction of the work. It is proportional to the GPU's speed, but limited by its memory if there are cores to
 * take the rest. */
static double gpu_share(const struct owner_list *workers, int32_t gpu, bool with_cores, const struct cost_model *cost)
{
    const double by_speed = GPU_ADVANTAGE / (double)(GPU_ADVANTAGE * workers->gpus + with_cores);
    return with_cores ? fmin(by_speed, fmax(workers->room[gpu] / cost->memory, 1e-6)) : by_speed;
}

static double share_of_cores(const struct owner_list *workers, const struct cost_model *cost)
{
    double share = 1;
    for (int32_t gpu = 0; gpu < workers->gpus; gpu++)
        share -= gpu_share(workers, gpu, true, cost);
    return share;
}

static void count_blocks(int64_t asked_blocks, const struct cost_model *cost, const struct owner_list *workers,
                         struct placement *placement)
{
    const int32_t cores = workers->size - workers->gpus,
                  own_cores = cost->cut_changes_bits ? cores : (int32_t)max64(1, cores / (1 + load_solves(false)));
    const char *why = "as asked";
    int64_t blocks = asked_blocks;
    if (asked_blocks < 0) {
        const double traffic = cost->traffic * share_of_cores(workers, cost);
        blocks = workers->gpus + (cores > 0 ? best_cpu_blocks(own_cores, traffic, cost->parallel_task) : 0);
        why = cores == 0                ? "one for each GPU"
              : blocks == workers->size ? "one for each worker"
              : own_cores < cores       ? "since other solves share the cores"
                                        : "since more would cost more in joins than they save";
    }
    placement->blocks = (int32_t)min64(blocks, cost->max_blocks);
    snprintf(placement->reason, sizeof placement->reason, "device %s: %s; %d block%s, %s",
             device_name(placement->choice.device), placement->choice.reason, placement->blocks,
             placement->blocks == 1 ? "" : "s", placement->blocks < blocks ? "the most that the operations take" : why);
}

/* Each worker owns a contiguous range of blocks. Solvers that are made while others solve begin with different cores.
 */
static void assign_blocks(const struct cost_model *cost, const struct owner_list *workers, struct placement *placement)
{
    static _Atomic uint32_t next_core;
    const int32_t members = (int32_t)min64(workers->size, placement->blocks), cores = members - workers->gpus,
                  spare = workers->size - members;
    const int32_t skipped = cores > 0 && load_solves(false) > 0
                                ? (int32_t)(atomic_fetch_add(&next_core, (uint32_t)cores) % (uint32_t)(spare + 1))
                                : 0;
    for (int32_t member = 0, block = 0; member < members; member++) {
        const int32_t count = (placement->blocks - member + members - 1) / members;
        const bool on_gpu = member < workers->gpus;
        const double share =
            on_gpu ? gpu_share(workers, member, cores > 0, cost) : share_of_cores(workers, cost) / cores;
        for (int32_t i = 0; i < count; i++, block++) {
            placement->workers[block] = workers->workers[on_gpu ? member : member + skipped];
            placement->shares[block] = share / count;
            placement->rooms[block] = on_gpu ? MEMORY_SLACK * workers->room[member] : INFINITY;
        }
    }
}

/* A blind policy would hand a GPU's batch to a core that is a hundred times slower, so it chooses among the workers of
 * the owner's kind only. */
static enum latitude latitude_of(enum device_choice asked_device, const struct cost_model *cost,
                                 const struct owner_list *workers)
{
    double least_room = INFINITY;
    for (int32_t gpu = 0; gpu < workers->gpus; gpu++)
        least_room = fmin(least_room, workers->room[gpu]);
    if (workers->gpus > 0 && cost->memory > least_room)
        return LATITUDE_GPU_SWAPS;
    const bool roams = workers->gpus > 0 && asked_device != DEVICE_CUDA && !cost->needs_core &&
                       cost->devices == (STARPU_CPU | STARPU_CUDA) &&
                       policy_kind_of(policy_running()) == POLICY_INFORMED;
    return roams ? LATITUDE_ANY_WORKER : LATITUDE_SAME_KIND;
}

starcg_status placement_check_block(const struct placement *placement, int32_t block, double bytes)
{
    const double room = placement->rooms[block];
    if (bytes <= room)
        return STARCG_OK;
    return FAIL(STARCG_NO_MEMORY,
                "a block needs %.3g GB on the GPU, which has room for %.3g GB; use more blocks, or device %s",
                bytes / 1e9, room / 1e9, placement->choice.device == DEVICE_CUDA ? "hybrid" : "cpu");
}

/* Checks the blocks' estimated sizes, before any work is spent on packing them. */
static starcg_status check_room(const struct cost_model *cost, const struct placement *placement)
{
    double total = 0;
    for (int32_t block = 0; block < placement->blocks; block++)
        total += placement->shares[block];
    for (int32_t block = 0; block < placement->blocks; block++)
        TRY(placement_check_block(placement, block, cost->memory * placement->shares[block] / total));
    return STARCG_OK;
}

static starcg_status place_blocks(int64_t asked_blocks, const struct cost_model *cost, const struct owner_list *workers,
                                  struct placement *placement)
{
    placement->fits_gpus = workers->gpus > 0 && cost->memory <= workers->room[0] * workers->gpus;
    placement->first_gpu = workers->gpus > 0 ? workers->workers[0] : -1;
    placement->spare_gpu_bytes = workers->gpus > 0 ? workers->room[0] - cost->memory / workers->gpus : 0;
    count_blocks(asked_blocks, cost, workers, placement);
    placement->workers = allocate(placement->blocks + SPARE_BLOCKS, sizeof *placement->workers);
    placement->shares = allocate(placement->blocks + SPARE_BLOCKS, sizeof *placement->shares);
    placement->rooms = allocate(placement->blocks + SPARE_BLOCKS, sizeof *placement->rooms);
    if (placement->workers == NULL || placement->shares == NULL || placement->rooms == NULL)
        return STARCG_NO_MEMORY;
    assign_blocks(cost, workers, placement);
    return check_room(cost, placement);
}

void placement_set_in_use(struct placement *placement, bool in_use)
{
    const int32_t change = in_use - placement->in_use;
    placement->in_use = in_use;
    load_add_solves(true, placement->choice.device != DEVICE_CPU ? change : 0);
    load_add_solves(false, placement->choice.device != DEVICE_CUDA ? change : 0);
}

/* On failure, the runtime is not held. */
static starcg_status start_workers(const struct cost_model *cost, struct placement *placement,
                                   struct owner_list *workers)
{
    struct gpu_request request = {cost->memory, cost->given_on_gpu ? cost->gpu : -1,
                                  placement->choice.device != DEVICE_CPU, ""};
    TRY(workers_acquire(placement->choice.workers, &request));
    cuda_go_home();
    if (*request.passed_over != '\0')
        snprintf(placement->warning, sizeof placement->warning, "%s", request.passed_over);
    const starcg_status status = find_workers(placement->choice.device, cost, workers);
    if (status != STARCG_OK)
        runtime_release();
    return status;
}

/* Starts again if auto's GPU proves unusable or too small, since StarPU cannot add workers while it runs. */
static starcg_status start_fit_workers(const struct cost_model *cost, struct placement *placement,
                                       struct owner_list *workers)
{
    struct choice *const choice = &placement->choice;
    const starcg_status status = start_workers(cost, placement, workers);
    const bool insists = environment_count("STARPU_NCUDA", 0) > 0;
    if (!choice->may_spill || (status == STARCG_OK ? cost->memory <= workers->room[0] * workers->gpus : insists))
        return status;
    if (status != STARCG_OK) {
        snprintf(placement->warning, sizeof placement->warning, "%s", starcg_last_error());
    } else {
        runtime_release();
        snprintf(placement->warning, sizeof placement->warning,
                 "the GPU has room for only %.3g GB, and the system needs %.3g GB", workers->room[0] / 1e9,
                 cost->memory / 1e9);
    }
    if (status == STARCG_OK && (insists || workers->room[0] >= WORTH_SHARING * cost->memory)) {
        *placement->warning = '\0';
        choose_to_spill(cost, workers->room[0], choice);
    } else {
        *choice = (struct choice){DEVICE_CPU, {ALL_WORKERS, 0}, false, "the GPU cannot be used"};
    }
    return start_workers(cost, placement, workers);
}

starcg_status placement_create(enum device_choice asked_device, int64_t asked_blocks, const struct cost_model *cost,
                               struct placement *placement)
{
    struct owner_list workers;
    *placement = (struct placement){.blocks = 0};
    TRY(machine_choose_simd());
    TRY(choose_device(asked_device, cost, &placement->choice));
    TRY(start_fit_workers(cost, placement, &workers));
    placement->latitude = latitude_of(asked_device, cost, &workers);
    const starcg_status status = place_blocks(asked_blocks, cost, &workers, placement);
    if (*placement->warning == '\0')
        snprintf(placement->warning, sizeof placement->warning, "%s", environment_warning());
    if (status != STARCG_OK) {
        placement_free(placement);
        runtime_release();
    }
    placement_set_in_use(placement, status == STARCG_OK);
    return status;
}

void placement_split(struct placement *placement, int32_t block)
{
    for (int32_t i = placement->blocks++; i > block; i--) {
        placement->workers[i] = placement->workers[i - 1];
        placement->shares[i] = placement->shares[i - 1];
        placement->rooms[i] = placement->rooms[i - 1];
    }
}

void placement_free(struct placement *placement)
{
    placement_set_in_use(placement, false);
    free(placement->workers);
    free(placement->shares);
    free(placement->rooms);
    placement->workers = NULL;
    placement->shares = placement->rooms = NULL;
}
