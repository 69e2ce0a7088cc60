#include "settings.h"

#include <string.h>

enum { MAX_REPEATS = 32 };

static int32_t index_of(const char *name)
{
    int32_t index = 0;
    for (const char *own = NULL; (own = starcg_option_describe(index, NULL, NULL)) != NULL; index++)
        if (strcmp(own, name) == 0)
            break;
    return index;
}

static int32_t option_count(void)
{
    return index_of("");
}

PetscErrorCode settings_create(struct settings *settings)
{
    PetscCall(check_status(PETSC_COMM_SELF, starcg_options_create(&settings->options)));
    PetscCall(PetscBTCreate(option_count() + 1, &settings->given));
    return 0;
}

PetscErrorCode settings_free(struct settings *settings)
{
    starcg_options_free(settings->options);
    PetscCall(PetscBTDestroy(&settings->given));
    return 0;
}

/* Commas part the values of an option that may be repeated. An option without a value is a switch. */
static PetscErrorCode read_option(struct settings *settings, option_items PetscOptionsObject, int32_t index,
                                  bool *changed)
{
    const char *help = NULL, *const name = starcg_option_describe(index, NULL, &help);
    char flag[64], *values[MAX_REPEATS];
    PetscInt count = MAX_REPEATS;
    PetscBool found = PETSC_FALSE;
    PetscCall(PetscSNPrintf(flag, sizeof flag, "-starcg_%s", name));
    for (char *dash = flag; (dash = strchr(dash + 1, '-')) != NULL;)
        *dash = '_';
    PetscCall(PetscOptionsStringArray(flag, help, "starcg", values, &count, &found));
    if (!found)
        return 0;
    starcg_status status = count == 0 ? starcg_options_set(settings->options, name, "on") : STARCG_OK;
    for (PetscInt i = 0; i < count; i++) {
        status = status == STARCG_OK ? starcg_options_set(settings->options, name, values[i]) : status;
        PetscCall(PetscFree(values[i]));
    }
    PetscCall(check_status(PetscOptionsObject->comm, status));
    PetscCall(PetscBTSet(settings->given, index));
    *changed = true;
    return 0;
}

PetscErrorCode settings_read(struct settings *settings, option_items PetscOptionsObject, bool *changed)
{
    const int32_t plugin = index_of("plugin"), count = option_count();
    PetscCall(read_option(settings, PetscOptionsObject, plugin, changed)); /* other values may name its parts */
    for (int32_t index = 0; index < count; index++)
        if (index != plugin)
            PetscCall(read_option(settings, PetscOptionsObject, index, changed));
    return 0;
}

bool settings_give(const struct settings *settings, const char *name)
{
    return PetscBTLookup(settings->given, index_of(name)) != 0;
}

PetscErrorCode settings_default(struct settings *settings, const char *name, const char *value)
{
    if (!settings_give(settings, name))
        PetscCall(check_status(PETSC_COMM_SELF, starcg_options_set(settings->options, name, value)));
    return 0;
}
