/* The report for programs. Its keys are a promise. */
#include <math.h>
#include <string.h>

#include "cli/json.h"
#include "cli/report.h"

static void put_solve(struct json *json, const struct solve_report *solve)
{
    json_text(json, "status", starcg_outcome_name(solve->outcome));
    json_number(json, "iterations", solve->iterations);
    json_number(json, "relative_residual", solve->residual);
    json_number(json, "error_estimate", solve->error_estimate);
    json_text(json, "stopping_test", solve->stopping_test);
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
    json_open(json, "rewrites", '[');
    for (int32_t i = 0; i < report->rewrite_count; i++)
        json_text(json, NULL, report->rewrites[i]);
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
    json_open(json, "setup_phases", '{');
    for (int32_t i = 0; i < report->phase_count; i++)
        put_seconds(json, report->phases[i].name, report->phases[i].seconds);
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
