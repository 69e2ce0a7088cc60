#include "runtime/placement.h"

#include <math.h>
#include <starpu.h>

#include "base/error.h"
#include "base/memory.h"
#include "cuda/device.h"
#include "runtime/machine.h"

/* Traffic per core from which a typical solve repays the half second that it takes to start a GPU. */
static const double GPU_WORTHY_TRAFFIC = 8e6;

/* How much faster a GPU's memory is than all of the host's. */
static const double GPU_ADVANTAGE = 30;

const char *device_name(enum device_choice device)
{
    static const char *const names[] = {"auto", "cpu", "cuda", "hybrid"};
    return names[device];
}

/* The GPUs that StarPU has, or would have if started. */
static int32_t gpus_on_offer(struct worker_counts asked)
{
    struct worker_counts running;
    if (runtime_running(&running))
        return WITH_CUDA ? running.gpus : 0;
    return asked.gpus == 0 ? 0 : gpu_count();
}

static bool fits_first_gpu(struct demand demand)
{
    char name[1];
    size_t bytes = 0;
    return gpu_describe(0, name, sizeof name, &bytes) && demand.memory < 0.85 * (double)bytes;
}

static enum device_choice choose_device(struct worker_counts asked, struct demand demand)
{
    struct worker_counts running;
    if (demand.devices == STARPU_CUDA || (runtime_running(&running) ? running.cpus == 0 : asked.cpus == 0))
        return DEVICE_CUDA;
    if (demand.devices == STARPU_CPU)
        return DEVICE_CPU;
    if (environment_has_policy() || (asked.cpus > 0 && asked.gpus > 0))
        return gpus_on_offer(asked) > 0 ? DEVICE_HYBRID : DEVICE_CPU;
    const bool wanted = asked.gpus > 0 || demand.traffic > GPU_WORTHY_TRAFFIC * machine_topology()->cores;
    return wanted && gpus_on_offer(asked) > 0 && fits_first_gpu(demand) ? DEVICE_CUDA : DEVICE_CPU;
}

/* Whether a device that the user named agrees with StarPU's variables. */
static starcg_status check_agreement(enum device_choice device, struct worker_counts asked)
{
    if (device == DEVICE_CUDA ? asked.cpus > 0 : asked.cpus == 0)
        return FAIL(STARCG_INVALID, "device %s contradicts STARPU_NCPU=%d", device_name(device), asked.cpus);
    if (device == DEVICE_CPU ? asked.gpus > 0 : asked.gpus == 0)
        return FAIL(STARCG_INVALID, "device %s contradicts STARPU_NCUDA=%d", device_name(device), asked.gpus);
    return STARCG_OK;
}

static starcg_status check_presence(enum device_choice device, struct worker_counts asked)
{
    struct worker_counts running;
    const bool is_running = runtime_running(&running);
    if (is_running && device != DEVICE_CUDA && running.cpus == 0)
        return FAIL(STARCG_INVALID, "device %s needs CPU workers, but StarPU runs without any", device_name(device));
    if (device == DEVICE_CPU || gpus_on_offer(asked) > 0)
        return STARCG_OK;
    return FAIL(STARCG_INVALID, "%s needs a GPU, but %s",
                asked.cpus == 0         ? "STARPU_NCPU=0 leaves no CPU worker, so the solve"
                : device == DEVICE_CUDA ? "device cuda"
                                        : "device hybrid",
                !WITH_CUDA        ? "this starcg was built without CUDA"
                : asked.gpus == 0 ? "STARPU_NCUDA is 0"
                : is_running      ? "StarPU runs without one"
                                  : "the CUDA driver offers none");
}

struct crew {
    int cpus[STARPU_NMAXWORKERS], gpus[STARPU_NMAXWORKERS];
    int32_t cpu_count, gpu_count;
};

static void find_crew(enum device_choice device, struct crew *crew)
{
    crew->cpu_count = crew->gpu_count = 0;
    if (device != DEVICE_CUDA)
        crew->cpu_count = (int32_t)starpu_worker_get_ids_by_type(STARPU_CPU_WORKER, crew->cpus, STARPU_NMAXWORKERS);
    if (device != DEVICE_CPU)
        crew->gpu_count = (int32_t)starpu_worker_get_ids_by_type(STARPU_CUDA_WORKER, crew->gpus, STARPU_NMAXWORKERS);
}

/* Each block adds a few tasks to an iteration, and takes a share of its traffic from the others; the square root
 * balances the two. A system that fits in a core's cache a few times over is one block. */
static int32_t choose_cpu_blocks(int32_t workers, double traffic)
{
    const double caches = traffic / fmax((double)machine_topology()->cache_bytes, 1 << 20);
    return (int32_t)fmax(1, fmin(workers, floor(sqrt(caches))));
}

/* Deals the blocks to the GPUs and then the cores, round and round, and gives each worker work in line with its speed.
 */
