/* Each encoding is chosen for the rows that it suits, takes no more than its bytes, and gives the plain product. */
#include <math.h>

#include "sparse/assemble.h"
#include "sparse/symmetry.h"
#include "tests/support/laplacians.h"
#include "tests/support/products.h"

enum { FAR = 600000 }; /* columns, for more windows than a slice has */

typedef void row_function(struct triplets *triplets, int64_t row);

static void add(struct triplets *triplets, int64_t row, int64_t column, double value)
{
    if (column >= 0 && column < triplets->cols)
        MUST(triplets_add(triplets, row, column, (starcg_scalar){(float)value, 0}));
}

static starcg_matrix *build(int64_t rows, int64_t cols, enum mirror mirror, row_function *add_row)
{
    struct triplets triplets = {.rows = rows, .cols = cols, .parts = 1, .mirror = mirror};
    starcg_matrix *matrix = NULL;
    for (int64_t row = 0; row < rows; row++)
        add_row(&triplets, row);
    MUST(assemble(&triplets, &matrix));
    triplets_free(&triplets);
    return matrix;
}

/* Lines of 37 points, and two materials. */
static void stencil_row(struct triplets *triplets, int64_t row)
{
    add(triplets, row, row - 37, -0.25);
    if (row % 37 > 0)
        add(triplets, row, row - 1, row % 100 < 60 ? -1 : -0.3);
    add(triplets, row, row, 4.1);
    add(triplets, row, row + 300, 0.7);
}

/* Images that lie in one slice and in two, with holes, and now and then an entry outside the band. */
static void band_row(struct triplets *triplets, int64_t row)
{
    static const int64_t offsets[] = {0, 1, 2, 32, 45, 64, 67};
    for (size_t j = 0; j < sizeof offsets / sizeof *offsets; j++)
        if (random_below(20) > 0)
            add(triplets, row, row - offsets[j], random_real());
    if (row % 1500 == 1499)
        add(triplets, row, row - 100, 1);
}

static void wide_band_row(struct triplets *triplets, int64_t row)
{
    for (int64_t offset = 0; offset < 120; offset += 1 + offset / 3)
        if (random_below(20) > 0)
            add(triplets, row, row - offset, random_real());
}

static void near_row(struct triplets *triplets, int64_t row)
{
    for (int64_t j = random_below(9); j >= 0; j--)
        add(triplets, row, j * 7000 + random_below(7000), random_real());
}

static void clustered_row(struct triplets *triplets, int64_t row)
{
    for (int64_t j = random_below(6); j >= 0; j--)
        add(triplets, row, j * 100000 + random_below(WINDOW), random_real());
}

static void scattered_row(struct triplets *triplets, int64_t row)
{
    for (int64_t j = 12; j >= 0; j--)
        add(triplets, row, j * 45000 + random_below(45000), random_real());
}

/* A few rows may suit another encoding better. */
static bool check(struct trial *trial, starcg_matrix *matrix, struct range own, enum sell_encoding encoding)
{
    uint32_t encodings = 0;
    const bool square = own.end - own.begin == matrix->csr.rows;
    const bool right = check_product(trial, &matrix->csr, own, false, &encodings) &&
                       (!square || check_product(trial, &matrix->csr, own, true, &encodings)) &&
                       (encoding != SELL_STENCIL || check_relaxations(trial, &matrix->csr, own));
    starcg_matrix_free(matrix);
    EXPECT(right && (trial->target.shape.rows < 1000 || encodings & 1U << encoding));
    return true;
}

static bool stencil(struct trial *trial)
{
    const int64_t rows = trial->target.shape.rows;
    return check(trial, build(rows, rows, MIRROR_NONE, stencil_row), (struct range){0, rows}, SELL_STENCIL);
}

static bool stencil_with_ghosts(struct trial *trial)
{
    const int64_t rows = trial->target.shape.rows;
    return check(trial, build(rows, rows + 400, MIRROR_NONE, stencil_row), (struct range){50, rows + 50}, SELL_STENCIL);
}

static bool band(struct trial *trial)
{
    const int64_t rows = trial->target.shape.rows;
    return check(trial, build(rows, rows, MIRROR_SAME, band_row), (struct range){0, rows}, SELL_BAND) &&
           check(trial, build(rows, rows, MIRROR_SAME, wide_band_row), (struct range){0, rows}, SELL_BAND);
}

static bool diagonals(struct trial *trial)
{
    const int64_t rows = trial->target.shape.rows;
    return check(trial, build(rows, rows, MIRROR_NONE, band_row), (struct range){0, rows}, SELL_DIAGONALS);
}

