#include <math.h>

#include "tests/support/volumes.h"

static bool follows_its_definition(struct trial *trial)
{
    const struct shape shape = trial->target.shape;
    const int64_t points = shape.rows % 2100 + 1, grids = shape.columns + (shape.columns > 3),
                  q = random_below(K_POINTS);
    const struct random_volumes volumes = random_volumes(trial, points, shape.type);
    const struct vector a = random_vector(trial, shape.type, grids * points),
                        c = output_vector(trial, shape.type, grids * COEFFICIENTS);
    wide *const expected = scratch(trial, c.count, sizeof *expected);
    starcg_localised *localised = NULL;
    MUST(starcg_localised_create(shape.type, points, COEFFICIENTS, K_POINTS, volumes.each, volumes.count, &localised));
    MUST(starcg_integrate(localised, q, 0.75, a.handle, c.handle));
    starcg_localised_free(localised);
    const wide *const found = read_vector(trial, c);
    for (int64_t x = 0; x < grids; x++)
        volumes_reference(&volumes, q, false, a.values + x * points, expected + x * COEFFICIENTS);
    for (int64_t i = 0; i < c.count; i++)
        EXPECT(close_to(found[i], 0.75 * expected[i], expected[i] == 0 ? 0 : 2 * sqrtl(points), shape.type));
    return true;
}

static bool check_refusals(struct trial *trial, const starcg_localised *localised)
{
    const starcg_type type = trial->target.shape.type;
    starpu_data_handle_t a = random_vector(trial, type, 20).handle, c = random_vector(trial, type, 5).handle;
    EXPECT(refused(starcg_integrate(localised, 1, 1, a, c), "k-point"));
    EXPECT(refused(starcg_integrate(localised, 0, 1, a, c), "c must have 4"));
    EXPECT(refused(starcg_add(localised, 0, a, c), "whole grids"));
    return true;
}

static bool checks_its_arguments(struct trial *trial)
{
    const starcg_type type = trial->target.shape.type;
    starcg_volume volume = {&(starcg_run){8, 2}, 1, (double[4]){0}, 2, 0, &(starcg_scalar){0, type_is_complex(type)}};
    starcg_localised *localised = NULL;
    EXPECT(refused(starcg_localised_create(type, 9, 2, 1, &volume, 1, &localised), "volume 1: a run's start"));
    EXPECT(refused(starcg_localised_create(type, 10, 1, 1, &volume, 1, &localised), "functions"));
    EXPECT(!type_is_complex(type) ||
           refused(starcg_localised_create(STARCG_DOUBLE, 10, 2, 1, &volume, 1, &localised), "phase"));
    MUST(starcg_localised_create(type, 10, 2, 1, &volume, 1, &localised));
    const bool passed = check_refusals(trial, localised);
    starcg_localised_free(localised);
    return passed;
}

int main(void)
{
    trials_start();
    run_trials("starcg_integrate", follows_its_definition);
    run_trials_of_size("bad arguments", checks_its_arguments, 1);
    return trials_done();
}
