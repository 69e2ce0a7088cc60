/* The built-in preconditioners as operators, and what they keep when the values change. */
#include <math.h>

#include "precond/cholesky/loader.h"
#include "solver/solver.h"
#include "sparse/array.h"
#include "tests/support/laplacians.h"
#include "tests/support/solving.h"

enum { MOST_ROWS = 27000 };

static bool is_available(const struct precond_type *precond)
{
    return !precond->direct || cholesky_module_exists();
}

/* z = M r, in complex double whatever the solver's type. */
static void apply(starcg_solver *solver, starcg_type type, const double complex *r, double complex *z)
{
    static double complex in[MOST_ROWS], out[MOST_ROWS];
    const int64_t rows = solver->matrix->csr.rows;
    for (int64_t i = 0; i < rows; i++)
        set_vector_element(type, in, i, (starcg_scalar){creal(r[i]), cimag(r[i])});
    MUST(starcg_solver_precondition(solver, type, 1, in, rows, out, rows));
    for (int64_t i = 0; i < rows; i++)
        z[i] = (double complex)wide_of(vector_element(type, out, i));
}

static double complex inner(const double complex *u, const double complex *v, int64_t rows)
{
    double complex sum = 0;
    for (int64_t i = 0; i < rows; i++)
        sum += conj(u[i]) * v[i];
    return sum;
}

/* On noise, and on noise around a constant and around alternating signs. */
static bool is_hermitian_and_positive(starcg_solver *solver, starcg_type type)
{
    static double complex u[2][MOST_ROWS], m_u[2][MOST_ROWS];
    const int64_t rows = solver->matrix->csr.rows;
    for (int32_t round = 0; round < 4; round++) {
        const int32_t now = round % 2;
        for (int64_t i = 0; i < rows; i++)
            u[now][i] = (round == 2 ? 1 - 2 * (double)(i % 2) : round == 1) + wide_of(random_scalar(type));
        apply(solver, type, u[now], m_u[now]);
        const double complex energy = inner(u[now], m_u[now], rows);
        EXPECT(creal(energy) > 0 && fabs(cimag(energy)) <= 1e-5 * creal(energy));
        EXPECT(round == 0 || cabs(inner(u[0], m_u[1], rows) - inner(m_u[0], u[1], rows)) <=
                                 1e-5 * sqrt(creal(inner(u[0], m_u[0], rows)) * creal(inner(u[1], m_u[1], rows))));
    }
    return true;
}

/* M (a u + b v) = a M u + b M v, with factors that are far apart in size. */
static bool is_linear(starcg_solver *solver, starcg_type type)
{
    static double complex u[3][MOST_ROWS], m_u[3][MOST_ROWS];
    const int64_t rows = solver->matrix->csr.rows;
    const double complex a = 1e6 * wide_of(random_scalar(type)), b = wide_of(random_scalar(type));
    for (int64_t i = 0; i < rows; i++) {
        u[0][i] = 0x1p-20 * wide_of(random_scalar(type));
        u[1][i] = wide_of(random_scalar(type));
        u[2][i] = a * u[0][i] + b * u[1][i];
    }
    for (int32_t i = 0; i < 3; i++)
        apply(solver, type, u[i], m_u[i]);
    const double size = creal(inner(m_u[2], m_u[2], rows));
    for (int64_t i = 0; i < rows; i++)
        m_u[2][i] -= a * m_u[0][i] + b * m_u[1][i];
    EXPECT(size > 0 && creal(inner(m_u[2], m_u[2], rows)) <= 1e-8 * size);
    return true;
}

