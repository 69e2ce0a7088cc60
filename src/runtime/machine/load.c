#include "runtime/machine/load.h"

#include <sched.h>
#include <starpu.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>

#include "base/clock.h"
#include "base/integers.h"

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
    _Atomic double at; /* when the worker was last known to be on this CPU */
    _Atomic int32_t cpu;
} seen[STARPU_NMAXWORKERS];

static _Thread_local struct {
    double elapsed, running; /* within the window so far */
    int64_t preemptions;     /* before it */
    double moved;            /* when it last left a shared core */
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

/* The kernel can leave two threads on a core for long while another is idle. So a worker first tries an allowed core
 * that no worker has used lately. It stays as free to be moved as it was. */
static bool move_to_unused_core(double now)
{
    cpu_set_t allowed, unused;
    const int own = sched_getcpu();
    if (now - watch.moved < CONTENDED_FOR || own < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return false;
    unused = allowed;
    CPU_CLR(own, &unused);
    for (unsigned worker = 0; worker < starpu_worker_get_count(); worker++)
        if (now - seen[worker].at < CONTENDED_FOR)
            CPU_CLR(seen[worker].cpu, &unused);
    if (CPU_COUNT(&unused) == 0 || sched_setaffinity(0, sizeof unused, &unused) != 0)
        return false;
    sched_setaffinity(0, sizeof allowed, &allowed);
    note_cpu(watch.moved = now);
    return true;
}

/* The first loss may be a passing one, and giving up a core for it would cost far more than it did. */
static void note_loss(double now)
{
    if (now > spell.until)
        spell.since = now;
    const bool goes_on = now - spell.since >= WINDOW;
    if (!move_to_unused_core(now) && goes_on)
        seen[starpu_worker_get_id()].contended_until = now + CONTENDED_FOR;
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

int32_t load_free_workers(void)
{
    const double now = seconds_now();
    int64_t workers = starpu_cpu_worker_get_count();
    for (unsigned worker = 0; worker < starpu_worker_get_count(); worker++)
        workers -= seen[worker].contended_until > now;
    return (int32_t)max64(1, workers / max64(1, solves[false]));
}
