/* What a solver makes of a matrix before it takes it. */
#ifndef STARCG_SOLVER_EXAMINE_H
#define STARCG_SOLVER_EXAMINE_H

#include "solver/solver.h"

struct examined_matrix {
    starcg_matrix *matrix;   /* to solve with */
    starcg_matrix *unfilled; /* the caller's, if that had empty rows and so is another; else NULL */
    struct diagonal diagonal;
    struct gpu_rows *on_gpu; /* as in the solver */
};

/* Surveys the matrix, and refuses one that the solver's method cannot take. It takes a reference of its own. Free the
 * result after a failure too. */
starcg_status examine_matrix(starcg_solver *solver, starcg_matrix *matrix, struct examined_matrix *examined);

/* Exchanges it with the solver's own, and forgets what was known of that. */
void swap_matrix(starcg_solver *solver, struct examined_matrix *examined);

void examined_free(struct examined_matrix *examined);

#endif
