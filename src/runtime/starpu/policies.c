#include "runtime/starpu/policies.h"

#include <starpu.h>

#include "base/error.h"
#include "base/text.h"
#include "runtime/starpu/environment.h"

struct policy_entry policy_at(int32_t index)
{
    if (index == 0)
        return (struct policy_entry){DEFAULT_POLICY_NAME, DEFAULT_POLICY_DESCRIPTION};
    for (struct starpu_sched_policy **policy = starpu_sched_get_predefined_policies(); *policy != NULL; policy++)
        if (--index == 0)
            return (struct policy_entry){(*policy)->policy_name, (*policy)->policy_description};
    return (struct policy_entry){"", ""};
}

static bool is_listed(const char *name)
{
    for (int32_t i = 0; *policy_at(i).name != '\0'; i++)
        if (strcmp(policy_at(i).name, name) == 0)
            return true;
    return false;
}

const char *policy_asked(void)
{
    const char *const name = environment_value("STARPU_SCHED");
    return policy_kind_of(name) == POLICY_DEFAULT ? NULL : name;
}

starcg_status policy_check_asked(void)
{
    const char *const name = policy_asked();
    char known[1024] = "";
    if (name == NULL || is_listed(name) || environment_value("STARPU_SCHED_LIB") != NULL)
        return STARCG_OK;
    for (int32_t i = 0; *policy_at(i).name != '\0'; i++)
        append_item(known, sizeof known, policy_at(i).name);
    return FAIL(STARCG_INVALID, "STARPU_SCHED is '%s', which is none of StarPU's policies: %s", name, known);
}

const char *policy_running(void)
{
    const struct starpu_sched_policy *const policy = starpu_sched_ctx_get_sched_policy(0);
    return policy != NULL && policy->policy_name != NULL ? policy->policy_name : "custom";
}

/* StarPU does not say which policies read models. They are the dm family and the variants of HEFT. */
enum policy_kind policy_kind_of(const char *name)
{
    if (name == NULL || strcmp(name, DEFAULT_POLICY_NAME) == 0)
        return POLICY_DEFAULT;
    const bool reads_models =
        strncmp(name, "dm", 2) == 0 || strstr(name, "-dm") != NULL || strstr(name, "heft") != NULL;
    return is_listed(name) && !reads_models ? POLICY_BLIND : POLICY_INFORMED;
}
