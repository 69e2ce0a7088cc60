/* Each method against its textbook listing in long double, in every type, and on what it is there for. */
#include <math.h>

#include "tests/support/solving.h"

enum { SIDE = 27, N = SIDE * SIDE, COLUMNS = 3, STEPS = 6 };

enum kind { POSITIVE, INDEFINITE, SYMMETRIC_LOSSY, GENERAL };

/* A five-point operator with random weights that are exact in single precision. Its diagonal is real and positive. */
static starcg_matrix *make_matrix(enum kind kind, bool is_complex)
{
    static int32_t rows[5 * N], columns[5 * N];
    static double values[2 * 5 * N];
    const starcg_type type = type_of(false, is_complex);
    int64_t count = 0;
    for (int32_t i = 0; i < N; i++)
        for (int32_t j = i; j <= i + SIDE && j < N; j += j == i ? 1 : SIDE - 1) {
            const starcg_scalar noise = random_scalar(type);
            const float im = (float)(noise.im / 4), skew = kind == GENERAL ? 0.375F : 0;
            const float re = (float)(j > i                ? -1 + noise.re / 8
                                     : kind == INDEFINITE ? 3.8 + noise.re / 4
                                                          : 5.5 + noise.re);
            rows[count] = i, columns[count] = j;
            set_vector_element(type, values, count++, (starcg_scalar){re + (j > i ? skew : 0), j > i ? im : 0});
            if (j == i)
                continue;
            rows[count] = j, columns[count] = i;
            set_vector_element(type, values, count++, (starcg_scalar){re - skew, kind == SYMMETRIC_LOSSY ? im : -im});
        }
    starcg_matrix *matrix = NULL;
    MUST(starcg_matrix_from_coo(N, N, count, rows, columns, type, values, 0, &matrix));
    return matrix;
}

/* ---- The listings, with Jacobi and from x = 0 ---- */

static const struct csr *a;

static void multiply(const wide *x, wide *y)
{
    long double scale = 0;
    for (int64_t i = 0; i < N; i++)
        y[i] = row_reference(a, i, x, &scale);
}

static void jacobi(const wide *r, wide *z)
{
    for (int64_t i = 0; i < N; i++)
        z[i] = r[i] / csr_entry(a, i, i).re;
}

static wide inner(const wide *x, const wide *y, bool conjugate)
{
    wide sum = 0;
    for (int64_t i = 0; i < N; i++)
        sum += (conjugate ? conjl(x[i]) : x[i]) * y[i];
    return sum;
}

/* y = alpha x + beta y. */
static void update(wide alpha, const wide *x, wide beta, wide *y)
{
    for (int64_t i = 0; i < N; i++)
        y[i] = alpha * x[i] + beta * y[i];
}

static void plain_cg_or_cocg(wide *r, wide *x, bool conjugate)
{
    static wide p[N], q[N], z[N];
    wide old = 1;
    memset(p, 0, sizeof p);
    for (int32_t step = 0; step < STEPS; step++) {
        jacobi(r, z);
        const wide rho = inner(r, z, conjugate);
        update(1, z, rho / old, p);
        multiply(p, q);
        const wide alpha = rho / inner(p, q, conjugate);
        update(alpha, p, 1, x);
        update(-alpha, q, 1, r);
        old = rho;
    }
}

static void plain_cg(wide *r, wide *x)
{
    plain_cg_or_cocg(r, x, true);
}

static void plain_cocg(wide *r, wide *x)
{
    plain_cg_or_cocg(r, x, false);
}

/* By its definition and not its recurrences: least squares in M's norm over the Krylov space, with Gram-Schmidt. */
static void plain_minres(wide *r, wide *x)
{
    static wide p[STEPS][N], q[STEPS][N], mq[STEPS][N];
    for (int32_t step = 0; step < STEPS; step++) {
        jacobi(step == 0 ? r : q[step - 1], p[step]);
        multiply(p[step], q[step]);
        for (int32_t j = 0; j < step; j++) {
            const wide along = inner(mq[j], q[step], true) / inner(mq[j], q[j], true);
            update(-along, p[j], 1, p[step]);
            update(-along, q[j], 1, q[step]);
        }
        jacobi(q[step], mq[step]);
        const wide alpha = inner(mq[step], r, true) / inner(mq[step], q[step], true);
        update(alpha, p[step], 1, x);
        update(-alpha, q[step], 1, r);
    }
}

static void plain_bicgstab(wide *r, wide *x)
{
    static wide shadow[N], p[N], v[N], y[N], t[N];
    memcpy(shadow, r, sizeof shadow);
    memcpy(p, r, sizeof p);
    for (int32_t step = 0; step < STEPS; step++) {
        const wide rho = inner(shadow, r, true);
        jacobi(p, y);
        multiply(y, v);
        const wide alpha = rho / inner(shadow, v, true);
        update(alpha, y, 1, x);
        update(-alpha, v, 1, r);
        jacobi(r, y);
        multiply(y, t);
        const wide omega = inner(t, r, true) / inner(t, t, true);
        update(omega, y, 1, x);
        update(-omega, t, 1, r);
        update(-omega, v, 1, p);
        update(1, r, inner(shadow, r, true) / rho * alpha / omega, p);
    }
}

