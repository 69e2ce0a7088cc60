#include "kernel/reductions.h"

#define DEFINE(name, kind, type, value, identity, expression, combination)                                             \
    MAP(map_##name, type, value, expression)                                                                           \
    STARCG_CUDA_REDUCER(name, type, value, identity, map_##name, combination, store_##combination)

#define RUN(name, wanted, ...)                                                                                         \
    if (call->kind == wanted)                                                                                          \
        name(&call->job, stream);

REDUCTIONS_s(DEFINE);
REDUCTIONS_d(DEFINE);
REDUCTIONS_c(DEFINE);
REDUCTIONS_z(DEFINE);
INTEGER_REDUCTIONS(DEFINE, int32_t);
INTEGER_REDUCTIONS(DEFINE, int64_t);

void cuda_map_reduce(const map_reduce_call *call, gpu_stream stream)
{
    const starcg_type type = call->shape.type;
    if (call->reducer != NULL) {
        call->reducer->cuda(&call->job, stream);
    } else if (call->integers && type == STARCG_FLOAT) {
        INTEGER_REDUCTIONS(RUN, int32_t)
    } else if (call->integers) {
        INTEGER_REDUCTIONS(RUN, int64_t)
    } else if (type == STARCG_FLOAT) {
        REDUCTIONS_s(RUN)
    } else if (type == STARCG_DOUBLE) {
        REDUCTIONS_d(RUN)
    } else if (type == STARCG_COMPLEX_FLOAT) {
        REDUCTIONS_c(RUN)
    } else {
        REDUCTIONS_z(RUN)
    }
}
