/* The public operations on a solver's whole vectors, for a user's `apply`. They do the halo exchanges and the sums over
 * blocks and ranks that the operations on single handles know nothing of. */
#include <math.h>

#include "codelets/check.h"
#include "linop/context.h"
#include "linop/inverse_diagonal.h"
#include "linop/stored.h"

static const starcg_scalar ONE = {1, 0}, ZERO = {0, 0};

starcg_status starcg_context_vector(starcg_context *context, const starpu_data_handle_t **vector)
{
    REQUIRE(context && vector);
    if (context->applying != NULL)
        return FAIL(STARCG_INVALID, "starcg_context_vector is for setup");
    *vector = block_vector_create(&context->pool, &context->op.layout);
    return context->pool.status;
}

static starcg_status check_vector(const starcg_context *context, const starpu_data_handle_t *vector, const char *name)
{
    const struct vector_layout *const layout = &context->op.layout;
    if (vector == NULL)
        return FAIL(STARCG_INVALID, "%s is NULL", name);
    EACH_BLOCK (*layout, block) {
        if (block_rows(layout->partition, block) == 0)
            continue;
        TRY(check_exactly(vector[block], type_size(layout->type), name, block_rows(layout->partition, block)));
        if (!data_is_pooled(vector[block]))
            return FAIL(STARCG_INVALID, "%s must be one of apply's vectors, or come from starcg_context_vector", name);
    }
    return STARCG_OK;
}

static starcg_status check_apart(const starcg_context *context, const starpu_data_handle_t *input,
                                 const starpu_data_handle_t *output, const char *names)
{
    for (int32_t block = 0; input != NULL && block < context->op.layout.partition->blocks; block++)
        if (input[block] != NULL)
            TRY(check_distinct(input[block], output[block], names));
    return STARCG_OK;
}

static starcg_status check_applying(const starcg_context *context, const char *function)
{
    return context->applying != NULL ? STARCG_OK : FAIL(STARCG_INVALID, "%s is for apply", function);
}

/* Makes sure of a vector for the product, where the matrix cannot add to it in the same step. */
static starcg_status prepare_product(starcg_context *context, const char *function)
{
    TRY(check_applying(context, function));
    if (context->source.product == NULL)
        return FAIL(STARCG_INVALID, "%s is for a preconditioner, since an operator would call itself", function);
    if (context->source.product->stored == NULL && context->product == NULL)
        context->product = block_vector_create(&context->pool, &context->op.layout);
    return context->pool.status;
}

/* Says whether the operation may go ahead. It sends messages, so the ranks first agree that none of them has failed in
 * this apply. */
static bool all_may_proceed(const starcg_context *context, starcg_status prepared)
{
    struct task_builder *const builder = context->op.layout.builder;
    if (context->applying == NULL)
        return false;
    builder_fail(builder, prepared);
    builder_vote_again(builder);
    return builder_status(builder) == STARCG_OK;
}

/* An exchange has ended the builder's guard, which the user's later steps need. */
static starcg_status conclude(const starcg_context *context, starcg_status prepared)
{
    if (context->applying == NULL)
        return prepared;
    builder_guard(context->op.layout.builder);
    return builder_status(context->op.layout.builder);
}

static struct operands operands_of(const starcg_context *context, const starpu_data_handle_t *in,
                                   const starpu_data_handle_t *out)
{
    return (struct operands){.in = (block_vector)in, .out = (block_vector)out, .scalars = context->applying->scalars};
}

/* y = alpha x + beta y. */
static void add_vectors(const struct vector_layout *layout, starcg_scalar alpha, const starpu_data_handle_t *x,
                        starcg_scalar beta, const starpu_data_handle_t *y)
{
    EACH_BLOCK (*layout, block)
        submit_axpby(block_target(layout, block), (struct linear){alpha, beta}, (struct part){block_of(x, block), 0},
                     (struct part){y[block], 0});
}

/* Leaves alpha A x + beta y in z. */
static void multiply(starcg_context *context, struct linear factors, const starpu_data_handle_t *x,
                     const starpu_data_handle_t *y, const starpu_data_handle_t *z)
{
    struct linop *const a = context->source.product;
    const struct operands operands = operands_of(context, x, a->stored != NULL ? z : context->product);
    if (a->stored != NULL) {
        stored_multiply(a->stored, &operands, factors, (block_vector)y);
        return;
    }
    linop_apply(a, &operands);
    builder_guard(a->layout.builder);
    add_vectors(&a->layout, factors.beta, y, factors.alpha, context->product);
    if (z != context->product)
        copy_vector(&a->layout, context->product, (block_vector)z);
}

static starcg_status prepare_spmv(starcg_context *context, struct linear factors, const starpu_data_handle_t *x,
                                  const starpu_data_handle_t *y, const starpu_data_handle_t *z)
{
    TRY(prepare_product(context, "starcg_context_spmv"));
    TRY(check_scalar(context->op.layout.type, factors.alpha, "alpha"));
    TRY(check_scalar(context->op.layout.type, factors.beta, "beta"));
    TRY(check_vector(context, x, "x"));
    TRY(check_vector(context, z, "z"));
    if (!is_zero(factors.beta))
        TRY(check_vector(context, y, "y"));
    return check_apart(context, x, z, "x and z");
}

