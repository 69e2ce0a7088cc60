#include "base/arguments.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"

enum { LARGEST_STRUCT = 4096 };

starcg_status check_floating(starcg_type type)
{
    return (uint32_t)type <= STARCG_COMPLEX_DOUBLE
               ? STARCG_OK
               : FAIL(STARCG_INVALID, "expected a floating-point starcg_type, found %d", (int)type);
}

starcg_status check_struct(const void *given, size_t known, const char *name)
{
    const size_t size = *(const size_t *)given;
    if (size < known || size > LARGEST_STRUCT)
        return FAIL(STARCG_INVALID, "the size of the %s must be sizeof(%s), not %zu", name, name, size);
    for (size_t at = known; at < size; at++)
        if (((const char *)given)[at] != 0)
            return FAIL(STARCG_INVALID, "the %s uses members from a later release than %s", name, PACKAGE_VERSION);
    return STARCG_OK;
}

starcg_status copy_struct(const void *given, size_t oldest, size_t known, const char *name, void *copy)
{
    const size_t size = *(const size_t *)given, used = size >= oldest && size < known ? size : known;
    TRY(check_struct(given, used, name));
    memcpy(memset(copy, 0, known), given, used);
    return STARCG_OK;
}

starcg_status check_between(int64_t value, int64_t least, int64_t most, const char *name)
{
    if (value >= least && value <= most)
        return STARCG_OK;
    if (most == INT64_MAX)
        return FAIL(STARCG_INVALID, "%s must be %" PRId64 " or more, not %" PRId64, name, least, value);
    return FAIL(STARCG_INVALID, "%s must be from %" PRId64 " to %" PRId64 ", not %" PRId64, name, least, most, value);
}

int64_t saturated(int64_t a, int64_t b, int64_t c)
{
    int64_t result = 0;
    return __builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result) ? INT64_MAX : result;
}
