#include <string.h>

#include "cpu/scalar.h"

static void add_piece(const struct volume_view *volumes, const struct piece *piece, const real *c, real *a)
{
    _Alignas(64) real sums[PIECE_POINTS * PARTS];
    const int64_t points = piece->points;
    memset(sums, 0, (size_t)points * sizeof(element));
    for (int64_t m = 0; m < piece->functions; m++) {
        const real *const values = (const real *)volumes->values + piece->values + m * points;
        const element coefficient = element_at(c, piece->coefficient + m);
#pragma omp simd
        for (int64_t g = 0; g < points; g++)
            for (int32_t part = 0; part < PARTS; part++)
                sums[g * PARTS + part] = real_fma(values[g], coefficient.part[part], sums[g * PARTS + part]);
    }
    element phase = element_at(volumes->phases, piece->volume);
    phase.part[PARTS - 1] *= IS_COMPLEX ? -1 : 1;
    for (int64_t g = 0; g < points; g++) {
        const int64_t point = volumes->indices[piece->indices + g];
        set_element(a, point, multiply_add(phase, element_at(sums, g), element_at(a, point)));
    }
}

void KERNEL(add_localised)(const struct add_localised_call *call)
{
    const struct volume_view *const volumes = &call->volumes;
    for (int64_t p = 0; p < volumes->piece_count; p++)
        for (int64_t x = 0; x < call->grids; x++)
            add_piece(volumes, &volumes->pieces[p], (const real *)call->c + x * volumes->coefficients * PARTS,
                      (real *)call->a + x * volumes->points * PARTS);
}