starcg_status starcg_context_spmv(starcg_context *context, starcg_scalar alpha, const starpu_data_handle_t *x,
                                  starcg_scalar beta, const starpu_data_handle_t *y, const starpu_data_handle_t *z)
{
    REQUIRE(context);
    const starcg_status prepared = prepare_spmv(context, (struct linear){alpha, beta}, x, y, z);
    if (all_may_proceed(context, prepared))
        multiply(context, (struct linear){alpha, beta}, x, is_zero(beta) ? NULL : y, z);
    return conclude(context, prepared);
}

static starcg_status prepare_relax(starcg_context *context, double weight, const starpu_data_handle_t *b,
                                   const starpu_data_handle_t *x, const starpu_data_handle_t *y)
{
    const struct linop_source *const source = &context->source;
    TRY(prepare_product(context, "starcg_context_relax"));
    if (!isfinite(weight) || weight == 0)
        return FAIL(STARCG_INVALID, "the weight of a relaxation must be finite and not 0, not %g", weight);
    if (source->diagonal->values == NULL)
        return FAIL(STARCG_INVALID, "a relaxation needs a diagonal, and the matrix-free matrix was given none");
    TRY(check_vector(context, b, "b"));
    TRY(check_vector(context, y, "y"));
    if (x != NULL)
        TRY(check_vector(context, x, "x"));
    TRY(check_apart(context, x, y, "x and y"));
    TRY(check_apart(context, b, y, "b and y"));
    if (context->inverse_diagonal == NULL)
        context->inverse_diagonal =
            source->inverse_diagonal != NULL
                ? source->inverse_diagonal
                : inverse_diagonal_create(&context->of_values, &context->op.layout,
                                          source->diagonal->values + map_of(source->matrix)->below, source->scale);
    return context->of_values.status;
}

static void relax(starcg_context *context, double weight, const starpu_data_handle_t *b, const starpu_data_handle_t *x,
                  const starpu_data_handle_t *y)
{
    const struct vector_layout *const layout = &context->op.layout;
    const struct operands operands = operands_of(context, x, y);
    if (x != NULL && context->source.product->stored != NULL) {
        stored_relax(context->source.product->stored, &operands, (struct relaxation){1, 0, weight}, (block_vector)b,
                     context->inverse_diagonal);
        return;
    }
    if (x != NULL)
        multiply(context, (struct linear){{-1, 0}, ONE}, x, b, context->product);
    EACH_BLOCK (*layout, block)
        submit_convert(block_target(layout, block), (struct conversion){weight, 0, layout->type, 0}, operands.scalars,
                       x != NULL ? context->product[block] : b[block], context->inverse_diagonal[block], y[block]);
    if (x != NULL)
        add_vectors(layout, ONE, x, ONE, y);
}

starcg_status starcg_context_relax(starcg_context *context, double weight, const starpu_data_handle_t *b,
                                   const starpu_data_handle_t *x, const starpu_data_handle_t *y)
{
    REQUIRE(context);
    const starcg_status prepared = prepare_relax(context, weight, b, x, y);
    if (all_may_proceed(context, prepared))
        relax(context, weight, b, x, y);
    return conclude(context, prepared);
}

/* The solver's own reduction may have sums waiting in it, so the context has another. */
static starcg_status prepare_dot(starcg_context *context, const starpu_data_handle_t *x, const starpu_data_handle_t *y,
                                 starpu_data_handle_t result)
{
    TRY(check_applying(context, "starcg_context_dot"));
    TRY(check_vector(context, x, "x"));
    TRY(check_vector(context, y, "y"));
    TRY(check_exactly(result, sizeof(double), "the result", 2));
    if (!data_is_pooled(result))
        return FAIL(STARCG_INVALID, "the result must come from starcg_context_data");
    if (context->totals == NULL) {
        context->reduction = reduction_create(&context->pool, &context->op.layout, NULL);
        context->totals = pool_letter(&context->pool, SUM_SLOTS, sizeof(double));
    }
    return context->pool.status;
}

starcg_status starcg_context_dot(starcg_context *context, const starpu_data_handle_t *x, const starpu_data_handle_t *y,
                                 starpu_data_handle_t result)
{
    REQUIRE(context);
    const struct vector_layout *const layout = &context->op.layout;
    const starcg_status prepared = prepare_dot(context, x, y, result);
    if (!all_may_proceed(context, prepared))
        return conclude(context, prepared);
    const struct partial_sums sums =
        reduction_take_slots(&context->reduction, layout, (struct sum_slots){{0, 1, NO_SLOT}});
    EACH_BLOCK (*layout, block)
        submit_dot(block_target(layout, block), false, x[block], y[block], sums_of(sums, block));
    reduce_into(&context->reduction, layout, context->totals);
    builder_guard(layout->builder);
    submit_axpby(doubles_at(layout, SCALAR_BLOCK, 2), (struct linear){ONE, ZERO}, (struct part){context->totals, 0},
                 (struct part){result, 0});
    return conclude(context, prepared);
}