static const struct method {
    const char *name;
    enum kind kind;
    void (*plain)(wide *r, wide *x);
} methods[] = {{"cg", POSITIVE, plain_cg},
               {"single-reduction", POSITIVE, plain_cg},
               {"flexible-cg", POSITIVE, plain_cg},
               {"minres", INDEFINITE, plain_minres},
               {"cocg", SYMMETRIC_LOSSY, plain_cocg},
               {"bicgstab", GENERAL, plain_bicgstab}};

static const struct method *method;
static double b[COLUMNS * 2 * N], x[COLUMNS * 2 * N];

static void widen(starcg_type type, const void *columns, int32_t column, wide *to)
{
    for (int64_t i = 0; i < N; i++)
        to[i] = wide_of(vector_element(type, columns, column * N + i));
}

static long double norm(const wide *v)
{
    return sqrtl(creall(inner(v, v, true)));
}

static long double true_residual(starcg_type type, int32_t column)
{
    static wide r[N], found[N], product[N];
    widen(type, b, column, r);
    widen(type, x, column, found);
    multiply(found, product);
    update(1, r, -1, product);
    return norm(product) / norm(r);
}

static bool has_the_listings_iterates(starcg_solver *solver, starcg_type type)
{
    static wide r[N], expected[N], found[N];
    MUST(starcg_solver_set(solver, "iterations", "6"));
    MUST(starcg_solve(solver, type, COLUMNS, b, N, x, N, 0));
    for (int32_t column = 0; column < COLUMNS; column++) {
        const double *history = NULL;
        int64_t count = 0;
        widen(type, b, column, r);
        widen(type, x, column, found);
        const long double size = norm(r), bound = type_is_single(type) ? 1e-3 : 1e-11;
        memset(expected, 0, sizeof expected);
        method->plain(r, expected);
        update(1, expected, -1, found);
        EXPECT(norm(found) <= bound * norm(expected));
        MUST(starcg_solver_history(solver, column, &history, &count));
        EXPECT(count == STEPS + 1 && fabsl(history[STEPS] - norm(r) / size) <= bound);
    }
    return true;
}

/* The second column starts at its answer, and so stops at once while the others go on. */
static bool converges(starcg_solver *solver, starcg_type type)
{
    const size_t column_bytes = N * type_size(type);
    MUST(starcg_solver_set(solver, "iterations", "off"));
    MUST(starcg_solver_set(solver, "rtol", type_is_single(type) ? "1e-3" : "1e-9"));
    for (int32_t round = 0; round < 2; round++) {
        MUST(starcg_solve(solver, type, COLUMNS, b, N, x, N, round ? STARCG_USE_GUESS : 0));
        for (int32_t column = 0; column < COLUMNS; column++) {
            const long double residual = true_residual(type, column);
            EXPECT(residual <= (type_is_single(type) ? 1e-3 : 1e-9) &&
                   fabsl(number(solver, "relative_residual", column) - residual) <= 0.01 * residual);
            EXPECT((number(solver, "iterations", column) == 0) == (round == 1 && column == 1));
        }
        memset(x, 0, column_bytes);
        memcpy((char *)x + 2 * column_bytes, b, column_bytes);
    }
    return true;
}

static bool works_in_every_type(const char *device)
{
    for (starcg_type type = 0; type < (starcg_type)TYPE_COUNT; type++) {
        random_seed(type);
        starcg_matrix *const matrix = make_matrix(method->kind, type_is_complex(type));
        starcg_solver *const solver =
            SOLVER(matrix, "method", method->name, "device", device, "precond", "jacobi", "blocks",
                   type % 3 == 0 && strcmp(device, "hybrid") != 0 ? "1" : "3", "batch", "5");
        const char *name = "";
        a = &matrix->csr;
        for (int64_t i = 0; i < COLUMNS * (int64_t)N; i++)
            set_vector_element(type, b, i, random_scalar(type));
        const bool passed = has_the_listings_iterates(solver, type) && converges(solver, type);
        EXPECT(passed && starcg_solver_text(solver, "method", 0, &name) == STARCG_OK &&
               strcmp(name, method->name) == 0);
        starcg_solver_free(solver);
        starcg_matrix_free(matrix);
    }
    return true;
}

/* ---- A preconditioner that varies ---- */

/* Its weights change with the sign of r, so it is not linear. */
static void scale_by_sign(void *buffers[], void *argument)
{
    const double *const r = (double *)STARPU_VECTOR_GET_PTR(buffers[0]);
    (void)argument;
    for (size_t i = 0; i < STARPU_VECTOR_GET_NX(buffers[0]); i++)
        ((double *)STARPU_VECTOR_GET_PTR(buffers[1]))[i] = r[i] * (r[i] > 0 ? 4 : 1);
}

