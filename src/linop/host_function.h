/* Applies an operation that has `compute` in place of `apply`. */
#ifndef STARCG_LINOP_HOST_FUNCTION_H
#define STARCG_LINOP_HOST_FUNCTION_H

#include "linop/context.h"

/* Waits for the steps so far, and calls the function on whole vectors. It is not called once the column has stopped. */
starcg_status call_host_function(starcg_context *context, const struct operands *operands);

#endif
