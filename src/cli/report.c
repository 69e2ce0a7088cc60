#include "cli/report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/interrupt.h"
#include "cli/launch.h"

static void copy_text(char *to, size_t size, const starcg_solver *solver, const char *name, int64_t index)
{
    const char *text = "";
    starcg_solver_text(solver, name, index, &text);
    snprintf(to, size, "%s", text);
}

/* Outcomes are numbered from best to worst, and the test is that of the worst. A residual or an estimate of the error
 * that is NaN is the worst. */
static void note_worst(struct solve_report *worst, const struct solve_report *solve)
{
    if (solve->outcome > worst->outcome || (solve->outcome == worst->outcome && solve->iterations >= worst->iterations))
        memcpy(worst->stopping_test, solve->stopping_test, sizeof worst->stopping_test);
    if (isnan(solve->error_estimate) || solve->error_estimate > worst->error_estimate)
        worst->error_estimate = solve->error_estimate;
    worst->outcome = solve->outcome > worst->outcome ? solve->outcome : worst->outcome;
    worst->iterations = fmax(worst->iterations, solve->iterations);
    worst->residual = isnan(solve->residual) || solve->residual > worst->residual ? solve->residual : worst->residual;
    worst->condition = fmax(worst->condition, solve->condition);
}

static void note_core_limit(struct report *report)
{
    const double cores = machine_number("cores"), most = machine_number("starpu_max_cpus");
    if (most < cores && strcmp(report->device, "cuda") != 0)
        snprintf(report->warnings[report->warning_count++], sizeof *report->warnings,
                 "this StarPU can use only %.0f of the %.0f cores; setup.sh builds one that uses all", most, cores);
}

/* The bytes are those of all ranks. Of the others' warnings, it keeps the first that is news. */
static enum exit_code collect_ranks(struct report *report, const starcg_matrix *matrix, const starcg_solver *solver)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    struct rank_report own = {.rows = matrix_number(matrix, "own_rows"),
                              .nonzeros = matrix_number(matrix, "own_nonzeros"),
                              .workers = (double)report->worker_count,
                              .blocks = report->blocks,
                              .bytes_per_iteration = solver_number(solver, "bytes_per_iteration", 0),
                              .bus_bytes = solver_number(solver, "bus_bytes", 0),
                              .peak_bytes = 1024 * (double)usage.ru_maxrss,
                              .signal = caught_signal()};
    gethostname(own.host, sizeof own.host - 1);
    copy_text(own.device, sizeof own.device, solver, "device", 0);
    copy_text(own.warning, sizeof own.warning, solver, "warning", 0);
    STEP(gather_from_ranks(&own, sizeof own, (void **)&report->ranks));
    report->rank_count = ranks_in_job();
    for (int32_t rank = 0, heard = report->warning_count; rank < report->rank_count; rank++) {
        const struct rank_report *const each = &report->ranks[rank];
        report->bytes_per_iteration += each->bytes_per_iteration;
        report->bus_bytes += each->bus_bytes;
        if (report->warning_count == heard && *each->warning != '\0' && strcmp(each->warning, own.warning) != 0)
            snprintf(report->warnings[report->warning_count++], sizeof *report->warnings, "rank %d: %s", rank,
                     each->warning);
    }
    return EXIT_SOLVED;
}

