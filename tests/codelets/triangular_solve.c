/* A packed triangle, against substitution in the rows' own order. */
#include "precond/triangle.h"
#include "sparse/csr.h"
#include "tests/support/trial.h"

enum { MOST = 11 }; /* entries in a row */

/* Rows depend on others up to `reach` away; if that is far, not on the nearest. */
static struct rows random_triangle(struct trial *trial, bool upper, int64_t reach)
{
    const int64_t count = trial->target.shape.rows;
    const int32_t parts = type_parts(trial->target.shape.type);
    struct rows rows = {count,
                        count,
                        0,
                        scratch(trial, count + 1, sizeof(int64_t)),
                        scratch(trial, count * MOST, sizeof(int32_t)),
                        scratch(trial, count * MOST * parts, sizeof(double)),
                        1,
                        parts};
    for (int64_t row = 0; row < count; rows.starts[++row] = rows.entries)
        for (int64_t j = 0, last = -1, length = random_below(MOST + 1); j < length; j++) {
            const int64_t distance = reach / 2 + 1 + (upper ? j : MOST - j) * reach / MOST,
                          column = upper ? row + distance : row - distance;
            if (column <= last || column >= count)
                continue;
            rows.columns[rows.entries] = (int32_t)(last = column);
            set_number(rows.values, rows.entries++, parts,
                       number_times(1.0 / 32, random_scalar(trial->target.shape.type)));
        }
    return rows;
}

static bool check(struct trial *trial, bool upper, int64_t reach)
{
    const struct shape shape = trial->target.shape;
    const struct rows strict = random_triangle(trial, upper, reach);
    const struct vector b = random_vector(trial, shape.type, shape.rows * shape.columns),
                        x = random_vector(trial, shape.type, b.count),
                        work = output_vector(trial, shape.type, triangular_solve_work_rows(shape.rows) * shape.columns),
                        w = random_vector(trial, real_type(shape.type), shape.rows);
    int32_t *const places = scratch(trial, shape.rows, sizeof *places);
    wide *const expected = scratch(trial, shape.rows, sizeof *expected);
    const struct scalars *const scalars = random_scalars(trial);
    struct triangle triangle;
    MUST(triangle_pack(&strict, upper, shape.type, places, &triangle));
    struct triangle_handles handles = triangle_register(&trial->pool, trial->target, &triangle);
    handles.targets = handles.sources;
    handles.weights = upper ? w.handle : NULL;
    builder_upload(trial->target.builder, 0, x.handle);
    submit_triangular_solve(trial->target, &handles, scalars_handle(trial, scalars), b.handle, work.handle, x.handle);
    const wide *const found = read_vector(trial, x);
    for (int64_t i = 0; i < b.count; i++) {
        const int64_t column = i / shape.rows, row = upper ? shape.rows - 1 - i % shape.rows : i % shape.rows,
                      at = column * shape.rows + row;
        expected[row] = (upper ? w.values[places[row]] : 1) * b.values[at];
        for (int64_t entry = strict.starts[row]; entry < strict.starts[row + 1]; entry++)
            expected[row] -= wide_of(value_at(&strict, entry)) * expected[strict.columns[entry]];
        EXPECT(scalars[column].progress.phase == PHASE_RUNNING ? close_to(found[at], expected[row], 4, shape.type)
                                                               : found[at] == x.values[at]);
    }
    return true;
}

static bool chains(struct trial *trial)
{
    return check(trial, false, 1) && check(trial, true, 15);
}

static bool wide_levels(struct trial *trial)
{
    return check(trial, true, 400) && check(trial, false, 150);
}

static bool many_slices(struct trial *trial)
{
    trial->target.shape.rows = 200001;
    return check(trial, false, 9000);
}

int main(void)
{
    trials_start();
    run_trials("rows that wait for their neighbours", chains);
    run_trials("wide levels", wide_levels);
    run_costly_trial("more slices than warps", many_slices);
    return trials_done();
}
