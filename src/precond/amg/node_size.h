/* Detects the unknowns of a mesh node from the matrix. A system of PDEs has nearly full blocks, and annuls the constant
 * in a node's first unknown alone, which a scalar problem does not. */
#ifndef STARCG_PRECOND_AMG_NODE_SIZE_H
#define STARCG_PRECOND_AMG_NODE_SIZE_H

#include "linop/linop.h"

/* Collective. Sets the geometry's `node_size`, `padded_size` and `by_unknown`. It reads a sample of the rows, and the
 * pattern of the others only if those are a system's. */
starcg_status detect_node_size(const starcg_matrix *matrix, struct geometry *geometry);

#endif
