#include "runtime/batch/setup_tasks.h"

#include <sched.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "runtime/batch/batch_codelet.h"
#include "runtime/batch/task.h"
#include "runtime/machine/load.h"
#include "runtime/machine/machine.h"
#include "runtime/starpu/runtime.h"

/* What a policy is told of a helper's length, in microseconds. Any will do, as long as it spreads the helpers. */
static const double HELPER_LENGTH = 200;

enum { MESSAGE_BYTES = 512 };

struct label {
    struct activity *activity;
    const char *name;
};

static _Thread_local struct label own_label;

void setup_tasks_label(struct activity *activity, const char *name)
{
    own_label = (struct label){activity, name};
}

static void note_task(struct label label, double start)
{
    if (label.activity != NULL)
        activity_note_setup(label.activity, label.name, starpu_worker_get_id(), start);
}

/* ---- Loops on the cores ---- */

/* A helper may come long after the loop is over, so only this outlives it. */
struct gate {
    struct loop *_Atomic loop; /* NULL once all ranges are taken */
    struct label label;
    _Atomic int32_t inside, holders;
};

struct helper {
    struct foreseen foreseen;
    struct gate *gate;
};

static void drop_gate(struct gate *gate)
{
    if (--gate->holders == 0)
        free(gate);
}

static void help(void *buffers[], void *argument)
{
    struct gate *const gate = ((const struct helper *)argument)->gate;
    const double start = starpu_timing_now();
    (void)buffers;
    if (is_spare_worker())
        return;
    gate->inside++;
    struct loop *const loop = gate->loop;
    if (loop != NULL && loop_take_part(loop))
        note_task(gate->label, start);
    gate->inside--;
    drop_gate(gate);
}

/* Beside a GPU, one CPU worker at most is no sign that the other cores are to be spared. With a limit on its tasks,
 * StarPU might make a worker wait that submits one. */
static int32_t count_workers(void)
{
    if (!runtime_is_held() || environment_value("STARPU_LIMIT_MAX_SUBMITTED_TASKS") != NULL)
        return 0;
    return starpu_cpu_worker_get_count() > (starpu_cuda_worker_get_count() > 0) ? load_free_workers() : 0;
}

static void call_helpers(struct gate *gate, int32_t count)
{
    static struct starpu_codelet codelet = {
        .name = "starcg_loop", .model = &foreseen_model, .nbuffers = STARPU_VARIABLE_NBUFFERS, .cpu_funcs = {help}};
    const struct helper helper = {{{HELPER_LENGTH, 0}}, gate};
    for (int32_t i = 0; i < count; i++) {
        gate->holders++;
        if (task_submit(&(struct task_spec){&codelet, NULL, 0, &helper, sizeof helper, 0}, (struct task_route){0}) !=
            STARCG_OK)
            gate->holders--;
    }
    starpu_do_schedule();
}

static bool run_on_workers(struct loop *loop, int32_t helpers)
{
    struct gate *const gate = malloc(sizeof *gate);
    if (gate == NULL || !runtime_join()) {
        free(gate);
        return false;
    }
    *gate = (struct gate){loop, own_label, 0, 1};
    call_helpers(gate, helpers);
    loop_take_part(loop);
    gate->loop = NULL;
    while (gate->inside > 0)
        sched_yield();
    drop_gate(gate);
    runtime_release(); // NOLINT(clang-analyzer-unix.Malloc): the last helper frees the gate
    return true;
}

__attribute__((constructor)) static void offer_workers(void)
{
    static const struct loop_workers workers = {count_workers, run_on_workers};
    parallel_use_workers(&workers);
}

static bool workers_sleep(void)
{
    return policy_kind_of(policy_running()) == POLICY_DEFAULT && !machine_topology()->among_ranks;
}

void setup_tasks_begin(void)
{
    if (workers_sleep())
        runtime_enter();
}

void setup_tasks_end(void)
{
    if (workers_sleep())
        runtime_leave();
}

/* ---- Kernels on a GPU ---- */

struct gpu_job {
    void (*function)(void *context);
    void *context;
    struct label label;
    char message[MESSAGE_BYTES];
    atomic_bool done;
};

static void run_job(void *buffers[], void *argument)
{
    struct gpu_job *const job = argument;
    const double start = starpu_timing_now();
    (void)buffers;
    set_error("%s", "");
    job->function(job->context);
    snprintf(job->message, sizeof job->message, "%s", starcg_last_error());
    note_task(job->label, start);
    job->done = true;
}

/* The task is bound to the worker, since its data are in no handle by which StarPU could move them. The caller polls,
 * as it would in CUDA's own wait. */
starcg_status run_on_gpu_worker(int32_t worker, void (*function)(void *context), void *context)
{
    static struct starpu_codelet codelet = {.name = "starcg_setup", .cuda_funcs = {run_job}};
    struct gpu_job job = {function, context, own_label, "", false};
    struct starpu_task *const task = starpu_task_create();
    task->cl = &codelet;
    task->cl_arg = &job;
    task->execute_on_a_specific_worker = 1;
    task->workerid = (unsigned)worker;
    runtime_enter();
    const bool submitted = starpu_task_submit(task) == 0;
    while (submitted && !job.done)
        sched_yield();
    runtime_leave();
    if (!submitted) {
        task->destroy = 0;
        starpu_task_destroy(task);
        return FAIL(STARCG_DEVICE_ERROR, "StarPU refused a task for the GPU");
    }
    if (*job.message != '\0')
        set_error("%s", job.message);
    return STARCG_OK;
}
