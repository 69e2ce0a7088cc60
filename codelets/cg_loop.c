/* The rewrite of a loop of CG's three steps into one cooperative kernel. */
#include "codelets/cg_loop.h"

#include "codelets/define.h"
#include "krylov/cg.h"
#include "krylov/recurrences.h"

#define AT(name) COEFFICIENT(struct cg_scalars, name)

static bool same_coefficient(struct coefficient first, struct coefficient second)
{
    return first.index == second.index && first.parts == second.parts;
}

static bool same_shape(struct shape first, struct shape second)
{
    return first.rows == second.rows && first.columns == second.columns && first.type == second.type;
}

/* x += owed p, p = w r + beta p. */
static bool updates_direction(const struct cg_loop_call *call)
{
    const struct update_direction_call *const own = &call->direction;
    return same_coefficient(own->step, AT(owed)) && same_coefficient(own->beta, AT(beta)) && !own->last &&
           own->x != NULL && own->z == call->residual.r &&
           (own->weights == NULL || own->weights == call->residual.weights) &&
           own->scalars == call->product.sums.scalars && same_shape(own->shape, call->product.shape);
}

/* q = A p, and alpha from p'q. */
static bool multiplies_direction(const struct cg_loop_call *call)
{
    const struct spmv_call *const own = &call->product;
    return own->x == call->direction.p && own->ghosts == NULL && !own->scaled && own->relaxation.step == 0 &&
           own->sums.route.recurrences == RUN_cg_alpha && own->sums.route.sources[CG_PQ] == 0;
}

/* r -= alpha q, the test, and beta from r'(w r). */
static bool updates_residual(const struct cg_loop_call *call)
{
    const struct update_residual_call *const own = &call->residual;
    const struct sum_route route = own->sums.route;
    return own->q == call->product.y && own->keep.parts == 0 && same_coefficient(own->alpha, AT(alpha)) &&
           route.recurrences == (RUN_cg_test | RUN_cg_beta << RECURRENCE_BITS) && roots_mode(route) == STARPU_W &&
           own->sums.scalars == call->product.sums.scalars && same_shape(own->shape, call->product.shape);
}

bool is_cg_iteration(const struct cg_loop_call *call)
{
    const void *const vectors[] = {call->direction.x, call->direction.p, call->product.y, call->residual.r};
    for (int32_t i = 0; i < COUNT_OF(vectors); i++)
        for (int32_t j = 0; j < i; j++)
            if (vectors[i] == vectors[j])
                return false;
    return updates_direction(call) && multiplies_direction(call) && updates_residual(call);
}

bool run_cg_loop(const struct step_list *list, void *(*buffers)[STEP_BUFFERS])
{
    const struct step *const steps = list->steps;
    struct cg_loop_call call = {.rounds = list->rounds};
    if (list->looped != 3 || !read_update_direction_call(&steps[0], buffers[0], &call.direction) ||
        !read_spmv_call(&steps[1], buffers[1], &call.product) ||
        !read_update_residual_call(&steps[2], buffers[2], &call.residual) || !is_cg_iteration(&call))
        return false;
#if WITH_CUDA
    return cuda_cg_loop(&call, starpu_cuda_get_local_stream());
#else
    return false;
#endif
}
