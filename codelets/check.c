#include "codelets/check.h"

#include <inttypes.h>

#include "codelets/capture.h"
#include "runtime/starpu/runtime.h"

starcg_status check_start(starcg_type type)
{
    TRY(check_floating(type));
    if (current_capture() != NULL)
        return STARCG_OK;
    TRY(runtime_keep_awake());
    return fault_take_unowned();
}

starcg_status check_scalar(starcg_type type, starcg_scalar value, const char *name)
{
    return type_is_complex(type) || value.im == 0 ? STARCG_OK
                                                  : FAIL(STARCG_INVALID, "%s is complex, but the type is real", name);
}

starcg_status count_elements(starpu_data_handle_t handle, size_t size, const char *name, int64_t *count)
{
    TRY(runtime_check_process());
    if (handle == NULL)
        return FAIL(STARCG_INVALID, "%s is NULL", name);
    const bool is_vector = starpu_data_get_interface_id(handle) == STARPU_VECTOR_INTERFACE_ID;
    if (!is_vector && starpu_data_get_interface_id(handle) != STARPU_VARIABLE_INTERFACE_ID)
        return FAIL(STARCG_INVALID, "%s is neither a StarPU vector nor a variable", name);
    if (starpu_data_get_nb_children(handle) > 0)
        return FAIL(STARCG_INVALID, "%s is partitioned; pass its parts", name);
    const size_t found = is_vector ? starpu_vector_get_elemsize(handle) : starpu_variable_get_elemsize(handle);
    if (is_vector ? found != size : found % size != 0)
        return FAIL(STARCG_INVALID, "%s must hold elements of %zu bytes, not %zu", name, size, found);
    *count = is_vector ? (int64_t)starpu_vector_get_nx(handle) : (int64_t)(found / size);
    return STARCG_OK;
}

static starcg_status check_count(starpu_data_handle_t handle, size_t size, const char *name, int64_t count,
                                 bool exactly)
{
    int64_t found = 0;
    TRY(count_elements(handle, size, name, &found));
    if (exactly ? found == count : found >= count)
        return STARCG_OK;
    return FAIL(STARCG_INVALID, "%s must have %s%" PRId64 " elements, not %" PRId64, name, exactly ? "" : "at least ",
                count, found);
}

starcg_status check_exactly(starpu_data_handle_t handle, size_t size, const char *name, int64_t count)
{
    return check_count(handle, size, name, count, true);
}

starcg_status check_at_least(starpu_data_handle_t handle, size_t size, const char *name, int64_t count)
{
    return check_count(handle, size, name, count, false);
}

starcg_status check_distinct(starpu_data_handle_t input, starpu_data_handle_t output, const char *names)
{
    return input != output ? STARCG_OK : FAIL(STARCG_INVALID, "%s must be different handles", names);
}

starcg_status check_grids(const starcg_localised *localised, int64_t q, starpu_data_handle_t a, starpu_data_handle_t c,
                          int64_t *grids)
{
    const struct volume_layout *const layout = &localised->layout;
    int64_t count = 0;
    TRY(check_between(q, 0, layout->k_points - 1, "the k-point"));
    TRY(count_elements(a, type_size(localised->type), "a", &count));
    if (count % layout->points != 0)
        return FAIL(STARCG_INVALID, "a must hold whole grids of %" PRId64 " points, not %" PRId64 " elements",
                    layout->points, count);
    *grids = count / layout->points;
    TRY(check_exactly(c, type_size(localised->type), "c", saturated(*grids, layout->coefficients, 0)));
    return check_distinct(a, c, "a and c");
}
