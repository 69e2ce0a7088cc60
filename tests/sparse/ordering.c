/* A badly numbered matrix is renumbered, and nothing that the caller sees is. */
#include <math.h>
#include <starcg/operations.h>

#include "sparse/assemble.h"
#include "sparse/ordering.h"
#include "tests/support/laplacians.h"
#include "tests/support/solving.h"
#include "tests/support/tap.h"

enum { MOST_ROWS = 42 * 42 * 42 };

static int32_t shuffle[MOST_ROWS];

/* With every so many rows made Dirichlet rows, unless that is 0. */
static starcg_matrix *shuffled(const char *source, int64_t dirichlet)
{
    starcg_matrix *given = NULL, *matrix = NULL;
    MUST(starcg_matrix_read(source, NULL, &given));
    struct triplets entries = {.rows = given->csr.rows, .cols = given->csr.cols, .parts = 1};
    for (int32_t i = 0; i < given->csr.rows; i++) {
        const int64_t other = random_below(i + 1);
        shuffle[i] = shuffle[other];
        shuffle[other] = i;
    }
    for (int64_t row = 0; row < given->csr.rows; row++)
        for (int64_t at = given->csr.starts[row]; at < given->csr.starts[row + 1]; at++)
            if (dirichlet == 0 || row % dirichlet != 0 || given->csr.columns[at] == row)
                MUST(triplets_add(&entries, shuffle[row], shuffle[given->csr.columns[at]], csr_value(&given->csr, at)));
    struct csr csr;
    MUST(assemble_csr(&entries, &csr) || matrix_create(csr, &matrix));
    triplets_free(&entries);
    starcg_matrix_free(given);
    return matrix;
}

/* The mean distance of an entry from the diagonal; negative unless the order is a permutation. */
static double spread(const starcg_matrix *matrix, const struct ordering *ordering)
{
    double sum = 0;
    for (int64_t row = 0; row < matrix->csr.rows; row++) {
        if (ordering->order[ordering->places[row]] != row)
            return -1;
        for (int64_t at = matrix->csr.starts[row]; at < matrix->csr.starts[row + 1]; at++)
            sum += abs(ordering->places[row] - ordering->places[matrix->csr.columns[at]]);
    }
    return sum / (double)matrix->csr.starts[matrix->csr.rows];
}

static bool gathers(const char *source, int64_t dirichlet, enum reorder_choice method, double most)
{
    starcg_matrix *const matrix = shuffled(source, dirichlet);
    struct ordering ordering;
    MUST(ordering_create(&matrix->csr, 1, method, &ordering));
    const double found = ordering.order != NULL ? spread(matrix, &ordering) : -1;
    ordering_free(&ordering);
    starcg_matrix_free(matrix);
    tap_note("spread %g", found);
    return found >= 0 && found <= most;
}

/* The solid's nodes are shuffled whole. */
static bool keeps_nodes_together(enum reorder_choice method)
{
    enum { NODES = 29 * 29 * 29 };
    static int32_t order[3 * NODES], places[3 * NODES];
    starcg_matrix *const solid = generated_matrix("gen:elasticity:29"), *matrix = NULL;
    struct ordering ordering;
    struct csr csr;
    for (int32_t row = 0; row < 3 * NODES; row++)
        places[order[row] = row / 3 * 7919 % NODES * 3 + row % 3] = row;
    MUST(ordering_apply(&(struct ordering){REORDER_RCM, order, places}, &solid->csr, &csr) ||
         matrix_create(csr, &matrix));
    MUST(ordering_create(&matrix->csr, 3, method, &ordering));
    EXPECT(ordering.order != NULL);
    for (int32_t row = 0; row < 3 * NODES; row++)
        EXPECT(ordering.order[row] == ordering.order[row - row % 3] + row % 3 && ordering.order[row] % 3 == row % 3);
    const double found = spread(matrix, &ordering);
    tap_note("spread %g", found);
    ordering_free(&ordering);
    starcg_matrix_free(matrix);
    starcg_matrix_free(solid);
    return found >= 0 && found < 3 * 3 * 29 * 29;
}

