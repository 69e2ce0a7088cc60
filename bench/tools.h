/* What the benchmark programs share. */
#ifndef STARCG_BENCH_TOOLS_H
#define STARCG_BENCH_TOOLS_H

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "starcg.h"

/* Ends the program unless the call gives 0. */
#define CHECK(call) check((int)(call), #call)

static inline void check(int failure, const char *what)
{
    if (failure == 0)
        return;
    fprintf(stderr, "bench: %s failed (%d) %s\n", what, failure, starcg_last_error());
    exit(1);
}

static inline void *host_array(int64_t count, size_t size)
{
    void *const array = calloc((size_t)count + 1, size);
    CHECK(array == NULL);
    return array;
}

#endif
