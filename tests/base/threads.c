/* Under any limit on the address space, the threads that a trial promises can be made, with memory left. */
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/threads.h"
#include "tests/support/tap.h"

enum { MIB = 1 << 20, WANTED = 16, STACK_MIB = 8, BROKEN = 100 };

/* A child adds its count to this exit code; a lower one is a failed MUST. */
enum { FIRST_CODE = 2 };

static void *allocate_a_little(void *barrier)
{
    void *volatile memory = malloc(1);
    free(memory);
    if (barrier == NULL)
        return NULL;
    pthread_barrier_wait(barrier);
    pause();
    return NULL;
}

/* glibc settles the most arenas for good when a thread first asks for one under such a setting. */
static void settle_the_arena_limit(void)
{
    pthread_t thread;
    mallopt(M_ARENA_MAX, 8 * WANTED);
    MUST(pthread_create(&thread, NULL, allocate_a_little, NULL) || pthread_join(thread, NULL));
}

static void leave_room(int32_t mib)
{
    unsigned long pages = 0;
    pthread_attr_t attributes;
    FILE *const file = fopen("/proc/self/statm", "r");
    MUST(file == NULL || fscanf(file, "%lu", &pages) != 1 || fclose(file));
    MUST(pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, (size_t)STACK_MIB * MIB) ||
         pthread_setattr_default_np(&attributes));
    const rlim_t limit = pages * (rlim_t)sysconf(_SC_PAGESIZE) + (rlim_t)mib * MIB;
    MUST(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}));
}

static int32_t make_the_promised_threads(void)
{
    static pthread_barrier_t barrier;
    int32_t made = 0;
    if (try_threads(1, WANTED, &made) != STARCG_OK)
        return 0;
    MUST(pthread_barrier_init(&barrier, NULL, 2));
    for (int32_t i = 0; i < made; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, allocate_a_little, &barrier) != 0)
            return BROKEN;
        pthread_barrier_wait(&barrier);
    }
    return mmap(NULL, (size_t)12 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED ? BROKEN : made;
}

/* In a process of its own, since arenas are never given back. */
static int32_t threads_within(int32_t mib, bool settled)
{
    int status = 0;
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        if (settled)
            settle_the_arena_limit();
        leave_room(mib);
        _exit(FIRST_CODE + make_the_promised_threads());
    }
    MUST(child < 0 || waitpid(child, &status, 0) != child);
    return WIFEXITED(status) && WEXITSTATUS(status) >= FIRST_CODE ? WEXITSTATUS(status) - FIRST_CODE : BROKEN;
}

static bool keeps_its_promise(bool settled)
{
    for (int32_t mib = 2; mib < 700; mib += 3) {
        const int32_t made = threads_within(mib, settled);
        const bool stacks_fit = mib >= WANTED * STACK_MIB + 32;
        if (made > WANTED || (!settled && stacks_fit && made < WANTED)) {
            tap_note("within %d MiB: %d threads, where %d is a broken promise", mib, made, BROKEN);
            return false;
        }
    }
    return threads_within(4000, settled) == WANTED;
}

int main(void)
{
    const char *const titles[] = {"malloc's arenas take no room from the threads' stacks",
                                  "the count holds too where the arenas can no longer be limited"};
    for (int32_t settled = 0; settled < 2; settled++)
        if (!tap_skip_if_emulated(titles[settled], "QEMU ignores a program's limits on its memory"))
            tap_result(keeps_its_promise(settled), "%s", titles[settled]);
    return tap_done();
}
