/* Auto's choice for a matrix-free matrix that offers a preconditioning matrix. That must first be assembled and packed,
 * so the choice is made once, from the size of the grid. */
#ifndef STARCG_SOLVER_AUTO_OFFERED_H
#define STARCG_SOLVER_AUTO_OFFERED_H

#include "solver/solver.h"

/* Adopts the offered matrix and sets the setup's preconditioner to amg, if that pays. Gives the reason either way. */
const char *weigh_offered_matrix(starcg_solver *solver, int32_t columns);

#endif
