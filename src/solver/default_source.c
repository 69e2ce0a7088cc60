#include "solver/default_source.h"

#include "linop/matrix_free.h"

bool offers_default_source(const starcg_solver *solver)
{
    const struct matrix_free *const own = solver->matrix->matrix_free;
    return solver->preconditioning == NULL && own != NULL && own->does != NULL;
}

starcg_status adopt_default_source(starcg_solver *solver)
{
    const struct matrix_free *const own = solver->matrix->matrix_free;
    solver->has_default_source = true;
    starcg_status status = own->does->assemble_preconditioning(own->operation.given.data, &solver->preconditioning);
    if (status == STARCG_OK)
        status = survey_matrix(solver->preconditioning, NULL, &solver->preconditioning_diagonal);
    if (status != STARCG_OK)
        drop_default_source(solver);
    return status;
}

void drop_default_source(starcg_solver *solver)
{
    if (!solver->has_default_source)
        return;
    starcg_matrix_free(solver->preconditioning);
    diagonal_free(&solver->preconditioning_diagonal);
    solver->preconditioning = NULL;
    solver->preconditioning_diagonal = (struct diagonal){0};
    solver->has_default_source = false;
}
