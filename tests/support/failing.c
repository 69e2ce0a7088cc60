#include "tests/support/failing.h"

#include "base/error.h"
#include "base/memory.h"

_Atomic int64_t countdown = INT64_MAX;

/* The setup's engine tries an allocation twice, so the thread that failed also fails in its next one. */
static bool fails_now(void)
{
    static _Thread_local char thread;
    static char *_Atomic failed_thread;
    char *self = &thread;
    const int64_t left = countdown--;
    if (left == 0)
        failed_thread = self;
    else if (left > 0 || !atomic_compare_exchange_strong(&failed_thread, &self, NULL))
        return false;
    set_error("out of memory: as planned");
    return true;
}

__typeof__(allocate) __real_allocate, __wrap_allocate, __real_allocate_zeroed, __wrap_allocate_zeroed;
__typeof__(reserve) __real_reserve, __wrap_reserve;

void *__wrap_allocate(int64_t count, size_t size)
{
    return fails_now() ? NULL : __real_allocate(count, size);
}

void *__wrap_allocate_zeroed(int64_t count, size_t size)
{
    return fails_now() ? NULL : __real_allocate_zeroed(count, size);
}

bool __wrap_reserve(void *array, int64_t *capacity, int64_t count, size_t size)
{
    return !(count > *capacity && fails_now()) && __real_reserve(array, capacity, count, size);
}
