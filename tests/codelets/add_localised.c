#include <math.h>

#include "tests/support/volumes.h"

static wide inner_product(const wide *u, const wide *v, int64_t count)
{
    wide sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += conjl(u[i]) * v[i];
    return sum;
}

static bool follows_its_definition_and_is_the_adjoint(struct trial *trial)
{
    const struct shape shape = trial->target.shape;
    const int64_t points = shape.rows % 2100 + 1, grids = shape.columns + (shape.columns > 3),
                  q = random_below(K_POINTS);
    const struct random_volumes volumes = random_volumes(trial, points, shape.type);
    const struct vector a = random_vector(trial, shape.type, grids * points),
                        c = random_vector(trial, shape.type, grids * COEFFICIENTS);
    const struct vector integral = output_vector(trial, shape.type, c.count);
    starcg_localised *localised = NULL;
    MUST(starcg_localised_create(shape.type, points, COEFFICIENTS, K_POINTS, volumes.each, volumes.count, &localised));
    MUST(starcg_integrate(localised, q, 1, a.handle, integral.handle));
    MUST(starcg_add(localised, q, c.handle, a.handle));
    starcg_localised_free(localised);
    const wide *const found = read_vector(trial, a);
    EXPECT(close_to(inner_product(a.values, found, a.count) - inner_product(a.values, a.values, a.count),
                    inner_product(read_vector(trial, integral), c.values, c.count), 20 * sqrtl(a.count), shape.type));
    for (int64_t x = 0; x < grids; x++)
        volumes_reference(&volumes, q, true, a.values + x * points, c.values + x * COEFFICIENTS);
    for (int64_t i = 0; i < a.count; i++)
        EXPECT(close_to(found[i], a.values[i], 10, shape.type));
    return true;
}

int main(void)
{
    trials_start();
    run_trials("starcg_add, and that it is the adjoint of starcg_integrate", follows_its_definition_and_is_the_adjoint);
    return trials_done();
}
