#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

static bool countable(int64_t count, size_t size)
{
    return count >= 0 && (size == 0 || (uint64_t)count <= (uint64_t)PTRDIFF_MAX / size);
}

static void *checked(void *memory, int64_t count, size_t size)
{
    if (memory == NULL)
        set_error("out of memory: could not get %.3g GB more", (double)count * (double)size / 1e9);
    return memory;
}

/* Never zero, for which an allocator may give NULL. */
static size_t bytes_of(int64_t count, size_t size)
{
    return count > 0 && size > 0 ? (size_t)count * size : 1;
}

void *allocate(int64_t count, size_t size)
{
    void *memory = NULL;
    const size_t bytes = bytes_of(count, size);
    const bool large = bytes >= 2 * (size_t)HUGE_PAGE;
    if (!countable(count, size) || posix_memalign(&memory, large ? HUGE_PAGE : CACHE_LINE, bytes) != 0)
        return checked(NULL, count, size);
#ifdef MADV_HUGEPAGE
    if (large)
        madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

void *allocate_zeroed(int64_t count, size_t size)
{
    return checked(countable(count, size) ? calloc(bytes_of(count, size), 1) : NULL, count, size);
}

bool reserve(void *array, int64_t *capacity, int64_t count, size_t size)
{
    if (count <= *capacity)
        return true;
    const int64_t grown = *capacity + *capacity / 2 + 4, wanted = grown > count ? grown : count;
    void *items;
    memcpy(&items, array, sizeof items);
    items = checked(countable(wanted, size) ? realloc(items, bytes_of(wanted, size)) : NULL, wanted, size);
    if (items == NULL)
        return false;
    memcpy(array, &items, sizeof items);
    *capacity = wanted;
    return true;
}
