/* CG with one reduction in each iteration (Chronopoulos and Gear, 1989). It multiplies z instead of p, so all sums can
 * be taken together. */
#include "krylov/operations.h"

#define AT(name) COEFFICIENT(struct cg_scalars, name)

enum { P = DIRECTION, Q = PRODUCT, Z = SCRATCH, W, VECTORS };

static void precondition_and_multiply(struct krylov *k)
{
    apply_and_dot(k, k->m, k->r, k->work[Z], CG_RZ);                     /* z = M r, rz = r'z */
    apply_and_dot(k, k->a, k->work[Z], k->work[W], SINGLE_REDUCTION_ZW); /* w = A z, zw = z'w */
}

static void start(struct krylov *k)
{
    clear(k, k->work[P]);
    clear(k, k->work[Q]);
    precondition_and_multiply(k);
    scalar_step_later(k, RUN_cg_start);
    scalar_step(k, RUN_single_reduction_alpha);
}

static void iterate(struct krylov *k)
{
    block_vector x = k->x, r = k->r, p = k->work[P], q = k->work[Q], z = k->work[Z], w = k->work[W];
    update_direction(k, x, AT(owed), p, z, AT(beta));    /* x += alpha p, p = z + beta p */
    update_direction(k, NULL, AT(owed), q, w, AT(beta)); /* q = w + beta q, which is A p */
    update_residual(k, r, AT(alpha), q);                 /* r -= alpha q */
    precondition_and_multiply(k);
    scalar_step_later(k, RUN_cg_test);
    scalar_step_later(k, RUN_cg_beta);          /* beta = rz / previous rz */
    scalar_step(k, RUN_single_reduction_alpha); /* alpha = rz / (zw - beta rz / alpha) */
}

static void resume(struct krylov *k)
{
    precondition_and_multiply(k);
    scalar_step_later(k, RUN_cg_beta);
    scalar_step(k, RUN_single_reduction_alpha);
}

static void finish(struct krylov *k)
{
    take_last_step(k, AT(owed), k->work[Z]);
}

/* It only infers p'Ap. If that is not positive, the classic method takes over to find out why. */
const struct krylov_method method_single_reduction = {.name = "single-reduction",
                                                      .title = "single-reduction CG",
                                                      .matrices = HERMITIAN_DEFINITE,
                                                      .preconditioners = HERMITIAN_DEFINITE,
                                                      .records = RECORDS_LANCZOS,
                                                      .vectors = VECTORS,
                                                      .passes = 13,
                                                      .checks_breakdown = &method_cg,
                                                      .owed = &AT(owed),
                                                      .start = start,
                                                      .iterate = iterate,
                                                      .finish = finish,
                                                      .resume = resume};
