/* What a caller can ask about the last solve. */
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "runtime/batch/trace.h"
#include "runtime/starpu/policies.h"
#include "solver/estimate.h"
#include "solver/scaling.h"

const char *starcg_outcome_name(starcg_outcome outcome)
{
    static const char *const names[] = {
        "converged",    "completed",  "max_iterations", "stagnated", "indefinite_matrix", "indefinite_preconditioner",
        "inconsistent", "not_finite", "interrupted",    "breakdown"};
    return (size_t)outcome < sizeof names / sizeof *names ? names[outcome] : "unknown";
}

static starcg_status check_index(const starcg_solver *solver, const char *what, int64_t index, int64_t count)
{
    if (solver->columns == 0)
        return FAIL(STARCG_INVALID, "there is no finished solve to report on");
    if (index < 0 || index >= count)
        return FAIL(STARCG_INVALID, "expected %s from 0 to %" PRId64 ", found %" PRId64, what, count - 1, index);
    return STARCG_OK;
}

static starcg_status check_column(const starcg_solver *solver, int64_t column)
{
    return check_index(solver, "a column", column, solver->columns);
}

static starcg_status check_worker(const starcg_solver *solver, int64_t worker)
{
    return check_index(solver, "a worker", worker, solver->activity.worker_count);
}

starcg_status starcg_solver_outcome(const starcg_solver *solver, int64_t column, starcg_outcome *outcome)
{
    REQUIRE(solver && outcome);
    TRY(check_column(solver, column));
    *outcome = solver->results[column].outcome;
    return STARCG_OK;
}

/* The traffic of a user's steps is not known, nor that of a preconditioner's own matrices. */
static double iteration_bytes(const starcg_solver *solver)
{
    const struct setup *const setup = &solver->setup;
    if (setup->a->stored == NULL || !setup->krylov.m->facts.pointwise)
        return NAN;
    return setup->krylov.iteration_bytes > 0 ? setup->krylov.iteration_bytes : foreseen_traffic(solver);
}

static double operator_complexity(const struct linop_facts *facts)
{
    double entries = 0;
    for (int32_t depth = 0; depth < facts->level_count; depth++)
        entries += (double)facts->levels[depth].entries;
    return facts->level_count > 0 ? entries / (double)facts->levels[0].entries : NAN;
}

static double phase_seconds(const starcg_solver *solver, int64_t phase)
{
    double rest = solver->setup_seconds;
    for (int32_t other = 0; other < SETUP_OTHER; other++)
        rest -= solver->phases.seconds[other];
    return phase < SETUP_OTHER ? solver->phases.seconds[phase] : fmax(rest, 0);
}

starcg_status starcg_solver_number(const starcg_solver *solver, const char *name, int64_t index, double *value)
{
    REQUIRE(solver && name && value);
    const int32_t of_column = find_choice("iterations|relative_residual|error_estimate|condition_estimate", name);
    if (of_column >= 0) {
        TRY(check_column(solver, index));
        const struct column_result *const result = &solver->results[index];
        *value = of_column == 0   ? (double)result->history.count
                 : of_column == 1 ? result->relative_residual
                 : of_column == 2 ? result->error_estimate
                                  : history_condition(&result->history);
        return STARCG_OK;
    }
    const int32_t of_worker = find_choice("worker_tasks|worker_busy_seconds", name);
    if (of_worker >= 0) {
        TRY(check_worker(solver, index));
        *value = of_worker == 0 ? (double)solver->activity.workers[index].tasks : solver->activity.workers[index].busy;
        return STARCG_OK;
    }
    if (strcmp(name, "setup_phase_seconds") == 0) {
        TRY(check_index(solver, "a phase", index, SETUP_PHASES));
        *value = phase_seconds(solver, index);
        return STARCG_OK;
    }
    TRY(check_column(solver, 0));
    const struct linop_facts *const facts = &solver->setup.krylov.m->facts;
    const int32_t of_level = find_choice("level_rows|level_nonzeros", name);
    if (of_level >= 0) {
        TRY(check_index(solver, "a level", index, facts->level_count));
        *value = (double)(of_level == 0 ? facts->levels[index].rows : facts->levels[index].entries);
        return STARCG_OK;
    }
    TRY(check_index(solver, "an index", index, 1));
    const struct named_number table[] = {
        {"levels", facts->level_count},
        {"operator_complexity", operator_complexity(facts)},
        {"workers", solver->activity.worker_count},
        {"blocks", solver->setup.placement.blocks},
        {"batch", solver->options.batch == BATCH_OFF ? 0 : solver->setup.krylov.batch},
        {"bytes_per_iteration", iteration_bytes(solver)},
        {"bus_bytes", (double)solver->activity.bus_bytes},
        {"calibrated", policy_kind_of(solver->setup.policy) == POLICY_DEFAULT
                           ? NAN
                           : (double)builder_was_calibrated(solver->setup.builder)},
        {"rtol", solver_rtol(solver)},
        {"atol", solver->options.atol},
        {"starpu_seconds", solver->starpu_seconds},
        {"setup_seconds", solver->setup_seconds},
        {"solve_seconds", solver->solve_seconds},
        {NULL, 0},
    };
    return find_number(table, name, value);
}

