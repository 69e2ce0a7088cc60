/* A user's starcg_operation as a linear operator. Its functions see that as a starcg_context. */
#ifndef STARCG_LINOP_CONTEXT_H
#define STARCG_LINOP_CONTEXT_H

#include "codelets/capture.h"
#include "linop/linop.h"

struct starcg_context {
    struct linop op;
    const struct operation *operation; /* NULL unless its setup has been called */
    struct linop_source source;
    starcg_matrix *square; /* the rank's own rows and columns of the source's matrix */
    struct pool pool;
    struct pool of_values; /* what goes when the matrix's values change, such as the inverse diagonal */
    void *state;

    const struct operands *applying; /* during `apply`; else NULL */
    struct capture capture;

    /* For the operations on whole vectors; each is made when it is first needed. */
    block_vector inverse_diagonal, product;
    struct reduction reduction;
    starpu_data_handle_t totals;

    void *whole_in, *whole_out; /* for an operation with `compute`, likewise */
};

extern const struct linop_functions user_functions;

#endif
