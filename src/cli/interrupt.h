/* Signals. Ctrl-C, SIGTERM and SIGHUP stop a solve in good order, so that x can still be written. One that ends the
 * process removes the temporary files first. */
#ifndef STARCG_CLI_INTERRUPT_H
#define STARCG_CLI_INTERRUPT_H

#include "cli/cli.h"

/* From now on, a signal that ends the process removes this output's temporary file. The library names that file while
 * it is being written only on file systems without O_TMPFILE, such as NFS. */
void clean_up_on_signals(const char *output);

/* From now on the first signal stops the solver, and a second Ctrl-C or SIGTERM ends the process. */
enum exit_code stop_on_signals(starcg_solver *solver);

/* The signal that came, or 0. */
int caught_signal(void);

#endif
