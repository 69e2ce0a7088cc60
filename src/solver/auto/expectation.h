/* The iterations to expect of a preconditioner that has not been tried. They are rough, and only decide what is tried
 * next; a run's own coefficients then take their place. */
#ifndef STARCG_SOLVER_AUTO_EXPECTATION_H
#define STARCG_SOLVER_AUTO_EXPECTATION_H

#include "solver/solver.h"

/* Looks at a sample of the rows, for the functions below. */
void take_profile(starcg_solver *solver);

/* Whether the profile is that of a scalar diffusion problem or a network. */
bool is_diffusion(const starcg_solver *solver);

/* A low estimate of what Jacobi will need, from the size of the mesh; 0 if the rows do not show that. */
double least_jacobi_iterations(const starcg_solver *solver);

/* The iterations of the setup's own preconditioner, if the size of the mesh gives them closely; else 0. */
double foreseen_iterations(const starcg_solver *solver);

/* Those of `next`, if `known` needs so many. */
double expected_iterations(const starcg_solver *solver, const struct precond_type *next,
                           const struct precond_type *known, double iterations);

#endif
