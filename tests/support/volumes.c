#include "tests/support/volumes.h"

struct random_volumes random_volumes(struct trial *trial, int64_t points, starcg_type type)
{
    struct random_volumes volumes = {.points = points, .count = random_below(MOST_VOLUMES + 1)};
    for (int64_t w = 0; w < volumes.count; w++) {
        const int64_t run_count = random_below(6), functions = random_below(20);
        starcg_run *const runs = scratch(trial, run_count, sizeof *runs);
        starcg_scalar *const phases = scratch(trial, K_POINTS, sizeof *phases);
        int64_t support = 0;
        for (int64_t r = 0; r < run_count; r++) {
            runs[r].start = random_below(points);
            support += runs[r].length = random_below(points - runs[r].start + 1);
        }
        double *const values = scratch(trial, support * functions, sizeof *values);
        for (int64_t i = 0; i < support * functions; i++)
            values[i] = (float)random_real();
        for (int64_t q = 0; q < K_POINTS; q++)
            phases[q] = random_scalar(type);
        volumes.each[w] =
            (starcg_volume){runs, run_count, values, functions, random_below(3) * 10, w % 3 ? phases : NULL};
    }
    return volumes;
}

void volumes_reference(const struct random_volumes *volumes, int64_t q, bool adding, wide *a, wide *c)
{
    for (const starcg_volume *volume = volumes->each; volume < volumes->each + volumes->count; volume++) {
        const wide phase = volume->phases != NULL ? wide_of(volume->phases[q]) : 1;
        const double *value = volume->values;
        for (const starcg_run *run = volume->runs; run < volume->runs + volume->run_count; run++)
            for (int64_t point = run->start; point < run->start + run->length; point++)
                for (int64_t m = volume->first_coefficient; m < volume->first_coefficient + volume->functions; m++)
                    if (adding)
                        a[point] += conjl(phase) * *value++ * c[m];
                    else
                        c[m] += phase * *value++ * a[point];
    }
}
