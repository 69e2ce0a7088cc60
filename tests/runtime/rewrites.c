/* The batch layer's rewrites run where they should, and only on the operands that they are made for. */
#include <math.h>

#include "codelets/cg_loop.h"
#include "tests/support/laplacians.h"
#include "tests/support/solving.h"

enum { ROWS = 1000 };

struct vectors {
    struct vector x, w, y, out;
};

static struct vectors hold_back(struct trial *trial)
{
    const starcg_type type = trial->target.shape.type;
    const struct vectors v = {random_vector(trial, type, ROWS), random_vector(trial, real_type(type), ROWS),
                              random_vector(trial, type, ROWS), output_vector(trial, type, ROWS)};
    submit_scaling(trial->target, NULL, (struct scaling){v.x.handle, v.w.handle, v.y.handle});
    return v;
}

static bool holds_product(struct trial *trial, struct vectors v, struct vector found)
{
    const wide *const values = read_vector(trial, found);
    for (int64_t i = 0; i < ROWS; i++)
        EXPECT(close_to(values[i], v.w.values[i] * v.x.values[i], 1, found.type));
    return true;
}

static bool is_untouched(struct trial *trial, struct vector vector)
{
    return read_vector(trial, vector)[ROWS - 1] == vector.values[ROWS - 1];
}

static bool stores_a_scaling_when_it_must(struct trial *trial)
{
    struct vectors v = hold_back(trial);
    submit_gather(trial->target, &v.y.handle, 1, v.out.handle); /* a reader that takes no weights */
    EXPECT(holds_product(trial, v, v.out));

    v = hold_back(trial);
    submit_fill(trial->target, 7, 0, v.x.handle); /* its input is overwritten */
    EXPECT(holds_product(trial, v, v.y));

    v = hold_back(trial);
    builder_store_scalings(trial->target.builder);
    EXPECT(holds_product(trial, v, v.y));

    v = hold_back(trial);
    builder_discard(trial->target.builder, 0, v.y.handle);
    submit_fill(trial->target, 7, 0, v.x.handle);
    EXPECT(is_untouched(trial, v.y));

    v = hold_back(trial);
    submit_fill(trial->target, 7, 0, v.y.handle); /* its result is overwritten */
    builder_store_scalings(trial->target.builder);
    EXPECT(read_vector(trial, v.y)[0] == 7);
    return true;
}

static bool loops_only_over_steps_that_are_rewritten_alike(struct trial *trial)
{
    const struct vectors v = hold_back(trial);
    EXPECT(!builder_repeat(trial->target.builder, 3, 1, NULL));
    MUST(builder_flush(trial->target.builder));
    builder_discard(trial->target.builder, 0, v.y.handle);
    submit_scaling(trial->target, NULL, (struct scaling){v.x.handle, v.w.handle, v.y.handle});
    EXPECT(builder_repeat(trial->target.builder, 3, 1, NULL));
    return true;
}

/* After r -= q, the sum r'(w v) for another vector, or for other weights than the update's, must not be fused. */
static bool fuses_only_the_residuals_own_sum(struct trial *trial)
{
    const starcg_type type = trial->target.shape.type;
    for (int32_t variant = 0; variant < 3; variant++) {
        const struct vector r = random_vector(trial, type, ROWS), q = random_vector(trial, type, ROWS),
                            other = random_vector(trial, type, ROWS), z = output_vector(trial, type, ROWS),
                            w = random_vector(trial, real_type(type), ROWS),
                            other_w = random_vector(trial, real_type(type), ROWS);
        struct sum_handles sums = random_sums(trial, random_scalars(trial));
        submit_update_residual(trial->target, (struct coefficient){0, 0}, r.handle, (struct coefficient){0, 0},
                               q.handle, variant == 2 ? other_w.handle : w.handle, sums);
        submit_scaling(trial->target, NULL,
                       (struct scaling){variant == 1 ? other.handle : r.handle, w.handle, z.handle});
        sums.route = (struct sum_route){{SLOT_KEPT, SLOT_KEPT, SLOT_KEPT, 0}, 0};
        builder_begin_count(trial->target.builder);
        submit_dot(trial->target, false, r.handle, z.handle, sums);
        const double update_bytes = (double)ROWS * (double)(3 * type_size(type) + type_real_size(type));
        EXPECT((builder_end_count(trial->target.builder) == update_bytes) == (variant == 0));
        builder_discard(trial->target.builder, 0, z.handle);
        wide expected = 0;
        for (int64_t i = 0; i < ROWS; i++)
            expected += conjl(r.values[i] - q.values[i]) * w.values[i] *
                        (variant == 1 ? other.values[i] : r.values[i] - q.values[i]);
        EXPECT(close_to(own_of(read_totals(trial, sums), 0)->sums[3], creall(expected), ROWS, type));
    }
    return true;
}

#define AT(name) COEFFICIENT(struct cg_scalars, name)

