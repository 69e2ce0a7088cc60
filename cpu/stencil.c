#include "kernel/stencil.h"
#include "cpu/scalar.h"

/* The planes are swept in bands of lines, so that a band of the 2 radius + 1 planes in use stays in the L2 cache. */
enum { BAND_BYTES = 512 << 10, LEAST_BAND = 16 };

/* The strides count reals. */
ALWAYS_INLINE void sweep_line(int32_t radius, real weights[AXES][MAX_RADIUS], const int64_t strides[AXES],
                              int64_t length, const real *centre, const real *u, real *restrict y)
{
    INDEPENDENT
    for (int64_t i = 0; i < length; i++)
        UNROLLED
    for (int32_t part = 0; part < PARTS; part++) {
        const int64_t at = i * PARTS + part;
        real sum = centre[i] * u[at];
        UNROLLED
        for (int32_t axis = 0; axis < AXES; axis++)
            UNROLLED
        for (int32_t d = 1; d <= radius; d++)
            sum = real_fma(weights[axis][d - 1], u[at - d * strides[axis]] + u[at + d * strides[axis]], sum);
        y[at] = sum;
    }
}

/* The radius is a constant in each copy, so that the loops over the stencil unroll. */
ALWAYS_INLINE void sweep(int32_t radius, const struct stencil_call *call)
{
    const int64_t *const n = call->stencil.points, ghosts = 2 * (int64_t)radius;
    const int64_t line = (n[2] + ghosts) * PARTS, strides[AXES] = {(n[1] + ghosts) * line, line, PARTS};
    const int64_t band = max64(BAND_BYTES / ((ghosts + 1) * line * (int64_t)sizeof(real)), LEAST_BAND);
    const real *const interior = (const real *)call->padded + radius * (strides[0] + strides[1] + strides[2]);
    real weights[AXES][MAX_RADIUS];
    for (int32_t axis = 0; axis < AXES; axis++)
        for (int32_t d = 0; d < radius; d++)
            weights[axis][d] = (real)call->stencil.weights[axis][d];
    for (int64_t first = 0; first < n[1]; first += band)
        for (int64_t i = 0; i < n[0]; i++)
            for (int64_t j = first; j < min64(first + band, n[1]); j++) {
                const int64_t point = (i * n[1] + j) * n[2];
                sweep_line(radius, weights, strides, n[2], (const real *)call->centre + point,
                           interior + i * strides[0] + j * strides[1], (real *)call->y + point * PARTS);
            }
}

void KERNEL(stencil)(const struct stencil_call *call)
{
    switch (call->stencil.radius) {
    case 1: sweep(1, call); break;
    case 2: sweep(2, call); break;
    case 3: sweep(3, call); break;
    default: sweep(MAX_RADIUS, call);
    }
}
