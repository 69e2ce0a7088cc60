#include "tests/support/products.h"

static bool check_random(struct trial *trial, int64_t cols, struct range own, bool with_dot)
{
    starcg_matrix *const matrix = random_matrix(trial->target.shape.rows, cols, trial->target.shape.type);
    uint32_t encodings = 0;
    const bool passed = check_product(trial, &matrix->csr, own, with_dot, &encodings) &&
                        (own.begin == 0 || check_relaxations(trial, &matrix->csr, own));
    starcg_matrix_free(matrix);
    return passed;
}

static bool square_with_dot(struct trial *trial)
{
    return check_random(trial, trial->target.shape.rows, (struct range){0, trial->target.shape.rows}, true);
}

static bool with_ghosts_on_both_sides(struct trial *trial)
{
    return check_random(trial, trial->target.shape.rows + 900, (struct range){45, trial->target.shape.rows + 45}, true);
}

static bool rectangular(struct trial *trial)
{
    return check_random(trial, 777, (struct range){100, 300}, false) &&
           check_random(trial, 50, (struct range){0, 0}, false);
}

/* Once with a y of its own, once in place, and once with beta = 0 over NaN. */
static bool check_scaled(struct trial *trial, const starcg_matrix *matrix, const starcg_sparse *sparse)
{
    const starcg_type type = trial->target.shape.type;
    const struct vector x = random_vector(trial, type, matrix->csr.cols);
    for (int32_t form = 0; form < 3; form++) {
        const starcg_scalar alpha = random_scalar(type), beta = form < 2 ? random_scalar(type) : (starcg_scalar){0, 0};
        const struct vector y = (form < 2 ? random_vector : output_vector)(trial, type, matrix->csr.rows);
        const struct vector z = form == 0 ? output_vector(trial, type, matrix->csr.rows) : y;
        MUST(starcg_spmv(sparse, alpha, x.handle, beta, y.handle, z.handle));
        const wide *const found = read_vector(trial, z);
        for (int64_t row = 0; row < matrix->csr.rows; row++) {
            long double scale = 0;
            const wide product = wide_of(alpha) * row_reference(&matrix->csr, row, x.values, &scale);
            EXPECT(close_to(found[row], form < 2 ? product + wide_of(beta) * y.values[row] : product, scale + 1, type));
        }
    }
    EXPECT(starcg_spmv(sparse, (starcg_scalar){1, 0}, x.handle, (starcg_scalar){0, 0}, NULL, x.handle) ==
           STARCG_INVALID);
    return true;
}

static bool with_alpha_and_beta(struct trial *trial)
{
    const struct shape shape = trial->target.shape;
    starcg_matrix *const matrix =
        random_matrix(shape.rows, shape.columns == 1 ? shape.rows : random_below(900), shape.type);
    starcg_sparse *sparse = NULL;
    trial->empty_handles = true;
    MUST(starcg_sparse_create(matrix, shape.type, &sparse));
    const bool passed = check_scaled(trial, matrix, sparse);
    starcg_sparse_free(sparse);
    starcg_matrix_free(matrix);
    return passed;
}

int main(void)
{
    trials_start();
    run_trials("spmv with its dot", square_with_dot);
    run_trials("spmv with ghosts", with_ghosts_on_both_sides);
    run_trials("spmv on a rectangle", rectangular);
    run_trials("starcg_spmv", with_alpha_and_beta);
    run_trials_of_size("spmv over several tiles", square_with_dot, 140001);
    return trials_done();
}
