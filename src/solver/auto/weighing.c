#include "solver/auto/weighing.h"

#include <math.h>
#include <stdarg.h>

#include "precond/cholesky/loader.h"
#include "solver/auto/costs.h"
#include "solver/auto/expectation.h"
#include "solver/auto/factor_outlook.h"
#include "solver/compatibility.h"
#include "solver/estimate.h"

static const struct precond_type *const LADDER[] = {&precond_jacobi, &precond_chebyshev, &precond_ic, &precond_amg,
                                                    &precond_cholesky};
enum { RUNGS = sizeof LADDER / sizeof(void *) };

/* A move blocks the way back, so it must be predicted to gain this much. The gains of chebyshev and ic vary the most
 * from matrix to matrix. So does the cost of a multigrid cycle, and leaving a hierarchy also starts a costly inquiry.
 */
static const double LEAST_GAIN = 1.05, LEAST_UNSURE_GAIN = 1.3;

void exclude(starcg_solver *solver, const struct precond_type *precond)
{
    solver->setup.automatic.excluded |= 1U << precond_index(precond);
}

void add_to_account(starcg_solver *solver, const char *format, ...)
{
    struct auto_state *const state = &solver->setup.automatic;
    size_t used = strlen(state->account);
    va_list arguments;
    if (used > 0 && used + sizeof "; " < sizeof state->account)
        used += (size_t)snprintf(state->account + used, sizeof state->account - used, "; ");
    va_start(arguments, format);
    vsnprintf(state->account + used, sizeof state->account - used, format, arguments);
    va_end(arguments);
}

static int32_t rung_of(const struct precond_type *precond)
{
    int32_t rung = 0;
    while (rung < RUNGS && LADDER[rung] != precond)
        rung++;
    return rung;
}

static bool is_candidate(const starcg_solver *solver, const struct precond_type *precond, int32_t columns)
{
    const struct setup *const setup = &solver->setup;
    if (!setup->automatic.may_move || rung_of(precond) <= rung_of(setup->precond) ||
        setup->automatic.excluded >> precond_index(precond) & 1)
        return false;
    if (setup->placement.first_gpu >= 0 && precond_memory(solver, precond, columns) > setup->placement.spare_gpu_bytes)
        return false;
    return !precond->direct ||
           (!on_several_ranks(solver) && source_matrix(solver)->on_gpu == NULL && cholesky_module_exists());
}

/* Infinite unless it may be built again. */
static double seconds_if_renewed(const starcg_solver *solver, int32_t columns, double solves)
{
    const struct service *const service = &solver->setup.automatic.service;
    if (!service->renewable)
        return INFINITY;
    const struct costs costs = costs_of(solver, solver->setup.precond, columns);
    return costs.setup + solves * service->fresh_solve * costs.iteration;
}

static double seconds_with(const starcg_solver *solver, const struct precond_type *precond,
                           const struct prospect *prospect)
{
    const double iterations =
        (1 + prospect->later_solves) * expected_iterations(solver, precond, solver->setup.precond, prospect->whole);
    if (precond->direct)
        return seconds_with_factor(solver, iterations, prospect->columns);
    const struct costs costs = costs_of(solver, precond, prospect->columns);
    return costs.setup + iterations * costs.iteration;
}

static double least_gain(const starcg_solver *solver, const struct precond_type *next)
{
    return (next->multilevel || next->direct) && !solver->setup.precond->multilevel ? LEAST_GAIN : LEAST_UNSURE_GAIN;
}

/* Says whether the factor can be had, with its order known. */
static bool look_into_factor(starcg_solver *solver, const struct prospect *prospect, double rival_seconds)
{
    const double iterations = (1 + prospect->later_solves) *
                              expected_iterations(solver, &precond_cholesky, solver->setup.precond, prospect->whole);
    if (inquire_into_factor(solver, iterations, prospect->columns, rival_seconds) == STARCG_OK)
        return solver->setup.automatic.factor.knowledge >= FILL_ORDERED;
    add_to_account(solver, "cholesky is left out (%.150s)", starcg_last_error());
    exclude(solver, &precond_cholesky);
    return false;
}

struct verdict weigh(starcg_solver *solver, const struct prospect *prospect)
{
    const struct precond_type *const present = solver->setup.precond;
    const double staying = (prospect->remaining + prospect->later_solves * prospect->whole) *
                           costs_of(solver, present, prospect->columns).iteration,
                 renewing = seconds_if_renewed(solver, prospect->columns, 1 + prospect->later_solves);
    struct verdict verdict = {present, renewing < staying ? staying / renewing : 1};
    double mark = fmin(staying, renewing);
    for (int32_t rung = 0; rung < RUNGS; rung++) {
        const struct precond_type *const next = LADDER[rung];
        if (!is_candidate(solver, next, prospect->columns) ||
            (next->direct && !look_into_factor(solver, prospect, mark / least_gain(solver, next))))
            continue;
        const double seconds = seconds_with(solver, next, prospect);
        if (seconds * least_gain(solver, next) < mark) {
            verdict = (struct verdict){next, staying / seconds};
            mark = seconds * least_gain(solver, next);
        }
    }
    return verdict;
}

/* Chebyshev and ic save only a share of the iterations, which may not make up for their dearer ones. */
static bool gains_on_a_long_run(const starcg_solver *solver, const struct precond_type *precond, int32_t columns)
{
    enum { LONG_RUN = 1000000 };
    return precond->multilevel || precond->direct ||
           least_gain(solver, precond) *
                   seconds_with(solver, precond, &(struct prospect){columns, LONG_RUN, LONG_RUN, 0}) <
               LONG_RUN * costs_of(solver, solver->setup.precond, columns).iteration;
}

double least_rival_seconds(const starcg_solver *solver, int32_t columns)
{
    enum { SHORT_RUN = 100 };
    const struct prospect prospect = {columns, SHORT_RUN, SHORT_RUN, 0};
    double least = seconds_if_renewed(solver, columns, 1);
    for (int32_t rung = 0; rung < RUNGS; rung++)
        if (is_candidate(solver, LADDER[rung], columns) && gains_on_a_long_run(solver, LADDER[rung], columns))
            least = fmin(least, seconds_with(solver, LADDER[rung], &prospect));
    return least;
}

/* Without the option, a setup that has served so many columns is expected to serve as many again. That costs at most
 * twice as much as knowing their number would. */
double later_solves(const starcg_solver *solver, int32_t columns, int64_t columns_left)
{
    const int64_t served = solver->setup.automatic.service.columns, told = solver->options.expected_solves;
    const int64_t expected = told != COUNT_AUTO && served < told ? told - served - columns : served;
    return ceil((double)max64(expected, columns_left) / columns);
}
