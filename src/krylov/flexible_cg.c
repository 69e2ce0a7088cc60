/* Flexible CG (Golub and Ye, 1999; FCG(1) of Notay, 2000), for a preconditioner that varies or is not Hermitian. It
 * makes each direction conjugate to the last one explicitly, at the price of one more dot product. */
#include "krylov/operations.h"

#define AT(name) COEFFICIENT(struct cg_scalars, name)

enum { P = DIRECTION, Q = PRODUCT, Z = SCRATCH, VECTORS };

static void start(struct krylov *k)
{
    method_cg.start(k);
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
    dot(k, DOT_REAL, q, z, FLEXIBLE_CG_QZ);           /* qz = q'z */
    exchange(k, z);
    scalar_step(k, RUN_flexible_cg_beta); /* beta = -qz / pq */
}

static void resume(struct krylov *k)
{
    method_cg.resume(k);
}

static void finish(struct krylov *k)
{
    method_cg.finish(k);
}

const struct krylov_method method_flexible_cg = {.name = "flexible-cg",
                                                 .title = "flexible CG",
                                                 .matrices = HERMITIAN_DEFINITE,
                                                 .preconditioners = DEFINITE,
                                                 .records = RECORDS_LANCZOS,
                                                 .vectors = VECTORS,
                                                 .passes = 12,
                                                 .fuses_jacobi = true,
                                                 .owed = &AT(owed),
                                                 .start = start,
                                                 .iterate = iterate,
                                                 .finish = finish,
                                                 .resume = resume};
