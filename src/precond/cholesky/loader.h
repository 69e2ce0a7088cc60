/* Finds and loads the CHOLMOD module, which then stays for the life of the process. */
#ifndef STARCG_PRECOND_CHOLESKY_LOADER_H
#define STARCG_PRECOND_CHOLESKY_LOADER_H

#include "precond/cholesky/module.h"

/* It is the file that STARCG_CHOLMOD names, or else starcg/cholmod.so or cholmod.so beside the library. The message of
 * a failure says what to install. */
starcg_status load_cholesky_module(const struct cholesky_module **module);

/* Whether that file exists. This is far cheaper than loading it. */
bool cholesky_module_exists(void);

/* Turns a module's failure into a status with a message. */
starcg_status check_module_status(enum module_status status);

#endif