static bool recognises_only_cg(void)
{
    static double x, p, q, r, w, other;
    static struct scalars scalars;
    const struct shape shape = {1, 1, STARCG_DOUBLE};
    const struct cg_loop_call cg = {
        .direction = {shape, AT(owed), AT(beta), false, &scalars, &r, &w, &x, &p},
        .product = {.shape = shape,
                    .sums = {.scalars = &scalars,
                             .route = {{SLOT_CLEARED, SLOT_CLEARED, SLOT_CLEARED, 0}, RUN_cg_alpha}},
                    .x = &p,
                    .y = &q},
        .residual = {shape,
                     {.scalars = &scalars,
                      .route = {{0, SLOT_CLEARED, 1, SLOT_CLEARED}, RUN_cg_test | RUN_cg_beta << RECURRENCE_BITS}},
                     {0, 0},
                     AT(alpha),
                     &q,
                     &w,
                     &r}};
    struct cg_loop_call changed[11];
    for (size_t i = 0; i < sizeof changed / sizeof *changed; i++)
        changed[i] = cg;
    changed[0].direction.z = &other;
    changed[1].direction.weights = &other;
    changed[2].direction.x = NULL;
    changed[3].direction.beta = AT(alpha);
    changed[4].product.x = &other;
    changed[5].product.scaled = true;
    changed[6].product.sums.route.recurrences = RUN_single_reduction_alpha;
    changed[7].residual.q = &other;
    changed[8].residual.keep = AT(beta);
    changed[9].residual.sums.route.recurrences = RUN_cg_test;
    changed[10].direction.x = &q;
    EXPECT(is_cg_iteration(&cg));
    for (size_t i = 0; i < sizeof changed / sizeof *changed; i++)
        EXPECT(!is_cg_iteration(&changed[i]));
    return true;
}

/* The names of the rewrites that a solve ran with, and the bytes of its iteration against those of a vector. */
static const char *rewrites_of(starcg_solver *solver, double *bytes)
{
    enum { N = 14 * 14 * 14 };
    static double b[N], x[N];
    static char names[200];
    const char *name = "";
    b[0] = 1;
    *names = '\0';
    MUST(starcg_solve(solver, STARCG_DOUBLE, 1, b, N, x, N, 0));
    for (int64_t i = 0; starcg_solver_text(solver, "rewrite", i, &name) == STARCG_OK && *name != '\0'; i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s ", name);
    *bytes = number(solver, "bytes_per_iteration", 0) / sizeof b;
    starcg_solver_free(solver);
    return names;
}

/* Fused, Jacobi-CG makes 10 passes and reads the weights twice. Unfused, it makes 14 and reads them once. */
static bool a_solve_reports_them(const char *device)
{
    starcg_matrix *const matrix = generated_matrix("gen:diffusion7:14");
    const bool on_gpu = strcmp(device, "cuda") == 0, whole = strcmp(device, "hybrid") != 0;
    double fused = 0, plain = 0, matrix_bytes = 0;
    MUST(starcg_matrix_storage(matrix, &matrix_bytes, 0, NULL));
    matrix_bytes /= sizeof(double) * (double)matrix->csr.rows;
    const char *found =
        rewrites_of(SOLVER(matrix, "device", device, "precond", "jacobi", "blocks", whole ? "1" : "3"), &fused);
    EXPECT(strcmp(found, on_gpu  ? "fused_preconditioner fused_reduction cooperative_kernel "
                         : whole ? "fused_preconditioner fused_reduction "
                                 : "fused_preconditioner ") == 0);
    found = rewrites_of(
        SOLVER(matrix, "device", device, "precond", "jacobi", "blocks", whole ? "1" : "3", "batch", "off"), &plain);
    EXPECT(*found == '\0');
    EXPECT(!whole || (fabs(fused - matrix_bytes - 12) < 1e-9 && fabs(plain - matrix_bytes - 15) < 1e-9));
    rewrites_of(SOLVER(matrix, "device", device, "precond", "jacobi", "blocks", "1", "iterations", "0"), &plain);
    EXPECT(fabs(plain - matrix_bytes - 12) < 1e-9);
    found = rewrites_of(SOLVER(matrix, "device", device, "precond", "ic", "blocks", "1"), &plain);
    EXPECT(strcmp(found, "fused_reduction ") == 0);
    found = rewrites_of(SOLVER(matrix, "device", device, "method", "single-reduction", "blocks", "1"), &plain);
    EXPECT(strcmp(found, "fused_preconditioner fused_reduction ") == 0);
    starcg_matrix_free(matrix);
    return true;
}

int main(void)
{
    tap_result(recognises_only_cg(), "the cooperative kernel takes only the operands of CG");
    on_each_device("a solve reports the rewrites that ran", a_solve_reports_them);
    trials_start();
    run_trials_of_size("a scaling is stored when it must be", stores_a_scaling_when_it_must, ROWS);
    run_trials_of_size("a loop needs steps that are rewritten alike", loops_only_over_steps_that_are_rewritten_alike,
                       ROWS);
    run_trials_of_size("only the residual's own sum is fused", fuses_only_the_residuals_own_sum, ROWS);
    return trials_done();
}
