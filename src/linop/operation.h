/* The library's copy of a caller's starcg_operation. */
#ifndef STARCG_LINOP_OPERATION_H
#define STARCG_LINOP_OPERATION_H

#include "starcg/codelet.h"

struct operation {
    starcg_operation given; /* with defaults filled in, and without its name */
    char name[48];
    uint32_t properties; /* those of sparse/survey.h */
};

starcg_status operation_copy(const starcg_operation *users, struct operation *copy);

#endif
