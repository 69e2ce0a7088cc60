#include <math.h>

#include "tests/support/trial.h"

struct problem {
    starcg_ell ell;
    struct vector values;
    int32_t *columns, *lengths, *map;
    int64_t cols, z_rows;
};

/* What lies beyond a row's length is garbage, and a few columns are padding. */
static struct problem random_problem(struct trial *trial)
{
    static const int64_t widths[] = {0, 1, 7, 9, 32, 33, 70, 300, 1100};
    const int64_t rows = trial->target.shape.rows;
    struct problem p = {.ell = {.size = sizeof p.ell, .rows = rows, .width = widths[random_below(rows > 300 ? 7 : 9)]}};
    p.ell.value_pitch = rows + random_below(5);
    p.ell.column_pitch = rows + random_below(40);
    p.ell.base = random_below(2);
    p.cols = random_below(700);
    p.z_rows = rows + random_below(2) * 17;
    p.values = random_vector(trial, trial->target.shape.type, p.ell.width * p.ell.value_pitch);
    p.columns = scratch(trial, p.ell.width * p.ell.column_pitch, sizeof(int32_t));
    p.lengths = random_below(2) ? scratch(trial, rows, sizeof(int32_t)) : NULL;
    p.map = random_below(2) ? scratch(trial, p.z_rows, sizeof(int32_t)) : NULL;
    for (int64_t i = 0; i < p.ell.width * p.ell.column_pitch; i++)
        p.columns[i] = (int32_t)(random_below(100) > 0 ? random_below(p.cols + 1) + p.ell.base
                                 : random_below(2)     ? -1
                                                       : INT32_MAX);
    for (int64_t i = 0; p.lengths != NULL && i < rows; i++)
        p.lengths[i] = (int32_t)random_below(p.ell.width + 1);
    for (int64_t i = 0; p.map != NULL && i < p.z_rows; i++) {
        const int64_t other = random_below(i + 1);
        p.map[i] = p.map[other];
        p.map[other] = (int32_t)i;
    }
    char *const values = p.values.count > 0 ? data_acquire(p.values.handle, STARPU_RW) : NULL;
    const size_t size = type_size(p.values.type);
    for (int64_t i = 0; values != NULL && p.lengths != NULL && i < rows; i++)
        for (int64_t j = p.lengths[i]; j < p.ell.width; j++)
            memset(values + (size_t)(i + j * p.ell.value_pitch) * size, 0xFF, size);
    if (values != NULL)
        starpu_data_release(p.values.handle);
    p.ell.values = p.values.handle;
    p.ell.columns = handle_with(trial, p.columns, p.ell.width * p.ell.column_pitch, sizeof(int32_t));
    p.ell.lengths = p.lengths != NULL ? handle_with(trial, p.lengths, rows, sizeof(int32_t)) : NULL;
    p.ell.row_map = p.map != NULL ? handle_with(trial, p.map, rows, sizeof(int32_t)) : NULL;
    return p;
}

/* Form 0 has a y of its own, 1 works in place, and 2 has beta = 0 with NaN in y. */
static bool check_form(struct trial *trial, int32_t form)
{
    const starcg_type type = trial->target.shape.type;
    const struct problem p = random_problem(trial);
    const starcg_scalar alpha = random_scalar(type), beta = form < 2 ? random_scalar(type) : (starcg_scalar){0, 0};
    const struct vector x = random_vector(trial, type, p.cols),
                        y = (form < 2 ? random_vector : output_vector)(trial, type, p.z_rows);
    const struct vector z = form == 1 ? y : random_vector(trial, type, p.z_rows);
    wide *const expected = memcpy(scratch(trial, p.z_rows, sizeof(wide)), z.values, (size_t)p.z_rows * sizeof(wide));
    for (int64_t i = 0; i < p.ell.rows; i++) {
        const int64_t to = p.map != NULL ? p.map[i] : i;
        wide sum = 0;
        for (int64_t j = 0; j < (p.lengths != NULL ? p.lengths[i] : p.ell.width); j++) {
            const int64_t column = p.columns[i + j * p.ell.column_pitch] - p.ell.base;
            sum += column >= 0 && column < p.cols ? p.values.values[i + j * p.ell.value_pitch] * x.values[column] : 0;
        }
        expected[to] = wide_of(alpha) * sum + (form < 2 ? wide_of(beta) * y.values[to] : 0);
    }
    MUST(starcg_ell_spmv(type, &p.ell, alpha, x.handle, beta, y.handle, z.handle));
    const wide *const found = read_vector(trial, z);
    for (int64_t i = 0; i < p.z_rows; i++)
        EXPECT(close_to(found[i], expected[i], 1 + sqrtl(p.ell.width), type));
    return true;
}

static bool follows_its_definition(struct trial *trial)
{
    trial->empty_handles = true;
    return check_form(trial, 0) && check_form(trial, 1) && check_form(trial, 2);
}

static bool checks_its_arguments(struct trial *trial)
{
    const starcg_type type = trial->target.shape.type;
    const starcg_scalar one = {1, 0};
    starpu_data_handle_t x = random_vector(trial, type, 4).handle, z = random_vector(trial, type, 4).handle;
    starcg_ell a = {.size = sizeof a,
                    .rows = 4,
                    .width = 2,
                    .values = random_vector(trial, type, 8).handle,
                    .columns = handle_with(trial, (int32_t[9]){0}, 9, sizeof(int32_t)),
                    .value_pitch = 4,
                    .column_pitch = 5};
    EXPECT(starcg_ell_spmv(type, &a, one, x, one, z, z) == STARCG_OK);
    EXPECT(refused(starcg_ell_spmv(type, &a, one, x, one, z, x), "x and z"));
    EXPECT(refused(starcg_ell_spmv(type, &a, one, x, one, NULL, z), "y is NULL"));
    a.column_pitch = 6;
    EXPECT(refused(starcg_ell_spmv(type, &a, one, x, one, z, z), "columns must have at least 10"));
    a.value_pitch = 3;
    EXPECT(refused(starcg_ell_spmv(type, &a, one, x, one, z, z), "value_pitch"));
    a.base = 2;
    EXPECT(refused(starcg_ell_spmv(type, &a, one, x, one, z, z), "base"));
    return true;
}

int main(void)
{
    trials_start();
    run_trials("starcg_ell_spmv", follows_its_definition);
    run_trials_of_size("bad arguments", checks_its_arguments, 1);
    return trials_done();
}
