/* Checks of a public function's plain arguments. `name` is the argument's name in the header. */
#ifndef STARCG_BASE_ARGUMENTS_H
#define STARCG_BASE_ARGUMENTS_H

#include <stddef.h>

#include "starcg.h"

starcg_status check_floating(starcg_type type);

starcg_status check_between(int64_t value, int64_t least, int64_t most, const char *name);

/* Checks a public struct whose first member is its size; `known` is its size in this release. Members from a later
 * release must be zero, or they would be ignored. */
starcg_status check_struct(const void *given, size_t known, const char *name);

/* The same for one that has grown since it had `oldest` bytes. The copy has zeros for the members that the caller's
 * lacks. */
starcg_status copy_struct(const void *given, size_t oldest, size_t known, const char *name, void *copy);

/* a b + c for non-negative numbers, saturating at INT64_MAX. */
int64_t saturated(int64_t a, int64_t b, int64_t c);

#endif