static void deal_blocks(const struct crew *crew, struct placement *placement)
{
    const int32_t size = crew->gpu_count + crew->cpu_count, blocks = placement->blocks;
    for (int32_t block = 0; block < blocks; block++) {
        const int32_t member = block % size, its_blocks = (blocks - member + size - 1) / size;
        const bool on_gpu = member < crew->gpu_count;
        const double speed = on_gpu ? GPU_ADVANTAGE * fmax(1, crew->cpu_count) : 1;
        placement->workers[block] = on_gpu ? crew->gpus[member] : crew->cpus[member - crew->gpu_count];
        placement->shares[block] = speed / its_blocks;
        if (environment_has_policy()) {
            placement->workers[block] = ANY_WORKER;
            placement->shares[block] = 1;
        }
    }
}

#if WITH_CUDA
struct gpu_check {
    const char *fault;
    size_t free_bytes;
};

static void check_on_worker(void *argument)
{
    *(struct gpu_check *)argument = (struct gpu_check){gpu_check_kernels(), gpu_free_memory()};
}

/* StarPU hangs on a task whose data do not fit, and cannot tell that a kernel did not launch. */
static starcg_status check_gpu(int worker, const struct placement *placement, struct demand demand)
{
    struct gpu_check check = {NULL, 0};
    unsigned id = (unsigned)worker;
    starpu_execute_on_specific_workers(check_on_worker, &check, 1, &id, "starcg_check_gpu");
    if (check.fault != NULL)
        return FAIL(STARCG_DEVICE_ERROR, "the GPU cannot run this build (%s); configure it with --with-cuda-arch",
                    check.fault);
    double total = 0, largest = 0;
    for (int32_t block = 0; block < placement->blocks; block++) {
        total += placement->shares[block];
        if (placement->workers[block] == worker || placement->workers[block] == ANY_WORKER)
            largest = fmax(largest, placement->shares[block]);
    }
    const starpu_ssize_t budget = starpu_memory_get_total(starpu_worker_get_memory_node(id));
    const double room = fmin((double)check.free_bytes, budget > 0 ? (double)budget : INFINITY);
    if (demand.memory * largest / total > room)
        return FAIL(STARCG_NO_MEMORY,
                    "a block needs %.3g GB on the GPU, which has %.3g GB; use more blocks or device cpu",
                    demand.memory * largest / total / 1e9, room / 1e9);
    return STARCG_OK;
}
#endif

static starcg_status place_blocks(const struct starcg_options *options, struct demand demand,
                                  struct placement *placement)
{
    struct crew crew;
    find_crew(placement->device, &crew);
    if ((placement->device != DEVICE_CUDA && crew.cpu_count == 0) ||
        (placement->device != DEVICE_CPU && crew.gpu_count == 0))
        return FAIL(STARCG_DEVICE_ERROR, "StarPU did not start the workers for device %s",
                    device_name(placement->device));
    const int32_t chosen =
        crew.gpu_count + (crew.cpu_count > 0 ? choose_cpu_blocks(crew.cpu_count, demand.traffic) : 0);
    placement->blocks = options->blocks == COUNT_AUTO ? chosen : (int32_t)options->blocks;
    placement->blocks = (int32_t)min64(placement->blocks, demand.max_blocks);
    placement->workers = allocate(placement->blocks, sizeof *placement->workers);
    placement->shares = allocate(placement->blocks, sizeof *placement->shares);
    if (placement->workers == NULL || placement->shares == NULL)
        return STARCG_NO_MEMORY;
    deal_blocks(&crew, placement);
#if WITH_CUDA
    for (int32_t gpu = 0; gpu < crew.gpu_count; gpu++)
        TRY(check_gpu(crew.gpus[gpu], placement, demand));
#endif
    return STARCG_OK;
}

starcg_status placement_create(const struct starcg_options *options, struct demand demand, struct placement *placement)
{
    struct worker_counts asked;
    *placement = (struct placement){.device = (enum device_choice)options->device};
    TRY(environment_read(&asked));
    TRY(machine_choose_simd());
    if (placement->device == DEVICE_AUTO)
        placement->device = choose_device(asked, demand);
    else
        TRY(check_agreement(placement->device, asked));
    TRY(check_presence(placement->device, asked));
    /* One GPU, unless STARPU_NCUDA or the policy asks for more. */
    const int32_t gpus = environment_has_policy() ? ALL_WORKERS : 1;
    TRY(runtime_acquire((struct worker_counts){placement->device == DEVICE_CUDA ? demand.needs_core : ALL_WORKERS,
                                               placement->device == DEVICE_CPU ? 0 : gpus}));
    const starcg_status status = place_blocks(options, demand, placement);
    if (status != STARCG_OK) {
        placement_free(placement);
        runtime_release();
    }
    return status;
}

void placement_free(struct placement *placement)
{
    free(placement->workers);
    free(placement->shares);
    placement->workers = NULL;
    placement->shares = NULL;
}