static starcg_status apply_varying(void *data, void *state, starcg_context *context, const starpu_data_handle_t *r,
                                   const starpu_data_handle_t *z)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {scale_by_sign}, .nbuffers = 2, .modes = {STARPU_R, STARPU_W}};
    (void)data, (void)state;
    for (int32_t block = 0; block < starcg_context_blocks(context); block++)
        starcg_add_step(context, block, &codelet,
                        (struct starpu_data_descr[]){{r[block], STARPU_R}, {z[block], STARPU_W}}, 2, NULL, 0,
                        STARCG_BATCHABLE);
    return STARCG_OK;
}

static bool flexible_cg_takes_a_varying_preconditioner(void)
{
    starcg_operation varying = {.size = sizeof varying, .name = "signs", .apply = apply_varying};
    starcg_matrix *const matrix = make_matrix(POSITIVE, false);
    const char *name = "";
    a = &matrix->csr;
    for (int64_t i = 0; i < N; i++)
        b[i] = random_real();
    starcg_solver *solver =
        solver_with(matrix, &varying, (const char *const[]){"device", "cpu", "max-iter", "100", NULL});
    EXPECT(starcg_solve(solver, STARCG_DOUBLE, 1, b, N, x, N, 0) == STARCG_NOT_CONVERGED); /* it was not declared */
    starcg_solver_free(solver);

    varying.traits = STARCG_VARYING;
    solver =
        solver_with(matrix, &varying, (const char *const[]){"device", "cpu", "max-iter", "100", "blocks", "2", NULL});
    EXPECT(refused(starcg_solve(solver, STARCG_DOUBLE, 1, b, N, x, N, 0),
                   "'signs' is not one fixed linear map; CG cannot take that, but --method flexible-cg can"));
    MUST(starcg_solver_set(solver, "method", "minres"));
    EXPECT(refused(starcg_solve(solver, STARCG_DOUBLE, 1, b, N, x, N, 0), "--method flexible-cg"));
    MUST(starcg_solver_set(solver, "method", "auto"));
    EXPECT(starcg_solve(solver, STARCG_DOUBLE, 1, b, N, x, N, 0) == STARCG_OK &&
           true_residual(STARCG_DOUBLE, 0) <= 1e-8);
    EXPECT(starcg_solver_text(solver, "method", 0, &name) == STARCG_OK && strcmp(name, "flexible-cg") == 0);
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    return true;
}

/* New values that are no longer symmetric: CG refuses them and keeps the old, and auto changes its method. */
static bool new_values_may_change_the_method(void)
{
    starcg_matrix *const before = make_matrix(POSITIVE, false), *const after = make_matrix(GENERAL, false);
    starcg_matrix *matrix = NULL;
    const int64_t count = before->csr.starts[N];
    int64_t *const columns = calloc((size_t)count, sizeof *columns);
    for (int64_t i = 0; columns != NULL && i < count; i++)
        columns[i] = before->csr.columns[i];
    MUST(starcg_matrix_from_csr(N, N, before->csr.starts, columns, STARCG_DOUBLE, before->csr.values, STARCG_INDEX_64,
                                &matrix));
    free(columns);
    starcg_solver *const solver = SOLVER(matrix, "device", "cpu");
    EXPECT(refused(starcg_solver_update_values(solver, STARCG_DOUBLE, count, after->csr.values, STARCG_KEEP_NOTHING),
                   "--method bicgstab"));
    MUST(starcg_solver_set(solver, "method", "auto"));
    for (int32_t round = 0; round < 2; round++) {
        const char *name = "";
        a = round ? &after->csr : &before->csr;
        MUST(starcg_solver_update_values(solver, STARCG_DOUBLE, count, a->values, STARCG_KEEP_PRECONDITIONER));
        EXPECT(starcg_solve(solver, STARCG_DOUBLE, 1, b, N, x, N, 0) == STARCG_OK &&
               true_residual(STARCG_DOUBLE, 0) <= 1e-8);
        EXPECT(starcg_solver_text(solver, "method", 0, &name) == STARCG_OK &&
               strcmp(name, round ? "bicgstab" : "cg") == 0);
    }
    starcg_solver_free(solver);
    starcg_matrix_free(matrix);
    starcg_matrix_free(before);
    starcg_matrix_free(after);
    return true;
}

int main(void)
{
    for (method = methods; method < methods + sizeof methods / sizeof *methods; method++) {
        char title[96];
        snprintf(title, sizeof title, "%s follows its listing and converges, in every type", method->name);
        on_each_device(title, works_in_every_type);
    }
    tap_result(flexible_cg_takes_a_varying_preconditioner(), "flexible CG takes a varying preconditioner");
    tap_result(new_values_may_change_the_method(), "new values may change auto's method");
    return tap_done();
}
