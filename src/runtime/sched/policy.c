#include "runtime/sched/policy.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>

#include "runtime/machine/machine.h"
#include "runtime/sched/idle.h"
#include "runtime/starpu/policies.h"
#include "starcg/codelet.h"

/* A worker is late for a task that has waited for so many microseconds. Waking it up takes about half as long. */
static const double LATE = 100;

/* A task's predicted_start holds the time at which it was queued. */
struct worker_queue {
    _Alignas(64) _Atomic double oldest; /* that time for the first task; infinite if there is none */
    _Atomic int32_t length;
    atomic_bool present, busy;
    pthread_mutex_t lock;
    struct starpu_task_list tasks;
    struct idler idler;
};

/* A policy cannot report a failure, so nothing is allocated. It serves one scheduling context at a time. */
static struct worker_queue queues[STARPU_NMAXWORKERS];

static int32_t worker_count(void)
{
    return (int32_t)starpu_worker_get_count();
}

static unsigned node_of(int32_t worker)
{
    return starpu_worker_get_memory_node((unsigned)worker);
}

static bool can_run(int32_t worker, struct starpu_task *task)
{
    return queues[worker].present && starpu_worker_can_execute_task_first_impl((unsigned)worker, task, NULL);
}

static double transfer_time(struct starpu_task *task, int32_t worker)
{
    return starpu_memory_nodes_get_count() > 1 ? starpu_task_expected_data_transfer_time(node_of(worker), task) : 0;
}

static void start(unsigned context)
{
    (void)context;
    for (struct worker_queue *queue = queues; queue < queues + STARPU_NMAXWORKERS; queue++) {
        queue->oldest = INFINITY;
        queue->length = 0;
        queue->present = queue->busy = false;
        pthread_mutex_init(&queue->lock, NULL);
        starpu_task_list_init(&queue->tasks);
        idler_init(&queue->idler);
    }
}

