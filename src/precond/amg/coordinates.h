/* Finds the rigid-body modes of a stiffness matrix that came without coordinates. kernel/setup/coordinates.h explains
 * the eigenproblem, which LOBPCG solves (Knyazev, 2001). */
#ifndef STARCG_PRECOND_AMG_COORDINATES_H
#define STARCG_PRECOND_AMG_COORDINATES_H

#include "precond/amg/aggregate.h"

/* Collective. The level is real, has 2 or 3 unknowns to a node, and its strength is measured. If it turns out to be a
 * solid's, its near-nullspace is replaced by the rigid-body modes, and the result is true. */
bool recover_rigid_modes(struct engine *engine, struct draft_level *level);

/* The same, but a setup that keeps its aggregates stores the modes with them, for the setups after it. */
bool keep_or_recover_modes(struct engine *engine, struct draft_level *level, struct aggregates *aggregates);

#endif
