#include "cli/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/interrupt.h"
#include "cli/json.h"
#include "cli/launch.h"

double solver_number(const starcg_solver *solver, const char *name, int64_t index)
{
    double value = NAN;
    return starcg_solver_number(solver, name, index, &value) == STARCG_OK ? value : NAN;
}

static void copy_text(char *to, size_t size, const starcg_solver *solver, const char *name, int64_t index)
{
    const char *text = "";
    starcg_solver_text(solver, name, index, &text);
    snprintf(to, size, "%s", text);
}

/* Outcomes are numbered from best to worst. A residual that is NaN is the worst. */
static void note_worst(struct solve_report *worst, const struct solve_report *solve)
{
    worst->outcome = solve->outcome > worst->outcome ? solve->outcome : worst->outcome;
    worst->iterations = fmax(worst->iterations, solve->iterations);
    worst->residual = isnan(solve->residual) || solve->residual > worst->residual ? solve->residual : worst->residual;
    worst->condition = fmax(worst->condition, solve->condition);
}

static void note_core_limit(struct report *report)
{
    double cores = 0, most = 0;
    if (starcg_machine_number("cores", &cores) == STARCG_OK &&
        starcg_machine_number("starpu_max_cpus", &most) == STARCG_OK && most < cores &&
        strcmp(report->device, "cuda") != 0)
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
    report->worst = (struct solve_report){STARCG_CONVERGED, 0, 0, NAN};
    for (int64_t i = 0; i < report->solve_count; i++) {
        struct solve_report *const solve = &report->solves[i];
        *solve = (struct solve_report){STARCG_NOT_FINITE, solver_number(solver, "iterations", i),
                                       solver_number(solver, "relative_residual", i),
                                       solver_number(solver, "condition_estimate", i)};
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
    case STARCG_MAX_ITERATIONS: return "raise --max-iter, or go on from the written x with -x";
    case STARCG_STAGNATED:
        return "rounding keeps the residual above the tolerance; raise --rtol, use double precision and a "
               "preconditioner, or check whether "
               "the matrix is nearly singular";
    case STARCG_INDEFINITE_MATRIX:
        return "the matrix is indefinite; check its signs and boundary conditions, or use a method such as MINRES";
    case STARCG_INCONSISTENT:
        return "the matrix is singular and b lies outside its range; fix an unknown in each connected part, or balance "
               "b (for pure Neumann, it must sum to zero on each)";
    case STARCG_INDEFINITE_PRECONDITIONER: return "the preconditioner is not positive definite; try another --precond";
    case STARCG_NOT_FINITE: return "a number left the range of the precision; rescale the system or check the guess";
    case STARCG_INTERRUPTED: return "go on from the written x with -x";
    default: return NULL;
    }
}

static void put_solve(struct json *json, const struct solve_report *solve)
{
    json_text(json, "status", starcg_outcome_name(solve->outcome));
    json_number(json, "iterations", solve->iterations);
    json_number(json, "relative_residual", solve->residual);
    json_number(json, "preconditioned_condition_estimate", solve->condition);
}

/* To the nanosecond, which keeps the digits few. */
static void put_seconds(struct json *json, const char *key, double seconds)
{
    json_number(json, key, round(seconds * 1e9) / 1e9);
}

