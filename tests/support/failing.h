/* Makes starcg's own allocations fail. The linker must send them through the wrappers in failing.c. */
#ifndef STARCG_TESTS_FAILING_H
#define STARCG_TESTS_FAILING_H

#include <stdatomic.h>
#include <stdint.h>

/* The allocations that still succeed; negative once one has failed. */
extern _Atomic int64_t countdown;

#endif