static bool windows(struct trial *trial)
{
    const int64_t rows = trial->target.shape.rows;
    return check(trial, build(rows, 63000, MIRROR_NONE, near_row), (struct range){0, 63000}, SELL_WINDOWS) &&
           check(trial, build(rows, FAR, MIRROR_NONE, clustered_row), (struct range){0, FAR}, SELL_WINDOWS) &&
           check(trial, build(rows, FAR, MIRROR_NONE, clustered_row), (struct range){4000, 204000}, SELL_WINDOWS);
}

static bool indexed(struct trial *trial)
{
    const int64_t rows = trial->target.shape.rows;
    return check(trial, build(rows, FAR, MIRROR_NONE, scattered_row), (struct range){0, FAR}, SELL_INDEXED) &&
           check(trial, build(rows, FAR, MIRROR_NONE, scattered_row), (struct range){0, 200000}, SELL_INDEXED);
}

/* Stretches of every kind of row, empty and long ones among them. */
static bool mixed(struct trial *trial)
{
    const int64_t rows = trial->target.shape.rows;
    uint32_t encodings = 0;
    starcg_matrix *const matrix = random_matrix(rows, rows + 300, trial->target.shape.type);
    const bool right = check_product(trial, &matrix->csr, (struct range){0, rows + 300}, false, &encodings);
    starcg_matrix_free(matrix);
    return right;
}

static bool large(struct trial *trial)
{
    trial->target.shape.rows = 530001;
    EXPECT(stencil(trial));
    trial->target.shape.rows = 150001;
    return band(trial);
}

static bool stays_in_its_rows(struct trial *trial, starcg_matrix *matrix)
{
    enum { BAD = 777 };
    const starcg_type type = trial->target.shape.type;
    const struct vector y = output_vector(trial, type, matrix->csr.rows);
    void *const x = scratch(trial, matrix->csr.cols, type_size(type));
    starcg_sparse *sparse = NULL;
    bool contained = true;
    set_vector_element(type, x, BAD, (starcg_scalar){NAN, 0});
    MUST(starcg_sparse_create(matrix, type, &sparse));
    MUST(starcg_spmv(sparse, (starcg_scalar){1, 0}, handle_with(trial, x, matrix->csr.cols, type_size(type)),
                     (starcg_scalar){0, 0}, NULL, y.handle));
    const void *const found = data_acquire(y.handle, STARPU_R);
    for (int64_t row = 0; row < matrix->csr.rows; row++)
        contained =
            contained && (isnan(vector_element(type, found, row).re) != 0) == (csr_find(&matrix->csr, row, BAD) >= 0);
    starpu_data_release(y.handle);
    starcg_sparse_free(sparse);
    starcg_matrix_free(matrix);
    return contained;
}

static bool not_a_number(struct trial *trial)
{
    const int64_t rows = trial->target.shape.rows;
    return stays_in_its_rows(trial, build(rows, rows, MIRROR_NONE, stencil_row)) &&
           stays_in_its_rows(trial, build(rows, rows, MIRROR_SAME, band_row)) &&
           stays_in_its_rows(trial, build(rows, rows, MIRROR_NONE, band_row));
}

static bool takes_at_most(starcg_matrix *matrix, double bytes_per_entry)
{
    struct sell_size exact, sampled;
    MUST(sell_measure(&matrix->csr, own_range(matrix), STARCG_DOUBLE, is_exactly_hermitian(&matrix->csr), false,
                      &exact));
    MUST(sell_measure(&matrix->csr, own_range(matrix), STARCG_DOUBLE, is_exactly_hermitian(&matrix->csr), true,
                      &sampled));
    const double entries = (double)matrix->csr.starts[matrix->csr.rows];
    tap_note("%.2f bytes for each entry, and %.2f from a sample", exact.bytes / entries, sampled.bytes / entries);
    starcg_matrix_free(matrix);
    return exact.bytes <= bytes_per_entry * entries && fabs(sampled.bytes - exact.bytes) <= 0.3 * entries;
}

int main(void)
{
    trials_start();
    run_trials("stencil", stencil);
    run_trials_of_size("stencil beside ghosts", stencil_with_ghosts, 3001);
    run_trials("band", band);
    run_trials_of_size("diagonals", diagonals, 3001);
    run_trials_of_size("windows", windows, 1001);
    run_trials_of_size("indexed", indexed, 1001);
    run_trials("all in one block", mixed);
    run_trials_of_size("a NaN stays in the rows that read it", not_a_number, 2000);
    run_costly_trial("a large stencil, and more patterns than are shared", large);
    tap_result(takes_at_most(generated_matrix("gen:poisson7:40"), 0.2), "a stencil takes next to nothing");
    tap_result(takes_at_most(generated_matrix("gen:diffusion7:40"), 5.1),
               "a symmetric band takes about half of its values");
    tap_result(takes_at_most(generated_matrix("gen:mesh:30"), 11), "a mesh takes two bytes for a column");
    tap_result(takes_at_most(random_definite_matrix(20000, false), 12), "dense rows cost their own length only");
    return trials_done();
}
