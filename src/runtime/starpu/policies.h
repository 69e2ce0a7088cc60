/* The scheduling policies that STARPU_SCHED can name, and the one that is running. */
#ifndef STARCG_RUNTIME_STARPU_POLICIES_H
#define STARCG_RUNTIME_STARPU_POLICIES_H

#include <stdbool.h>

#include "starcg.h"

#define DEFAULT_POLICY_NAME "starcg"
#define DEFAULT_POLICY_DESCRIPTION "a block's owner computes, and another worker steals when it is late (the default)"

struct policy_entry {
    const char *name, *description;
};

/* The default, and then StarPU's own. Both texts are empty past the last. */
struct policy_entry policy_at(int32_t index);

/* The policy that STARPU_SCHED names, or NULL for the default. */
const char *policy_asked(void);

/* Fails, with a list of the known ones, if STARPU_SCHED names none. A library of policies may know more. */
starcg_status policy_check_asked(void);

/* The name of the running policy. */
const char *policy_running(void);

enum policy_kind {
    POLICY_DEFAULT,
    POLICY_BLIND,   /* one of StarPU's that weighs neither a task's duration nor its transfers, such as lws */
    POLICY_INFORMED /* one that reads performance models, such as dmda, or a user's own, which may */
};

/* NULL stands for the default. */
enum policy_kind policy_kind_of(const char *name);

#endif
