#include "solver/plugin.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "precond/registry.h"

/* The library stays loaded, since StarPU keeps pointers to its codelets. */
starcg_status load_plugin(const char *path, starcg_options *options)
{
    char full[PATH_MAX];
    starcg_status (*entry)(starcg_options *) = NULL;
    snprintf(full, sizeof full, "%s%s", strchr(path, '/') != NULL ? "" : "./", path);
    void *const library = dlopen(full, RTLD_NOW | RTLD_LOCAL);
    if (library == NULL)
        return FAIL(STARCG_INVALID, "plugin cannot be loaded: %s", dlerror());
    *(void **)&entry = dlsym(library, "starcg_plugin");
    if (entry == NULL)
        return FAIL(STARCG_INVALID, "plugin %s does not define starcg_plugin", path);
    set_error("it gave no reason");
    if (entry(options) == STARCG_OK)
        return STARCG_OK;
    prefix_error("plugin failed");
    return STARCG_INVALID;
}

starcg_status starcg_options_add_preconditioner(starcg_options *options, const starcg_operation *operation)
{
    REQUIRE(options && operation);
    struct operation copy;
    starcg_options probe = *options;
    TRY(operation_copy(operation, &copy));
    if (starcg_options_set(&probe, "precond", copy.name) == STARCG_OK &&
        (probe.precond <= 1 + precond_index(&precond_jacobi) || probe.precond >= PRECOND_USERS))
        return FAIL(STARCG_INVALID, "there is a preconditioner named '%s' already", copy.name);
    if (options->preconditioner_count == MAX_PRECONDITIONERS)
        return FAIL(STARCG_INVALID, "a set of options takes up to %d preconditioners", MAX_PRECONDITIONERS);
    if (!options->precond_set)
        options->precond = PRECOND_USERS + options->preconditioner_count;
    options->preconditioners[options->preconditioner_count++] = copy;
    return STARCG_OK;
}

static const struct matrix_maker *find_operator(const starcg_options *options, const char *name)
{
    for (int32_t i = 0; i < options->operator_count; i++)
        if (strcmp(options->operators[i].name, name) == 0)
            return &options->operators[i];
    return NULL;
}

starcg_status starcg_options_add_operator(starcg_options *options, const char *name, starcg_matrix_maker *make,
                                          void *data)
{
    REQUIRE(options && name && make);
    struct matrix_maker added = {.make = make, .data = data};
    if (*name == '\0' || strlen(name) >= sizeof added.name)
        return FAIL(STARCG_INVALID, "an operator needs a name of 1 to %zu bytes", sizeof added.name - 1);
    if (find_operator(options, name) != NULL)
        return FAIL(STARCG_INVALID, "there is an operator named '%s' already", name);
    if (options->operator_count == MAX_OPERATORS)
        return FAIL(STARCG_INVALID, "a set of options takes up to %d operators", MAX_OPERATORS);
    snprintf(added.name, sizeof added.name, "%s", name);
    options->operators[options->operator_count++] = added;
    return STARCG_OK;
}

starcg_status make_plugin_matrix(const starcg_options *options, const char *name, starcg_matrix **matrix)
{
    const struct matrix_maker *const maker = find_operator(options, name);
    char text[MAX_OPERATORS * (sizeof maker->name + 2)] = "";
    for (int32_t i = 0; i < options->operator_count; i++)
        append_item(text, sizeof text, options->operators[i].name);
    if (maker == NULL)
        return FAIL(STARCG_INVALID, "no operator is named '%s'; %s%s", name,
                    *text != '\0' ? "the operators are " : "load its plug-in with --plugin", text);
    set_error("it gave no matrix and no reason");
    const starcg_status status = maker->make(maker->data, options, matrix);
    if (status == STARCG_OK && *matrix != NULL)
        return STARCG_OK;
    *matrix = NULL;
    snprintf(text, sizeof text, "making op:%s failed", name);
    prefix_error(text);
    return status >= STARCG_INVALID && status <= STARCG_DEVICE_ERROR ? status : STARCG_INVALID;
}

starcg_status starcg_options_add_setting(starcg_options *options, const char *key, const char *value)
{
    REQUIRE(options && key && value);
    return settings_declare(&options->settings, key, value);
}

starcg_status starcg_options_setting(const starcg_options *options, const char *key, const char **text, double *number)
{
    REQUIRE(options && key);
    return settings_read(&options->settings, key, text, number);
}
