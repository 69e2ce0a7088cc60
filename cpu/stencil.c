#include "kernel/stencil.h"
#include "cpu/scalar.h"

void KERNEL(stencil)(const struct stencil_call *call)
{
    const int64_t *const n = call->stencil.points, length = n[2];
    const int64_t line = (n[2] + 2) * PARTS, plane = (n[1] + 2) * line;
    const real weights[3] = {(real)call->stencil.weights[0], (real)call->stencil.weights[1],
                             (real)call->stencil.weights[2]};
    for (int64_t row = 0; row < n[0] * n[1]; row++) {
        const real *const u = (const real *)call->padded + (row / n[1] + 1) * plane + (row % n[1] + 1) * line + PARTS;
        const real *const centre = (const real *)call->centre + row * length;
        real *const y = (real *)call->y + row * length * PARTS;
#pragma omp simd
        for (int64_t i = 0; i < length; i++)
            for (int32_t part = 0; part < PARTS; part++) {
                const int64_t at = i * PARTS + part;
                real sum = centre[i] * u[at];
                sum = real_fma(-weights[0], u[at - plane] + u[at + plane], sum);
                sum = real_fma(-weights[1], u[at - line] + u[at + line], sum);
                y[at] = real_fma(-weights[2], u[at - PARTS] + u[at + PARTS], sum);
            }
    }
}