enum exit_code report_collect(struct report *report, const starcg_matrix *matrix, const starcg_solver *solver)
{
    report->worker_count = (int64_t)solver_number(solver, "workers", 0);
    report->solves = calloc((size_t)report->solve_count, sizeof *report->solves);
    report->workers = calloc((size_t)report->worker_count, sizeof *report->workers);
    if (report->solves == NULL || report->workers == NULL)
        return complain(EXIT_MACHINE, "out of memory for the report");
    report->worst = (struct solve_report){.outcome = STARCG_CONVERGED, .condition = NAN};
    for (int64_t i = 0; i < report->solve_count; i++) {
        struct solve_report *const solve = &report->solves[i];
        *solve = (struct solve_report){.iterations = solver_number(solver, "iterations", i),
                                       .residual = solver_number(solver, "relative_residual", i),
                                       .condition = solver_number(solver, "condition_estimate", i),
                                       .error_estimate = solver_number(solver, "error_estimate", i)};
        copy_text(solve->stopping_test, sizeof solve->stopping_test, solver, "stopping_test", i);
        STEP(check(starcg_solver_outcome(solver, i, &solve->outcome)));
        note_worst(&report->worst, solve);
    }
    for (int64_t i = 0; i < report->worker_count; i++) {
        struct worker_report *const worker = &report->workers[i];
        copy_text(worker->name, sizeof worker->name, solver, "worker_name", i);
        copy_text(worker->kind, sizeof worker->kind, solver, "worker_kind", i);
        worker->tasks = solver_number(solver, "worker_tasks", i);
        worker->busy_seconds = solver_number(solver, "worker_busy_seconds", i);
    }
    copy_text(report->device, sizeof report->device, solver, "device", 0);
    copy_text(report->method, sizeof report->method, solver, "method", 0);
    copy_text(report->method_title, sizeof report->method_title, solver, "method_title", 0);
    copy_text(report->scheduler, sizeof report->scheduler, solver, "scheduler", 0);
    copy_text(report->precision, sizeof report->precision, solver, "precision", 0);
    copy_text(report->preconditioner, sizeof report->preconditioner, solver, "preconditioner", 0);
    copy_text(report->ordering, sizeof report->ordering, solver, "ordering", 0);
    copy_text(report->placement, sizeof report->placement, solver, "placement", 0);
    copy_text(report->preconditioning, sizeof report->preconditioning, solver, "preconditioning", 0);
    for (int32_t i = 0; i < SOLVER_WARNINGS; i++) {
        copy_text(report->warnings[i], sizeof *report->warnings, solver, "warning", i);
        report->warning_count += *report->warnings[i] != '\0';
    }
    for (int32_t i = 0; i < SHOWN_REWRITES; i++) {
        copy_text(report->rewrites[i], sizeof *report->rewrites, solver, "rewrite", i);
        report->rewrite_count += *report->rewrites[i] != '\0';
    }
    report->level_count = (int32_t)fmin(solver_number(solver, "levels", 0), SHOWN_LEVELS);
    for (int32_t i = 0; i < report->level_count; i++)
        report->levels[i] =
            (struct level_report){solver_number(solver, "level_rows", i), solver_number(solver, "level_nonzeros", i)};
    report->operator_complexity = solver_number(solver, "operator_complexity", 0);
    report->calibrated = solver_number(solver, "calibrated", 0);
    report->rtol = solver_number(solver, "rtol", 0);
    report->atol = solver_number(solver, "atol", 0);
    report->blocks = solver_number(solver, "blocks", 0);
    report->batch = solver_number(solver, "batch", 0);
    for (int32_t i = 0; i < SHOWN_PHASES && i == report->phase_count; i++) {
        copy_text(report->phases[i].name, sizeof report->phases[i].name, solver, "setup_phase", i);
        if (*report->phases[i].name != '\0')
            report->phases[report->phase_count++].seconds = solver_number(solver, "setup_phase_seconds", i);
    }
    report->starpu_seconds = solver_number(solver, "starpu_seconds", 0);
    report->setup_seconds = solver_number(solver, "setup_seconds", 0);
    note_core_limit(report);
    return collect_ranks(report, matrix, solver);
}

void report_free(struct report *report)
{
    free(report->solves);
    free(report->workers);
    free(report->ranks);
    free(report->repeat_seconds);
}

const char *report_advice(starcg_outcome outcome)
{
    switch (outcome) {
    case STARCG_MAX_ITERATIONS:
        return "raise --max-iter, try another --precond, or go on with -x from the x that -o writes";
    case STARCG_STAGNATED:
        return "rounding keeps the solve from the tolerance; raise --rtol, use double precision and a preconditioner, "
               "or look for what makes the matrix nearly singular: penalties or contrasts that are larger than they "
               "need be, or too few supports";
    case STARCG_INDEFINITE_MATRIX:
        return "the matrix is indefinite; check its signs and boundary conditions, or use --method minres";
    case STARCG_INCONSISTENT:
        return "the matrix is singular and b lies outside its range: some part can move freely, as in a structure "
               "without enough supports or a pure Neumann problem; add supports or fix an unknown in each connected "
               "part, or balance b (for pure Neumann, it must sum to zero on each)";
    case STARCG_INDEFINITE_PRECONDITIONER: return "the preconditioner is not positive definite; try another --precond";
    case STARCG_NOT_FINITE: return "a number left the range of the precision; rescale the system or check the guess";
    case STARCG_BREAKDOWN:
        return "try another --method (minres, if the matrix is Hermitian), another --precond, or another guess with -x";
    case STARCG_INTERRUPTED: return "go on with -x from the x that -o writes";
    default: return NULL;
    }
}
