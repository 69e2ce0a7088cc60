/* The report of `starcg solve`. It is a copy, because it includes the time that freeing the solver takes. */
#ifndef STARCG_CLI_REPORT_H
#define STARCG_CLI_REPORT_H

#include "cli/cli.h"

struct solve_report {
    starcg_outcome outcome;
    double iterations, residual, condition, error_estimate;
    char stopping_test[24];
};

struct worker_report {
    char name[96], kind[16];
    double tasks, busy_seconds;
};

struct level_report {
    double rows, nonzeros;
};

struct rank_report {
    char host[64], device[16], warning[200];
    double rows, nonzeros, workers, blocks, bytes_per_iteration, bus_bytes, peak_bytes;
    int32_t signal; /* that it has caught, or 0 */
};

enum { SHOWN_LEVELS = 32, SOLVER_WARNINGS = 3, SHOWN_PHASES = 16, SHOWN_REWRITES = 8 };

struct report {
    const char *matrix, *rhs;
    double rows, nonzeros, error;
    bool is_complex;
    struct solve_report worst, *solves;
    int64_t solve_count;
    struct worker_report *workers;
    int64_t worker_count;
    struct rank_report *ranks;
    int32_t rank_count;
    char device[16], method[24], method_title[32], scheduler[64], precision[16], preconditioner[64], ordering[16],
        placement[400], preconditioning[400];
    struct level_report levels[SHOWN_LEVELS];
    int32_t level_count;
    double operator_complexity;
    double rtol, atol, blocks, batch, bytes_per_iteration, bus_bytes, calibrated;
    double read_seconds, starpu_seconds, setup_seconds, total_seconds;
    double *repeat_seconds;
    int64_t repeats;
    char warnings[SOLVER_WARNINGS + 2][400];
    int32_t warning_count;
    char rewrites[SHOWN_REWRITES][32];
    int32_t rewrite_count;
    struct phase_report {
        char name[32];
        double seconds;
    } phases[SHOWN_PHASES];
    int32_t phase_count;
};

/* Copies what the solver says of its last solve, on all ranks. */
enum exit_code report_collect(struct report *report, const starcg_matrix *matrix, const starcg_solver *solver);

void report_print_json(const struct report *report);

void report_print_text(const struct report *report, bool verbose);

/* What to try after this outcome; NULL after success. */
const char *report_advice(starcg_outcome outcome);

void report_free(struct report *report);

#endif
