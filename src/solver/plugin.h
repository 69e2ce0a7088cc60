/* What plug-ins add to a set of options: preconditioners, operators and settings. */
#ifndef STARCG_SOLVER_PLUGIN_H
#define STARCG_SOLVER_PLUGIN_H

#include "solver/options.h"

starcg_status load_plugin(const char *path, starcg_options *options);

/* The matrix for "op:NAME". */
starcg_status make_plugin_matrix(const starcg_options *options, const char *name, starcg_matrix **matrix);

#endif
