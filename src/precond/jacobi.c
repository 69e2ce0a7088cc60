/* Jacobi, z = D^-1 r, and no preconditioner, z = r. Both are one scaling step, which the batch layer fuses into the
 * steps that read z. */
#include <math.h>

#include "linop/inverse_diagonal.h"
#include "precond/registry.h"

/* A constant diagonal within this factor of 1 would change only the rounding, so it is left out. */
static const double NEAR_ONE = 256;

struct jacobi {
    struct linop op;
    block_vector inverse_diagonal; /* NULL for the identity */
    struct pool pool;
};

static starcg_status setup_none(struct linop *op, const struct linop_source *source)
{
    (void)source;
    op->facts = (struct linop_facts){.pointwise = true, .factor = 1};
    return STARCG_OK;
}

static starcg_status setup(struct linop *op, const struct linop_source *source)
{
    struct jacobi *const jacobi = (struct jacobi *)op;
    const struct diagonal *const diagonal = source->diagonal;
    const double scaled = fabs(source->scale) * diagonal->largest;
    jacobi->inverse_diagonal = source->inverse_diagonal;
    if (jacobi->inverse_diagonal == NULL && !(is_constant(diagonal) && scaled < NEAR_ONE && scaled * NEAR_ONE > 1))
        jacobi->inverse_diagonal = inverse_diagonal_of(&jacobi->pool, source);
    const bool weighted = jacobi->inverse_diagonal != NULL;
    op->facts = (struct linop_facts){
        .pointwise = true, .weighted = weighted, .factor = fabs(source->scale) / (weighted ? 1 : scaled)};
    return jacobi->pool.status;
}

static void apply(struct linop *op, const struct operands *operands)
{
    const struct jacobi *const jacobi = (const struct jacobi *)op;
    EACH_BLOCK (op->layout, block)
        submit_scaling(
            block_target(&op->layout, block), operands->scalars,
            (struct scaling){operands->in[block], block_of(jacobi->inverse_diagonal, block), operands->out[block]});
}

/* Its setup costs next to nothing, so it is never kept. */
static void update(struct linop *op, starcg_keep keep)
{
    (void)keep;
    pool_free(&((struct jacobi *)op)->pool);
}

const struct precond_type precond_none = {
    .name = "none",
    .does = &(const struct linop_functions){sizeof(struct jacobi), setup_none, NULL, apply, NULL, NULL}};

const struct precond_type precond_jacobi = {
    .name = "jacobi",
    .does = &(const struct linop_functions){sizeof(struct jacobi), setup, NULL, apply, update, NULL},
    .needs = NEEDS_DIAGONAL};
