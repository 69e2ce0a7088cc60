#include "runtime/starpu/linger.h"

#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "runtime/starpu/policies.h"

static const double LINGER_SECONDS = 1;

static bool begins_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers */
static bool needs_starpu(const struct dl_phdr_info *object, const ElfW(Dyn) * entries)
{
    ElfW(Addr) names = 0;
    for (const ElfW(Dyn) *entry = entries; entry->d_tag != DT_NULL; entry++)
        names = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : names;
    names += names < object->dlpi_addr ? object->dlpi_addr : 0; /* not every loader relocates it */
    for (const ElfW(Dyn) *entry = entries; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && begins_with((const char *)(names + entry->d_un.d_val), "libstarpu"))
            return true;
    return false;
}

/* The bindings are named libstarcg_*, and link StarPU only because libtool passes it on. */
static int is_other_user(struct dl_phdr_info *object, size_t size, void *unused)
{
    const char *const slash = strrchr(object->dlpi_name, '/'), *const name =
                                                                   slash != NULL ? slash + 1 : object->dlpi_name;
    (void)size, (void)unused;
    if (begins_with(name, "libstarcg") || begins_with(name, "libstarpumpi"))
        return false;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == PT_DYNAMIC)
            return needs_starpu(object, (const ElfW(Dyn) *)(object->dlpi_addr + segment->p_vaddr));
    return false;
}
/* NOLINTEND(performance-no-int-to-ptr) */

bool linger_is_harmless(void)
{
    return policy_asked() == NULL && dl_iterate_phdr(is_other_user, NULL) == 0;
}

/* FNV-1a. */
static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
    return hash;
}

uint64_t linger_signature(struct worker_counts counts)
{
    cpu_set_t mask;
    CPU_ZERO(&mask);
    sched_getaffinity(0, sizeof mask, &mask);
    uint64_t hash = hash_bytes(hash_bytes(0xcbf29ce484222325U, &counts, sizeof counts), &mask, sizeof mask);
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++)
        if (begins_with(*entry, "STARPU_"))
            hash = hash_bytes(hash, *entry, strlen(*entry) + 1);
    return hash;
}

/* When the timer expires; 0 while it has no thread. The thread ends by exchanging the deadline that has passed for 0.
 */
static _Atomic double deadline;
static void (*_Atomic on_expiry)(void);

static void *wait_for_deadline(void *unused)
{
    for (double seen = deadline;; seen = deadline) {
        const double left = seen - seconds_now();
        if (left > 0)
            usleep((useconds_t)(1e6 * left) + 1);
        else if (atomic_compare_exchange_strong(&deadline, &seen, 0))
            break;
    }
    on_expiry();
    return unused;
}

/* The thread blocks all signals, which are the host's business. */
bool linger_set_timer(void (*expire)(void))
{
    pthread_t thread;
    sigset_t all, callers;
    on_expiry = expire;
    if (atomic_exchange(&deadline, seconds_now() + LINGER_SECONDS) != 0)
        return true;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    const bool started = pthread_create(&thread, NULL, wait_for_deadline, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    if (started)
        pthread_detach(thread);
    else
        deadline = 0;
    return started;
}

void linger_forget_timer(void)
{
    deadline = 0;
}
