/* A freed matrix's arrays serve the next one, and give way to other memory. */
#include "base/recycling.h"

#include <string.h>

#include "base/memory.h"
#include "tests/support/tap.h"

/* So large that fresh memory is the kernel's zeros, and with an end that the kernel may not reclaim. */
enum { BYTES = (64 << 20) + 8192 };

static char *filled(void)
{
    char *const array = allocate_recycled(BYTES, 1);
    MUST(array == NULL);
    return memset(array, 1, BYTES);
}

static bool comes_back(void)
{
    char *const array = allocate_recycled(BYTES, 1);
    const bool is_old = array[BYTES - 1] == 1;
    free(array);
    return is_old;
}

static bool serves_a_like_size_only(void)
{
    char *const first = filled();
    recycle(first);
    char *const small = allocate_recycled(BYTES / 8, 1), *const again = allocate_recycled(BYTES - 1000, 1);
    const bool passed = small != first && again == first;
    free(small);
    free(again);
    return passed;
}

static bool is_freed_by(void (*action)(void))
{
    recycle(filled());
    EXPECT(comes_back());
    recycle(filled());
    action();
    return !comes_back();
}

static void allocate_as_much(void)
{
    free(allocate(BYTES / 2, 1));
}

static void forbid(void)
{
    recycling_allow(false);
}

int main(void)
{
    recycling_allow(true);
    tap_result(serves_a_like_size_only(), "a kept array serves a request of about its size, and no other");
    tap_result(is_freed_by(allocate_as_much), "other large allocations displace it");
    tap_result(is_freed_by(forbid), "it is freed when nothing may be kept");
    return tap_done();
}
