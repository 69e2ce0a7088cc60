#include "runtime/machine/device_choice.h"

#include <math.h>
#include <starpu.h>
#include <stdio.h>

#include "base/error.h"
#include "cuda/device.h"
#include "runtime/machine/load.h"
#include "runtime/machine/machine.h"
#include "runtime/starpu/cuda_driver.h"
#include "runtime/starpu/runtime.h"

/* StarPU uses this fraction of a GPU's memory, unless it is given a limit. */
static const double STARPU_SHARE = 0.9;

const char *device_name(enum device_choice device)
{
    static const char *const names[] = {"auto", "cpu", "cuda", "hybrid"};
    return names[device];
}

/* The GPUs that StarPU has, or would have if started. */
static int32_t available_gpus(struct worker_counts asked)
{
    struct worker_counts running;
    if (runtime_running(&running))
        return WITH_CUDA ? running.gpus : 0;
    return asked.gpus == 0 ? 0 : machine_gpus().count;
}

/* StarPU serves small requests from chunks of 32 MiB, and the CUDA graphs need a little too. */
double usable_gpu_bytes(double bytes)
{
    return fmax(0, 0.97 * bytes - fmin(48e6, 0.4 * bytes));
}

/* The usable bytes of the first GPU, assuming that no other program uses it. Asking for its free memory would mean
 * creating a CUDA context. */
static double expected_room(void)
{
    const double limit = environment_count("STARPU_LIMIT_CUDA_MEM", 0) * 0x1p20;
    char name[1];
    size_t bytes = 0;
    gpu_describe(machine_gpus().first, name, sizeof name, &bytes);
    return usable_gpu_bytes(limit > 0 ? fmin((double)bytes, limit)
                                      : STARPU_SHARE * (double)bytes / machine_gpus().users);
}

static void set_choice(struct choice *choice, enum device_choice device, const char *reason)
{
    choice->device = device;
    snprintf(choice->reason, sizeof choice->reason, "%s", reason);
}

void choose_to_spill(const struct cost_model *cost, double room, struct choice *choice)
{
    *choice = (struct choice){DEVICE_HYBRID, {ALL_WORKERS, ALL_WORKERS}, false, ""};
    snprintf(choice->reason, sizeof choice->reason,
             "the system needs %.3g GB and a GPU has room for %.3g GB, so the cores take the rest", cost->memory / 1e9,
             room / 1e9);
}

/* Loading the driver takes longer than a small solve, so this looks only for its device file. */
static bool gpu_may_exist(void)
{
    struct worker_counts running;
    return runtime_running(&running) ? running.gpus > 0 : WITH_CUDA && cuda_has_device_file();
}

/* The solves that other threads are running count against their device. */
static void choose_by_cost(struct worker_counts asked, const struct cost_model *cost, struct choice *choice)
{
    struct worker_counts running = {0, 0};
    runtime_running(&running);
    const int32_t cores = running.cpus > 0 ? running.cpus
                          : asked.cpus > 0 ? asked.cpus
                                           : machine_topology()->cores,
                  own_cores = (int32_t)max64(1, cores / (1 + load_solves(false))),
                  gpu_users = 1 + load_solves(true) / (int32_t)max64(running.gpus, 1);
    double cpu = seconds_on_cpu(cost, own_cores, false),
           gpu = seconds_in_queue(seconds_on_gpu(cost, 1, cpu, running.gpus > 0), gpu_users), held = 1;
    const bool in_question = asked.gpus > 0 || 2 * cpu > gpu;
    if (in_question ? available_gpus(asked) == 0 : asked.gpus == 0 || !gpu_may_exist()) {
        set_choice(choice, DEVICE_CPU, "there is no GPU to use");
        return;
    }
    if (in_question) {
        held = fmin(1, expected_room() / cost->memory);
        cpu = seconds_on_cpu(cost, own_cores, own_cores == cores);
        gpu = seconds_in_queue(seconds_on_gpu(cost, held, cpu, running.gpus > 0), gpu_users) +
              seconds_of_sharing(cost, machine_gpus().users);
    }
    choice->device = asked.gpus > 0 || gpu < cpu ? DEVICE_CUDA : DEVICE_CPU;
    choice->may_spill = choice->device == DEVICE_CUDA;
    snprintf(choice->reason, sizeof choice->reason,
             "%sabout %.0f iterations would take %.2g s on %d cores, and %.2g s on a GPU with its start and upload",
             asked.gpus > 0 ? "STARPU_NCUDA asks for it; " : "", cost->iterations, cpu, own_cores, gpu);
    if (choice->device == DEVICE_CUDA && held < 1)
        choose_to_spill(cost, held * cost->memory, choice);
}

static void stay_on_gpu(struct choice *choice)
{
    set_choice(choice, DEVICE_CUDA, "the matrix was given there");
    choice->may_spill = true;
}

static void choose_automatically(struct worker_counts asked, const struct cost_model *cost, struct choice *choice)
{
    struct worker_counts running;
    if (cost->devices != (STARPU_CPU | STARPU_CUDA) && (cost->devices == STARPU_CUDA || asked.cpus != 0))
        set_choice(choice, cost->devices == STARPU_CUDA ? DEVICE_CUDA : DEVICE_CPU, "your codelets run only there");
    else if (runtime_running(&running) ? running.cpus == 0 : asked.cpus == 0)
        set_choice(choice, DEVICE_CUDA, "StarPU has no CPU worker");
    else if (asked.cpus > 0 && asked.gpus > 0)
        set_choice(choice, available_gpus(asked) > 0 ? DEVICE_HYBRID : DEVICE_CPU,
                   "STARPU_NCPU and STARPU_NCUDA ask for it");
    else if (cost->given_on_gpu && available_gpus(asked) > 0)
        stay_on_gpu(choice);
    else
        choose_by_cost(asked, cost, choice);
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
    if (device == DEVICE_CPU || available_gpus(asked) > 0)
        return STARCG_OK;
    return FAIL(STARCG_INVALID, "%s needs a GPU, but %s",
                asked.cpus == 0         ? "STARPU_NCPU=0 leaves no CPU worker, so the solve"
                : device == DEVICE_CUDA ? "device cuda"
                                        : "device hybrid",
                !WITH_CUDA        ? "this starcg was built without CUDA"
                : asked.gpus == 0 ? "STARPU_NCUDA is 0"
                : is_running      ? "StarPU runs without one"
                : cuda_is_lost()  ? "CUDA does not work in the child of a fork once the parent has used it"
                                  : "the CUDA driver offers none");
}

starcg_status choose_device(enum device_choice asked, const struct cost_model *cost, struct choice *choice)
{
    struct worker_counts counts;
    *choice = (struct choice){asked, {ALL_WORKERS, 1}, false, "it was asked for"};
    TRY(environment_read(&counts));
    if (asked == DEVICE_AUTO)
        choose_automatically(counts, cost, choice);
    else
        TRY(check_agreement(asked, counts));
    /* With auto, a user's policy is offered the cores beside the GPU. */
    if (choice->device == DEVICE_CUDA && (asked != DEVICE_AUTO || policy_asked() == NULL))
        choice->workers.cpus = cost->needs_core;
    if (choice->device == DEVICE_CPU)
        choice->workers.gpus = 0;
    return check_presence(choice->device, counts);
}
