/* What a caller can ask about the last solve. */
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "io/plots/curves.h"
#include "solver/needs.h"

const char *starcg_outcome_name(starcg_outcome outcome)
{
    static const char *const names[] = {"converged",    "completed",         "max_iterations",
                                        "stagnated",    "indefinite_matrix", "indefinite_preconditioner",
                                        "inconsistent", "not_finite",        "interrupted"};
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

static enum precond_choice used_kind(const struct setup *setup)
{
    return setup->fell_back ? PRECOND_JACOBI : setup->kind;
}

starcg_status starcg_solver_number(const starcg_solver *solver, const char *name, int64_t index, double *value)
{
    REQUIRE(solver && name && value);
    const int32_t of_column = find_choice("iterations|relative_residual|condition_estimate", name);
    if (of_column >= 0) {
        TRY(check_column(solver, index));
        const struct column_result *const result = &solver->results[index];
        *value = of_column == 0   ? (double)result->history.count
                 : of_column == 1 ? result->relative_residual
                                  : history_condition(&result->history);
        return STARCG_OK;
    }
    const int32_t of_worker = find_choice("worker_tasks|worker_busy_seconds", name);
    if (of_worker >= 0) {
        TRY(check_worker(solver, index));
        *value = of_worker == 0 ? (double)solver->activity.workers[index].tasks : solver->activity.workers[index].busy;
        return STARCG_OK;
    }
    const struct hierarchy *const hierarchy = &solver->setup.precond.hierarchy;
    const int32_t levels = used_kind(&solver->setup) == PRECOND_AMG ? hierarchy->count : 0,
                  of_level = find_choice("level_rows|level_nonzeros", name);
    if (of_level >= 0) {
        TRY(check_index(solver, "a level", index, levels));
        *value = (double)(of_level == 0 ? hierarchy->levels[index].rows : hierarchy->levels[index].entries);
        return STARCG_OK;
    }
    TRY(check_index(solver, "an index", index, 1));
    const struct named_number table[] = {
        {"levels", levels},
        {"operator_complexity", levels > 0 ? operator_complexity(hierarchy) : NAN},
        {"workers", solver->activity.worker_count},
        {"blocks", solver->setup.placement.blocks},
        {"batch", solver->options.batch == BATCH_OFF ? 0 : solver->setup.cg.batch},
        {"bytes_per_iteration", cg_traffic(&solver->setup.cg)},
        {"bus_bytes", (double)solver->activity.bus_bytes},
        {"calibrated", solver->setup.placement.pinned ? NAN : (double)builder_was_calibrated(solver->setup.builder)},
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
    const char *const warnings[] = {setup->placement.warning, setup->warning};
    for (size_t i = 0; i < sizeof warnings / sizeof *warnings; i++)
        if (*warnings[i] != '\0' && index-- == 0)
            return warnings[i];
    return "";
}

starcg_status starcg_solver_text(const starcg_solver *solver, const char *name, int64_t index, const char **text)
{
    static const char names[] = "device|scheduler|precision|method|preconditioner|ordering|placement|preconditioning|"
                                "warning|worker_name|worker_kind";
    REQUIRE(solver && name && text);
    const struct setup *const setup = &solver->setup;
    const int32_t which = find_choice(names, name);
    if (which < 0)
        return FAIL(STARCG_INVALID, "no text is named '%s'; the names are %s", name, names);
    const bool of_worker = strncmp(name, "worker", strlen("worker")) == 0;
    TRY(of_worker ? check_worker(solver, index)
                  : check_index(solver, "an index", index, strcmp(name, "warning") == 0 ? INT64_MAX : 1));
    const char *const texts[] = {device_name(setup->placement.choice.device),
                                 setup->policy,
                                 type_is_single(setup->type) ? "single" : "double",
                                 setup->cg.method == METHOD_CG ? "cg" : "single-reduction",
                                 setup->cg.users != NULL ? setup->cg.users->name : precond_name(used_kind(setup)),
                                 setup->ordering.order == NULL           ? "none"
                                 : setup->ordering.method == REORDER_RCM ? "rcm"
                                                                         : "metis",
                                 setup->placement.reason,
                                 setup->description,
                                 warning_at(setup, index),
                                 solver->activity.workers[of_worker ? index : 0].name,
                                 solver->activity.workers[of_worker ? index : 0].is_gpu ? "cuda" : "cpu"};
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

starcg_status starcg_solver_write_plot(const starcg_solver *solver, const char *title, const char *path)
{
    REQUIRE(solver && title && path);
    TRY(check_column(solver, 0));
    char subtitle[160];
    struct curves curves = {.title = title,
                            .subtitle = subtitle,
                            .tolerance = solver->options.iterations < 0 ? solver_rtol(solver) : 0,
                            .count = (int32_t)min64(solver->columns, MAX_CURVES)};
    starcg_outcome worst = STARCG_CONVERGED;
    for (int64_t i = 0; i < solver->columns; i++) {
        const struct column_result *const result = &solver->results[i];
        worst = result->outcome > worst ? result->outcome : worst;
        if (i < curves.count)
            curves.each[i] =
                (struct curve){result->history.residuals, result->history.count, result->relative_residual};
    }
    const int length = snprintf(subtitle, sizeof subtitle, "%s; preconditioner: %s", starcg_outcome_name(worst),
                                solver->setup.cg.users != NULL ? "your own" : precond_name(used_kind(&solver->setup)));
    if (solver->columns > MAX_CURVES)
        snprintf(subtitle + length, sizeof subtitle - (size_t)length, "; the first %d of %" PRId64 " right-hand sides",
                 MAX_CURVES, solver->columns);
    return write_curves(path, &curves);
}

starcg_status starcg_solver_write_trace(const starcg_solver *solver, const char *path)
{
    REQUIRE(solver && path);
    TRY(check_column(solver, 0));
    if (!solver->activity.tracing)
        return FAIL(STARCG_INVALID, "the solve was not traced; call starcg_solver_set_tracing first");
    return activity_write_trace(&solver->activity, path);
}
