/* STARCG_BORROW and STARCG_BY_COLUMNS. Lent arrays lie in read-only pages, so a write or a free would end the test. */
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/laplacians.h"
#include "tests/support/solving.h"

enum { SIDE = 30, ROWS = SIDE * SIDE, MOST_ENTRIES = 12 * ROWS };

static double b[ROWS], x[ROWS], expected[ROWS];

/* A read-only copy that ends where an unreadable page begins. */
static const void *lend(const void *bytes, size_t size)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), room = (size + page - 1) / page * page;
    char *const pages = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(pages == MAP_FAILED);
    memcpy(pages + room - size, bytes, size);
    MUST(mprotect(pages, room, PROT_READ) || mprotect(pages + room, page, PROT_NONE));
    return pages + room - size;
}

struct arrays {
    const int32_t *starts, *indices;
    const double *values;
};

static struct arrays lend_rows(const struct csr *csr)
{
    static int32_t starts[ROWS + 1];
    const size_t count = (size_t)csr->starts[csr->rows];
    for (int64_t row = 0; row <= csr->rows; row++)
        starts[row] = (int32_t)csr->starts[row];
    return (struct arrays){lend(starts, (size_t)(csr->rows + 1) * sizeof *starts),
                           lend(csr->columns, count * sizeof *csr->columns),
                           lend(csr->values, count * (size_t)csr->parts * sizeof *csr->values)};
}

static starcg_matrix *matrix_of(int64_t rows, int64_t cols, struct arrays arrays, starcg_type type, uint32_t flags)
{
    starcg_matrix *matrix = NULL;
    MUST(starcg_matrix_from_csr(rows, cols, arrays.starts, arrays.indices, type, arrays.values, flags, &matrix));
    return matrix;
}

/* Solves, and solves again with each value doubled; x is the sum of the two. */
static void solve_twice(starcg_matrix *matrix, const char *precond, const char *reorder, double *sum)
{
    static double doubled[MOST_ENTRIES], second[ROWS];
    const int64_t count = matrix->csr.starts[ROWS];
    starcg_solver *const solver = SOLVER(matrix, "precond", precond, "reorder", reorder);
    for (int64_t at = 0; at < count; at++)
        doubled[at] = 2 * matrix->csr.values[at];
    starcg_matrix_free(matrix);
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, sum, ROWS, 0));
    MUST(starcg_solver_update_values(solver, STARCG_DOUBLE, count, doubled, STARCG_KEEP_NOTHING));
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, ROWS, second, ROWS, 0));
    for (int64_t row = 0; row < ROWS; row++)
        sum[row] += second[row];
    starcg_solver_free(solver);
}

static bool solves_in_place(uint32_t flags, const char *precond, const char *reorder)
{
    starcg_matrix *const own = random_laplacian(SIDE, false);
    const struct arrays arrays = lend_rows(&own->csr);
    starcg_matrix *const lent = matrix_of(ROWS, ROWS, arrays, STARCG_DOUBLE, STARCG_BORROW | flags);
    const bool in_place = lent->csr.columns == arrays.indices && lent->csr.values == arrays.values;
    starcg_matrix_free(own);
    solve_twice(matrix_of(ROWS, ROWS, arrays, STARCG_DOUBLE, 0), precond, reorder, expected);
    solve_twice(lent, precond, reorder, x);
    EXPECT(in_place && memcmp((void *)x, (void *)expected, sizeof x) == 0);
    return true;
}

/* Whether the matrix is the transpose of `given`, entry by entry. */
static bool is_transpose(const struct csr *matrix, const struct csr *given)
{
    EXPECT(matrix->rows == given->cols && matrix->starts[matrix->rows] == given->starts[given->rows]);
    for (int64_t row = 0; row < given->rows; row++)
        for (int64_t at = given->starts[row]; at < given->starts[row + 1]; at++) {
            const int64_t image = csr_find(matrix, given->columns[at], row);
            EXPECT(image >= 0 && csr_value(matrix, image).re == csr_value(given, at).re &&
                   csr_value(matrix, image).im == csr_value(given, at).im);
        }
    return true;
}

static bool columns_give_the_transpose(starcg_matrix *given)
{
    const struct csr *const csr = &given->csr;
    starcg_matrix *const matrix =
        matrix_of(csr->cols, csr->rows, lend_rows(csr), csr->parts == 2 ? STARCG_COMPLEX_DOUBLE : STARCG_DOUBLE,
                  STARCG_BORROW | STARCG_BY_COLUMNS);
    const bool passed = is_transpose(&matrix->csr, csr);
    starcg_matrix_free(matrix);
    starcg_matrix_free(given);
    return passed;
}

