/* The default policy: the owner computes, a late owner is robbed, and an idle worker sleeps. */
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "runtime/batch/task.h"
#include "runtime/starpu/runtime.h"
#include "runtime/starpu/worker_binding.h"
#include "starcg/codelet.h"
#include "tests/support/solving.h"

enum { WORKERS = 2 };

static atomic_bool held[WORKERS];
static _Atomic int32_t holding, started;

struct run {
    struct owner owner;
    _Atomic int32_t worker, turn;
};

static void hold(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    holding++;
    while (held[starpu_worker_get_id()])
        usleep(100);
}

/* Keeps both workers in a task, so that the tests do not depend on which one wakes first. */
static void hold_workers(void)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {hold}};
    holding = started = 0;
    held[0] = held[1] = true;
    for (int32_t worker = 0; worker < WORKERS; worker++) {
        MUST(task_submit(&(struct task_spec){.codelet = &codelet}, (struct task_route){0}));
        while (holding <= worker)
            usleep(100);
    }
}

static void release_workers(int32_t first, int32_t tasks)
{
    held[first] = false;
    while (started < tasks)
        usleep(100);
    held[1 - first] = false;
    starpu_task_wait_for_all();
}

static void note_run(void *buffers[], void *argument)
{
    (void)buffers;
    struct run *const run = argument;
    run->worker = starpu_worker_get_id();
    run->turn = started++;
}

static void submit(struct run *run)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {note_run}};
    MUST(task_submit(&(struct task_spec){.codelet = &codelet, .argument = run},
                     (struct task_route){.owner = &run->owner}));
}

/* A worker takes its own task first, whether the other's is older or newer. */
static bool the_owner_computes(void)
{
    for (int32_t i = 0; i < WORKERS * WORKERS; i++) {
        const int32_t worker = i % WORKERS, older = i / WORKERS;
        struct run runs[WORKERS] = {{.owner.worker = 0}, {.owner.worker = 1}};
        hold_workers();
        submit(&runs[older]);
        submit(&runs[1 - older]);
        release_workers(worker, WORKERS);
        EXPECT(runs[worker].worker == worker && runs[worker].turn == 0);
    }
    return true;
}

static bool a_late_owner_is_robbed(bool follows_thief)
{
    struct run run = {.owner = {0, follows_thief}};
    hold_workers();
    submit(&run);
    release_workers(1, 1);
    EXPECT(run.worker == 1 && run.owner.worker == (follows_thief ? 1 : 0));
    return true;
}

/* StarPU is not paused, and two spinning workers would use twice the time that passes. */
static bool idle_workers_sleep(void)
{
    const clock_t start = clock();
    usleep(300000);
    EXPECT(clock() - start < CLOCKS_PER_SEC / 15);
    return true;
}

static bool workers_float_within_the_mask(void)
{
    cpu_set_t mask, common;
    double nodes = 0;
    MUST(sched_getaffinity(0, sizeof mask, &mask) || starcg_machine_number("numa_nodes", &nodes));
    for (int32_t worker = 0; worker < WORKERS; worker++) {
        CPU_AND(&common, &mask, worker_cores(worker));
        EXPECT(CPU_EQUAL(&common, worker_cores(worker)) && (nodes > 1 || CPU_EQUAL(&common, &mask)));
    }
    return true;
}

static const char *policy_of_a_solve(void)
{
    static const double b[100] = {1};
    double x[100];
    const char *policy = "";
    starcg_matrix *matrix = NULL;
    MUST(starcg_matrix_read("gen:poisson5:10", NULL, &matrix));
    starcg_solver *const solver = SOLVER(matrix, "blocks", "2");
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, 100, x, 100, 0) ||
         starcg_solver_text(solver, "scheduler", 0, &policy));
    policy = real_residual(matrix, b, x) <= 1e-8 ? policy : "";
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return policy;
}

static struct starpu_sched_policy counting;
static _Atomic int32_t pushed;

static int count_push(struct starpu_task *task)
{
    pushed++;
    return starcg_sched_policy()->push_task(task);
}

static bool the_host_programs_policy_runs(struct starpu_sched_policy *policy)
{
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.ncpus = WORKERS, conf.ncuda = conf.nopencl = 0, conf.sched_policy = policy;
    MUST(starpu_init(&conf));
    const bool named = strcmp(policy_of_a_solve(), policy->policy_name) == 0;
    starpu_shutdown();
    return named;
}

int main(void)
{
    unsetenv("STARPU_NCPU");
    unsetenv("STARPU_SCHED");
    MUST(starcg_init(WORKERS, 0));
    MUST(runtime_keep_awake());
    tap_result(the_owner_computes(), "the owner computes");
    tap_result(a_late_owner_is_robbed(false), "another worker steals from an owner that is late");
    tap_result(a_late_owner_is_robbed(true), "and may then become the owner");
    tap_result(idle_workers_sleep(), "idle workers sleep");
    tap_result(workers_float_within_the_mask(), "workers stay within the affinity mask, and are tied to no core");
    MUST(starcg_finalize());
    counting = *starcg_sched_policy();
    counting.push_task = count_push;
    counting.policy_name = "counting";
    tap_result(the_host_programs_policy_runs(&counting) && pushed > 2, "the host program's policy places the tasks");
    tap_result(the_host_programs_policy_runs(starcg_sched_policy()), "and may be the default one");
    return tap_done();
}