/* The larger matrix has levels that are visited twice, and a hub, whose product a GPU's setup forms apart. */
static bool all_have_their_properties(const char *device)
{
    random_seed(3);
    for (starcg_type type = 0; type < (starcg_type)TYPE_COUNT; type++) {
        starcg_matrix *const matrix = random_laplacian(type == STARCG_DOUBLE ? 160 : 50, type_is_complex(type));
        starcg_solver *const solver = SOLVER(matrix, "device", device, "blocks", type % 3 == 0 ? "3" : "auto");
        MUST(starcg_init(strcmp(device, "cuda") == 0 ? 0 : 2, strcmp(device, "cpu") != 0));
        for (int32_t i = 0; precond_at(i) != NULL; i++) {
            if (!is_available(precond_at(i)))
                continue;
            MUST(starcg_solver_set(solver, "precond", precond_at(i)->name));
            EXPECT(is_hermitian_and_positive(solver, type) && is_linear(solver, type));
            if (precond_at(i) != &precond_amg)
                continue;
            const struct linop_facts *const facts = &solver->setup.m->facts;
            EXPECT(type != STARCG_DOUBLE || facts->level_count >= 4);
            EXPECT((strstr(facts->note, "GPU") != NULL) == (strcmp(device, "cpu") != 0));
        }
        starcg_solver_free(solver);
        starcg_matrix_free(matrix);
        MUST(starcg_finalize());
    }
    return true;
}

/* On a matrix that is nearly its diagonal, all but `none` nearly invert it, with a positive sign. Eleven columns make
 * two groups, one column is zero, and the rows are reordered. */
static bool approximate_the_inverse(const char *device)
{
    enum { N = 700, COLUMNS = 11, LD = N + 3 };
    static double r[COLUMNS][LD], z[COLUMNS][LD], values[2 * N];
    static int32_t rows[2 * N], columns[2 * N];
    for (int32_t constant = 0; constant < 2; constant++) {
        starcg_matrix *matrix = NULL;
        for (int32_t i = 0; i < N; i++) {
            rows[i] = columns[i] = i;
            rows[N + i] = (int32_t)max64(i, (i + 311) % N);
            columns[N + i] = (int32_t)min64(i, (i + 311) % N);
            values[i] = constant ? -3e40 : 1e-30 * (1 + i % 7);
            values[N + i] = 1e-3 * values[i] / 7;
            for (int32_t column = 0; column < COLUMNS; column++)
                r[column][i] = column * (1.5 + random_real());
        }
        MUST(starcg_matrix_from_coo(N, N, 2 * (int64_t)N, rows, columns, STARCG_DOUBLE, values, STARCG_ONE_TRIANGLE,
                                    &matrix));
        for (int32_t i = 0; precond_at(i) != NULL; i++) {
            if (!is_available(precond_at(i)))
                continue;
            starcg_solver *const solver =
                SOLVER(matrix, "device", device, "precond", precond_at(i)->name, "reorder", "rcm");
            const bool none = precond_at(i) == &precond_none, exact = none || precond_at(i) == &precond_jacobi;
            MUST(starcg_solver_precondition(solver, STARCG_DOUBLE, COLUMNS, r, LD, z, LD));
            for (int32_t at = 0; at < COLUMNS * N; at++) {
                const double expected = r[at / N][at % N] / (none ? 1 : fabs(values[at % N]));
                EXPECT(fabs(z[at / N][at % N] - expected) <= (exact ? 1e-15 : 0.7) * expected);
            }
            EXPECT(refused(starcg_solver_precondition(solver, STARCG_DOUBLE, 1, r, LD, r, LD), "overlap"));
            starcg_solver_free(solver);
        }
        starcg_matrix_free(matrix);
    }
    return true;
}

/* The defining property: L D L' equals A wherever A has an entry. So M's inverse does, which elimination finds here. */
static bool ic_matches_the_pattern(const char *device)
{
    enum { SIDE = 8, N = SIDE * SIDE };
    static double complex m[N][2 * N], unit[N];
    starcg_matrix *const matrix = random_definite_matrix(N, true);
    starcg_solver *const solver = SOLVER(matrix, "device", device, "precond", "ic", "blocks", "1");
    for (int64_t j = 0; j < N; j++) {
        memset(m[j], 0, sizeof m[j]);
        unit[j] = m[j][N + j] = 1;
        apply(solver, STARCG_COMPLEX_DOUBLE, unit, m[j]);
        unit[j] = 0;
    }
    for (int64_t k = 0; k < N; k++)
        for (int64_t i = 0; i < N; i++) {
            const double complex factor = i == k ? 0 : m[i][k] / m[k][k];
            for (int64_t j = 0; j < 2 * (int64_t)N; j++)
                m[i][j] -= factor * m[k][j];
        }
    for (int64_t row = 0; row < N; row++)
        for (int64_t at = matrix->csr.starts[row], column; at < matrix->csr.starts[row + 1]; at++) {
            const starcg_scalar value = csr_value(&matrix->csr, at);
            column = matrix->csr.columns[at];
            EXPECT(cabs(m[column][N + row] / m[column][column] - (value.re + value.im * I)) < 1e-12);
        }
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return true;
}

