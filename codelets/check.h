/* Checks of a public operation's arguments. `name` is the argument's name in the header. */
#ifndef STARCG_CODELETS_CHECK_H
#define STARCG_CODELETS_CHECK_H

#include "base/error.h"
#include "codelets/codelets.h"

/* The type is a floating-point one, and StarPU is running; it is kept awake from now on. */
starcg_status check_start(starcg_type type);

/* It is real if the type is. */
starcg_status check_scalar(starcg_type type, starcg_scalar value, const char *name);

/* The handle is a vector or a variable of elements of this size. */
starcg_status count_elements(starpu_data_handle_t handle, size_t size, const char *name, int64_t *count);

/* Likewise, with so many elements. */
starcg_status check_exactly(starpu_data_handle_t handle, size_t size, const char *name, int64_t count);
starcg_status check_at_least(starpu_data_handle_t handle, size_t size, const char *name, int64_t count);

starcg_status check_distinct(starpu_data_handle_t input, starpu_data_handle_t output, const char *names);

starcg_status check_between(int64_t value, int64_t least, int64_t most, const char *name);

/* a b + c for numbers that are 0 or more; INT64_MAX if that is too large. */
int64_t saturated(int64_t a, int64_t b, int64_t c);

/* Checks the handles of starcg_integrate and starcg_add, and counts their grids. */
starcg_status check_grids(const starcg_localised *localised, int64_t q, starpu_data_handle_t a, starpu_data_handle_t c,
                          int64_t *grids);

/* Temporary memory for one task, or NULL for none. Give it up with drop_scratch once the task is submitted. Pass it as
 * STARPU_W: StarPU 1.3 leaks a little for each STARPU_SCRATCH handle. */
starpu_data_handle_t make_scratch(int64_t count, size_t size);
void drop_scratch(starpu_data_handle_t scratch);

#endif
