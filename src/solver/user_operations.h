/* The user's operator and preconditioner in a solver, and what they ask of the cut. */
#ifndef STARCG_SOLVER_USER_OPERATIONS_H
#define STARCG_SOLVER_USER_OPERATIONS_H

#include "solver/solver.h"

/* The matrix-free operator, or NULL. */
const struct operation *operator_of(const starcg_solver *solver);

struct operation_list {
    const struct operation *each[3]; /* up to NULL */
};

struct operation_list operations_of(const starcg_solver *solver);

bool has_operations(const starcg_solver *solver);

/* What the cuts must be multiples of to suit every operation. */
int64_t row_multiple(const starcg_solver *solver);

#endif
