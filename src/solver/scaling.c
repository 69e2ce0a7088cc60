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

bool has_mixed_scales(const starcg_solver *solver)
{
    return solver->diagonal.largest > WIDE_DIAGONAL * solver->diagonal.smallest || solver->diagonal.dirichlet != NULL;
}

bool solver_tests_scaled(const starcg_solver *solver)
{
    return has_mixed_scales(solver) && solver->options.stopping != STOPPING_RESIDUAL;
}

bool solver_tests_error(const starcg_solver *solver)
{
    return solver->options.stopping == STOPPING_ERROR && solver->options.iterations < 0;
}

/* Rounding can delay CG by many times n iterations, none of which is in vain. */
int64_t default_iteration_limit(const starcg_solver *solver)
{
    const int64_t rows = total_rows(solver->matrix);
    return max64(max64(10 * rows, 1000), solver->setup.method->matrices & DEFINITE ? min64(100 * rows, 200000) : 0);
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

/* In bits: a span of the diagonal from which the size of b needs care, the widest that any size can serve, and the
 * largest b whose square has room. */
enum { WIDE_SPAN = 256, WIDEST_SPAN = 1200, LARGEST_B = 480 };

/* The exponent of the largest b_i / a_ii, in the solver's matrix. */
static starcg_status measure_quotients(const starcg_solver *solver, starcg_type type, const struct caller_vector *b,
                                       double *exponent)
{
    struct open_vector open;
    const starcg_status status = open_vector(type, b, own_rows(solver->matrix), STARPU_R, &open);
    *exponent = -INFINITY;
    for (int64_t row = 0; status == STARCG_OK && row < own_rows(solver->matrix); row++) {
        const starcg_scalar value = vector_element(type, open.elements, row);
        *exponent = fmax(*exponent, logb(fmax(fabs(value.re), fabs(value.im))) - logb(own_diagonal(solver)[row]));
    }
    TRY(close_vector(&open, status));
    *exponent += solver_exponent(solver);
    return ranks_combine(ranks_of(solver), exponent, 1, COMBINE_MAX);
}

/* With a load on the stiff rows, x is kept near 1, so that the products r_i z_i of the soft ones do not underflow. With
 * a load on the soft rows alone, b and x lie evenly about 1. */
starcg_status choose_b_exponent(const starcg_solver *solver, starcg_type type, const struct caller_vector *b,
                                double size, int32_t *exponent)
{
    double quotient = 0;
    *exponent = size > 0 ? ilogb(size) : 0;
    if (size == 0 || solver->diagonal.values == NULL ||
        ilogb(solver->diagonal.largest) - ilogb(solver->diagonal.smallest) <= WIDE_SPAN)
        return STARCG_OK;
    TRY(measure_quotients(solver, type, b, &quotient));
    const int32_t stiffness = *exponent - (int32_t)quotient;
    *exponent -= stiffness > 0 ? (int32_t)min64(stiffness, LARGEST_B) : stiffness / 2;
    return STARCG_OK;
}

static starcg_status check_span(const struct diagonal *diagonal, bool normalised, starcg_type type)
{
    const int64_t high = ilogb(diagonal->largest), low = ilogb(diagonal->smallest);
    if (normalised ? high - low <= (type_is_single(type) ? FLT_MAX_EXP : WIDEST_SPAN)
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
