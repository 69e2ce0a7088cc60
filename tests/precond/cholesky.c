/* The Cholesky preconditioner: its inverse, its two ways to solve, its orderings, and what it keeps. */
#include "precond/cholesky.h"

#include <math.h>

#include "precond/cholesky/fill_estimate.h"
#include "precond/cholesky/loader.h"
#include "solver/solver.h"
#include "tests/support/laplacians.h"
#include "tests/support/solving.h"

enum { MOST_ROWS = 4096, COLUMNS = 3 };

static struct cholesky *cholesky_of(const starcg_solver *solver)
{
    return (struct cholesky *)solver->setup.m;
}

/* The largest of |r - A z| in a row over the sum of that row's terms. */
static double backward_error(const starcg_matrix *matrix, starcg_type type, const void *r, const void *z, int64_t first)
{
    static wide x[MOST_ROWS];
    double worst = 0;
    for (int64_t i = 0; i < matrix->csr.rows; i++)
        x[i] = wide_of(vector_element(type, z, first + i));
    for (int64_t i = 0; i < matrix->csr.rows; i++) {
        long double scale = 0;
        const wide product = row_reference(&matrix->csr, i, x, &scale);
        const double error = (double)(cabsl(product - wide_of(vector_element(type, r, first + i))) / scale);
        worst = error <= worst ? worst : error;
    }
    return worst;
}

static bool inverts(starcg_matrix *matrix, starcg_type type, const char *device, const char *blocks, bool supernodal)
{
    static double complex r[COLUMNS * MOST_ROWS], z[COLUMNS * MOST_ROWS];
    const int64_t rows = matrix->csr.rows;
    starcg_solver *const solver = SOLVER(matrix, "precond", "cholesky", "device", device, "blocks", blocks, "reorder",
                                         *blocks == '1' ? "none" : "rcm");
    for (int64_t i = 0; i < COLUMNS * rows; i++)
        set_vector_element(type, r, i, random_scalar(type));
    MUST(starcg_solver_precondition(solver, type, COLUMNS, r, rows, z, rows));
    for (int32_t column = 0; column < COLUMNS; column++)
        EXPECT(backward_error(matrix, type, r, z, column * rows) <= (type_is_single(type) ? 1e-6 : 1e-13));
    const struct factorisation *const own = &cholesky_of(solver)->factorisation;
    EXPECT((own->factor.l.first_columns != NULL) == supernodal && own->shift == 0);
    EXPECT(cholesky_of(solver)->on_caller == (strcmp(device, "cpu") != 0));
    starcg_solver_free(solver);
    return true;
}

/* The small grid's factor is too sparse for supernodes. */
static bool is_the_inverse(const char *device)
{
    random_seed(1);
    for (int32_t kind = 0; kind < 4; kind++) {
        const bool is_complex = kind % 2, supernodal = kind / 2;
        starcg_matrix *const matrix = random_laplacian(supernodal ? 60 : 8, is_complex);
        for (starcg_type type = is_complex ? STARCG_COMPLEX_FLOAT : 0; type < (starcg_type)TYPE_COUNT; type++)
            EXPECT(inverts(matrix, type, device, (type + kind) % 2 ? "3" : "1", supernodal));
        starcg_matrix_free(matrix);
    }
    return true;
}

/* This is how a solver on a GPU uses the factor. The factor is that of other values, so that CG takes several
 * iterations; and the second column is zero, so that it is skipped. */
static bool the_calling_thread_gives_the_same_bits(void)
{
    static double b[COLUMNS][MOST_ROWS], x[2][COLUMNS][MOST_ROWS];
    starcg_matrix *const first = generated_matrix("gen:poisson7:12"), *const second =
                                                                          generated_matrix("gen:diffusion7:12");
    for (int64_t i = 0; i < first->csr.rows; i++)
        b[0][i] = random_real(), b[2][i] = 1;
    for (int32_t several = 0; several < 2; several++) {
        starcg_solver *const solver =
            SOLVER(second, "precond", "cholesky", "device", "cpu", "blocks", several ? "3" : "1", "batch", "8");
        double tasks[2];
        MUST(starcg_solver_set_preconditioning_matrix(solver, first));
        for (int32_t on_caller = 0; on_caller < 2; on_caller++) {
            if (on_caller)
                cholesky_of(solver)->on_caller = true;
            MUST(starcg_solve(solver, STARCG_DOUBLE, COLUMNS, b, MOST_ROWS, x[on_caller], MOST_ROWS, 0));
            tasks[on_caller] = all_tasks(solver);
        }
        EXPECT(number(solver, "iterations", 0) > 5 && (several || tasks[1] > tasks[0]));
        EXPECT(memcmp((const void *)x[0], (const void *)x[1], sizeof x[0]) == 0);
        EXPECT(real_residual(second, b[0], x[1][0]) <= 1e-8 && real_residual(second, b[2], x[1][2]) <= 1e-8);
        starcg_solver_free(solver);
    }
    starcg_matrix_free(first);
    starcg_matrix_free(second);
    return true;
}

