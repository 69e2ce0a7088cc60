#include "precond/registry.h"

#include "linop/context.h"

const struct precond_type precond_user = {.name = "your own", .does = &user_functions};

#define ADDRESS_OF(name) &precond_##name,
static const struct precond_type *const registry[] = {PRECONDITIONERS(ADDRESS_OF) NULL};

const struct precond_type *precond_at(int32_t index)
{
    return index >= 0 && (size_t)index < sizeof registry / sizeof(void *) ? registry[index] : NULL;
}

int32_t precond_index(const struct precond_type *type)
{
    int32_t index = 0;
    while (registry[index] != NULL && registry[index] != type)
        index++;
    return index;
}

double precond_bytes(const struct precond_type *type, const struct csr *matrix, starcg_type element, int32_t columns)
{
    const double size = (double)type_size(element), single = (double)type_size(type_of(true, type_is_complex(element)));
    if (type->needs != NEEDS_ENTRIES || matrix->starts == NULL)
        return 0;
    const double entry = type->storage.values * size + type->storage.single_values * single +
                         type->storage.indices * (double)sizeof(int32_t);
    return (double)matrix->starts[matrix->rows] * entry +
           (double)(matrix->rows * (PRECOND_VECTORS * columns + 1)) * size;
}