/* A star's centre has a row whose columns need three digits of the radix sort. Each value names its column. */
static bool moves_a_hub(void)
{
    static int32_t order[MOST_ROWS], places[MOST_ROWS];
    struct triplets entries = {.rows = MOST_ROWS, .cols = MOST_ROWS, .parts = 1};
    struct csr star, moved;
    for (int32_t i = 0; i < MOST_ROWS; i++) {
        places[order[i] = (int32_t)((int64_t)i * 7919 % MOST_ROWS)] = i;
        MUST(triplets_add(&entries, 0, i, (starcg_scalar){i + 1, 0}));
    }
    MUST(assemble_csr(&entries, &star) ||
         ordering_apply(&(struct ordering){REORDER_RCM, order, places}, &star, &moved));
    EXPECT(moved.starts[1] == MOST_ROWS);
    for (int32_t i = 0; i < MOST_ROWS; i++)
        EXPECT(moved.columns[i] == i && moved.values[i] == order[i] + 1);
    triplets_free(&entries);
    csr_free(&star);
    csr_free(&moved);
    return true;
}

static bool is_left_alone(starcg_matrix *matrix)
{
    struct ordering ordering;
    MUST(ordering_create(&matrix->csr, 1, REORDER_AUTO, &ordering));
    const bool kept = ordering.order == NULL;
    ordering_free(&ordering);
    starcg_matrix_free(matrix);
    return kept;
}

static bool leaves_what_it_cannot_improve(void)
{
    static const char *const sources[] = {"gen:mesh:42", "gen:poisson7:42", "gen:elasticity:29"};
    starcg_matrix *matrix = NULL;
    struct triplets entries = {.rows = MOST_ROWS, .cols = MOST_ROWS, .parts = 1, .mirror = MIRROR_SAME};
    for (int32_t i = 0; i < 3; i++) {
        MUST(starcg_matrix_read(sources[i], NULL, &matrix));
        EXPECT(is_left_alone(matrix));
    }
    for (int64_t i = 0; i < 6 * (int64_t)MOST_ROWS; i++)
        MUST(triplets_add(&entries, i / 6, random_below(MOST_ROWS), (starcg_scalar){1, 0}));
    MUST(assemble(&entries, &matrix));
    triplets_free(&entries);
    return is_left_alone(matrix);
}

static bool is_near(const double *found, const double *wanted, int64_t count, double factor)
{
    for (int64_t i = 0; i < count; i++)
        EXPECT(fabs(found[i] - factor * wanted[i]) < 1e-7);
    return true;
}

static bool solves_each_way(starcg_solver *solver, const starcg_matrix *matrix, const char *method)
{
    enum { ROWS = 22 * 22 * 22 };
    static double wanted[2 * ROWS], b[2 * ROWS], x[2 * ROWS], doubled[7 * ROWS];
    const char *used = "";
    starpu_data_handle_t b_handle = NULL, x_handle = NULL;
    for (int64_t i = 0; i < 2 * ROWS; i++)
        wanted[i] = random_real();
    for (int64_t i = 0; i < 2 * ROWS; i++)
        b[i] = csr_row_product(&matrix->csr, i % ROWS, STARCG_DOUBLE, wanted + i / ROWS * ROWS).re;
    MUST(starcg_solve(solver, STARCG_DOUBLE, 2, b, ROWS, x, ROWS, 0) ||
         starcg_solver_text(solver, "ordering", 0, &used));
    EXPECT(strcmp(used, method) == 0 && is_near(x, wanted, 2 * ROWS, 1));

    double iterations = -1;
    MUST(starcg_solve(solver, STARCG_DOUBLE, 2, b, ROWS, x, ROWS, STARCG_USE_GUESS) ||
         starcg_solver_number(solver, "iterations", 1, &iterations));
    EXPECT(iterations == 0);

    for (int64_t at = 0; at < matrix->csr.starts[ROWS]; at++)
        doubled[at] = 2 * matrix->csr.values[at];
    MUST(starcg_solver_update_values(solver, STARCG_DOUBLE, matrix->csr.starts[ROWS], doubled, STARCG_KEEP_NOTHING));
    starpu_vector_data_register(&b_handle, STARPU_MAIN_RAM, (uintptr_t)b, 2 * ROWS, sizeof *b);
    starpu_vector_data_register(&x_handle, STARPU_MAIN_RAM, (uintptr_t)x, 2 * ROWS, sizeof *x);
    MUST(starcg_solve_handles(solver, STARCG_DOUBLE, b_handle, x_handle, 0));
    starpu_data_unregister(b_handle);
    starpu_data_unregister(x_handle);
    return is_near(x, wanted, 2 * ROWS, 0.5);
}

