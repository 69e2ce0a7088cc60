/* Short ways to ask the library. */
#include <math.h>

#include "cli/cli.h"

double matrix_number(const starcg_matrix *matrix, const char *name)
{
    double value = NAN;
    return starcg_matrix_number(matrix, name, &value) == STARCG_OK ? value : NAN;
}

double solver_number(const starcg_solver *solver, const char *name, int64_t index)
{
    double value = NAN;
    return starcg_solver_number(solver, name, index, &value) == STARCG_OK ? value : NAN;
}

double machine_number(const char *name)
{
    double value = NAN;
    return starcg_machine_number(name, &value) == STARCG_OK ? value : NAN;
}

const char *machine_text(const char *name, int32_t index)
{
    const char *text = "";
    return starcg_machine_text(name, index, &text) == STARCG_OK ? text : "";
}
