#include "cpu/scalar.h"
#include "kernel/reductions.h"

#define DEFINE(name, kind, type, value, identity, expression, combination)                                             \
    MAP(map_##name, type, value, expression)                                                                           \
    STARCG_CPU_REDUCER(name, type, value, identity, map_##name, combination, store_##combination)

#define CASE(name, kind, ...)                                                                                          \
    case kind:                                                                                                         \
        name(&call->job);                                                                                              \
        break;

#define OWN_REDUCTIONS EXPAND_JOIN(REDUCTIONS_, KERNEL_TYPE)
#if IS_COMPLEX
#define OWN_INTEGER_REDUCTIONS(X)
#elif IS_DOUBLE
#define OWN_INTEGER_REDUCTIONS(X) INTEGER_REDUCTIONS(X, int64_t)
#else
#define OWN_INTEGER_REDUCTIONS(X) INTEGER_REDUCTIONS(X, int32_t)
#endif

OWN_REDUCTIONS(DEFINE)
OWN_INTEGER_REDUCTIONS(DEFINE)

void KERNEL(map_reduce)(const struct map_reduce_call *call)
{
    if (call->reducer != NULL) {
        call->reducer->cpu(&call->job);
    } else if (call->integers) {
        switch (call->kind) {
            OWN_INTEGER_REDUCTIONS(CASE)
        default: break;
        }
    } else {
        switch (call->kind) {
            OWN_REDUCTIONS(CASE)
        default: break;
        }
    }
}