/* The first values are symmetric, so the columns are taken as rows. The new ones are not. */
static bool new_values_come_by_columns(void)
{
    const int32_t starts[] = {0, 2, 4}, indices[] = {0, 1, 0, 1};
    const double first[] = {4, 1, 1, 3}, second[] = {4, 2, 1, 3}, unit[] = {1, 0};
    double column[2];
    starcg_matrix *const matrix =
        matrix_of(2, 2, (struct arrays){starts, indices, first}, STARCG_DOUBLE, STARCG_BORROW | STARCG_BY_COLUMNS);
    starcg_solver *const solver = SOLVER(matrix, "method", "bicgstab");
    MUST(starcg_solver_update_values(solver, STARCG_DOUBLE, 4, second, STARCG_KEEP_NOTHING));
    MUST(starcg_solver_multiply(solver, STARCG_DOUBLE, unit, column));
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    EXPECT(column[0] == 4 && column[1] == 2);
    return true;
}

static bool copies_what_has_another_form(void)
{
    const int32_t starts[] = {0, 2, 3}, sorted[] = {0, 1, 1}, unsorted[] = {1, 0, 1};
    const int32_t starts_from_one[] = {1, 3, 4}, from_one[] = {1, 2, 2};
    const double values[] = {5, 6, 7};
    const float singles[] = {5, 6, 7};
    starcg_matrix *const made[] = {
        matrix_of(2, 2, (struct arrays){starts, unsorted, values}, STARCG_DOUBLE, STARCG_BORROW),
        matrix_of(2, 2, (struct arrays){starts_from_one, from_one, values}, STARCG_DOUBLE,
                  STARCG_BORROW | STARCG_ONE_BASED),
        matrix_of(2, 2, (struct arrays){starts, sorted, (const void *)singles}, STARCG_FLOAT, STARCG_BORROW),
        matrix_of(2, 2, (struct arrays){starts, sorted, values}, STARCG_DOUBLE, 0)};
    EXPECT(made[0]->csr.values[0] == 6 && made[0]->csr.columns[0] == 0);
    EXPECT(made[1]->csr.values == values && made[1]->csr.columns[2] == 1);
    EXPECT(made[2]->csr.columns == sorted && made[2]->csr.values[2] == 7);
    EXPECT(made[3]->csr.columns != sorted && made[3]->csr.values != values);
    for (size_t i = 0; i < 4; i++)
        starcg_matrix_free(made[i]);
    return true;
}

static bool refuses_bad_arrays(void)
{
    const int32_t starts[] = {0, 1, 2}, falling[] = {0, 2, 1}, diagonal[] = {0, 1}, outside[] = {0, 2};
    const double values[] = {1, 1}, not_finite[] = {1, NAN};
    const uint32_t flags = STARCG_BORROW | STARCG_BY_COLUMNS;
    starcg_matrix *matrix = NULL;
    EXPECT(refused(starcg_matrix_from_csr(2, 2, starts, outside, STARCG_DOUBLE, values, flags, &matrix), "entry 2"));
    EXPECT(refused(starcg_matrix_from_csr(2, 2, falling, diagonal, STARCG_DOUBLE, values, flags, &matrix), "column 2"));
    EXPECT(refused(starcg_matrix_from_coo(2, 2, 2, diagonal, diagonal, STARCG_DOUBLE, values, flags, &matrix),
                   "STARCG_BY_COLUMNS"));
    starcg_solver *solver = NULL;
    EXPECT(starcg_matrix_from_csr(2, 2, starts, diagonal, STARCG_DOUBLE, not_finite, flags, &matrix) == STARCG_OK);
    EXPECT(refused(starcg_solver_create(matrix, NULL, &solver), "finite"));
    starcg_matrix_free(matrix);
    return true;
}

int main(void)
{
    static const char *const preconditioners[] = {"jacobi", "amg", "ic", "chebyshev"};
    random_seed(11);
    for (int64_t row = 0; row < ROWS; row++)
        b[row] = random_real();
    for (size_t i = 0; i < 4; i++)
        tap_result(solves_in_place(0, preconditioners[i], i % 2 == 0 ? "rcm" : "none"),
                   "lent rows give the same bits with %s", preconditioners[i]);
    tap_result(solves_in_place(STARCG_BY_COLUMNS, "amg", "rcm"), "lent columns of a symmetric matrix do too");
    tap_result(columns_give_the_transpose(random_matrix(300, 300, STARCG_DOUBLE)), "unsymmetric columns");
    tap_result(columns_give_the_transpose(random_matrix(200, 350, STARCG_COMPLEX_DOUBLE)), "rectangular columns");
    tap_result(columns_give_the_transpose(random_laplacian(SIDE, true)), "Hermitian columns");
    tap_result(new_values_come_by_columns(), "new values come by columns");
    tap_result(copies_what_has_another_form(), "arrays of another form are copied");
    tap_result(refuses_bad_arrays(), "bad arrays are refused");
    return tap_done();
}
