/* What a file or a generator supplies with a matrix. */
#ifndef STARCG_SPARSE_ATTACHMENTS_H
#define STARCG_SPARSE_ATTACHMENTS_H

#include <stdbool.h>

#include "starcg.h"

struct attachments {
    starcg_array *rhs, *coordinates; /* or NULL */
    starcg_array *near_nullspace;    /* or NULL; multigrid takes it unless the user gives a geometry */
    bool pattern;                    /* the source gave no values, so all are 1 */
    bool dense;                      /* the source was a dense array */
};

#endif
