#include <string.h>

#include "cpu/scalar.h"

void KERNEL(gather)(const struct gather_call *call)
{
    for (int32_t column = 0; column < call->shape.columns; column++) {
        real *out = (real *)call->out + reals_before(call->shape, column, call->first);
        for (int32_t part = 0; part < call->parts; part++) {
            const size_t count = (size_t)call->part_rows[part] * PARTS;
            memcpy(out, (const real *)call->part[part] + column * call->part_stride[part] * PARTS,
                   count * sizeof(real));
            out += count;
        }
    }
}
