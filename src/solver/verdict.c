#include "solver/verdict.h"

#include <math.h>

#include "base/error.h"
#include "solver/diagnosis.h"
#include "solver/iterates.h"

/* Refinement cannot measure the error of a matrix-free system, so there the estimate has the last word. */
static bool fails_error_test(const struct group *group, int32_t i)
{
    const struct error_test *const error = &group->errors[i];
    if (group->tests[i].deciding == TEST_ABSOLUTE || group->tests[i].b_square == 0)
        return false;
    return group->solver->matrix->matrix_free != NULL ? error->estimate > error->target : error_in_doubt(error);
}

static void apply_error_test(const struct group *group, int32_t i, struct column_result *result)
{
    const struct error_test *const error = &group->errors[i];
    const bool spent = error->cut_short || group->runs[i].iterations >= group->tests[i].criterion.max_iterations;
    const bool fails = fails_error_test(group, i);
    if (fails || error->decided)
        result->deciding = TEST_ERROR;
    if (fails)
        result->outcome = group->monitor->stopped     ? STARCG_INTERRUPTED
                          : spent && !error->measured ? STARCG_MAX_ITERATIONS
                                                      : STARCG_STAGNATED;
}

/* Outcomes that an inconsistent system can cause, unless the user's own limit or preconditioner has. */
static bool may_hide_inconsistency(const struct group *group, int32_t i)
{
    const struct convergence_test *const test = &group->tests[i];
    if (test->criterion.fixed || test->rewound)
        return false;
    return test->outcome == STARCG_STAGNATED || test->outcome == STARCG_BREAKDOWN ||
           (test->outcome == STARCG_MAX_ITERATIONS && group->solver->options.max_iterations < 0);
}

/* CG reduces the error in the energy norm as long as the matrix is definite, so its x is then better than the guess
 * whatever the residual says. After any other failure, only the residual can judge. */
static bool is_worse_than_guess(const struct group *group, int32_t i)
{
    const struct column_result *const result = &group->results[i];
    const bool sound =
        result->outcome == STARCG_CONVERGED || result->outcome == STARCG_COMPLETED ||
        (!group->tests[i].rewound && (result->outcome == STARCG_MAX_ITERATIONS || result->outcome == STARCG_STAGNATED ||
                                      result->outcome == STARCG_INTERRUPTED));
    return !sound && !group->tests[i].criterion.fixed && group->runs[i].iterations > 0 &&
           !(result->relative_residual <= group->guess_residuals[i]);
}

static void give_guess(struct group *group, int32_t i)
{
    rewind_column(group, i, group->first_x);
    group->results[i].relative_residual = group->guess_residuals[i];
    group->results[i].error_estimate = NAN;
}

static starcg_status note_outcome(struct group *group, int32_t i)
{
    struct setup *const setup = &group->solver->setup;
    const struct convergence_test *const test = &group->tests[i];
    struct column_result *const result = &group->results[i];
    bool inconsistent = false;
    if (may_hide_inconsistency(group, i))
        TRY(proves_inconsistent(group, i, &inconsistent));
    result->outcome = inconsistent ? STARCG_INCONSISTENT : test->outcome;
    result->deciding = test->deciding;
    result->error_estimate = result->outcome == STARCG_CONVERGED || result->outcome == STARCG_STAGNATED
                                 ? reported_error(&group->errors[i], result->history.residuals[result->history.count],
                                                  result->relative_residual)
                                 : NAN;
    if (!inconsistent && fails_only_scaled(test) && group->errors[i].measured && !error_in_doubt(&group->errors[i]))
        result->outcome = STARCG_CONVERGED;
    if (result->outcome == STARCG_CONVERGED)
        apply_error_test(group, i, result);
    if (result->outcome == STARCG_BREAKDOWN)
        snprintf(setup->method_warning, sizeof setup->method_warning, "%s broke down: %s", group->method->name,
                 describe_breakdown(test->breakdown));
    if (is_worse_than_guess(group, i))
        give_guess(group, i);
    return STARCG_OK;
}

/* An x that the caller's type cannot hold is no answer either. */
starcg_status conclude_group(struct group *group)
{
    bool all_in_range = true;
    for (int32_t i = 0; i < group->count; i++)
        TRY(note_outcome(group, i));
    TRY(store_x(group));
    for (int32_t i = 0; i < group->count; i++) {
        if (group->in_range[i])
            continue;
        group->results[i].outcome = STARCG_NOT_FINITE;
        give_guess(group, i);
        all_in_range = false;
    }
    return all_in_range ? STARCG_OK : store_x(group);
}
