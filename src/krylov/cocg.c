/* Conjugate orthogonal CG (van der Vorst and Melissen, 1990), for A = A^T and M = M^T: CG with products that are not
 * conjugated. It minimises nothing, so the residual may rise on the way. */
#include "krylov/operations.h"

#define AT(name) COEFFICIENT(struct cocg_scalars, name)

enum { P = DIRECTION, Q = PRODUCT, Z, VECTORS };

static void start(struct krylov *k)
{
    block_vector r = k->r, z = k->work[Z];
    clear_direction(k);                       /* p = 0 */
    apply_and_dot(k, k->m, r, z, COCG_SIZE);  /* z = M r */
    dot(k, DOT_BILINEAR, r, z, COCG_PRODUCT); /* rho = r^T z */
    exchange(k, z);
    scalar_step(k, RUN_cocg_start);
}

static void iterate(struct krylov *k)
{
    block_vector x = k->x, r = k->r, p = k->work[P], q = k->work[Q], z = k->work[Z];
    update_direction(k, x, AT(owed), p, z, AT(beta)); /* x += alpha p, p = z + beta p */
    apply(k, k->a, p, q);                             /* q = A p */
    dot(k, DOT_BILINEAR, p, q, COCG_PRODUCT);
    scalar_step(k, RUN_cocg_alpha);             /* alpha = rho / p^T q */
    update_residual(k, r, AT(alpha), q);        /* r -= alpha q */
    scalar_step_before(k, k->m, RUN_cocg_test); /* stop if r is small */
    apply(k, k->m, r, z);                       /* z = M r */
    dot(k, DOT_BILINEAR, r, z, COCG_PRODUCT);   /* rho = r^T z */
    exchange(k, z);
    scalar_step(k, RUN_cocg_beta); /* beta = rho / previous rho */
}

static void finish(struct krylov *k)
{
    take_last_step(k, AT(owed), k->work[Z]);
}

const struct krylov_method method_cocg = {.name = "cocg",
                                          .title = "COCG",
                                          .matrices = SYMMETRIC,
                                          .preconditioners = SYMMETRIC | LINEAR,
                                          .vectors = VECTORS,
                                          .passes = 13,
                                          .fuses_jacobi = true,
                                          .owed = &AT(owed),
                                          .start = start,
                                          .iterate = iterate,
                                          .finish = finish};
