/* A scheduling policy of your own: it deals the tasks out to the workers in turn. It needs StarPU 1.4, and no starcg.
 *
 *     cc -shared -fPIC round_robin.c $(pkg-config --cflags --libs starcg-starpu) -o round_robin.so
 *     STARPU_SCHED_LIB=./round_robin.so STARPU_SCHED=round-robin starcg solve gen:poisson7:40 --trace trace.json
 */
#include <pthread.h>
#include <starpu.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct starpu_task_list queues[STARPU_NMAXWORKERS];
static unsigned last_worker;

static void start(unsigned context)
{
    (void)context;
    for (unsigned worker = 0; worker < STARPU_NMAXWORKERS; worker++)
        starpu_task_list_init(&queues[worker]);
}

/* StarPU calls this for each task whose inputs are ready. At least one worker can execute it. */
static int push(struct starpu_task *task)
{
    pthread_mutex_lock(&lock);
    do
        last_worker = (last_worker + 1) % starpu_worker_get_count();
    while (!starpu_worker_can_execute_task(last_worker, task, 0));
    starpu_task_list_push_back(&queues[last_worker], task);
    starpu_push_task_end(task);
    pthread_mutex_unlock(&lock);
    return 0;
}

/* An idle worker calls this again and again. */
static struct starpu_task *pop(unsigned context)
{
    struct starpu_task_list *const queue = &queues[starpu_worker_get_id()];
    (void)context;
    pthread_mutex_lock(&lock);
    struct starpu_task *const task = starpu_task_list_empty(queue) ? NULL : starpu_task_list_pop_front(queue);
    pthread_mutex_unlock(&lock);
    return task;
}

static struct starpu_sched_policy policy = {.init_sched = start,
                                            .push_task = push,
                                            .pop_task = pop,
                                            .policy_name = "round-robin",
                                            .policy_description = "each task goes to the next worker",
                                            .worker_type = STARPU_WORKER_LIST};

/* StarPU looks for these two in the library that STARPU_SCHED_LIB names. */
#pragma GCC visibility push(default)
struct starpu_sched_policy *starpu_get_sched_lib_policy(const char *name);
struct starpu_sched_policy **starpu_get_sched_lib_policies(void);
#pragma GCC visibility pop

struct starpu_sched_policy *starpu_get_sched_lib_policy(const char *name)
{
    return strcmp(name, policy.policy_name) == 0 ? &policy : NULL;
}

struct starpu_sched_policy **starpu_get_sched_lib_policies(void)
{
    static struct starpu_sched_policy *policies[] = {&policy, NULL};
    return policies;
}
