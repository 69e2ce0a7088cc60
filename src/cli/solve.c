/* starcg solve */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "cli/interrupt.h"
#include "cli/launch.h"
#include "cli/outputs.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/vectors.h"

enum { MAX_REPEATS = 1000000 };

struct job {
    const struct arguments *arguments;
    starcg_matrix *matrix;
    starcg_solver *solver;
    struct vectors vectors;
    struct report report;
};

/* Everything that can be refused before the matrix is read. */
static enum exit_code check_request(struct job *job)
{
    const char *const *const flags = job->arguments->flags;
    char *end = NULL;
    job->report.repeats = flags[FLAG_REPEAT] != NULL ? strtoll(flags[FLAG_REPEAT], &end, 10) : 1;
    if (job->report.repeats < 1 || job->report.repeats > MAX_REPEATS || (end != NULL && *end != '\0'))
        return complain(EXIT_BAD_INPUT, "--repeat takes a whole number from 1 to %d, not '%s'", MAX_REPEATS,
                        flags[FLAG_REPEAT]);
    STEP(check_outputs(job->arguments));
    job->report.repeat_seconds = calloc((size_t)job->report.repeats, sizeof(double));
    return job->report.repeat_seconds != NULL ? EXIT_SOLVED : complain(EXIT_MACHINE, "out of memory for the report");
}

static enum exit_code load_system(struct job *job)
{
    const struct arguments *const arguments = job->arguments;
    double start = seconds_now();
    STEP(check(read_matrix(arguments, &job->matrix)));
    job->report.read_seconds = seconds_now() - start;
    if (arguments->flags[FLAG_OUTPUT] != NULL && arguments->flags[FLAG_RHS] == NULL &&
        is_file_source(arguments->matrix) && !expects_stored_rhs(arguments, job->matrix))
        return complain(EXIT_BAD_INPUT, "-o needs a right-hand side: give -b FILE, -b ones or -b manufactured");
    progress_setting_up(arguments);
    const starcg_status status = starcg_solver_create(job->matrix, arguments->options, &job->solver);
    if (status == STARCG_INVALID)
        return complain(EXIT_BAD_INPUT, "%s: %s", arguments->matrix, starcg_last_error());
    STEP(check(status));
    start = seconds_now();
    STEP(load_preconditioning_matrix(arguments, job->solver));
    STEP(load_geometry(arguments, job->matrix, job->solver));
    STEP(vectors_load(arguments, job->matrix, job->solver, &job->vectors));
    if (matrix_number(job->matrix, "matrix_free") == 0) /* else making b did the setup, which has its own time */
        job->report.read_seconds += seconds_now() - start;
    const char *const unknowns = arguments->flags[FLAG_UNKNOWNS];
    return unknowns != NULL ? write_unknowns(job->matrix, unknowns) : EXIT_SOLVED;
}

static enum exit_code write_results(const struct job *job)
{
    const char *const *const flags = job->arguments->flags;
    progress_writing(job->arguments);
    if (flags[FLAG_OUTPUT] != NULL)
        STEP(check(write_array(job->vectors.x, flags[FLAG_OUTPUT])));
    if (!is_first_rank())
        return EXIT_SOLVED;
    if (flags[FLAG_HISTORY] != NULL)
        STEP(check(starcg_solver_write_history(job->solver, flags[FLAG_HISTORY])));
    if (flags[FLAG_PLOT] != NULL)
        STEP(check(starcg_solver_write_plot(job->solver, job->arguments->matrix, flags[FLAG_PLOT])));
    if (flags[FLAG_GRAPH] != NULL)
        STEP(check(starcg_solver_write_graph(job->solver, flags[FLAG_GRAPH])));
    return flags[FLAG_TRACE] != NULL ? check(starcg_solver_write_trace(job->solver, flags[FLAG_TRACE])) : EXIT_SOLVED;
}

static enum exit_code solve_and_write(struct job *job)
{
    const char *const *const flags = job->arguments->flags;
    struct report *const report = &job->report;
    STEP(stop_on_signals(job->solver));
    STEP(check(starcg_solver_set_tracing(job->solver, flags[FLAG_TRACE] != NULL || flags[FLAG_GRAPH] != NULL)));
    for (int64_t i = 0; i < report->repeats; i++) {
        const starcg_status status = vectors_solve(&job->vectors, job->solver);
        STEP(check(status == STARCG_NOT_CONVERGED ? STARCG_OK : status));
        STEP(check(starcg_solver_number(job->solver, "solve_seconds", 0, &report->repeat_seconds[i])));
        double signals = caught_signal();
        STEP(sum_over_ranks(&signals, 1));
        report->repeats = signals > 0 ? i + 1 : report->repeats;
    }
    STEP(write_results(job));
    make_way_for_report(job->arguments);
    report->matrix = job->arguments->matrix;
    report->rhs = job->vectors.rhs;
    report->rows = matrix_number(job->matrix, "rows");
    report->nonzeros = matrix_number(job->matrix, "nonzeros");
    report->is_complex = job->vectors.type == STARCG_COMPLEX_DOUBLE;
    report->solve_count = job->vectors.columns;
    STEP(vectors_error(&job->vectors, &report->error));
    return report_collect(report, job->matrix, job->solver);
}

static void print_report(const struct report *report, const char *const *flags)
{
    const char *const advice = report_advice(report->worst.outcome);
    for (int32_t i = 0; i < report->warning_count && flags[FLAG_QUIET] == NULL; i++)
        fprintf(stderr, "starcg: warning: %s\n", report->warnings[i]);
    if (flags[FLAG_JSON] != NULL)
        report_print_json(report);
    else if (flags[FLAG_QUIET] == NULL)
        report_print_text(report, flags[FLAG_VERBOSE] != NULL);
    if (advice != NULL && (flags[FLAG_JSON] != NULL || flags[FLAG_QUIET] != NULL))
        fprintf(stderr, "starcg: not converged (%s): %s\n", starcg_outcome_name(report->worst.outcome), advice);
}

static enum exit_code exit_code_of(const struct report *report)
{
    for (int32_t rank = 0; rank < report->rank_count; rank++)
        if (report->ranks[rank].signal != 0)
            return (enum exit_code)(EXIT_SIGNAL + report->ranks[rank].signal);
    return report_advice(report->worst.outcome) != NULL ? EXIT_UNSOLVED : EXIT_SOLVED;
}

enum exit_code run_solve(const struct arguments *arguments)
{
    const double start = seconds_now();
    struct job job = {.arguments = arguments};
    if (arguments->flags[FLAG_VERBOSE] != NULL)
        setenv("STARPU_SILENT", "0", 0);
    enum exit_code code = check_request(&job);
    if (code == EXIT_SOLVED)
        code = load_system(&job);
    if (code == EXIT_SOLVED)
        code = solve_and_write(&job);
    progress_end();
    const double stopping = seconds_now();
    starcg_solver_free(job.solver);
    job.report.starpu_seconds += seconds_now() - stopping;
    job.report.total_seconds = seconds_now() - start;
    if (code == EXIT_SOLVED && is_first_rank())
        print_report(&job.report, arguments->flags);
    if (code == EXIT_SOLVED)
        code = exit_code_of(&job.report);
    starcg_matrix_free(job.matrix);
    vectors_free(&job.vectors);
    report_free(&job.report);
    return code;
}