static const char *warning_at(const struct setup *setup, int64_t index)
{
    const char *const warnings[] = {setup->placement.warning, setup->warning, setup->method_warning};
    for (size_t i = 0; i < sizeof warnings / sizeof *warnings; i++)
        if (*warnings[i] != '\0' && index-- == 0)
            return warnings[i];
    return "";
}

static const char *rewrite_at(const struct activity *activity, int64_t index)
{
    static const char *const names[REWRITES] = {[REWRITE_PRECONDITIONER] = "fused_preconditioner",
                                                [REWRITE_REDUCTION] = "fused_reduction",
                                                [REWRITE_LOOP] = "cooperative_kernel"};
    for (int32_t rewrite = 0; rewrite < REWRITES; rewrite++)
        if (activity->rewrites >> rewrite & 1 && index-- == 0)
            return names[rewrite];
    return "";
}

starcg_status starcg_solver_text(const starcg_solver *solver, const char *name, int64_t index, const char **text)
{
    static const char names[] =
        "device|scheduler|precision|method|method_title|preconditioner|ordering|placement|preconditioning|"
        "warning|rewrite|worker_name|worker_kind|setup_phase|stopping_test";
    static const char *const tests[] = {[TEST_NONE] = "none",
                                        [TEST_RESIDUAL] = "residual",
                                        [TEST_SCALED] = "scaled_residual",
                                        [TEST_ABSOLUTE] = "absolute_residual",
                                        [TEST_ERROR] = "error"};
    REQUIRE(solver && name && text);
    const struct setup *const setup = &solver->setup;
    const int32_t which = find_choice(names, name);
    if (which < 0)
        return FAIL(STARCG_INVALID, "no text is named '%s'; the names are %s", name, names);
    if (strcmp(name, "stopping_test") == 0) {
        TRY(check_column(solver, index));
        *text = tests[solver->results[index].deciding];
        return STARCG_OK;
    }
    const bool of_worker = strncmp(name, "worker", strlen("worker")) == 0;
    TRY(of_worker ? check_worker(solver, index)
                  : check_index(solver, "an index", index,
                                find_choice("warning|rewrite|setup_phase", name) >= 0 ? INT64_MAX : 1));
    const char *const texts[] = {device_name(setup->placement.choice.device),
                                 setup->policy,
                                 type_is_single(setup->type) ? "single" : "double",
                                 setup->method->name,
                                 setup->method->title,
                                 solver_preconditioner_name(solver),
                                 setup->ordering.order == NULL           ? "none"
                                 : setup->ordering.method == REORDER_RCM ? "rcm"
                                                                         : "metis",
                                 setup->placement.reason,
                                 setup->description,
                                 warning_at(setup, index),
                                 rewrite_at(&solver->activity, index),
                                 solver->activity.workers[of_worker ? index : 0].name,
                                 solver->activity.workers[of_worker ? index : 0].is_gpu ? "cuda" : "cpu",
                                 phase_name(index)};
    *text = texts[which];
    return STARCG_OK;
}

starcg_status starcg_solver_history(const starcg_solver *solver, int64_t column, const double **residuals,
                                    int64_t *count)
{
    REQUIRE(solver && residuals && count);
    TRY(check_column(solver, column));
    *residuals = solver->results[column].history.residuals;
    *count = solver->results[column].history.count + 1;
    return STARCG_OK;
}

static int write_histories(FILE *file, const void *content)
{
    const starcg_solver *const solver = content;
    fputs("rhs,iteration,relative_residual\n", file);
    for (int64_t column = 0; column < solver->columns; column++) {
        const struct history *const history = &solver->results[column].history;
        for (int64_t i = 0; i <= history->count; i++)
            fprintf(file, "%" PRId64 ",%" PRId64 ",%.17g\n", column + 1, i, history->residuals[i]);
    }
    return 0;
}

starcg_status starcg_solver_write_history(const starcg_solver *solver, const char *path)
{
    REQUIRE(solver && path);
    TRY(check_column(solver, 0));
    return write_output(path, write_histories, solver);
}

static starcg_status check_traced(const starcg_solver *solver)
{
    TRY(check_column(solver, 0));
    if (!solver->activity.tracing)
        return FAIL(STARCG_INVALID, "the solve was not traced; call starcg_solver_set_tracing first");
    return solver->activity.incomplete ? FAIL(STARCG_NO_MEMORY, "out of memory while recording the trace") : STARCG_OK;
}

starcg_status starcg_solver_write_trace(const starcg_solver *solver, const char *path)
{
    REQUIRE(solver && path);
    TRY(check_traced(solver));
    return trace_write(&solver->activity, path);
}

starcg_status starcg_solver_write_graph(const starcg_solver *solver, const char *path)
{
    REQUIRE(solver && path);
    TRY(check_traced(solver));
    return task_graph_write(&solver->activity.graph, path);
}
