#include "base/threads.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"

/* The address space that must be left for the small allocations of StarPU, which aborts without them too. */
enum { SPARE_BYTES = 16 << 20 };

struct trial {
    bool counts_addresses; /* the address space has a limit */
    sem_t may_allocate, has_allocated, may_end;
};

struct trial_thread {
    struct trial *trial;
    pthread_t thread;
    pid_t id;
};

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

/* A thread's first malloc may reserve an arena, which is several times as large as its stack. */
static void *stand_in(void *argument)
{
    struct trial_thread *const self = argument;
    self->id = (pid_t)syscall(SYS_gettid);
    if (self->trial->counts_addresses) {
        wait_for(&self->trial->may_allocate);
        void *volatile memory = malloc(1);
        free(memory);
        sem_post(&self->trial->has_allocated);
    }
    wait_for(&self->trial->may_end);
    return NULL;
}

static void *map_spare(void)
{
    return mmap(NULL, SPARE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static bool has_spare(void)
{
    void *const spare = map_spare();
    return spare != MAP_FAILED && munmap(spare, SPARE_BYTES) == 0;
}

/* Returns 0 or an errno value. */
static int start_thread(struct trial *trial, struct trial_thread *thread)
{
    void *const spare = map_spare();
    if (spare == MAP_FAILED)
        return ENOMEM;
    thread->trial = trial;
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

starcg_status try_threads(int32_t least, int32_t wanted, int32_t *made)
{
    struct rlimit addresses;
    struct trial trial = {.counts_addresses =
                              getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY};
    struct trial_thread *const threads = allocate(wanted, sizeof *threads);
    int error = 0;
    if (threads == NULL)
        return STARCG_NO_MEMORY;
    sem_init(&trial.may_allocate, 0, 0);
    sem_init(&trial.has_allocated, 0, 0);
    sem_init(&trial.may_end, 0, 0);
    for (*made = 0; *made < wanted && (error = start_thread(&trial, &threads[*made])) == 0;)
        ++*made;
    for (int32_t i = 0; i < *made; i++)
        sem_post(&trial.may_end);
    for (int32_t i = 0; i < *made; i++)
        end_thread(&threads[i]);
    sem_destroy(&trial.may_allocate);
    sem_destroy(&trial.has_allocated);
    sem_destroy(&trial.may_end);
    free(threads);
    if (trial.counts_addresses && !has_spare()) /* an arena has taken it, and is never given back */
        error = ENOMEM;
    else if (*made >= least)
        return STARCG_OK;
    return FAIL(STARCG_DEVICE_ERROR,
                "cannot make a thread for StarPU (%s); see the limits on address space, stack size and processes "
                "(ulimit -v, -s and -u, or a container's pids.max)",
                strerror(error));
}
