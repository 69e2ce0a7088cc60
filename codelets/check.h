/* Checks of a public operation's arguments. `name` is the argument's name in the header. */
#ifndef STARCG_CODELETS_CHECK_H
#define STARCG_CODELETS_CHECK_H

#include "base/arguments.h"
#include "base/error.h"
#include "codelets/codelets.h"

/* The type is a floating-point one, and StarPU is running; outside an `apply`, it is kept awake from now on. It also
 * reports an earlier operation's failure on a GPU. */
starcg_status check_start(starcg_type type);

/* It is real if the type is. */
starcg_status check_scalar(starcg_type type, starcg_scalar value, const char *name);

/* The handle is a vector or a variable of elements of this size. */
starcg_status count_elements(starpu_data_handle_t handle, size_t size, const char *name, int64_t *count);

/* Likewise, with so many elements. */
starcg_status check_exactly(starpu_data_handle_t handle, size_t size, const char *name, int64_t count);
starcg_status check_at_least(starpu_data_handle_t handle, size_t size, const char *name, int64_t count);

starcg_status check_distinct(starpu_data_handle_t input, starpu_data_handle_t output, const char *names);

/* Checks the handles of starcg_integrate and starcg_add, and counts their grids. */
starcg_status check_grids(const starcg_localised *localised, int64_t q, starpu_data_handle_t a, starpu_data_handle_t c,
                          int64_t *grids);

#endif
