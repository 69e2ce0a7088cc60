#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/recycling.h"
#include "base/resources.h"

enum { CACHE_LINE = 64, PAGE = 4096 };

/* No array may take the last HEADROOM bytes of the address space. One below SMALL_ALLOCATION is not worth the check. */
enum { HEADROOM = 4 << 20, SMALL_ALLOCATION = 64 << 10 };

/* Whether `count` items have a representable size and fit in the memory left, if `held` of them are allocated
 * already. */
static bool fits_in_memory(int64_t count, int64_t held, size_t size)
{
    if (count >= 0 && (size == 0 || (uint64_t)count <= (uint64_t)PTRDIFF_MAX / size)) {
        const size_t bytes = (size_t)(count - held) * size;
        if (bytes >= LARGE_ALLOCATION)
            recycling_make_way(bytes);
        return check_memory((double)bytes, "an array") == STARCG_OK;
    }
    set_error("out of memory: an array would need %.3g GB", (double)count * (double)size / 1e9);
    return false;
}

bool has_headroom(size_t more)
{
    return !(addresses_left("") < (double)more + HEADROOM);
}

static void *refuse(size_t bytes)
{
    set_error("out of memory: could not get %.3g GB more", (double)bytes / 1e9);
    return NULL;
}

static void *checked(void *memory, size_t bytes)
{
    if (memory != NULL && (bytes < SMALL_ALLOCATION || has_headroom(0)))
        return memory;
    free(memory);
    return refuse(bytes);
}

/* The size to request. It is never zero, for which an allocator may return NULL. */
static size_t bytes_of(int64_t count, size_t size)
{
    return count > 0 && size > 0 ? (size_t)count * size : 1;
}

void *allocate(int64_t count, size_t size)
{
    void *memory = NULL;
    const size_t bytes = bytes_of(count, size);
    const bool large = bytes >= LARGE_ALLOCATION;
    if (!fits_in_memory(count, 0, size))
        return NULL;
    if (posix_memalign(&memory, large ? HUGE_PAGE : CACHE_LINE, large ? bytes + -bytes % PAGE : bytes) != 0)
        return refuse(bytes);
    memory = checked(memory, bytes);
#ifdef MADV_HUGEPAGE
    if (large && memory != NULL)
        madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

void *allocate_zeroed(int64_t count, size_t size)
{
    const size_t bytes = bytes_of(count, size);
    return fits_in_memory(count, 0, size) ? checked(calloc(bytes, 1), bytes) : NULL;
}

void discard_pages(void *memory, size_t bytes)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)memory % page;
    if (bytes >= skipped + page)
        madvise((char *)memory + skipped, (bytes - skipped) / page * page, MADV_DONTNEED);
}

bool reserve(void *array, int64_t *capacity, int64_t count, size_t size)
{
    if (count <= *capacity)
        return true;
    const int64_t grown = *capacity + *capacity / 2 + 4, wanted = grown > count ? grown : count;
    if (!fits_in_memory(wanted, *capacity, size))
        return false;
    const size_t bytes = bytes_of(wanted, size);
    void *items;
    memcpy(&items, array, sizeof items);
    items = bytes < SMALL_ALLOCATION || has_headroom(bytes - (size_t)*capacity * size) ? realloc(items, bytes) : NULL;
    if (items == NULL) {
        refuse(bytes);
        return false;
    }
    memcpy(array, &items, sizeof items);
    *capacity = wanted;
    return true;
}
