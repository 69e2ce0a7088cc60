#include "runtime/machine/load.h"

#include <starpu.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>

#include "base/clock.h"
#include "base/integers.h"
#include "runtime/machine/machine.h"

/* A worker that was preempted for over a quarter of a window counts as contended for a while. These are seconds; the
 * window spans a few of the kernel's time slices. */
static const double WINDOW = 8e-3, MOST_LOST = 0.25, CONTENDED_FOR = 0.1;

static _Atomic int32_t solves[2];
static _Atomic double contended_until[STARPU_NMAXWORKERS];

static _Thread_local struct {
    double elapsed, running; /* within the window so far */
    int64_t preemptions;     /* before it */
} watch;

void load_add_solves(bool on_gpu, int32_t change)
{
    solves[on_gpu] += change;
}

int32_t load_solves(bool on_gpu)
{
    return solves[on_gpu];
}

static double thread_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void load_watch_begin(void)
{
    watch.elapsed -= seconds_now();
    watch.running -= thread_seconds();
}

/* Time that a hypervisor takes is lost too, but without a preemption, and fewer workers would not win it back. */
void load_watch_end(void)
{
    const double now = seconds_now();
    struct rusage usage;
    watch.elapsed += now;
    watch.running += thread_seconds();
    if (watch.elapsed < WINDOW || getrusage(RUSAGE_THREAD, &usage) != 0)
        return;
    if (watch.running < (1 - MOST_LOST) * watch.elapsed && usage.ru_nivcsw > watch.preemptions)
        contended_until[starpu_worker_get_id()] = now + CONTENDED_FOR;
    watch.elapsed = watch.running = 0;
    watch.preemptions = usage.ru_nivcsw;
}

/* The kernel soon moves a worker that shares its core to one that has no worker, so each of those makes up for one. */
int32_t load_free_workers(void)
{
    const double now = seconds_now();
    int64_t contended = min64(0, (int64_t)starpu_worker_get_count() - machine_topology()->cores);
    for (unsigned worker = 0; worker < starpu_worker_get_count(); worker++)
        contended += contended_until[worker] > now;
    const int64_t workers = starpu_cpu_worker_get_count() - max64(0, contended);
    return (int32_t)max64(1, workers / max64(1, solves[false]));
}
