/* A starcg solver that follows PETSc's matrices. A PC of our type owns it, and a KSP of our type borrows its PC's. */
#ifndef STARCG_PETSC_BRIDGE_H
#define STARCG_PETSC_BRIDGE_H

#include "geometry.h"

/* Tells whether a matrix is still the one that was last copied. */
struct stamp {
    PetscObjectId id;
    PetscObjectState state;
};

struct bridge {
    MPI_Comm communicator;
    struct settings settings;
    struct points points;
    bool serves_ksp;

    starcg_ranks *ranks;
    starcg_solver *solver;
    struct stamp matrix, preconditioning;
    uint64_t pattern;
    bool negated;       /* the solver has -A */
    char summary[1024]; /* of the setup, as lines for a viewer */
};

/* Makes or renews the solver, as a preconditioner for the matrix. */
PetscErrorCode bridge_follow_for_pc(struct bridge *bridge, Mat matrix);

/* The same for whole solves, with the operators of KSPSetOperators. */
PetscErrorCode bridge_follow_for_ksp(struct bridge *bridge, Mat matrix, Mat preconditioning, bool reuse_preconditioner);

/* Call it after a solve. */
PetscErrorCode bridge_summarise(struct bridge *bridge);

/* Frees the solver; the next call to follow makes another. */
void bridge_reset(struct bridge *bridge);

#endif
