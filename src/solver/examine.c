#include "solver/examine.h"

#include "base/error.h"
#include "linop/matrix_free.h"
#include "solver/compatibility.h"
#include "solver/gpu_copy.h"
#include "sparse/empty_rows.h"

static starcg_status survey_stored(struct examined_matrix *examined)
{
    starcg_matrix *filled = NULL;
    TRY(survey_matrix(examined->matrix, examined->on_gpu, &examined->diagonal));
    if (!(examined->diagonal.properties & DEFINITE))
        TRY(fill_empty_rows(examined->matrix, &filled));
    if (filled == NULL)
        return STARCG_OK;
    examined->unfilled = examined->matrix;
    examined->matrix = filled;
    diagonal_free(&examined->diagonal);
    gpu_rows_release(examined->on_gpu);
    examined->on_gpu = NULL;
    return survey_matrix(filled, NULL, &examined->diagonal);
}

static starcg_status check_matrix(const starcg_solver *solver, struct examined_matrix *examined)
{
    TRY(examined->matrix->matrix_free != NULL ? survey_matrix_free(examined->matrix, &examined->diagonal)
                                              : survey_stored(examined));
    return check_method(solver, &examined->diagonal);
}

starcg_status examine_matrix(starcg_solver *solver, starcg_matrix *matrix, struct examined_matrix *examined)
{
    *examined = (struct examined_matrix){.matrix = matrix_hold(matrix), .on_gpu = gpu_copy_for_checks(solver, matrix)};
    return IN_PHASE(solver, SETUP_CHECKS, check_matrix(solver, examined));
}

void swap_matrix(starcg_solver *solver, struct examined_matrix *examined)
{
    const struct examined_matrix own = {solver->matrix, solver->unfilled, solver->diagonal, solver->on_gpu};
    solver->matrix = examined->matrix;
    solver->unfilled = examined->unfilled;
    solver->diagonal = examined->diagonal;
    solver->on_gpu = examined->on_gpu;
    gpu_rows_release(solver->gpu_pattern);
    solver->gpu_pattern = NULL;
    holds_free(&solver->holds);
    *examined = own;
}

void examined_free(struct examined_matrix *examined)
{
    starcg_matrix_free(examined->matrix);
    starcg_matrix_free(examined->unfilled);
    gpu_rows_release(examined->on_gpu);
    diagonal_free(&examined->diagonal);
}
