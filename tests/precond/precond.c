/* The built-in preconditioners as operators, and what they keep when the values change. */
#include <math.h>

#include "blocks/transfer.h"
#include "solver/needs.h"
#include "sparse/array.h"
#include "tests/support/laplacians.h"
#include "tests/support/solving.h"

enum { MOST_ROWS = 27000 };

/* z = M r through the solver's own steps, in complex double whatever the solver's type. */
static void apply(starcg_solver *solver, starcg_type type, const double complex *r, double complex *z)
{
    const struct cg *const cg = &solver->setup.cg;
    bool in_range = false;
    MUST(solver_prepare(solver, type, 1));
    MUST(load_vectors(&cg->layout, STARCG_COMPLEX_DOUBLE,
                      &(struct caller_vector){.elements = (void *)r, .factor = {1, 1}}, cg->r));
    *(struct cg_state *)data_acquire(cg->reduction.state, STARPU_W) = (struct cg_state){.sums = {1000}};
    starpu_data_release(cg->reduction.state);
    precond_apply(cg->built_in, cg->reduction.state, cg->r, cg->z);
    MUST(builder_flush(cg->layout.builder));
    MUST(store_vectors(&cg->layout, cg->z, STARCG_COMPLEX_DOUBLE,
                       &(struct caller_vector){.elements = z, .factor = {1, 1}}, &in_range));
    builder_wait(cg->layout.builder);
    MUST(solver_leave(solver, STARCG_OK));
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

/* The larger matrix has levels that are visited twice, and a hub that is too long for a GPU's setup. */
static bool all_are_hermitian_and_positive(const char *device)
{
    static const char *const kinds[] = {"amg", "ic", "chebyshev"};
    random_seed(3);
    for (starcg_type type = 0; type < (starcg_type)TYPE_COUNT; type++) {
        starcg_matrix *const matrix = random_laplacian(type == STARCG_DOUBLE ? 160 : 50, type_is_complex(type));
        starcg_solver *const solver = SOLVER(matrix, "device", device, "blocks", type % 3 == 0 ? "3" : "auto");
        MUST(starcg_init(strcmp(device, "cuda") == 0 ? 0 : 2, strcmp(device, "cpu") != 0));
        for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
            MUST(starcg_solver_set(solver, "precond", kinds[i]));
            EXPECT(is_hermitian_and_positive(solver, type));
            EXPECT(i > 0 || type != STARCG_DOUBLE || solver->setup.precond.hierarchy.count >= 4);
            EXPECT(i > 0 || solver->setup.precond.hierarchy.built_on_gpu ==
                                (strcmp(device, "cpu") != 0 && type != STARCG_DOUBLE));
        }
        starcg_solver_free(solver);
        starcg_matrix_free(matrix);
        MUST(starcg_finalize());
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
            EXPECT(cabs(m[column][N + row] / m[column][column] - solver_scale(solver) * (value.re + value.im * I)) <
                   1e-12);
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
    on_each_device("each is Hermitian and positive definite, in each type", all_are_hermitian_and_positive);
    on_each_device("ic equals the matrix on its pattern", ic_matches_the_pattern);
    on_each_device("amg keeps all, its aggregates or nothing", keeps_what_it_is_told);
    tap_result(takes_arrays_and_gives_them_up(), "modes are given, refused and taken away");
    return tap_done();
}
