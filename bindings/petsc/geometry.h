/* What PETSc knows about the nodes and the soft modes, for multigrid. */
#ifndef STARCG_PETSC_GEOMETRY_H
#define STARCG_PETSC_GEOMETRY_H

#include "settings.h"

/* A copy of the arguments of PCSetCoordinates. */
struct points {
    PetscInt dimensions, count;
    PetscReal *coordinates; /* point by point */
};

PetscErrorCode geometry_set_node_size(Mat matrix, struct settings *settings);
PetscErrorCode geometry_set_arrays(Mat matrix, const struct points *points, starcg_solver *solver);

#endif
