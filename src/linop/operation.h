/* The library's copy of a caller's starcg_operation. */
#ifndef STARCG_LINOP_OPERATION_H
#define STARCG_LINOP_OPERATION_H

#include "starcg/codelet.h"

struct operation {
    starcg_operation given; /* with defaults filled in, and without its name */
    char name[48];
};

starcg_status operation_copy(const starcg_operation *given, struct operation *copy);

#endif
