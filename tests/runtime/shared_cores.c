/* Workers whose cores other threads take. The kernel, the clocks and StarPU's workers are simulated, through the
 * linker's --wrap, so nothing depends on the machine or on its load. */
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "runtime/machine/load.h"
#include "runtime/machine/machine.h"
#include "tests/support/tap.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { MOST_CORES = 16, SLICE_MS = 10, FIRST_ALLOWED = 3 };

static struct {
    struct topology topology;
    cpu_set_t allowed, masks[MOST_CORES];
    int workers, current, moves;
    int core_of[MOST_CORES];   /* each worker's, counted from the first allowed */
    bool taken[MOST_CORES];    /* by another program */
    bool hypervisor_takes_all; /* time is lost, but nobody is preempted */
} node;

static int64_t wall_ms, running_ms, preemptions;

const struct topology *__wrap_machine_topology(void)
{
    return &node.topology;
}

int __wrap_starpu_worker_get_id(void)
{
    return node.current;
}

unsigned __wrap_starpu_worker_get_count(void)
{
    return (unsigned)node.workers;
}

unsigned __wrap_starpu_cpu_worker_get_count(void)
{
    return (unsigned)node.workers;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    const int64_t ms = clock == CLOCK_THREAD_CPUTIME_ID ? running_ms : wall_ms;
    *time = (struct timespec){.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000};
    return 0;
}

int __wrap_getrusage(int who, struct rusage *usage)
{
    *usage = (struct rusage){.ru_nivcsw = preemptions};
    return who == RUSAGE_THREAD ? 0 : -1;
}

int __wrap_sched_getcpu(void)
{
    return FIRST_ALLOWED + node.core_of[node.current];
}

int __wrap_sched_getaffinity(pid_t thread, size_t size, cpu_set_t *mask)
{
    memcpy(mask, &node.masks[node.current], size);
    return thread == 0 ? 0 : -1;
}

/* This kernel moves a thread only when it must, and then to the mask's first core, busy or not. */
int __wrap_sched_setaffinity(pid_t thread, size_t size, const cpu_set_t *mask)
{
    memcpy(&node.masks[node.current], mask, size);
    if (!CPU_ISSET(__wrap_sched_getcpu(), mask)) {
        int cpu = 0;
        while (!CPU_ISSET(cpu, mask))
            cpu++;
        tap_must(CPU_ISSET(cpu, &node.allowed), "a move to an allowed core");
        node.core_of[node.current] = cpu - FIRST_ALLOWED;
        node.moves++;
    }
    return thread == 0 ? 0 : -1;
}

/* Each worker has a core of its own, and all that was learnt of the last node has expired. */
static void start_node(int cores, int workers)
{
    memset(&node, 0, sizeof node);
    wall_ms += 10000;
    node.topology.cores = cores;
    node.workers = workers;
    for (int core = 0; core < cores; core++)
        CPU_SET(FIRST_ALLOWED + core, &node.allowed);
    for (int worker = 0; worker < workers; worker++) {
        node.masks[worker] = node.allowed;
        node.core_of[worker] = worker;
    }
}

static int threads_beside(int worker)
{
    int count = node.taken[node.core_of[worker]];
    for (int other = 0; other < node.workers; other++)
        count += other != worker && node.core_of[other] == node.core_of[worker];
    return count;
}

/* The workers run side by side. One thread plays them in turn, and sets the clock back for each. */
static void work_for(int ms)
{
    const int64_t start = wall_ms;
    int rivals[MOST_CORES] = {0};
    for (int worker = 0; worker < node.workers; worker++)
        rivals[worker] = threads_beside(worker);
    for (node.current = 0; node.current < node.workers; node.current++) {
        wall_ms = start;
        load_watch_begin();
        wall_ms += ms;
        running_ms += node.hypervisor_takes_all ? 0 : ms / (1 + rivals[node.current]);
        preemptions += ms > 0 && rivals[node.current] > 0;
        load_watch_end();
    }
}

static void run_slices(int count)
{
    work_for(0); /* so that every worker has been seen */
    for (int slice = 0; slice < count; slice++)
        work_for(SLICE_MS);
}

static bool one_of_a_pair_moves(void)
{
    start_node(4, 2);
    node.core_of[1] = 0;
    run_slices(5);
    EXPECT(node.moves == 1 && threads_beside(0) == 0 && load_free_workers() == 2);
    return true;
}

static bool all_find_cores_of_their_own(void)
{
    int moves = 0;
    random_seed(1);
    for (int trial = 0; trial < 500; trial++) {
        const int programs = (int)random_below(4), workers = 1 + (int)random_below(MOST_CORES - programs);
        const int cores = workers + programs + (int)random_below(MOST_CORES - workers - programs + 1);
        start_node(cores, workers);
        for (int program = 0; program < programs; program++)
            node.taken[random_below(cores)] = true;
        for (int worker = 0; worker < workers; worker++)
            node.core_of[worker] = (int)random_below(cores);
        run_slices(30);
        for (int worker = 0; worker < workers; worker++)
            EXPECT(threads_beside(worker) == 0 && CPU_EQUAL(&node.masks[worker], &node.allowed));
        EXPECT(load_free_workers() == workers);
        moves += node.moves;
    }
    EXPECT(moves > 500);
    return true;
}

static bool a_lasting_loss_costs_a_worker(void)
{
    start_node(4, 4);
    node.taken[2] = true;
    run_slices(1);
    EXPECT(load_free_workers() == 4);
    run_slices(2);
    EXPECT(load_free_workers() == 3 && node.moves == 0);
    node.taken[2] = false;
    run_slices(11);
    EXPECT(load_free_workers() == 4);
    return true;
}

static bool a_hypervisor_changes_nothing(void)
{
    start_node(4, 3);
    node.hypervisor_takes_all = true;
    run_slices(10);
    EXPECT(load_free_workers() == 3 && node.moves == 0);
    return true;
}

int main(void)
{
    tap_result(one_of_a_pair_moves(), "of two workers on a core, one alone moves");
    tap_result(all_find_cores_of_their_own(), "where there is room, workers end up alone on a core, and unbound");
    tap_result(a_lasting_loss_costs_a_worker(), "where there is none, a loss costs a worker only while it lasts");
    tap_result(a_hypervisor_changes_nothing(), "time that a hypervisor takes moves no worker and costs none");
    return tap_done();
}
