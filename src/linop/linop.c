#include "linop/linop.h"

#include "base/memory.h"

starcg_status linop_setup(const struct linop_functions *does, const struct linop_source *source, struct linop **op)
{
    if (*op == NULL && (*op = allocate_zeroed(1, does->size)) == NULL)
        return STARCG_NO_MEMORY;
    (*op)->does = does;
    (*op)->layout = source->layout;
    return does->setup != NULL ? does->setup(*op, source) : STARCG_OK;
}

starcg_status linop_bind(struct linop *op, const struct linop *product)
{
    return op->does->bind != NULL ? op->does->bind(op, product) : STARCG_OK;
}

starcg_status linop_reserve(struct linop *op, int32_t columns)
{
    if (op == NULL)
        return STARCG_OK;
    pool_free(&op->vectors);
    op->layout.columns = columns;
    const starcg_status status = op->does->reserve != NULL ? op->does->reserve(op) : STARCG_OK;
    return status != STARCG_OK ? status : op->vectors.status;
}

void linop_update(struct linop *op, starcg_keep keep)
{
    if (op == NULL)
        return;
    pool_free(&op->vectors);
    if (op->does->update != NULL)
        op->does->update(op, keep);
}

void linop_free(struct linop **op)
{
    linop_update(*op, STARCG_KEEP_NOTHING);
    free(*op);
    *op = NULL;
}
