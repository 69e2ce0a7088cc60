/* BiCGStab (van der Vorst, 1992), for any A. M is applied on the right, so r is the system's own residual, and M may
 * vary. An iteration applies A and M twice each. After a breakdown, a new run takes its own residual as the shadow. */
#include "krylov/operations.h"

#define AT(name) COEFFICIENT(struct bicgstab_scalars, name)

enum { P = DIRECTION, V = PRODUCT, SHADOW, Y, Z, T, VECTORS };

static void start(struct krylov *k)
{
    clear(k, k->work[P]);
    clear(k, k->work[V]);
    copy(k, k->r, k->work[SHADOW]);
    dot(k, DOT_HERMITIAN, k->r, k->r, BICGSTAB_PRODUCT); /* rho = shadow'r */
    scalar_step(k, RUN_bicgstab_start);
}

static void iterate(struct krylov *k)
{
    block_vector x = k->x, r = k->r, p = k->work[P], v = k->work[V], shadow = k->work[SHADOW];
    block_vector y = k->work[Y], z = k->work[Z], t = k->work[T];

    /* A step of BiCG. */
    LINEAR_COMBINATION(k, p, {UNIT, r}, {AT(beta), p}, {AT(minus_beta_omega), v}); /* p = r + beta (p - omega v) */
    apply(k, k->m, p, y);                                                          /* y = M p */
    apply(k, k->a, y, v);                                                          /* v = A y */
    dot(k, DOT_HERMITIAN, shadow, v, BICGSTAB_PRODUCT);
    scalar_step(k, RUN_bicgstab_alpha);                        /* alpha = rho / shadow'v */
    LINEAR_COMBINATION(k, r, {UNIT, r}, {AT(minus_alpha), v}); /* r -= alpha v */

    /* A step that minimises the residual. */
    apply(k, k->m, r, z); /* z = M r */
    apply(k, k->a, z, t); /* t = A z */
    dot(k, DOT_HERMITIAN, t, r, BICGSTAB_PRODUCT);
    dot(k, DOT_REAL, t, t, BICGSTAB_TT);
    scalar_step(k, RUN_bicgstab_omega);                                  /* omega = t'r / t't */
    LINEAR_COMBINATION(k, x, {UNIT, x}, {AT(alpha), y}, {AT(omega), z}); /* x += alpha y + omega z */
    discard(k, y);
    discard(k, z);
    update_residual(k, r, AT(omega), t);                /* r -= omega t */
    dot(k, DOT_HERMITIAN, shadow, r, BICGSTAB_PRODUCT); /* rho = shadow'r */
    scalar_step(k, RUN_bicgstab_beta);                  /* stop if r is small; else beta */
}

const struct krylov_method method_bicgstab = {.name = "bicgstab",
                                              .title = "BiCGStab",
                                              .vectors = VECTORS,
                                              .passes = 25,
                                              .extra_products = 1,
                                              .start = start,
                                              .iterate = iterate};
