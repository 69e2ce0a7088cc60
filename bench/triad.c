/* Prints the bytes that all cores move each second in a = b + 3 c, counting each array once; the best of ten. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/parallel.h"

enum { COUNT = 1 << 27, GRAIN = 1 << 19, ROUNDS = 10 };

static void fill(void *context, int64_t begin, int64_t end)
{
    for (double *all = context; begin < end; begin++)
        all[begin] = 1;
}

static void triad(void *context, int64_t begin, int64_t end)
{
    double *restrict const a = context;
    const double *restrict const b = a + COUNT, *restrict const c = b + COUNT;
    for (int64_t i = begin; i < end; i++)
        a[i] = b[i] + 3 * c[i];
}

int main(void)
{
    double *const all = allocate(3 * (int64_t)COUNT, sizeof *all), best = INFINITY;
    if (all == NULL)
        return 1;
    parallel_for(3 * (int64_t)COUNT, GRAIN, fill, all);
    for (int32_t round = 0; round < ROUNDS; round++) {
        const double start = seconds_now();
        parallel_for(COUNT, GRAIN, triad, all);
        best = fmin(best, seconds_now() - start);
    }
    printf("%.4g\n", 3.0 * COUNT * sizeof *all / best);
    free(all);
    return 0;
}
