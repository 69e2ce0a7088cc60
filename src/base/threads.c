#include "base/threads.h"

#include <errno.h>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/resources.h"

/* The address space that the threads must leave for StarPU's start, which aborts if an allocation fails. Once StarPU
 * runs, has_headroom keeps a smaller reserve. */
enum { SPARE_BYTES = 16 << 20 };

/* What glibc maps to make an arena, which is malloc's heap for a thread. It keeps half. */
enum { ARENA_BYTES = 128 << 20 };

struct trial {
    bool counts_addresses; /* the address space has a limit */
    sem_t may_allocate, has_allocated, may_end;
};

struct trial_thread {
    struct trial *trial;
    pthread_t thread;
    pid_t id;
    bool lacks_arena;
};

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

/* A thread's first malloc may reserve an arena, which is several times as large as its stack. A thread that gets none
 * maps a page for each allocation. */
static void *stand_in(void *argument)
{
    struct trial_thread *const self = argument;
    self->id = (pid_t)syscall(SYS_gettid);
    if (self->trial->counts_addresses) {
        wait_for(&self->trial->may_allocate);
        void *volatile memory = malloc(1);
        self->lacks_arena = memory == NULL || malloc_usable_size(memory) > (size_t)sysconf(_SC_PAGESIZE) / 2;
        free(memory);
        sem_post(&self->trial->has_allocated);
    }
    wait_for(&self->trial->may_end);
    return NULL;
}

/* Returns 0 or an errno value. */
static int start_thread(struct trial *trial, struct trial_thread *thread)
{
    void *const spare = mmap(NULL, SPARE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (spare == MAP_FAILED)
        return ENOMEM;
    *thread = (struct trial_thread){.trial = trial};
    const int error = pthread_create(&thread->thread, NULL, stand_in, thread);
    munmap(spare, SPARE_BYTES);
    if (error == 0 && trial->counts_addresses) {
        sem_post(&trial->may_allocate);
        wait_for(&trial->has_allocated);
    }
    return error;
}

/* The kernel counts a thread against the limit on processes until a little after it has been joined. */
static void end_thread(const struct trial_thread *thread)
{
    pthread_join(thread->thread, NULL);
    const double deadline = seconds_now() + 0.1;
    while (syscall(SYS_tgkill, getpid(), thread->id, 0) == 0 && seconds_now() < deadline)
        sched_yield();
}

struct trial_result {
    int32_t made;
    int error;       /* why there are no more */
    bool lost_spare; /* a new arena has taken part of SPARE_BYTES for good, so fewer threads fit */
};

/* A thread without an arena tries for one in each malloc, and may then take the others' room. So it is counted only
 * while there are fewer than `least`. */
static struct trial_result run_trial(struct trial_thread *threads, int32_t least, int32_t wanted, bool counts_addresses)
{
    struct trial trial = {.counts_addresses = counts_addresses};
    struct trial_result result = {0};
    sem_init(&trial.may_allocate, 0, 0);
    sem_init(&trial.has_allocated, 0, 0);
    sem_init(&trial.may_end, 0, 0);
    int32_t started = 0;
    while (started < wanted && (result.error = start_thread(&trial, &threads[started])) == 0) {
        if (threads[started++].lacks_arena && result.made >= least)
            break;
        result.made++;
    }
    result.lost_spare = result.made > 0 && addresses_left("") < SPARE_BYTES;
    for (int32_t i = 0; i < started; i++)
        sem_post(&trial.may_end);
    for (int32_t i = 0; i < started; i++)
        end_thread(&threads[i]);
    sem_destroy(&trial.may_allocate);
    sem_destroy(&trial.has_allocated);
    sem_destroy(&trial.may_end);
    return result;
}

starcg_status try_threads(int32_t least, int32_t wanted, int32_t *made)
{
    const double addresses = addresses_left("");
    const bool limited = addresses != INFINITY;
    struct trial_thread *const threads = allocate(wanted, sizeof *threads);
    if (threads == NULL)
        return STARCG_NO_MEMORY;
    /* Without room for an arena each, the threads share the existing ones. glibc ignores that request once it has fixed
     * its limit on arenas, so the trial still has to watch for new ones. */
    if (addresses < (double)wanted * ARENA_BYTES + SPARE_BYTES)
        mallopt(M_ARENA_MAX, 1);
    struct trial_result result = run_trial(threads, least, wanted, limited);
    while (result.lost_spare)
        result = run_trial(threads, least, result.made - 1, limited);
    free(threads);
    *made = result.made;
    if (result.made >= least)
        return STARCG_OK;
    return FAIL(STARCG_DEVICE_ERROR,
                "cannot make a thread for StarPU (%s); see the limits on address space, stack size and processes "
                "(ulimit -v, -s and -u, or a container's pids.max)",
                strerror(result.error != 0 ? result.error : ENOMEM));
}
