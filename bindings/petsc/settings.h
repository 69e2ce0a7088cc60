/* The options -starcg_*, over the defaults that the plug-in takes from PETSc's objects. */
#ifndef STARCG_PETSC_SETTINGS_H
#define STARCG_PETSC_SETTINGS_H

#include <petscbt.h>

#include "plugin.h"

struct settings {
    starcg_options *options;
    PetscBT given; /* by the index of starcg_option_describe */
};

PetscErrorCode settings_create(struct settings *settings);
PetscErrorCode settings_free(struct settings *settings);

/* Sets `changed` if there was any. */
PetscErrorCode settings_read(struct settings *settings, option_items PetscOptionsObject, bool *changed);

bool settings_give(const struct settings *settings, const char *name);

/* Sets the option, unless the user has. */
PetscErrorCode settings_default(struct settings *settings, const char *name, const char *value);

#endif