static double iterations_for_ones(starcg_solver *solver)
{
    static double b[MOST_ROWS], x[MOST_ROWS];
    for (int64_t i = 0; i < MOST_ROWS; i++)
        b[i] = 1;
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, MOST_ROWS, x, MOST_ROWS, 0));
    MUST(real_residual(solver->matrix, b, x) > 1e-8);
    return number(solver, "iterations", 0);
}

static bool new_values_reuse_the_analysis(const char *device)
{
    starcg_matrix *const first = generated_matrix("gen:poisson7:12"), *const second =
                                                                          generated_matrix("gen:diffusion7:12");
    starcg_solver *const solver = SOLVER(first, "precond", "cholesky", "device", device);
    const int64_t count = second->csr.starts[second->csr.rows];
    EXPECT(iterations_for_ones(solver) == 1);
    MUST(starcg_solver_update_values(solver, STARCG_DOUBLE, count, second->csr.values, STARCG_KEEP_PRECONDITIONER));
    EXPECT(iterations_for_ones(solver) > 5 && cholesky_of(solver)->factorisation.count == 1);
    MUST(starcg_solver_update_values(solver, STARCG_DOUBLE, count, second->csr.values, STARCG_KEEP_NOTHING));
    EXPECT(iterations_for_ones(solver) == 1 && cholesky_of(solver)->factorisation.count == 2);
    starcg_solver_free(solver);
    starcg_matrix_free(first);
    starcg_matrix_free(second);
    return true;
}

/* Eliminates the rows one by one on a dense pattern. The counts are infinite unless the order is a permutation. */
static struct fill count_fill(const struct csr *matrix, const int64_t *order)
{
    static bool joined[MOST_ROWS][MOST_ROWS];
    static int64_t steps[MOST_ROWS];
    const int64_t rows = matrix->rows;
    struct fill fill = {0, 0};
    memset(steps, -1, sizeof steps);
    for (int64_t step = 0; step < rows; step++) {
        memset(joined[step], 0, (size_t)rows);
        steps[order[step]] = step;
    }
    for (int64_t row = 0; row < rows; row++) {
        if (steps[row] < 0)
            return (struct fill){INFINITY, INFINITY};
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++)
            joined[steps[row]][max64(steps[matrix->columns[at]], 0)] = true;
    }
    for (int64_t step = 0; step < rows; step++) {
        double count = 1;
        for (int64_t later = step + 1, parent = -1; later < rows; later++)
            if (joined[step][later]) {
                parent = parent < 0 ? later : parent;
                joined[parent][later] = true;
                count++;
            }
        fill = (struct fill){fill.entries + count, fill.operations + count * count};
    }
    return fill;
}

static bool is_within(double factor, double predicted, double counted)
{
    return predicted <= factor * counted && counted <= factor * predicted;
}

static bool orders_predict_their_fill(const char *name, double node_size)
{
    starcg_matrix *const matrix = generated_matrix(name);
    struct node_graph graph;
    struct elimination_order order = {0};
    struct fill estimate;
    MUST(node_graph_create(&matrix->csr, &graph));
    EXPECT(is_within(1.01, graph.node_size, node_size));
    MUST(try_elimination_order(&graph, MINIMUM_DEGREE, &order));
    MUST(estimate_fill(&graph, &estimate));
    const struct fill by_degree = count_fill(&matrix->csr, order.rows);
    EXPECT(is_within(1.2, order.fill.entries, by_degree.entries));
    EXPECT(is_within(1.2, order.fill.operations, by_degree.operations));
    EXPECT(is_within(3, estimate.entries, by_degree.entries) &&
           is_within(5, estimate.operations, by_degree.operations));
    MUST(try_elimination_order(&graph, NESTED_DISSECTION, &order));
    const struct fill dissected = count_fill(&matrix->csr, order.rows);
    EXPECT(order.method == NESTED_DISSECTION && dissected.operations < by_degree.operations);
    EXPECT(is_within(1.2, order.fill.operations, dissected.operations));
    elimination_order_free(&order);
    node_graph_free(&graph);
    starcg_matrix_free(matrix);
    return true;
}

int main(void)
{
    if (!cholesky_module_exists()) {
        tap_skip("cholesky", "built without CHOLMOD");
        return tap_done();
    }
    MUST(starcg_init(1, -1));
    on_each_device("it is the inverse, in each type, on several blocks and columns", is_the_inverse);
    on_each_device("new values reuse the analysis", new_values_reuse_the_analysis);
    tap_result(the_calling_thread_gives_the_same_bits(), "the calling thread solves with the same bits as a step");
    tap_result(orders_predict_their_fill("gen:poisson7:15", 1), "the orders of a grid predict their fill");
    tap_result(orders_predict_their_fill("gen:elasticity:10", 3), "so do those of a solid's compressed graph");
    MUST(starcg_finalize());
    return tap_done();
}
