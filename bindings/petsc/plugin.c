#include "plugin.h"

PetscErrorCode check_status(MPI_Comm communicator, starcg_status status)
{
    const PetscErrorCode code = status == STARCG_INVALID     ? PETSC_ERR_ARG_WRONG
                                : status == STARCG_NO_MEMORY ? PETSC_ERR_MEM
                                                             : PETSC_ERR_LIB;
    PetscCheck(status == STARCG_OK, communicator, code, "starcg: %s", starcg_last_error());
    return 0;
}

PetscErrorCode PetscDLLibraryRegister_starcg_petsc(void)
{
    PetscCall(PCRegister(PLUGIN_TYPE, create_pc));
    PetscCall(KSPRegister(PLUGIN_TYPE, create_ksp));
    return 0;
}
