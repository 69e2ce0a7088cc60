/* What the files of the PETSc plug-in share. */
#ifndef STARCG_PETSC_PLUGIN_H
#define STARCG_PETSC_PLUGIN_H

#include <petscksp.h>
#include <starcg/ranks.h>
#include <stdbool.h>

#define PLUGIN_TYPE "starcg"

_Static_assert(sizeof(PetscReal) == sizeof(double) || sizeof(PetscReal) == sizeof(float),
               "starcg has only single and double precision");

#define IS_COMPLEX (sizeof(PetscScalar) > sizeof(PetscReal))
#define WIDE_TYPE (IS_COMPLEX ? STARCG_COMPLEX_DOUBLE : STARCG_DOUBLE)
#define SCALAR_TYPE (sizeof(PetscReal) == sizeof(double) ? WIDE_TYPE : IS_COMPLEX ? STARCG_COMPLEX_FLOAT : STARCG_FLOAT)

#if PETSC_VERSION_LT(3, 23, 0)
typedef PetscOptionItems *option_items;
#else
typedef PetscOptionItems option_items;
#endif

/* Raises PETSc's error for a failure, with starcg's message. */
PetscErrorCode check_status(MPI_Comm communicator, starcg_status status);

PetscErrorCode create_ksp(KSP ksp);
PetscErrorCode create_pc(PC pc);

/* PETSc calls it on loading libstarcg_petsc.so. */
STARCG_API PetscErrorCode PetscDLLibraryRegister_starcg_petsc(void);

#endif