static void put_lists(struct json *json, const struct report *report)
{
    json_open(json, "solves", '[');
    for (int64_t i = 0; i < report->solve_count; i++) {
        json_open(json, NULL, '{');
        put_solve(json, &report->solves[i]);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "warnings", '[');
    for (int32_t i = 0; i < report->warning_count; i++)
        json_text(json, NULL, report->warnings[i]);
    json_close(json, ']');
    json_open(json, "levels", '[');
    for (int32_t i = 0; i < report->level_count; i++) {
        json_open(json, NULL, '{');
        json_number(json, "rows", report->levels[i].rows);
        json_number(json, "nonzeros", report->levels[i].nonzeros);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "workers", '[');
    for (int64_t i = 0; i < report->worker_count; i++) {
        json_open(json, NULL, '{');
        json_text(json, "name", report->workers[i].name);
        json_text(json, "kind", report->workers[i].kind);
        json_number(json, "tasks", report->workers[i].tasks);
        put_seconds(json, "busy_seconds", report->workers[i].busy_seconds);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_ranks(struct json *json, const struct report *report)
{
    json_number(json, "ranks", report->rank_count);
    json_open(json, "per_rank", '[');
    for (const struct rank_report *rank = report->ranks; rank < report->ranks + report->rank_count; rank++) {
        json_open(json, NULL, '{');
        json_text(json, "host", rank->host);
        json_number(json, "rows", rank->rows);
        json_number(json, "nonzeros", rank->nonzeros);
        json_text(json, "device", rank->device);
        json_number(json, "workers", rank->workers);
        json_number(json, "blocks", rank->blocks);
        json_number(json, "peak_bytes", rank->peak_bytes);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_times(struct json *json, const struct report *report)
{
    json_open(json, "seconds", '{');
    put_seconds(json, "read", report->read_seconds);
    put_seconds(json, "starpu", report->starpu_seconds);
    put_seconds(json, "setup", report->setup_seconds);
    put_seconds(json, "solve", report->repeat_seconds[report->repeats - 1]);
    put_seconds(json, "total", report->total_seconds);
    json_close(json, '}');
    json_open(json, "repeat_seconds", '[');
    for (int64_t i = 0; i < report->repeats; i++)
        put_seconds(json, NULL, report->repeat_seconds[i]);
    json_close(json, ']');
}

void report_print_json(const struct report *report)
{
    struct json json = json_start();
    put_solve(&json, &report->worst);
    if (strcmp(report->rhs, "manufactured") == 0)
        json_number(&json, "relative_error", report->error);
    if (report_advice(report->worst.outcome) != NULL)
        json_text(&json, "advice", report_advice(report->worst.outcome));
    json_text(&json, "version", starcg_version());
    json_text(&json, "starpu_version", machine_text("starpu_version", 0));
    json_number(&json, "rows", report->rows);
    json_number(&json, "nonzeros", report->nonzeros);
    json_text(&json, "field", report->is_complex ? "complex" : "real");
    json_text(&json, "rhs", report->rhs);
    json_number(&json, "rtol", report->rtol);
    json_number(&json, "atol", report->atol);
    json_text(&json, "method", report->method);
    json_text(&json, "precision", report->precision);
    json_text(&json, "preconditioner", report->preconditioner);
    json_text(&json, "preconditioning", report->preconditioning);
    json_number(&json, "operator_complexity", report->operator_complexity);
    json_text(&json, "device", report->device);
    json_text(&json, "scheduler", report->scheduler);
    json_number(&json, "blocks", report->blocks);
    json_number(&json, "batch", report->batch);
    json_number(&json, "bytes_per_iteration", report->bytes_per_iteration);
    json_number(&json, "bus_bytes", report->bus_bytes);
    if (isnan(report->calibrated))
        json_number(&json, "calibrated", NAN);
    else
        json_flag(&json, "calibrated", report->calibrated != 0);
    json_text(&json, "ordering", report->ordering);
    json_text(&json, "placement", report->placement);
    put_ranks(&json, report);
    put_lists(&json, report);
    put_times(&json, report);
    json_finish(&json);
}

static void print_solve(const char *label, const struct solve_report *solve)
{
    printf("%-10s %s after %.0f iteration%s, relative residual %.2e\n", label, starcg_outcome_name(solve->outcome),
           solve->iterations, solve->iterations == 1 ? "" : "s", solve->residual);
}

static void print_workers(const struct report *report, bool idle_too)
{
    int column = printf("tasks     ");
    for (int64_t i = 0, shown = 0; i < report->worker_count; i++) {
        const struct worker_report *const worker = &report->workers[i];
        if (worker->tasks == 0 && !idle_too)
            continue;
        column += printf("%s", shown++ > 0 ? "," : "");
        if (column > 80)
            column = printf("\n          ");
        column += printf(" %s: %.0f in %.3f s", worker->name, worker->tasks, worker->busy_seconds);
    }
    putchar('\n');
}

/* Neighbours that are alike share a line. */
static void print_ranks(const struct report *report)
{
    for (int32_t first = 0, end = 1; first < report->rank_count; first = end++) {
        const struct rank_report *const rank = &report->ranks[first];
        char label[32];
        while (end < report->rank_count && report->ranks[end].rows == rank->rows &&
               report->ranks[end].workers == rank->workers && strcmp(report->ranks[end].device, rank->device) == 0)
            end++;
        snprintf(label, sizeof label, end > first + 1 ? "ranks %d-%d" : "rank %d", first, end - 1);
        printf("%-10s %.0f rows%s, %s, %.0f worker%s\n", label, rank->rows, end > first + 1 ? " each" : "",
               rank->device, rank->workers, rank->workers == 1 ? "" : "s");
    }
}

static void print_choices(const struct report *report)
{
    printf("chosen     %s\n", report->placement);
    if (*report->preconditioning != '\0')
        printf("           %s\n", report->preconditioning);
    for (int32_t i = 0; i < report->level_count; i++)
        printf("level %-4d %10.0f rows, %11.0f nonzeros\n", i + 1, report->levels[i].rows, report->levels[i].nonzeros);
    if (report->level_count > 0)
        printf("           operator complexity %.2f\n", report->operator_complexity);
}

void report_print_text(const struct report *report, bool verbose)
{
    const bool manufactured = strcmp(report->rhs, "manufactured") == 0;
    printf("matrix     %s: %.0f rows, ", report->matrix, report->rows);
    if (isnan(report->nonzeros))
        puts("matrix-free");
    else
        printf("%.0f nonzeros\n", report->nonzeros);
    printf("rhs        %s%s\n", report->rhs, manufactured ? ": b = A x* for a known x* (give your own with -b)" : "");
    printf("method     %s, preconditioner %s, %s%s precision, rtol %g\n",
           strcmp(report->method, "cg") == 0 ? "CG" : "single-reduction CG", report->preconditioner,
           report->is_complex ? "complex " : "", report->precision, report->rtol);
    print_solve("outcome", &report->worst);
    for (int64_t i = 0; report->solve_count > 1 && i < report->solve_count; i++) {
        char label[32];
        snprintf(label, sizeof label, "  rhs %" PRId64, i + 1);
        print_solve(label, &report->solves[i]);
    }
    if (manufactured)
        printf("error      %.2e in x, relative\n", report->error);
    if (isfinite(report->worst.condition))
        printf("condition  about %.1e, preconditioned\n", report->worst.condition);
    printf("seconds    read %.3f, StarPU %.3f, setup %.3f, solve %.3f, total %.3f\n", report->read_seconds,
           report->starpu_seconds, report->setup_seconds, report->repeat_seconds[report->repeats - 1],
           report->total_seconds);
    for (int64_t i = 0; report->repeats > 1 && i < report->repeats; i++)
        printf("%s%.6f%s", i == 0 ? "repeats    " : ", ", report->repeat_seconds[i],
               i + 1 == report->repeats ? "\n" : "");
    printf("device     %s, %.0f block%s, ", report->device, report->blocks, report->blocks == 1 ? "" : "s");
    if (isnan(report->calibrated))
        printf("pinned");
    else
        printf("scheduler %s, models %scalibrated", report->scheduler, report->calibrated != 0 ? "" : "not ");
    if (strcmp(report->ordering, "none") != 0)
        printf(", reordered by %s", report->ordering);
    if (strcmp(report->device, "cpu") != 0)
        printf(", %.1f MB over the bus", report->bus_bytes / 1e6);
    putchar('\n');
    if (report->rank_count > 1)
        print_ranks(report);
    if (verbose)
        print_choices(report);
    print_workers(report, verbose);
    if (report_advice(report->worst.outcome) != NULL)
        printf("next       %s\n", report_advice(report->worst.outcome));
}
