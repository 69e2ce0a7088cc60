/* A starcg_operation at work in one solver. */
#ifndef STARCG_LINOP_CONTEXT_H
#define STARCG_LINOP_CONTEXT_H

#include "blocks/block_matrix.h"
#include "starcg/codelet.h"

struct starcg_context {
    const starcg_operation *operation; /* NULL while there is none */
    const char *name;
    const starcg_matrix *matrix;
    struct vector_layout layout;
    struct pool pool;
    void *state;
    bool applying;
};

/* Runs the operation's setup. Free the context after a failure too. */
starcg_status context_create(const starcg_operation *operation, const char *name, const starcg_matrix *matrix,
                             struct vector_layout layout, starcg_context *context);

/* Adds the steps of out = operation(in). A failure goes to the plan. */
void context_apply(starcg_context *context, block_vector in, block_vector out);

/* Only once the plan has been waited for. */
void context_free(starcg_context *context);

#endif
