#include "krylov/method.h"

const struct krylov_method *method_at(int32_t index)
{
#define ADDRESS_OF(identifier, word) &method_##identifier,
    static const struct krylov_method *const all[] = {KRYLOV_METHODS(ADDRESS_OF)};
    return index >= 0 && (size_t)index < sizeof all / sizeof(void *) ? all[index] : NULL;
}
