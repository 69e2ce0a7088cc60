/* Preconditioned MINRES (Paige and Saunders, 1975), for Hermitian A and Hermitian definite M. It minimises the residual
 * in M's norm, but also updates r itself, so that the stopping test is on the 2-norm as for every other method. */
#include "krylov/operations.h"

#define AT(name) COEFFICIENT(struct minres_scalars, name)

/* u, z and w each have two vectors, which swap roles after every iteration. */
enum { Q = PRODUCT, U, Z = U + 2, W = Z + 2, VECTORS = W + 1 };

static block_vector w_of(const struct krylov *k, int64_t turn)
{
    return k->work[turn % 2 == 0 ? DIRECTION : W];
}

static void start(struct krylov *k)
{
    block_vector u = k->work[U], z = k->work[Z];
    clear(k, w_of(k, 0));
    clear(k, w_of(k, 1));
    clear(k, k->work[U + 1]);
    copy(k, k->r, u);
    apply_and_dot(k, k->m, u, z, MINRES_UZ);          /* z = M u, beta^2 = u'z */
    apply_and_dot(k, k->a, z, k->work[Q], MINRES_ZQ); /* q = A z */
    scalar_step_later(k, RUN_minres_start);
    scalar_step(k, RUN_minres_alpha);
}

static void iterate(struct krylov *k)
{
    const int64_t now = k->turn % 2, next = 1 - now;
    block_vector x = k->x, r = k->r, q = k->work[Q], u = k->work[U + now], z = k->work[Z + now], w = w_of(k, now);
    block_vector new_u = k->work[U + next], new_z = k->work[Z + next], new_w = w_of(k, next); /* over the oldest */

    /* Lanczos: new u = (q - alpha u) / beta - (beta / old beta) old u, and its norm in M is the new beta. */
    LINEAR_COMBINATION(k, new_u, {AT(of_newest), q}, {AT(of_last), u}, {AT(of_old), new_u});
    apply_and_dot(k, k->m, new_u, new_z, MINRES_UZ);
    scalar_step(k, RUN_minres_rotate);

    /* new w = (z / beta - delta w - epsilon old w) / gamma, and x += phi new w. */
    LINEAR_COMBINATION(k, new_w, {AT(of_newest), z}, {AT(of_last), w}, {AT(of_old), new_w});
    LINEAR_COMBINATION(k, x, {UNIT, x}, {AT(phi), new_w});
    discard(k, z);

    scale_and_update_residual(k, AT(keep), r, AT(along_u), new_u); /* r = sine^2 r - (phi / gamma) new u */
    apply_and_dot(k, k->a, new_z, q, MINRES_ZQ);                   /* q = A z, alpha = z'q / beta^2 */
    scalar_step_later(k, RUN_minres_test);
    scalar_step(k, RUN_minres_alpha);
}

static void finish(struct krylov *k)
{
    discard(k, k->work[Z + k->turn % 2]);
}

const struct krylov_method method_minres = {.name = "minres",
                                            .title = "MINRES",
                                            .matrices = HERMITIAN,
                                            .preconditioners = HERMITIAN_DEFINITE,
                                            .records = RECORDS_CONDITION,
                                            .vectors = VECTORS,
                                            .passes = 17,
                                            .alternates = true,
                                            .start = start,
                                            .iterate = iterate,
                                            .finish = finish};
