/* The API on several ranks; ranks.py launches it. Every rank makes the same whole system and hands over its own rows,
 * so each can check the gathered answer with a plain product. It prints the number of checks, or the first that failed.
 */
#include <mpi.h>
#include <unistd.h>

#include "base/error.h"
#include "starcg/codelet.h"
#include "starcg/ranks.h"
#include "tests/support/failing.h"
#include "tests/support/laplacians.h"
#include "tests/support/solving.h"

enum { MOST_RANKS = 8, MOST_ROWS = 4096, COLUMNS = 2 };

static MPI_Comm comm;
static starcg_ranks *ranks;
static int rank, size, checks;

#define CHECK(condition) check_that(condition, #condition, __LINE__)

static void check_that(bool holds, const char *what, int line)
{
    checks++;
    if (holds)
        return;
    printf("rank %d, line %d: expected %s; the last error is '%s'\n", rank, line, what, starcg_last_error());
    fflush(stdout);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static bool fails(starcg_status status, const char *words)
{
    return status == STARCG_INVALID && strstr(starcg_last_error(), words) != NULL;
}

struct system {
    starcg_matrix *whole;
    starcg_type type;
    int64_t cuts[MOST_RANKS + 1], first, rows;
    int64_t starts[MOST_ROWS + 1], *columns;
    double *values;
    double b[COLUMNS * 2 * MOST_ROWS], x[COLUMNS * 2 * MOST_ROWS]; /* of all ranks, each column apart */
};

static struct system system_;

/* At random multiples, with the rank `empty` left without rows. Each row goes in backwards and from 1. */
static struct system *cut_up(starcg_matrix *whole, int64_t multiple, int empty)
{
    struct system *const system = &system_;
    starcg_matrix_free(system->whole);
    *system = (struct system){
        .whole = whole, .type = double_type(whole->csr.parts), .columns = system->columns, .values = system->values};
    for (int i = 0, left = size - (empty >= 0 && empty < size && size > 1); i < size; i++) {
        const int64_t rest = (whole->csr.rows - system->cuts[i]) / multiple;
        system->cuts[i + 1] = system->cuts[i] + multiple * (i == empty && size > 1 ? 0
                                                            : --left == 0          ? rest
                                                                                   : 1 + random_below(rest / 2));
    }
    system->first = system->cuts[rank];
    system->rows = system->cuts[rank + 1] - system->first;
    system->columns = realloc(system->columns, (size_t)whole->csr.starts[whole->csr.rows] * sizeof(int64_t));
    system->values = realloc(system->values, (size_t)whole->csr.starts[whole->csr.rows] * 2 * sizeof(double));
    MUST(system->columns == NULL || system->values == NULL || whole->csr.rows > MOST_ROWS);
    system->starts[0] = 1;
    for (int64_t row = 0, to = 0; row < system->rows; system->starts[++row] = to + 1)
        for (int64_t at = whole->csr.starts[system->first + row + 1]; at-- > whole->csr.starts[system->first + row];
             to++) {
            system->columns[to] = whole->csr.columns[at] + 1;
            set_vector_element(system->type, system->values, to, csr_value(&whole->csr, at));
        }
    for (size_t i = 0; i < sizeof system->b / sizeof *system->b; i++)
        system->b[i] = random_real();
    return system;
}

static starcg_status import(const struct system *system, starcg_matrix **matrix)
{
    return starcg_matrix_from_rows(ranks, system->rows, system->starts, system->columns, system->type, system->values,
                                   STARCG_ONE_BASED, matrix);
}

static double *own_part(const struct system *system, double *vector)
{
    return system->rows > 0 ? vector + system->first * system->whole->csr.parts : NULL;
}

static starcg_status solve(struct system *system, starcg_solver *solver, int64_t columns)
{
    memset(system->x, 0, sizeof system->x);
    return starcg_solve(solver, system->type, columns, own_part(system, system->b), MOST_ROWS,
                        own_part(system, system->x), MOST_ROWS, 0);
}

/* |b - factor A x| / |b|, for the worst column. */
static double residual(struct system *system, int64_t columns, double factor)
{
    const starcg_matrix *const whole = system->whole;
    double worst = 0;
    MPI_Allreduce(MPI_IN_PLACE, system->x, (int)(sizeof system->x / sizeof(double)), MPI_DOUBLE, MPI_SUM, comm);
    for (int64_t first = 0; first < columns * MOST_ROWS; first += MOST_ROWS) {
        double square = 0, norm = 0;
        for (int64_t row = 0; row < whole->csr.rows; row++) {
            starcg_scalar r = vector_element(system->type, system->b, first + row);
            norm += r.re * r.re + r.im * r.im;
            for (int64_t at = whole->csr.starts[row]; at < whole->csr.starts[row + 1]; at++) {
                const starcg_scalar a = csr_value(&whole->csr, at),
                                    x = vector_element(system->type, system->x, first + whole->csr.columns[at]);
                r = (starcg_scalar){r.re - factor * (a.re * x.re - a.im * x.im),
                                    r.im - factor * (a.re * x.im + a.im * x.re)};
            }
            square += r.re * r.re + r.im * r.im;
        }
        worst = square / norm <= worst ? worst : square / norm;
    }
    return sqrt(worst);
}

static void every_preconditioner_and_method(void)
{
    static const char *const kinds[] = {"none", "jacobi", "chebyshev", "ic", "amg"};
    for (int i = 0; i < 10; i++) {
        const char *const kind = kinds[i % 5];
        struct system *const system =
            cut_up(i % 5 < 2 ? random_definite_matrix(700, i % 2) : random_laplacian(24, i % 2), 1, i % (size + 1));
        starcg_matrix *matrix = NULL;
        double rows = 0;
        CHECK(import(system, &matrix) == STARCG_OK);
        CHECK(starcg_matrix_number(matrix, "rows", &rows) == STARCG_OK && rows == (double)system->whole->csr.rows);
        starcg_solver *const solver = SOLVER(matrix, "precond", kind, "method", i < 5 ? "cg" : "single-reduction",
                                             "blocks", (rank + i) % 2 ? "3" : "auto", "rtol", "1e-6");
        CHECK(solve(system, solver, 1 + i % COLUMNS) == STARCG_OK);
        CHECK(residual(system, 1 + i % COLUMNS, 1) <= 1.01e-6);
        starcg_solver_free(solver);
        starcg_matrix_free(matrix);
    }
}

/* With two unknowns to a node of a scalar problem, the borders cut through the ghosts' nodes. */
static void multigrid_is_as_good_as_on_one_rank_and_takes_new_values(const char *node_size)
{
    struct system *const system = cut_up(random_laplacian(60, false), 2, -1);
    starcg_matrix *matrix = NULL;
    starcg_solver *solver = SOLVER(system->whole, "precond", "amg", "dofs-per-node", node_size);
    CHECK(starcg_solve(solver, STARCG_DOUBLE, 1, system->b, MOST_ROWS, system->x, MOST_ROWS, 0) == STARCG_OK);
    const double alone = number(solver, "iterations", 0), coarse = number(solver, "level_rows", 1);
    starcg_solver_free(solver);
    CHECK(import(system, &matrix) == STARCG_OK);
    solver = SOLVER(matrix, "precond", "amg", "dofs-per-node", node_size);
    for (int keep = STARCG_KEEP_NOTHING; keep <= STARCG_KEEP_AGGREGATES; keep++) {
        CHECK(solve(system, solver, 1) == STARCG_OK && residual(system, 1, 1 << keep) <= 1.01e-8);
        CHECK(number(solver, "iterations", 0) <= 1.2 * alone &&
              fabs(number(solver, "level_rows", 1) / coarse - 1) < 0.1);
        for (int64_t at = 0; at < system->starts[system->rows] - 1; at++)
            system->values[at] *= 2;
        CHECK(starcg_solver_update_values(solver, STARCG_DOUBLE, system->starts[system->rows] - 1, system->values,
                                          (starcg_keep)(STARCG_KEEP_AGGREGATES - keep)) == STARCG_OK);
    }
    memset(system->x, 0, sizeof system->x);
    memcpy(system->x + system->first, system->b + system->first, (size_t)system->rows * sizeof(double));
    memset(system->b, 0, sizeof system->b);
    CHECK(starcg_solver_multiply(solver, STARCG_DOUBLE, own_part(system, system->x), own_part(system, system->b)) ==
          STARCG_OK);
    MPI_Allreduce(MPI_IN_PLACE, system->b, MOST_ROWS, MPI_DOUBLE, MPI_SUM, comm);
    CHECK(residual(system, 1, 8) < 1e-14);
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
}

/* The second level stays spread, and new values change its pattern, and so its ghosts. */
static void kept_aggregates_fit_other_ghosts(void)
{
    enum { SIDE = 300, MOST = SIDE * SIDE };
    static int64_t starts[MOST + 1], columns[5 * MOST];
    static double values[2][5 * MOST], b[MOST], x[MOST];
    const int64_t first = MOST * rank / size, rows = MOST * (rank + 1) / size - first, steps[] = {-SIDE, -1, 1, SIDE};
    starcg_matrix *matrix = NULL;
    for (int64_t row = first, count = 0; row < first + rows; starts[++row - first] = count) {
        const int64_t diagonal = count++;
        columns[diagonal] = row;
        b[row - first] = 1;
        values[0][diagonal] = values[1][diagonal] = 1e-4;
        for (const int64_t *step = steps; step < steps + 4; step++)
            if (row + *step >= 0 && row + *step < MOST) {
                values[0][diagonal] -= values[0][count] = -1;
                values[1][diagonal] -= values[1][count] = -1 - (double)((2 * row + *step) * llabs(*step) % 7);
                columns[count++] = row + *step;
            }
    }
    CHECK(starcg_matrix_from_rows(ranks, rows, starts, columns, STARCG_DOUBLE, values[0], 0, &matrix) == STARCG_OK);
    starcg_solver *const solver = SOLVER(matrix, "precond", "amg", "max-iter", "30");
    CHECK(starcg_solve(solver, STARCG_DOUBLE, 1, b, rows, x, rows, 0) == STARCG_OK &&
          number(solver, "level_rows", 1) > 8000);
    CHECK(starcg_solver_update_values(solver, STARCG_DOUBLE, starts[rows], values[1], STARCG_KEEP_AGGREGATES) ==
          STARCG_OK);
    CHECK(starcg_solve(solver, STARCG_DOUBLE, 1, b, rows, x, rows, 0) == STARCG_OK);
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
}

/* A preconditioner of public operations: z = 3 A r + r. It also sums r . r over the ranks. */
static struct {
    starpu_data_handle_t sum;
    int calls_left; /* before apply fails */
} composed;

static starcg_status set_up_composed(void *data, starcg_context *context, void **state)
{
    (void)data, (void)state;
    return starcg_context_data(context, NULL, 2, sizeof(double), &composed.sum);
}

static starcg_status apply_composed(void *data, void *state, starcg_context *context, const starpu_data_handle_t *r,
                                    const starpu_data_handle_t *z)
{
    (void)data, (void)state;
    if (composed.calls_left-- == 0)
        return STARCG_INVALID;
    TRY(starcg_context_spmv(context, (starcg_scalar){3, 0}, r, (starcg_scalar){1, 0}, r, z));
    return starcg_context_dot(context, r, r, composed.sum);
}

static void public_operations_exchange_their_halos_and_sums(void)
{
    struct system *const system = cut_up(random_laplacian(24, false), 1, -1);
    const starcg_operation operation = {.size = sizeof operation,
                                        .name = "composed",
                                        .setup = set_up_composed,
                                        .apply = apply_composed,
                                        .where = STARPU_CPU | STARPU_CUDA};
    const struct csr *const a = &system->whole->csr;
    starcg_matrix *matrix = NULL;
    double square = 0, worst = 0;
    CHECK(import(system, &matrix) == STARCG_OK);
    composed.calls_left = -1;
    system->b[0] = 1.5; /* the largest element, so that r is not rescaled */
    starcg_solver *solver =
        solver_with(matrix, &operation, (const char *const[]){"blocks", "2", "max-iter", "5", NULL});
    CHECK(starcg_solver_precondition(solver, STARCG_DOUBLE, 1, own_part(system, system->b), MOST_ROWS,
                                     own_part(system, system->x), MOST_ROWS) == STARCG_OK);
    for (int64_t row = 0; row < a->rows; row++) {
        double wanted = system->b[row];
        square += wanted * wanted;
        for (int64_t at = a->starts[row]; at < a->starts[row + 1]; at++)
            wanted += 3 * a->values[at] * system->b[a->columns[at]];
        if (row >= system->first && row < system->first + system->rows)
            worst = fmax(worst, fabs(system->x[row] - wanted) / (1 + fabs(wanted)));
    }
    CHECK(worst < 1e-11 && starpu_data_acquire(composed.sum, STARPU_R) == 0);
    CHECK(fabs(*(const double *)starpu_data_get_local_ptr(composed.sum) / square - 1) < 1e-13);
    starpu_data_release(composed.sum);
    composed.calls_left = rank == size - 1 ? 2 : -1;
    CHECK(fails(solve(system, solver, 1), "composed"));
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
}

static int stop_at_three(void *data, int64_t column, int64_t iteration, double left)
{
    (void)data, (void)column, (void)left;
    return iteration == 3;
}

static void what_one_rank_does_wrong_fails_on_all(void)
{
    struct system *const system = cut_up(generated_matrix("gen:poisson5:20"), 1, -1);
    const bool last = rank == size - 1;
    starcg_matrix *matrix = NULL;
    starcg_solver *solver = NULL;
    starcg_outcome outcome = STARCG_CONVERGED;
    system->columns[0] += last * 1000;
    CHECK(fails(import(system, &matrix), "not from 1 to 400") && matrix == NULL);
    system->columns[0] -= last * 1000;
    double *const entry = &system->values[system->starts[1] - 2]; /* the first row's lowest column */
    *entry -= last && size > 1;
    CHECK(import(system, &matrix) == STARCG_OK);
    CHECK(size == 1 || fails(starcg_solver_create(matrix, NULL, &solver), "not symmetric"));
    *entry += last && size > 1;
    starcg_matrix_free(matrix);

    CHECK(import(system, &matrix) == STARCG_OK);
    CHECK(fails(starcg_matrix_write(matrix, "never.mtx"), "spread over ranks"));
    solver = SOLVER(matrix, "rtol", last ? "1e-3" : "1e-4");
    CHECK(size == 1 || fails(solve(system, solver, 1), "differ in their tolerances"));
    MUST(starcg_solver_set(solver, "rtol", "1e-4"));
    CHECK(size == 1 || fails(solve(system, solver, 1 + last), "the columns"));
    CHECK(fails(solve(system, solver, !last), "columns"));
    system->b[399] = NAN;
    CHECK(fails(solve(system, solver, 1), "b is not finite in row 400"));
    system->b[399] = 1;
    MUST(starcg_solver_set_monitor(solver, last ? stop_at_three : NULL, NULL));
    CHECK(solve(system, solver, 1) == STARCG_NOT_CONVERGED);
    CHECK(starcg_solver_outcome(solver, 0, &outcome) == STARCG_OK && outcome == STARCG_INTERRUPTED);
    MUST(starcg_solver_set_monitor(solver, NULL, NULL));
    const starcg_status own = last ? STARCG_INVALID : solve(system, solver, 1);
    CHECK(own == STARCG_INVALID && fails(starcg_ranks_agree(ranks, own, last ? "it gave up" : NULL), "it gave up"));
    CHECK(solve(system, solver, 1) == STARCG_OK && residual(system, 1, 1) <= 1.01e-4);
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
}

static starcg_status read_solve_and_write(const char *source, const starcg_options *options)
{
    starcg_matrix *matrix = NULL;
    starcg_solver *solver = NULL;
    starcg_array *b = NULL;
    starcg_status status = starcg_matrix_read_rows(ranks, source, options, &matrix);
    if (status == STARCG_OK)
        status = starcg_solver_create(matrix, options, &solver);
    if (status == STARCG_OK)
        status = starcg_solve(solver, STARCG_DOUBLE, 1, system_.b, MOST_ROWS, system_.x, MOST_ROWS, 0);
    if (status == STARCG_OK)
        status = starcg_array_read_rows(ranks, "b.txt", options, 1, &b);
    if (status == STARCG_OK)
        status = starcg_array_write_rows(ranks, b, "b.txt");
    starcg_array_free(b);
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return status;
}

static void each_allocation_fails_in_turn(const char *source, const char *precond, int failing)
{
    starcg_options *options = NULL;
    MUST(starcg_options_create(&options) || starcg_options_set(options, "precond", precond) ||
         starcg_options_set(options, "iterations", "2"));
    for (int failed = 1, allowed = 0; failed; allowed++) {
        countdown = rank == failing ? allowed : INT64_MAX;
        const starcg_status status = read_solve_and_write(source, options);
        failed = atomic_exchange(&countdown, INT64_MAX) < 0;
        MPI_Bcast(&failed, 1, MPI_INT, failing, comm);
        CHECK(failed ? status == STARCG_NO_MEMORY && strstr(starcg_last_error(), "memory")
                     : status == STARCG_OK && allowed > 50);
    }
    starcg_options_free(options);
}

static void no_memory(void)
{
    starcg_matrix *const matrix = generated_matrix("gen:poisson5:20");
    starcg_array *b = NULL;
    MUST(starcg_array_create(STARCG_DOUBLE, size, 1, &b));
    MUST(rank == 0 && (starcg_matrix_write(matrix, "a.mtx") || starcg_array_write(b, "b.txt")));
    starcg_array_free(b);
    starcg_matrix_free(matrix);
    MUST(starcg_init(1, 0));
    each_allocation_fails_in_turn("a.mtx", "amg", size - 1);
    each_allocation_fails_in_turn("gen:poisson5:20", "jacobi", 0);
    MUST(starcg_finalize());
}

/* usage: distributed multiple|funneled [memory]
 * The ranks are taken in reverse, so that no number is that in MPI_COMM_WORLD. */
int main(int argc, char **argv)
{
    int level = 0;
    CHECK(fails(starcg_ranks_from_handle(0, &ranks), "MPI must be running"));
    const bool funneled = strcmp(argv[1], "funneled") == 0;
    MPI_Init_thread(&argc, &argv, funneled ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    CHECK(size <= MOST_RANKS && starcg_ranks_create(comm, &ranks) == STARCG_OK && ranks->all.funneled == funneled);
    random_seed((uint64_t)size);
    cut_up(generated_matrix("gen:poisson5:20"), 1, -1);
    if (argc > 2) {
        no_memory();
    } else {
        every_preconditioner_and_method();
        multigrid_is_as_good_as_on_one_rank_and_takes_new_values("1");
        multigrid_is_as_good_as_on_one_rank_and_takes_new_values("2");
        kept_aggregates_fit_other_ghosts();
        public_operations_exchange_their_halos_and_sums();
        what_one_rank_does_wrong_fails_on_all();
    }
    if (rank == 0)
        printf("%d checks passed\n", checks);
    starcg_matrix_free(system_.whole);
    free(system_.columns);
    free(system_.values);
    starcg_ranks_free(ranks);
    MPI_Comm_free(&comm);
    MPI_Finalize();
    return 0;
}
