/* What a file or a generator supplies with a matrix. */
#ifndef STARCG_SPARSE_ATTACHMENTS_H
#define STARCG_SPARSE_ATTACHMENTS_H

#include <stdbool.h>

#include "starcg.h"

struct attachments {
    starcg_array *rhs, *coordinates; /* or NULL */
    starcg_array *near_nullspace;    /* or NULL; multigrid takes it unless the user gives a geometry */
    starcg_array *unknowns;          /* or NULL: the node and the degree of freedom of each row, in ascending order */
    int32_t node_size;               /* the interleaved unknowns of a node, or 0 if the source does not tell */
    char rhs_problem[512];           /* or empty: why no right-hand side was taken, although one was to be expected */
    bool pattern;                    /* the source gave no values, so all are 1 */
    bool dense;                      /* the source was a dense array */
};

void attachments_free(struct attachments *attachments);

#endif
