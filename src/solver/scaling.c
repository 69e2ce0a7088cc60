#include "solver/scaling.h"

#include <math.h>

#include "base/error.h"
#include "solver/user_operations.h"

starcg_type solver_type(const starcg_solver *solver, starcg_type type)
{
    return type_of(type_is_single(type) || solver->options.precision == PRECISION_SINGLE, type_is_complex(type));
}

double solver_rtol(const starcg_solver *solver)
{
    return solver->options.rtol >= 0 ? solver->options.rtol : type_is_single(solver->setup.type) ? 1e-5 : 1e-8;
}

bool solver_tests_scaled(const starcg_solver *solver)
{
    return solver->diagonal.largest > 1e6 * solver->diagonal.smallest || solver->diagonal.dirichlet != NULL;
}

/* A user's operation is made for a matrix as it is, so the one that it sees is not `normalised`. */
static int32_t exponent_of(const struct diagonal *diagonal, bool normalised)
{
    return normalised ? (int32_t)max64((ilogb(diagonal->smallest) + ilogb(diagonal->largest)) / 2, DBL_MIN_EXP) : 0;
}

static double scale_of(const struct diagonal *diagonal, bool normalised)
{
    return ldexp(diagonal->negative ? -1 : 1, -exponent_of(diagonal, normalised));
}

static bool normalises_source(const starcg_solver *solver)
{
    return solver->preconditioning != NULL ? chosen_preconditioner(&solver->options) == NULL : !has_operations(solver);
}

int32_t solver_exponent(const starcg_solver *solver)
{
    return exponent_of(&solver->diagonal, !has_operations(solver));
}

double solver_scale(const starcg_solver *solver)
{
    return scale_of(&solver->diagonal, !has_operations(solver));
}

double source_scale(const starcg_solver *solver)
{
    return scale_of(source_diagonal(solver), normalises_source(solver));
}

static starcg_status check_span(const struct diagonal *diagonal, bool normalised, starcg_type type)
{
    const int64_t high = ilogb(diagonal->largest), low = ilogb(diagonal->smallest);
    if (normalised ? high - low <= (type_is_single(type) ? FLT_MAX_EXP : DBL_MAX_EXP - 64)
                   : max64(high, -low) < (type_is_single(type) ? FLT_MAX_EXP - 2 : DBL_MAX_EXP - 2))
        return STARCG_OK;
    return FAIL(STARCG_INVALID, "the diagonal spans %.3g to %.3g, which is too much for %s precision",
                diagonal->smallest, diagonal->largest, type_is_single(type) ? "single" : "double");
}

starcg_status check_range(const starcg_solver *solver, starcg_type type)
{
    TRY(check_span(&solver->diagonal, !has_operations(solver), type));
    return check_span(source_diagonal(solver), normalises_source(solver), type);
}
