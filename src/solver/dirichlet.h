/* Dirichlet rows whose columns were left in. Such a row gives its own unknown. Once x holds that, the row's residual is
 * zero, the method never moves the unknown again, and it meets only the symmetric rest of the matrix. */
#ifndef STARCG_SOLVER_DIRICHLET_H
#define STARCG_SOLVER_DIRICHLET_H

#include "solver/solver.h"

/* Sets those unknowns in the loaded x. Their b becomes the rounded product, so that the residual is exactly zero; the
 * true one must then be taken on the host. */
void fix_dirichlet_rows(const starcg_solver *solver);

#endif
