#include "tests/support/trial.h"

static bool matches_its_definition(struct trial *trial, struct stencil stencil)
{
    const starcg_type type = trial->target.shape.type;
    const int64_t *const n = stencil.points, radius = stencil.radius, count = n[0] * n[1] * n[2];
    const int64_t strides[AXES] = {(n[1] + 2 * radius) * (n[2] + 2 * radius), n[2] + 2 * radius, 1};
    for (int32_t axis = 0; axis < AXES; axis++)
        for (int32_t d = 0; d < MAX_RADIUS; d++)
            stencil.weights[axis][d] = random_real();
    const struct vector centre = random_vector(trial, real_type(type), count);
    const struct vector u = random_vector(trial, type, (n[0] + 2 * radius) * strides[0]);
    const struct vector y = output_vector(trial, type, count);
    submit_stencil(target_at(trial->target.builder, 0, (struct shape){count, 1, type}), stencil, centre.handle,
                   u.handle, y.handle);
    const wide *const found = read_vector(trial, y);
    for (int64_t i = 0; i < count; i++) {
        const wide *const at = u.values + (i / n[2] / n[1] + radius) * strides[0] +
                               (i / n[2] % n[1] + radius) * strides[1] + i % n[2] + radius;
        wide expected = centre.values[i] * *at;
        for (int32_t axis = 0; axis < AXES; axis++)
            for (int64_t d = 1; d <= radius; d++)
                expected += stencil.weights[axis][d - 1] * (at[-d * strides[axis]] + at[d * strides[axis]]);
        EXPECT(close_to(found[i], expected, 4, type));
    }
    return true;
}

static bool on_thin_boxes(struct trial *trial)
{
    struct stencil stencil = {.points = {3, 2, 2}, .radius = 1 + random_below(MAX_RADIUS)};
    stencil.points[random_below(AXES)] = trial->target.shape.rows % 300;
    return matches_its_definition(trial, stencil);
}

/* A GPU marches tiles of 8 by 32 points through 4 or more planes. These boxes fill them exactly, overhang them by less
 * and by more than the radius, and end within a march. */
static bool on_tiled_boxes(struct trial *trial)
{
    static const int64_t boxes[][AXES] = {{1, 8, 32}, {9, 16, 34}, {6, 17, 62}, {5, 5, 27}};
    for (size_t i = 0; i < sizeof boxes / sizeof *boxes; i++)
        for (int64_t radius = 1; radius <= MAX_RADIUS; radius++)
            EXPECT(matches_its_definition(
                trial, (struct stencil){.points = {boxes[i][0], boxes[i][1], boxes[i][2]}, .radius = radius}));
    return true;
}

/* The first has several of a CPU's bands of lines, and the second a GPU's longer marches. */
static bool on_large_boxes(struct trial *trial)
{
    return matches_its_definition(trial, (struct stencil){.points = {2, 37, 900}, .radius = MAX_RADIUS}) &&
           matches_its_definition(trial, (struct stencil){.points = {643, 9, 57}, .radius = 2});
}

int main(void)
{
    trials_start();
    run_trials("stencil on thin boxes", on_thin_boxes);
    run_trials_of_size("stencil on tiled boxes", on_tiled_boxes, 1);
    run_costly_trial("stencil on large boxes", on_large_boxes);
    return trials_done();
}
