#include "tests/support/trial.h"

enum { MOST_PARTS = 3 * GATHER_PARTS };

/* Some parts are empty, and there may be more than one step takes. */
static bool lays_parts_end_to_end(struct trial *trial)
{
    const struct shape shape = trial->target.shape;
    const int64_t count = 1 + random_below(MOST_PARTS);
    starpu_data_handle_t handles[MOST_PARTS];
    wide *const expected = scratch(trial, shape.rows * shape.columns, sizeof *expected);
    for (int64_t part = 0, first = 0; part < count; part++) {
        const int64_t left = shape.rows - first;
        const int64_t rows = part == count - 1 ? left : min64(left, random_below(2 * shape.rows / count + 2));
        const struct vector vector = random_vector(trial, shape.type, rows * shape.columns);
        for (int64_t i = 0; i < vector.count; i++)
            expected[i / rows * shape.rows + first + i % rows] = vector.values[i];
        handles[part] = vector.handle;
        first += rows;
    }
    const struct vector out = output_vector(trial, shape.type, shape.rows * shape.columns);
    submit_gather(trial->target, handles, count, out.handle);
    const wide *const found = read_vector(trial, out);
    for (int64_t i = 0; i < out.count; i++)
        EXPECT(found[i] == expected[i]);
    return true;
}

static bool takes_ranges_of_rows(struct trial *trial)
{
    const struct shape shape = trial->target.shape;
    const int64_t stride = shape.rows + 7, cut = random_below(shape.rows + 1);
    const struct vector x = random_vector(trial, shape.type, stride * shape.columns),
                        out = output_vector(trial, shape.type, shape.rows * shape.columns);
    const struct row_range ranges[] = {{7, (uint32_t)cut}, {2, (uint32_t)(shape.rows - cut)}};
    submit_gather_rows(trial->target, (starpu_data_handle_t[]){x.handle, x.handle}, ranges, 2, out.handle);
    const wide *const found = read_vector(trial, out);
    for (int64_t i = 0; i < out.count; i++) {
        const int64_t row = i % shape.rows;
        EXPECT(found[i] == x.values[i / shape.rows * stride + (row < cut ? 7 + row : 2 + row - cut)]);
    }
    return true;
}

static bool copies_to_a_variable(struct trial *trial)
{
    const struct shape shape = trial->target.shape;
    const size_t bytes = (size_t)shape.rows * type_size(shape.type);
    trial->empty_handles = true;
    const struct vector x = random_vector(trial, shape.type, shape.rows);
    void *const copy = scratch(trial, shape.rows, type_size(shape.type));
    starpu_data_handle_t y = NULL;
    starpu_variable_data_register(&y, STARPU_MAIN_RAM, (uintptr_t)copy, bytes);
    MUST(starcg_copy(shape.type, x.handle, y));
    starpu_data_unregister(y);
    EXPECT(memcmp(copy, read_bytes(trial, x.handle), bytes) == 0);
    return true;
}

int main(void)
{
    trials_start();
    run_trials("gather", lays_parts_end_to_end);
    run_trials("gather of ranges", takes_ranges_of_rows);
    run_trials("starcg_copy", copies_to_a_variable);
    return trials_done();
}
