#include "bench/workloads.h"

#include <math.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "io/generators/generator.h"

static void sample_range(void *values, int64_t begin, int64_t end)
{
    for (int64_t i = begin; i < end; i++)
        ((double *)values)[i] = uniform(i);
}

double *sample_vector(int64_t count)
{
    double *const values = allocate(count, sizeof *values);
    CHECK(values == NULL);
    parallel_for(count, 1 << 20, sample_range, values);
    return values;
}

starcg_volume *sample_volumes(void)
{
    enum { SIDE = 160, PER_SIDE = 10, SPACING = SIDE / PER_SIDE, RADIUS = 10, WIDTH = 2 * RADIUS + 1 };
    starcg_volume *const volumes = host_array(ATOMS, sizeof *volumes);
    const double *const values = sample_vector((int64_t)WIDTH * WIDTH * WIDTH * FUNCTIONS + ATOMS);
    for (int64_t atom = 0; atom < ATOMS; atom++) {
        const struct cell cell = cell_of(atom, PER_SIDE);
        const int64_t x = cell.at[2] * SPACING + SPACING / 2, y = cell.at[1] * SPACING + SPACING / 2,
                      z = cell.at[0] * SPACING + SPACING / 2;
        starcg_run *const runs = host_array((int64_t)WIDTH * WIDTH, sizeof *runs);
        int64_t count = 0;
        for (int64_t i = max64(x - RADIUS, 0); i <= min64(x + RADIUS, SIDE - 1); i++)
            for (int64_t j = max64(y - RADIUS, 0); j <= min64(y + RADIUS, SIDE - 1); j++) {
                const int64_t left = RADIUS * RADIUS - (i - x) * (i - x) - (j - y) * (j - y);
                const int64_t reach = left >= 0 ? (int64_t)sqrt((double)left) : -1, low = max64(z - reach, 0);
                if (reach >= 0)
                    runs[count++] = (starcg_run){(i * SIDE + j) * SIDE + low, min64(z + reach + 1, SIDE) - low};
            }
        volumes[atom] = (starcg_volume){runs, count, values + atom, FUNCTIONS, atom * FUNCTIONS, NULL};
    }
    return volumes;
}

double checksum(const double *values, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += fabs(values[i]) * (double)(1 + (i & 7));
    return sum;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double time_calls(call_function *call, void (*wait)(void), void *context)
{
    enum { ROUNDS = 5 };
    double seconds[1 + ROUNDS];
    for (int32_t round = 0; round <= ROUNDS; round++) {
        const double start = seconds_now();
        for (int32_t index = 0; index < ROUND_CALLS; index++)
            call(context, index);
        wait();
        seconds[round] = (seconds_now() - start) / ROUND_CALLS;
    }
    qsort(seconds + 1, ROUNDS, sizeof *seconds, ascending);
    return seconds[1 + ROUNDS / 2];
}

void print_result(const char *name, double seconds, double bytes, double answer)
{
    printf("{\"name\": \"%s\", \"seconds\": %.9f, \"bytes\": %.0f, \"answer\": %.15e}\n", name, seconds, bytes, answer);
}