static bool keeps_the_callers_order(const char *method, int64_t dirichlet)
{
    starcg_matrix *const matrix = shuffled("gen:poisson7:22", dirichlet);
    starcg_solver *solver = NULL;
    MUST(starcg_solver_create(matrix, NULL, &solver) || starcg_solver_set(solver, "reorder", method) ||
         starcg_solver_set(solver, "blocks", "3") || starcg_solver_set(solver, "rtol", "1e-11"));
    const bool passed = solves_each_way(solver, matrix, method);
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return passed;
}

/* A 27-point grid, numbered as a mesh that was refined twice: coarse points come before the ones between them. */
static starcg_matrix *refined_grid(void)
{
    enum { SIDE = 48, POINTS = SIDE * SIDE * SIDE };
    static int32_t order[POINTS], places[POINTS];
    starcg_matrix *given = NULL, *matrix = NULL;
    int32_t count = 0;
    struct csr csr;
    for (int32_t kind = 0; kind < 64; kind++)
        for (int32_t i = 0; i < POINTS; i++)
            if (i % 4 + i / SIDE % 4 * 4 + i / SIDE / SIDE % 4 * 16 == kind)
                order[places[i] = count++] = i;
    MUST(starcg_matrix_read("gen:poisson27:48", NULL, &given));
    MUST(ordering_apply(&(struct ordering){REORDER_RCM, order, places}, &given->csr, &csr) ||
         matrix_create(csr, &matrix));
    starcg_matrix_free(given);
    return matrix;
}

static bool reorders_a_refined_mesh(void)
{
    static double b[48 * 48 * 48] = {1}, x[48 * 48 * 48];
    starcg_matrix *const matrix = refined_grid();
    starcg_solver *const solver = SOLVER(matrix, "device", "cpu");
    const char *used = "";
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, matrix->csr.rows, x, matrix->csr.rows, 0));
    MUST(starcg_solver_text(solver, "ordering", 0, &used));
    const bool passed = strcmp(used, "rcm") == 0 && real_residual(matrix, b, x) < 1.01e-8;
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return passed;
}

int main(void)
{
    MUST(starcg_init(2, 0));
    tap_result(gathers("gen:mesh:42", 0, REORDER_AUTO, 42 * 42), "a shuffled mesh is found, and becomes a band");
    tap_result(gathers("gen:poisson5:100", 0, REORDER_RCM, 60), "a shuffled plane becomes its diagonals");
    tap_result(gathers("gen:poisson5:100", 37, REORDER_RCM, 70), "also with a pattern that is not symmetric");
    tap_result(gathers("gen:poisson5:100", 1, REORDER_RCM, 0), "and with no edges at all");
    tap_result(keeps_nodes_together(REORDER_AUTO) && keeps_nodes_together(REORDER_RCM), "a solid's nodes stay whole");
    tap_result(moves_a_hub(), "a long row is sorted anew");
    tap_result(reorders_a_refined_mesh(), "a mesh that was refined without renumbering is reordered for the cores");
    tap_result(leaves_what_it_cannot_improve(), "good numberings and a random graph are left alone");
    tap_result(keeps_the_callers_order("rcm", 0), "b, x, guesses, new values and handles are in the caller's order");
    tap_result(keeps_the_callers_order("rcm", 5), "also with Dirichlet rows");
#ifdef HAVE_METIS
    tap_result(gathers("gen:mesh:42", 0, REORDER_METIS, 42 * 42) && keeps_the_callers_order("metis", 5) &&
                   keeps_nodes_together(REORDER_METIS),
               "METIS");
#else
    tap_skip("METIS", "no METIS");
#endif
    MUST(starcg_finalize());
    return tap_done();
}
