/* Ctrl-C and SIGTERM during a solve stop it in good order, so that x can still be written. */
#ifndef STARCG_CLI_INTERRUPT_H
#define STARCG_CLI_INTERRUPT_H

#include "cli/cli.h"

/* From now on the first signal stops the solver, and a second of the same kind ends the process. */
enum exit_code stop_on_signals(starcg_solver *solver);

/* The signal that came, or 0. */
int caught_signal(void);

#endif
