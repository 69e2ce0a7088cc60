/* The files that a command writes, checked before it does any work. */
#ifndef STARCG_CLI_OUTPUTS_H
#define STARCG_CLI_OUTPUTS_H

#include "cli/cli.h"

/* Refuses an output that cannot be written, or that is the same file as an input or another output. Only the guess may
 * be replaced, by the solution. From here on, a signal leaves no temporary file beside an output. */
enum exit_code check_outputs(const struct arguments *arguments);

bool replaces_guess(const struct arguments *arguments);

/* Call once the outputs are written. If one of them went to standard output, the report goes to standard error. */
void make_way_for_report(const struct arguments *arguments);

#endif
