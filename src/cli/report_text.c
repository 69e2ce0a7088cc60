/* The report for people. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/report.h"

/* Of more right-hand sides, only those that failed get a line. */
enum { LISTED_SOLVES = 8 };

static void print_solve(const char *label, const struct solve_report *solve)
{
    printf("%-10s %s%s%s after %.0f iteration%s, relative residual %.2e\n", label,
           colour_code(STDOUT_FILENO, report_advice(solve->outcome) == NULL ? GOOD : BAD),
           starcg_outcome_name(solve->outcome), colour_code(STDOUT_FILENO, PLAIN), solve->iterations,
           solve->iterations == 1 ? "" : "s", solve->residual);
}

static void print_failed_test(const char *test)
{
    if (strcmp(test, "residual") == 0)
        puts("failed     the residual test: |b - Ax| is above rtol |b|");
    else if (strcmp(test, "scaled_residual") == 0)
        puts("failed     the scaled residual test: |b - Ax| is small enough, but not with each row over its diagonal");
    else if (strcmp(test, "error") == 0)
        puts("failed     the error test: the residual is small enough, but x cannot be shown to be right");
}

static void print_error(const struct report *report, bool manufactured)
{
    const double estimate = report->worst.error_estimate;
    if (manufactured && isfinite(estimate))
        printf("error      %.2e in x, relative; estimated as %.0e\n", report->error, estimate);
    else if (manufactured)
        printf("error      %.2e in x, relative\n", report->error);
    else if (isfinite(estimate))
        printf("error      about %.0e in x, relative\n", estimate);
}

/* The workers that had tasks. */
static void print_devices(const struct report *report)
{
    int32_t cores = 0, gpus = 0;
    for (const struct worker_report *worker = report->workers; worker < report->workers + report->worker_count;
         worker++)
        *(strcmp(worker->kind, "cuda") == 0 ? &gpus : &cores) += worker->tasks > 0;
    printf("device     %s%s: ", report->device, report->rank_count > 1 ? " on rank 0" : "");
    if (gpus > 0)
        printf("%d GPU%s, ", gpus, gpus == 1 ? "" : "s");
    if (cores > 0)
        printf("%d core%s, ", cores, cores == 1 ? "" : "s");
    printf("%.0f block%s", report->blocks, report->blocks == 1 ? "" : "s");
    if (!isnan(report->calibrated))
        printf(", scheduler %s, models %scalibrated", report->scheduler, report->calibrated != 0 ? "" : "not ");
    if (strcmp(report->ordering, "none") != 0)
        printf(", reordered by %s", report->ordering);
    if (report->bus_bytes > 0)
        printf(", %.1f MB over the bus", report->bus_bytes / 1e6);
    putchar('\n');
}

static void print_workers(const struct report *report)
{
    int column = printf("tasks     ");
    for (int64_t i = 0; i < report->worker_count; i++) {
        const struct worker_report *const worker = &report->workers[i];
        column += printf("%s", i > 0 ? "," : "");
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
    for (int32_t i = 0; i < report->phase_count; i++)
        printf("%s%s %.3f%s", i == 0 ? "setup      " : ", ", report->phases[i].name, report->phases[i].seconds,
               i + 1 == report->phase_count ? "\n" : "");
    for (int32_t i = 0; i < report->rewrite_count; i++)
        printf("%s%s%s", i == 0 ? "rewrites   " : ", ", report->rewrites[i],
               i + 1 == report->rewrite_count ? "\n" : "");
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
    printf("method     %s, preconditioner %s, %s%s precision, rtol %g\n", report->method_title, report->preconditioner,
           report->is_complex ? "complex " : "", report->precision, report->rtol);
    print_solve("outcome", &report->worst);
    for (int64_t i = 0; report->solve_count > 1 && i < report->solve_count; i++) {
        char label[32];
        if (report->solve_count > LISTED_SOLVES && !verbose && report_advice(report->solves[i].outcome) == NULL)
            continue;
        snprintf(label, sizeof label, "  rhs %" PRId64, i + 1);
        print_solve(label, &report->solves[i]);
    }
    if (report_advice(report->worst.outcome) != NULL)
        print_failed_test(report->worst.stopping_test);
    print_error(report, manufactured);
    if (isfinite(report->worst.condition))
        printf("condition  about %.1e, preconditioned\n", report->worst.condition);
    printf("seconds    read %.3f, StarPU %.3f, setup %.3f, solve %.3f, total %.3f\n", report->read_seconds,
           report->starpu_seconds, report->setup_seconds, report->repeat_seconds[report->repeats - 1],
           report->total_seconds);
    for (int64_t i = 0; report->repeats > 1 && i < report->repeats; i++)
        printf("%s%.6f%s", i == 0 ? "repeats    " : ", ", report->repeat_seconds[i],
               i + 1 == report->repeats ? "\n" : "");
    print_devices(report);
    if (report->rank_count > 1)
        print_ranks(report);
    if (verbose) {
        print_choices(report);
        print_workers(report);
    }
    if (report_advice(report->worst.outcome) != NULL)
        printf("next       %s\n", report_advice(report->worst.outcome));
}
