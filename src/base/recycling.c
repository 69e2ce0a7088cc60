#include "base/recycling.h"

#include <malloc.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/memory.h"

/* Row starts, columns, values and the diagonal. */
enum { SLOTS = 4 };

/* An array may be larger than its use by one part in so many. Fresh allocations of as much displace all arrays. */
enum { PARTS = 4 };

static struct {
    atomic_bool allowed;
    void *_Atomic arrays[SLOTS];
    _Atomic int64_t leeway; /* the bytes that may still be allocated beside them */
} kept;

static void free_all(void)
{
    kept.leeway = 0;
    for (int32_t slot = 0; slot < SLOTS; slot++)
        free(atomic_exchange(&kept.arrays[slot], NULL));
}

void recycling_allow(bool allowed)
{
    kept.allowed = allowed;
    if (!allowed)
        free_all();
}

void recycling_make_way(size_t bytes)
{
    if (kept.allowed && atomic_fetch_sub(&kept.leeway, (int64_t)bytes) < (int64_t)bytes)
        free_all();
}

void *allocate_recycled(int64_t count, size_t size)
{
    const double wanted = (double)count * (double)size;
    for (int32_t slot = 0; wanted >= LARGE_ALLOCATION && slot < SLOTS; slot++) {
        void *const array = atomic_exchange(&kept.arrays[slot], NULL);
        const size_t bytes = malloc_usable_size(array);
        if ((double)bytes >= wanted && (double)bytes <= wanted + wanted / PARTS) {
            kept.leeway -= (int64_t)(bytes / PARTS);
            return array;
        }
        free(atomic_exchange(&kept.arrays[slot], array));
    }
    return allocate(count, size);
}

/* Only allocate() gives whole huge pages. */
void recycle(void *memory)
{
    const size_t bytes = malloc_usable_size(memory);
    if (kept.allowed && bytes >= LARGE_ALLOCATION && (uintptr_t)memory % HUGE_PAGE == 0 &&
        madvise(memory, bytes - bytes % HUGE_PAGE, MADV_FREE) == 0)
        for (int32_t slot = 0; memory != NULL && slot < SLOTS; slot++)
            if ((memory = atomic_exchange(&kept.arrays[slot], memory)) == NULL)
                kept.leeway += (int64_t)(bytes / PARTS);
    free(memory);
    if (!kept.allowed)
        free_all();
}
