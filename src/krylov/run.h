/* A run: a method's iterations from one true residual until every column has stopped. The host submits them in batches,
 * and reads what each did while the next one runs. */
#ifndef STARCG_KRYLOV_RUN_H
#define STARCG_KRYLOV_RUN_H

#include "krylov/krylov.h"

/* One column's part in it. */
struct column_run {
    bool active;
    struct goal goal;
    double rr, scaled_rr; /* at its start, from krylov_measure */
    int64_t iterations, max_iterations;
    double rounding, top; /* as in struct progress */
    enum stop stop;
    struct history *history; /* gets a record for each iteration */
};

/* The caller's monitor during a solve, and the solver's own watch for a stall. */
struct monitor {
    starcg_monitor *function; /* or NULL */
    void *data;
    int64_t first_column;
    bool stopped;
    int64_t patience; /* unless 0, the iterations in which each column must make progress */
    bool stalled;     /* one has not, which ends the run */

    /* Unless NULL, called with each iteration's scalars before the function is, and nothing is submitted ahead. */
    starcg_status (*show_iterate)(void *context, const struct scalars *scalars);
    void *context;
};

/* Tells the monitor of the column's last iteration, unless it has asked to stop. */
void monitor_report(struct monitor *monitor, int32_t column, const struct history *history);

/* A run is these three in turn. It starts from x and r, with fresh directions; iterates until every active column has
 * stopped, or the monitor; and brings x up to date. After pause.h has resumed a column, it iterates again. */
starcg_status krylov_start(struct krylov *k, const struct krylov_method *method, const struct column_run *runs);
starcg_status krylov_iterate(struct krylov *k, const struct krylov_method *method, struct column_run *runs,
                             struct monitor *monitor);
starcg_status krylov_finish(struct krylov *k, const struct krylov_method *method);

#endif