static void stop(unsigned context)
{
    (void)context;
    for (struct worker_queue *queue = queues; queue < queues + STARPU_NMAXWORKERS; queue++) {
        pthread_mutex_destroy(&queue->lock);
        idler_destroy(&queue->idler);
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): StarPU fixes the signature
static void add_workers(unsigned context, int *workers, unsigned count)
{
    (void)context;
    for (unsigned i = 0; i < count; i++)
        if (workers[i] < STARPU_NMAXWORKERS)
            queues[workers[i]].present = true;
}

// NOLINTNEXTLINE(readability-non-const-parameter): StarPU fixes the signature
static void remove_workers(unsigned context, int *workers, unsigned count)
{
    (void)context;
    for (unsigned i = 0; i < count; i++)
        if (workers[i] < STARPU_NMAXWORKERS)
            queues[workers[i]].present = false;
}

/* For a task without an owner: the least loaded of the workers that are nearest to its data. */
static int32_t nearest_worker(struct starpu_task *task)
{
    int32_t best = 0, node = -1;
    double least = INFINITY, transfer = 0;
    for (int32_t worker = 0; worker < worker_count(); worker++) {
        if (!can_run(worker, task))
            continue;
        if ((int32_t)node_of(worker) != node)
            transfer = transfer_time(task, worker);
        node = (int32_t)node_of(worker);
        const double cost = transfer + queues[worker].length + queues[worker].busy;
        best = cost < least ? worker : best;
        least = fmin(least, cost);
    }
    return best;
}

static void wake_a_thief(int32_t victim)
{
    for (int32_t i = 1; i < worker_count(); i++)
        if (idler_wake(&queues[(victim + i) % worker_count()].idler))
            return;
}

/* Call with the queue locked. */
static void note_change(struct worker_queue *queue, int32_t added)
{
    queue->length += added;
    queue->oldest = queue->length > 0 ? starpu_task_list_front(&queue->tasks)->predicted_start : INFINITY;
}

static int push(struct starpu_task *task)
{
    const struct owner *const owner = task->sched_data;
    int32_t worker = owner != NULL ? owner->worker : -1;
    if (worker < 0 || !can_run(worker, task)) {
        task->sched_data = NULL;
        worker = nearest_worker(task);
    }
    struct worker_queue *const queue = &queues[worker];
    if (starpu_get_prefetch_flag())
        starpu_prefetch_task_input_on_node(task, node_of(worker));
    pthread_mutex_lock(&queue->lock);
    const bool must_wait = queue->length > 0 || (queue->busy && worker != starpu_worker_get_id());
    task->predicted_start = starpu_timing_now();
    starpu_task_list_push_back(&queue->tasks, task);
    note_change(queue, 1);
    starpu_push_task_end(task);
    pthread_mutex_unlock(&queue->lock);
    idler_wake(&queue->idler);
    if (must_wait && starpu_worker_get_type(worker) == STARPU_CPU_WORKER)
        wake_a_thief(worker);
    return 0;
}

/* StarPU queues a task that is bound to a worker itself. */
static void note_bound_task(struct starpu_task *task, int worker, int model_worker, unsigned context)
{
    (void)task, (void)model_worker, (void)context;
    idler_wake(&queues[worker].idler);
}

/* An owner's task never leaves its memory. Another may, once it has waited as long as its data would travel. */
static bool may_steal(int32_t thief, int32_t victim, struct starpu_task *task, double now)
{
    const double overdue = now - task->predicted_start - LATE;
    if (overdue < 0 || !can_run(thief, task))
        return false;
    return node_of(thief) == node_of(victim) || !queues[victim].present ||
           (task->sched_data == NULL && overdue > transfer_time(task, thief));
}

/* The first task in the victim's queue that the worker may have. The victim may be the worker itself. */
static struct starpu_task *take(int32_t worker, int32_t victim, double now)
{
    struct worker_queue *const queue = &queues[victim];
    if (queue->oldest > (worker == victim ? DBL_MAX : now - LATE))
        return NULL;
    pthread_mutex_lock(&queue->lock);
    struct starpu_task *task = starpu_task_list_begin(&queue->tasks);
    while (task != starpu_task_list_end(&queue->tasks) && worker != victim && !may_steal(worker, victim, task, now))
        task = starpu_task_list_next(task);
    if (task != starpu_task_list_end(&queue->tasks)) {
        starpu_task_list_erase(&queue->tasks, task);
        note_change(queue, -1);
    }
    pthread_mutex_unlock(&queue->lock);
    return task;
}

static void hand_out(struct starpu_task *task, int32_t worker, bool stolen)
{
    struct owner *const owner = task->sched_data;
    unsigned implementation = 0;
    if (stolen && owner != NULL && owner->follows_thief)
        owner->worker = worker;
    starpu_worker_can_execute_task_first_impl((unsigned)worker, task, &implementation);
    starpu_task_set_implementation(task, implementation);
    queues[worker].busy = true;
    idler_note_work(&queues[worker].idler);
}

/* A GPU's worker has to poll its streams, and between ranks the cores' workers complete the messages' copies. */
static bool may_sleep(int32_t worker)
{
    return starpu_worker_get_type(worker) == STARPU_CPU_WORKER && !machine_topology()->among_ranks;
}

static struct starpu_task *pop(unsigned context)
{
    const int32_t worker = starpu_worker_get_id(), count = worker_count();
    const double now = starpu_timing_now();
    (void)context;
    if (queues[worker].busy)
        queues[worker].busy = false;
    for (int32_t i = 0; i < count; i++) {
        struct starpu_task *const task = take(worker, (worker + i) % count, now);
        if (task != NULL) {
            hand_out(task, worker, i > 0);
            return task;
        }
    }
    if (may_sleep(worker)) {
        starpu_worker_relax_on();
        idler_wait(&queues[worker].idler, now);
        starpu_worker_relax_off();
    }
    return NULL;
}

struct starpu_sched_policy *starcg_sched_policy(void)
{
    static struct starpu_sched_policy policy = {
        .init_sched = start,
        .deinit_sched = stop,
        .add_workers = add_workers,
        .remove_workers = remove_workers,
        .push_task = push,
        .push_task_notify = note_bound_task,
        .pop_task = pop,
#if STARPU_MAJOR_VERSION > 1 || STARPU_MINOR_VERSION > 3
        .prefetches = 1,
#endif
        .policy_name = DEFAULT_POLICY_NAME,
        .policy_description = DEFAULT_POLICY_DESCRIPTION,
        .worker_type = STARPU_WORKER_LIST
    };
    return &policy;
}
