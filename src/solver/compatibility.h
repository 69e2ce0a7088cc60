/* Which method and preconditioner the options stand for, and whether they suit the matrix and each other. */
#ifndef STARCG_SOLVER_COMPATIBILITY_H
#define STARCG_SOLVER_COMPATIBILITY_H

#include "solver/solver.h"

/* The one that was asked for or, for auto, the first in the list that takes the matrix and the preconditioner. */
const struct krylov_method *method_of(const starcg_solver *solver);

/* The method that can take over if the matrix turns out to be indefinite, or NULL. */
const struct krylov_method *indefinite_method_of(const starcg_solver *solver);

/* The preconditioner before the device is known: auto stands for Jacobi, or for none without a diagonal. */
const struct precond_type *asked_precond(const starcg_solver *solver);

/* Whether the method that was asked for could work with this built-in preconditioner; the status says why not. */
starcg_status check_precond(const starcg_solver *solver, const struct precond_type *precond);

/* Refuses a matrix that the method cannot take, and names one that can. */
starcg_status check_method(const starcg_solver *solver, const struct diagonal *diagonal);

/* Refuses that, and any type or options that the system, the preconditioner or the operations cannot take. */
starcg_status check_fit(const starcg_solver *solver, starcg_type type);

/* Refuses a solve that the ranks do not all ask for alike. */
starcg_status check_same_call(const starcg_solver *solver, const struct system *system);

#endif