struct solved {
    double iterations, coarse_rows;
};

static struct solved solve_ones(starcg_solver *solver)
{
    static double b[MOST_ROWS], x[MOST_ROWS];
    const int64_t rows = solver->matrix->csr.rows;
    for (int64_t i = 0; i < rows; i++)
        b[i] = 1;
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, rows, x, rows, 0));
    MUST(real_residual(solver->matrix, b, x) > 1e-8);
    return (struct solved){number(solver, "iterations", 0), number(solver, "level_rows", 1)};
}

static bool keeps_what_it_is_told(const char *device)
{
    starcg_matrix *const first = generated_matrix("gen:poisson7:24"), *const second =
                                                                          generated_matrix("gen:diffusion7:24");
    starcg_solver *const solver = SOLVER(first, "device", device, "precond", "amg"), *const fresh = SOLVER(
                                                                                         second, "device", device,
                                                                                         "precond", "amg");
    const struct solved before = solve_ones(solver), afresh = solve_ones(fresh);
    struct solved after[3];
    static const starcg_keep keeps[] = {STARCG_KEEP_PRECONDITIONER, STARCG_KEEP_AGGREGATES, STARCG_KEEP_NOTHING};
    for (int32_t i = 0; i < 3; i++) {
        for (int32_t twice = 0; twice < 2; twice++)
            MUST(starcg_solver_update_values(solver, STARCG_DOUBLE, second->csr.starts[second->csr.rows],
                                             second->csr.values, keeps[i]));
        after[i] = solve_ones(solver);
    }
    EXPECT(after[0].coarse_rows == before.coarse_rows && after[1].coarse_rows == before.coarse_rows);
    EXPECT(after[1].iterations < after[0].iterations && before.coarse_rows != afresh.coarse_rows);
    EXPECT(after[2].iterations == afresh.iterations && after[2].coarse_rows == afresh.coarse_rows);
    starcg_solver_free(solver);
    starcg_solver_free(fresh);
    starcg_matrix_free(first);
    starcg_matrix_free(second);
    return true;
}

static bool takes_arrays_and_gives_them_up(void)
{
    starcg_matrix *const matrix = generated_matrix("gen:poisson5:30");
    starcg_solver *const solver = SOLVER(matrix, "precond", "amg");
    starcg_array *modes = NULL;
    MUST(starcg_array_create(STARCG_DOUBLE, matrix->csr.rows, 2, &modes));
    for (int64_t i = 0; i < 2 * matrix->csr.rows; i++)
        modes->values[i] = i < matrix->csr.rows ? 1 : (double)(i % 30);
    const struct solved plain = solve_ones(solver);
    EXPECT(refused(starcg_solver_set_array(solver, "modes", modes), "near-nullspace"));
    EXPECT(refused(starcg_solver_set_array(solver, "coordinates", modes), "2 unknowns to a node"));
    MUST(starcg_solver_set_array(solver, "near-nullspace", modes));
    modes->values[5] = NAN;
    EXPECT(refused(starcg_solver_set_array(solver, "near-nullspace", modes), "row 6 of column 1"));
    starcg_array_free(modes);
    EXPECT(solve_ones(solver).coarse_rows == 2 * plain.coarse_rows);
    MUST(starcg_solver_set_array(solver, "near-nullspace", NULL));
    EXPECT(solve_ones(solver).coarse_rows == plain.coarse_rows);
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return true;
}

int main(void)
{
    on_each_device("each is linear, Hermitian and positive definite, in each type", all_have_their_properties);
    on_each_device("each approximates the inverse, in the caller's units", approximate_the_inverse);
    on_each_device("ic equals the matrix on its pattern", ic_matches_the_pattern);
    on_each_device("amg keeps all, its aggregates or nothing", keeps_what_it_is_told);
    tap_result(takes_arrays_and_gives_them_up(), "modes are given, refused and taken away");
    return tap_done();
}
