#include "precond/jacobi.h"

#include "base/memory.h"
#include "base/parallel.h"

struct inversion {
    const double *diagonal;
    double scale;
    starcg_type type;
    void *weights;
};

static void invert(void *context, int64_t begin, int64_t end)
{
    const struct inversion *const inversion = context;
    for (int64_t i = begin; i < end; i++)
        set_vector_element(inversion->type, inversion->weights, i,
                           (struct entry){1 / (inversion->scale * inversion->diagonal[i]), 0});
}

block_vector jacobi_weights(struct pool *pool, const struct space *space, const double *diagonal, double scale)
{
    const starcg_type type = type_of(type_is_single(space->type), false);
    block_vector weights = pool_handles(pool, space->partition->blocks);
    for (int32_t block = 0; pool->status == STARCG_OK && block < space->partition->blocks; block++) {
        const int64_t rows = block_rows(space->partition, block);
        struct inversion inversion = {diagonal + space->partition->starts[block], scale, type,
                                      allocate(rows, type_size(type))};
        if (inversion.weights != NULL)
            parallel_for(rows, 8 * (int64_t)ROW_GRAIN, invert, &inversion);
        weights[block] = pool_constant(pool, inversion.weights, rows, type_size(type));
        plan_upload(space->plan, block, weights[block]);
    }
    return pool->status == STARCG_OK ? weights : NULL;
}
