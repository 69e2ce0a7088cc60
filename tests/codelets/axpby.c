#include "tests/support/trial.h"

static const starcg_scalar ZERO = {0, 0};

/* A vector whose factor is zero holds NaN. */
static bool check(struct trial *trial, bool with_x, bool with_y)
{
    const struct shape shape = trial->target.shape;
    const starcg_scalar alpha = with_x ? random_scalar(shape.type) : ZERO,
                        beta = with_y ? random_scalar(shape.type) : ZERO;
    const struct vector x = (with_x ? random_vector : output_vector)(trial, shape.type, shape.rows);
    const struct vector y = (with_y ? random_vector : output_vector)(trial, shape.type, shape.rows);
    MUST(starcg_axpby(shape.type, alpha, x.handle, beta, y.handle));
    const wide *const found = read_vector(trial, y);
    for (int64_t i = 0; i < shape.rows; i++)
        EXPECT(close_to(found[i],
                        (with_x ? wide_of(alpha) * x.values[i] : 0) + (with_y ? wide_of(beta) * y.values[i] : 0), 1,
                        shape.type));
    return true;
}

static bool reads_only_what_it_needs(struct trial *trial)
{
    trial->empty_handles = true;
    return check(trial, true, true) && check(trial, true, false) && check(trial, false, true) &&
           check(trial, false, false);
}

static bool works_in_place(struct trial *trial)
{
    const struct shape shape = trial->target.shape;
    const starcg_scalar alpha = random_scalar(shape.type), beta = random_scalar(shape.type);
    trial->empty_handles = true;
    const struct vector x = random_vector(trial, shape.type, shape.rows);
    MUST(starcg_scale(shape.type, alpha, x.handle));
    MUST(starcg_axpby(shape.type, alpha, x.handle, beta, x.handle));
    const wide *const found = read_vector(trial, x);
    for (int64_t i = 0; i < shape.rows; i++)
        EXPECT(close_to(found[i], (wide_of(alpha) + wide_of(beta)) * wide_of(alpha) * x.values[i], 2, shape.type));
    return true;
}

static bool checks_its_arguments(struct trial *trial)
{
    const starcg_type type = trial->target.shape.type;
    starpu_data_handle_t x = random_vector(trial, type, 5).handle, y = random_vector(trial, type, 6).handle;
    EXPECT(refused(starcg_axpby(type, ZERO, x, ZERO, y), "y must have 5 elements, not 6"));
    EXPECT(refused(starcg_axpby(type, ZERO, NULL, ZERO, y), "x is NULL"));
    EXPECT(refused(starcg_scale(type ^ 1, ZERO, x), "bytes"));
    EXPECT(refused(starcg_scale(STARCG_INT32, ZERO, x), "floating-point"));
    EXPECT(type_is_complex(type) || refused(starcg_scale(type, (starcg_scalar){1, 1}, x), "alpha is complex"));
    return true;
}

int main(void)
{
    tap_result(refused(starcg_zero(STARCG_DOUBLE, NULL), "StarPU is not running"), "an operation needs StarPU");
    trials_start();
    run_trials("starcg_axpby", reads_only_what_it_needs);
    run_trials("starcg_scale, and starcg_axpby in place", works_in_place);
    run_trials_of_size("bad arguments", checks_its_arguments, 1);
    return trials_done();
}
