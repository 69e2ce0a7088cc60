#include "cli/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

#include "base/output_paths.h"
#include "cli/progress.h"

static atomic_int caught;
static _Atomic uint32_t seen; /* a bit for each signal that has come */

static char temporaries[FLAGS][PATH_MAX];
static atomic_int temporary_count;

static void end_process(int number)
{
    for (int i = 0; i < temporary_count; i++)
        unlink(temporaries[i]);
    signal(number, SIG_DFL);
    raise(number);
}

/* A terminal that closes sends SIGHUP twice, once through the shell. */
static void note_signal(int number)
{
    if ((atomic_fetch_or(&seen, 1U << number) & 1U << number) != 0 && number != SIGHUP)
        end_process(number);
    caught = number;
}

/* A signal that the parent had ignored, as for a background job or under nohup, stays ignored. */
static void handle(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, old;
    sigemptyset(&action.sa_mask);
    if (sigaction(number, NULL, &old) == 0 &&
        (old.sa_handler == SIG_DFL || (old.sa_handler != SIG_IGN && handler == note_signal)))
        sigaction(number, &action, NULL);
}

void clean_up_on_signals(const char *output)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
    char target[PATH_MAX];
    if (temporary_count < FLAGS && output_target(output, target) &&
        temporary_name(target, 0, temporaries[temporary_count]))
        temporary_count++;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        handle(numbers[i], end_process);
}

static int watch(void *data, int64_t column, int64_t iteration, double residual)
{
    (void)data;
    progress_iteration(column, iteration, residual);
    return caught;
}

enum exit_code stop_on_signals(starcg_solver *solver)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        handle(numbers[i], note_signal);
    return check(starcg_solver_set_monitor(solver, watch, NULL));
}

int caught_signal(void)
{
    return caught;
}
