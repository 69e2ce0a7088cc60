/* A freed matrix's arrays serve the next one, and give way to other memory. */
#include "base/recycling.h"

#include <malloc.h>
#include <string.h>

#include "base/memory.h"
#include "tests/support/tap.h"

enum { BYTES = 32 << 20 };

static size_t bytes_held(void)
{
    const struct mallinfo2 state = mallinfo2();
    return state.hblkhd + state.uordblks;
}

static char *filled(void)
{
    char *const array = allocate_recycled(BYTES, 1);
    MUST(array == NULL);
    return memset(array, 1, BYTES);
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
    const size_t before = bytes_held();
    recycle(filled());
    EXPECT(bytes_held() >= before + BYTES);
    action();
    return bytes_held() < before + BYTES;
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
