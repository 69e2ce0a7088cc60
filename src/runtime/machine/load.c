#include "runtime/machine/load.h"

#include <pthread.h>
#include <sched.h>
#include <starpu.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>

#include "base/clock.h"
#include "base/integers.h"
#include "runtime/machine/machine.h"

/* A worker loses a window if it was preempted for over a quarter of it. If windows keep being lost, it then counts as
 * contended for a while. These are seconds; the window spans a few of the kernel's time slices. */
static const double WINDOW = 8e-3, MOST_LOST = 0.25, CONTENDED_FOR = 0.1;

/* The present spell of lost windows. */
static struct {
    _Atomic double since, until;
} spell;

static _Atomic int32_t solves[2];

static struct {
    _Atomic double contended_until;
    _Atomic double excused_until; /* for a loss to a worker that has since left its core */
    _Atomic double at;            /* when the worker was last known to be on this CPU */
    _Atomic int32_t cpu;
} seen[STARPU_NMAXWORKERS];

/* Workers that share a core notice it at the same moment, so they move one at a time. */
static struct {
    pthread_mutex_t lock;
    double taken_until[CPU_SETSIZE]; /* by another program */
} cores = {.lock = PTHREAD_MUTEX_INITIALIZER};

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

static void note_cpu(double now)
{
    seen[starpu_worker_get_id()].cpu = sched_getcpu();
    seen[starpu_worker_get_id()].at = now;
}

void load_watch_begin(void)
{
    const double now = seconds_now();
    note_cpu(now);
    watch.elapsed -= now;
    watch.running -= thread_seconds();
}

/* The other worker that was lately on this one's core, or -1. */
static int32_t worker_beside(int32_t own, double now)
{
    for (int32_t worker = 0; worker < (int32_t)starpu_worker_get_count(); worker++)
        if (worker != own && seen[worker].cpu == seen[own].cpu && now - seen[worker].at < 2 * WINDOW)
            return worker;
    return -1;
}

/* The kernel can leave two threads on a core for long while another is idle. So a worker first tries an allowed core
 * that neither a worker nor, as far as is known, another program has used lately. It stays as free to be moved as it
 * was. */
static bool move_to_unused_core(double now)
{
    cpu_set_t allowed, unused;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return false;
    unused = allowed;
    for (unsigned worker = 0; worker < starpu_worker_get_count(); worker++)
        if (now - seen[worker].at < CONTENDED_FOR)
            CPU_CLR(seen[worker].cpu, &unused);
    for (int32_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (now < cores.taken_until[cpu])
            CPU_CLR(cpu, &unused);
    if (CPU_COUNT(&unused) == 0 || sched_setaffinity(0, sizeof unused, &unused) != 0)
        return false;
    sched_setaffinity(0, sizeof allowed, &allowed);
    note_cpu(now);
    return true;
}

static bool leave_shared_core(double now)
{
    const int32_t own = starpu_worker_get_id();
    note_cpu(now);
    const int32_t cpu = seen[own].cpu, beside = worker_beside(own, now);
    if (beside < 0 && cpu >= 0 && cpu < CPU_SETSIZE)
        cores.taken_until[cpu] = now + CONTENDED_FOR;
    const bool moved = move_to_unused_core(now);
    if (moved && beside >= 0)
        seen[beside].excused_until = now + WINDOW;
    return moved;
}

/* The first loss may be a passing one, and giving up a core for it would cost far more than it did. */
static void note_loss(double now)
{
    const int32_t own = starpu_worker_get_id();
    pthread_mutex_lock(&cores.lock);
    const bool escaped = now < seen[own].excused_until || leave_shared_core(now);
    pthread_mutex_unlock(&cores.lock);
    if (now > spell.until)
        spell.since = now;
    const bool goes_on = now - spell.since >= WINDOW;
    if (!escaped && goes_on)
        seen[own].contended_until = now + CONTENDED_FOR;
    spell.until = now + (goes_on ? 3 : 1) * CONTENDED_FOR; /* which outlasts the time with fewer workers */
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
        note_loss(now);
    watch.elapsed = watch.running = 0;
    watch.preemptions = usage.ru_nivcsw;
}

/* A core that has no worker can take one of the other threads. Giving a worker up for that would be dear: its share
 * falls whole to another, which doubles the time. */
int32_t load_free_workers(void)
{
    const double now = seconds_now();
    int64_t contended = 0;
    for (unsigned worker = 0; worker < starpu_worker_get_count(); worker++)
        contended += seen[worker].contended_until > now;
    const int64_t spare = max64(0, machine_topology()->cores - (int64_t)starpu_worker_get_count()),
                  workers = starpu_cpu_worker_get_count() - max64(0, contended - spare);
    return (int32_t)max64(1, workers / max64(1, solves[false]));
}
