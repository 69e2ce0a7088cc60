#include <math.h>

#include "matrix/sell_pack.h"
#include "matrix/symmetry.h"
#include "tests/support/matrices.h"

struct block {
    struct sell_layout layout;
    starpu_data_handle_t packed;
    struct vector x, ghosts, y;
    wide *whole_x; /* in the matrix's numbering */
};

static struct block make_block(struct trial *trial, const starcg_matrix *matrix, struct range own)
{
    const struct shape shape = trial->site.shape;
    const struct range rows = {0, shape.rows};
    struct block block;
    struct ghosts ghosts;
    void *packed = NULL;
    MUST(ghosts_find(matrix, rows, own, &ghosts));
    MUST(sell_pack(&(struct sell_source){matrix, rows, &ghosts, shape.type, 1, is_exactly_hermitian(matrix)},
                   &block.layout, &packed));
    block.packed = pool_constant(&trial->pool, packed, block.layout.bytes, 1);
    block.x = random_vector(trial, shape.type, (own.end - own.begin) * shape.columns);
    block.ghosts = random_vector(trial, shape.type, ghosts.count * shape.columns);
    block.y = random_vector(trial, shape.type, shape.rows * shape.columns);
    block.whole_x = scratch(trial, matrix->cols * shape.columns, sizeof(wide));
    int32_t *const list = scratch(trial, ghosts.count, sizeof *list);
    ghosts_list(&ghosts, list);
    for (int64_t i = 0; i < block.x.count; i++)
        block.whole_x[i / block.layout.own * matrix->cols + own.begin + i % block.layout.own] = block.x.values[i];
    for (int64_t i = 0; i < block.ghosts.count; i++)
        block.whole_x[i / ghosts.count * matrix->cols + list[i % ghosts.count]] = block.ghosts.values[i];
    ghosts_free(&ghosts);
    return block;
}

static bool check_product(struct trial *trial, const starcg_matrix *matrix, struct range own, bool with_dot)
{
    const struct shape shape = trial->site.shape;
    const struct block block = make_block(trial, matrix, own);
    struct cg_state *const states = random_states(trial);
    const struct sum_handles sums = with_dot ? random_sums(trial, states) : (struct sum_handles){0};
    plan_upload(trial->site.plan, 0, block.y.handle);
    submit_spmv(trial->site, &block.layout, block.packed, block.x.handle, block.ghosts.handle, block.y.handle, sums);
    const struct cg_state *const totals = with_dot ? read_totals(trial, sums) : NULL;
    const wide *const y = read_vector(trial, block.y);
    for (int64_t column = 0; column < shape.columns; column++) {
        const bool skipped = with_dot && states[column].phase != PHASE_RUNNING;
        long double dot = 0, dot_scale = 0, scale = 0;
        for (int64_t row = 0, at = column * shape.rows; row < shape.rows; row++, at++) {
            const wide expected = row_reference(matrix, row, block.whole_x + column * matrix->cols, &scale);
            EXPECT(skipped ? y[at] == block.y.values[at] : close_to(y[at], expected, scale, shape.type));
            dot += with_dot && !skipped ? creall(conjl(block.x.values[at]) * y[at]) : 0;
            dot_scale += cabsl(y[at]);
        }
        EXPECT(!with_dot || close_to(totals[column].sums[0], dot, dot_scale, STARCG_DOUBLE));
    }
    return true;
}

static bool check_random(struct trial *trial, int64_t cols, struct range own, bool with_dot)
{
    starcg_matrix *const matrix = random_matrix(trial->site.shape.rows, cols, trial->site.shape.type);
    const bool passed = check_product(trial, matrix, own, with_dot);
    starcg_matrix_free(matrix);
    return passed;
}

static bool square_with_dot(struct trial *trial)
{
    return check_random(trial, trial->site.shape.rows, (struct range){0, trial->site.shape.rows}, true);
}

static bool with_ghosts_on_both_sides(struct trial *trial)
{
    return check_random(trial, trial->site.shape.rows + 900, (struct range){45, trial->site.shape.rows + 45}, true);
}

static bool rectangular(struct trial *trial)
{
    return check_random(trial, 777, (struct range){100, 300}, false) &&
           check_random(trial, 50, (struct range){0, 0}, false);
}

/* Once with a y of its own, once in place, and once with beta = 0 over NaN. */
static bool check_scaled(struct trial *trial, const starcg_matrix *matrix, const starcg_sparse *sparse)
{
    const starcg_type type = trial->site.shape.type;
    const struct vector x = random_vector(trial, type, matrix->cols);
    for (int32_t form = 0; form < 3; form++) {
        const starcg_scalar alpha = random_scalar(type), beta = form < 2 ? random_scalar(type) : (starcg_scalar){0, 0};
        const struct vector y = (form < 2 ? random_vector : output_vector)(trial, type, matrix->rows);
        const struct vector z = form == 0 ? output_vector(trial, type, matrix->rows) : y;
        MUST(starcg_spmv(sparse, alpha, x.handle, beta, y.handle, z.handle));
        const wide *const found = read_vector(trial, z);
        for (int64_t row = 0; row < matrix->rows; row++) {
            long double scale = 0;
            const wide product = wide_of(alpha) * row_reference(matrix, row, x.values, &scale);
            EXPECT(close_to(found[row], form < 2 ? product + wide_of(beta) * y.values[row] : product, scale + 1, type));
        }
    }
    EXPECT(starcg_spmv(sparse, (starcg_scalar){1, 0}, x.handle, (starcg_scalar){0, 0}, NULL, x.handle) ==
           STARCG_INVALID);
    return true;
}

static bool with_alpha_and_beta(struct trial *trial)
{
    const struct shape shape = trial->site.shape;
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

static int64_t packed_bytes(const starcg_matrix *matrix)
{
    const struct range all = {0, matrix->rows};
    struct ghosts ghosts;
    struct sell_layout layout;
    void *packed = NULL;
    MUST(ghosts_find(matrix, all, all, &ghosts));
    MUST(sell_pack(&(struct sell_source){matrix, all, &ghosts, STARCG_DOUBLE, 1, false}, &layout, &packed));
    ghosts_free(&ghosts);
    free(packed);
    return layout.bytes;
}

static bool takes_at_most(starcg_matrix *matrix, double bytes_per_entry)
{
    const double found = (double)packed_bytes(matrix) / (double)matrix->starts[matrix->rows];
    tap_note("%.2f bytes per entry", found);
    starcg_matrix_free(matrix);
    return found <= bytes_per_entry;
}

int main(void)
{
    starcg_matrix *stencil = NULL;
    trials_start();
    run_trials("spmv with its dot", square_with_dot);
    run_trials("spmv with ghosts", with_ghosts_on_both_sides);
    run_trials("spmv on a rectangle", rectangular);
    run_trials("starcg_spmv", with_alpha_and_beta);
    run_trials_of_size("spmv over several tiles", square_with_dot, 140001);
    MUST(starcg_matrix_read("gen:poisson7:40", NULL, &stencil));
    tap_result(takes_at_most(stencil, 9), "a stencil is stored without column indices");
    tap_result(takes_at_most(random_definite_matrix(20000, false), 15), "dense rows cost their own length only");
    return trials_done();
}
