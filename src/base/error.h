/* The message behind starcg_last_error. */
#ifndef STARCG_BASE_ERROR_H
#define STARCG_BASE_ERROR_H

#include "starcg.h"

void set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Puts "PREFIX: " before the message. */
void prefix_error(const char *prefix);

/* Leaves a message and gives the status: `return FAIL(STARCG_INVALID, "...")`. */
#define FAIL(status, ...) (set_error(__VA_ARGS__), (status))

/* Returns from the calling function unless the call succeeds. Only for functions with nothing to clean up. */
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        const starcg_status tried = (call);                                                                            \
        if (tried != STARCG_OK)                                                                                        \
            return tried;                                                                                              \
    } while (0)

/* The first line of a public function: refuses a null pointer among its arguments. */
#define REQUIRE(pointers) TRY((pointers) ? STARCG_OK : FAIL(STARCG_INVALID, "%s: an argument is NULL", __func__))

#endif
