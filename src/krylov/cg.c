/* Preconditioned conjugate gradients (Hestenes and Stiefel, 1952), for Hermitian definite A and M. x takes its step at
 * the start of the next iteration, when p is read anyway. */
#include "krylov/operations.h"

#define AT(name) COEFFICIENT(struct cg_scalars, name)

enum { P = DIRECTION, Q = PRODUCT, Z = SCRATCH, VECTORS };

static void start(struct krylov *k)
{
    clear_direction(k);                              /* p = 0 */
    apply_and_dot(k, k->m, k->r, k->work[Z], CG_RZ); /* z = M r, rz = r'z */
    exchange(k, k->work[Z]);
    scalar_step(k, RUN_cg_start);
}

static void iterate(struct krylov *k)
{
    block_vector x = k->x, r = k->r, p = k->work[P], q = k->work[Q], z = k->work[Z];
    update_direction(k, x, AT(owed), p, z, AT(beta)); /* x += alpha p, p = z + beta p */
    apply_and_dot(k, k->a, p, q, CG_PQ);              /* q = A p, pq = p'q */
    scalar_step(k, RUN_cg_alpha);                     /* alpha = rz / pq */
    update_residual(k, r, AT(alpha), q);              /* r -= alpha q */
    scalar_step_before(k, k->m, RUN_cg_test);         /* stop if r is small */
    apply_and_dot(k, k->m, r, z, CG_RZ);              /* z = M r, rz = r'z */
    exchange(k, z);
    scalar_step(k, RUN_cg_beta); /* beta = rz / previous rz */
}

static void resume(struct krylov *k)
{
    apply_and_dot(k, k->m, k->r, k->work[Z], CG_RZ);
    exchange(k, k->work[Z]);
    scalar_step(k, RUN_cg_beta);
}

static void finish(struct krylov *k)
{
    take_last_step(k, AT(owed), k->work[Z]);
}

const struct krylov_method method_cg = {.name = "cg",
                                        .title = "CG",
                                        .matrices = HERMITIAN_DEFINITE,
                                        .preconditioners = HERMITIAN_DEFINITE,
                                        .records = RECORDS_LANCZOS,
                                        .vectors = VECTORS,
                                        .passes = 10,
                                        .fuses_jacobi = true,
                                        .owed = &AT(owed),
                                        .start = start,
                                        .iterate = iterate,
                                        .finish = finish,
                                        .resume = resume};
