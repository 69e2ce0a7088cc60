#include "cli/trial.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/vectors.h"

struct stopwatch {
    double seconds, deadline;
};

static int watch_clock(void *data, int64_t column, int64_t iteration, double residual)
{
    struct stopwatch *const watch = data;
    (void)column, (void)residual;
    if (watch->deadline == 0)
        watch->deadline = seconds_now() + watch->seconds;
    return iteration > 0 && seconds_now() > watch->deadline;
}

static enum exit_code solve_for(starcg_solver *solver, const struct vectors *vectors, double seconds)
{
    struct stopwatch watch = {seconds, 0};
    STEP(check(starcg_solver_set_monitor(solver, watch_clock, &watch)));
    const starcg_status status = vectors_solve(vectors, solver);
    STEP(check(status == STARCG_NOT_CONVERGED ? STARCG_OK : status));
    return check(starcg_solver_set_monitor(solver, NULL, NULL));
}

/* Of the slowest column, if its residual went on falling as it has. */
static double whole_iterations(const starcg_solver *solver, int64_t columns, double *done, bool *unsolved)
{
    double whole = 0;
    for (int64_t column = 0; column < columns; column++) {
        const double iterations = solver_number(solver, "iterations", column),
                     digits = log(solver_number(solver, "rtol", 0)) /
                              log(fmin(solver_number(solver, "relative_residual", column), 0.5));
        starcg_outcome outcome = STARCG_INTERRUPTED;
        starcg_solver_outcome(solver, column, &outcome);
        whole = fmax(whole, iterations * (outcome == STARCG_INTERRUPTED && isfinite(digits) ? fmax(digits, 1) : 1));
        if (outcome != STARCG_CONVERGED && outcome != STARCG_INTERRUPTED)
            *unsolved = true;
        *done = fmax(*done, iterations);
    }
    return whole;
}

static int ascending(const void *first, const void *second)
{
    return (*(const double *)first > *(const double *)second) - (*(const double *)first < *(const double *)second);
}

/* The first solve builds the setup, and lets a policy calibrate and settle. Solves that are short get more repeats. */
static enum exit_code time_warm_solves(starcg_solver *solver, const struct vectors *vectors, double seconds,
                                       struct trial *trial)
{
    enum { FEWEST_SOLVES = 3, MOST_SOLVES = 9 };
    const double deadline = seconds_now() + seconds;
    double times[MOST_SOLVES];
    STEP(solve_for(solver, vectors, seconds / (FEWEST_SOLVES + 1)));
    while (trial->solves < (seconds_now() < deadline ? MOST_SOLVES : FEWEST_SOLVES)) {
        double done = 1;
        STEP(solve_for(solver, vectors, seconds / (FEWEST_SOLVES + 1)));
        trial->iterations = whole_iterations(solver, vectors->columns, &done, &trial->unsolved);
        trial->extrapolated = trial->iterations > done;
        times[trial->solves++] = solver_number(solver, "solve_seconds", 0) / done;
    }
    qsort(times, (size_t)trial->solves, sizeof *times, ascending);
    trial->iteration_seconds = times[trial->solves / 2];
    trial->iteration_spread = (times[trial->solves - 1] - times[0]) / trial->iteration_seconds;
    return EXIT_SOLVED;
}

static enum exit_code time_solves(const struct arguments *arguments, starcg_matrix *matrix, double seconds,
                                  struct trial *trial)
{
    starcg_solver *solver = NULL;
    struct vectors vectors;
    const char *text = "";
    double cores = 0, gpus = 0;
    if (trial->setting.preconditioner != NULL)
        STEP(check(starcg_options_set(arguments->options, "precond", trial->setting.preconditioner)));
    STEP(check(starcg_solver_create(matrix, arguments->options, &solver)));
    STEP(load_preconditioning_matrix(arguments, solver));
    STEP(load_geometry(arguments, matrix, solver));
    STEP(vectors_load(arguments, matrix, solver, &vectors));
    STEP(time_warm_solves(solver, &vectors, seconds, trial));
    trial->start_seconds = solver_number(solver, "starpu_seconds", 0) + solver_number(solver, "setup_seconds", 0);
    trial->blocks = (int32_t)solver_number(solver, "blocks", 0);
    starcg_solver_text(solver, "device", 0, &text);
    snprintf(trial->device, sizeof trial->device, "%s", text);
    starcg_solver_text(solver, "preconditioner", 0, &text);
    snprintf(trial->preconditioner, sizeof trial->preconditioner, "%s", text);
    starcg_machine_number("cores", &cores);
    starcg_machine_number("gpus", &gpus);
    trial->cores = (int32_t)cores;
    trial->has_gpu = gpus > 0;
    const double stopping = seconds_now();
    starcg_solver_free(solver);
    trial->start_seconds += seconds_now() - stopping;
    return EXIT_SOLVED;
}

static _Noreturn void be_child(const struct arguments *arguments, starcg_matrix *matrix, double seconds,
                               struct trial trial, int to)
{
    char blocks[16];
    snprintf(blocks, sizeof blocks, "%d", trial.setting.blocks);
    if (trial.setting.scheduler != NULL)
        setenv("STARPU_SCHED", trial.setting.scheduler, 1);
    else
        unsetenv("STARPU_SCHED");
    if (trial.setting.device != NULL)
        starcg_options_set(arguments->options, "device", trial.setting.device);
    if (trial.setting.blocks > 0)
        starcg_options_set(arguments->options, "blocks", blocks);
    keep_errors_in(trial.message, sizeof trial.message);
    trial.code = time_solves(arguments, matrix, seconds, &trial);
    _exit(write(to, &trial, sizeof trial) != (ssize_t)sizeof trial);
}

struct trial run_trial(const struct arguments *arguments, starcg_matrix *matrix, struct setting setting, double seconds,
                       double limit)
{
    struct trial trial = {.setting = setting, .code = EXIT_MACHINE, .message = "cannot start a process"}, answer;
    int ends[2], ended = 0;
    if (pipe(ends) != 0)
        return trial;
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        alarm((unsigned)ceil(fmin(limit, 1e9)));
        be_child(arguments, matrix, seconds, trial, ends[1]);
    }
    close(ends[1]);
    const bool answered = child > 0 && read(ends[0], &answer, sizeof answer) == (ssize_t)sizeof answer;
    close(ends[0]);
    if (child > 0 && waitpid(child, &ended, 0) == child)
        snprintf(trial.message, sizeof trial.message, "%s",
                 WIFSIGNALED(ended) && WTERMSIG(ended) == SIGALRM ? "out of time" : "it crashed");
    return answered ? answer : trial;
}
