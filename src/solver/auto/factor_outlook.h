/* What a Cholesky factorisation would cost. That depends on its fill, which is itself costly to learn, so each stage of
 * the inquiry is paid for only while the factorisation can still win. */
#ifndef STARCG_SOLVER_AUTO_FACTOR_OUTLOOK_H
#define STARCG_SOLVER_AUTO_FACTOR_OUTLOOK_H

#include "solver/solver.h"

/* The seconds that are still to spend on a factor and on so many iterations with it, as far as is known. */
double seconds_with_factor(const starcg_solver *solver, double iterations, int32_t columns);

/* Learns more until those seconds are known to be below the rival's, or seem not to be. If they are below, the outlook
 * holds an order. It fails if no factor can be had. StarPU's workers must have no tasks. */
starcg_status inquire_into_factor(starcg_solver *solver, double iterations, int32_t columns, double rival_seconds);

#endif
