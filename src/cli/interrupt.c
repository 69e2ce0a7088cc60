#include "cli/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

#include "cli/progress.h"

static atomic_int caught;

static void note_signal(int number)
{
    caught = number;
}

static int watch(void *data, int64_t column, int64_t iteration, double residual)
{
    (void)data;
    progress_iteration(column, iteration, residual);
    return caught;
}

enum exit_code stop_on_signals(starcg_solver *solver)
{
    static const int numbers[] = {SIGINT, SIGTERM};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART | SA_RESETHAND}, old;
    sigemptyset(&action.sa_mask);
    /* A signal that the parent had ignored, as for a background job, stays ignored. */
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    return check(starcg_solver_set_monitor(solver, watch, NULL));
}

int caught_signal(void)
{
    return caught;
}
