// The shim over the C++ library, whose conversions are those of fast_float and Ryu from GCC 12 on.
#include "io/text/charconv.h"

#include <cstdio>
#if __cplusplus >= 201703L && __has_include(<charconv>)
#include <charconv>
#endif

const char *real_from_text(const char *at, const char *end, double *value)
{
#ifdef __cpp_lib_to_chars
    const std::from_chars_result result = std::from_chars(at, end, *value);
    return result.ec == std::errc() ? result.ptr : nullptr;
#else
    (void)at, (void)end, (void)value;
    return nullptr;
#endif
}

char *real_to_text(char *to, double value)
{
#ifdef __cpp_lib_to_chars
    return std::to_chars(to, to + REAL_TEXT_SIZE, value).ptr;
#else
    return to + std::snprintf(to, REAL_TEXT_SIZE, "%.17g", value); // writers run in the C locale
#endif
}
