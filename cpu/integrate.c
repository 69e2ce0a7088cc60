#include "cpu/scalar.h"

/* The piece's partial sums on one grid. */
static void integrate_piece(const struct volume_view *volumes, const struct piece *piece, const real *a, real *partials)
{
    _Alignas(64) real gathered[PIECE_POINTS * PARTS];
    for (int64_t g = 0; g < piece->points; g++)
        set_element(gathered, g, element_at(a, volumes->indices[piece->indices + g]));
    for (int64_t m = 0; m < piece->functions; m++) {
        const real *const values = (const real *)volumes->values + piece->values + m * piece->points;
        _Alignas(64) real lanes[LANES * PARTS] = {0};
        for (int64_t first = 0; first < piece->points; first += LANES) {
            const int64_t count = min64(LANES, piece->points - first);
#pragma omp simd
            for (int64_t l = 0; l < count; l++)
                for (int32_t part = 0; part < PARTS; part++)
                    lanes[l * PARTS + part] =
                        real_fma(values[first + l], gathered[(first + l) * PARTS + part], lanes[l * PARTS + part]);
        }
        set_element(partials, piece->partials + m, fold_lanes(lanes));
    }
}

void KERNEL(integrate)(const struct integrate_call *call)
{
    const struct volume_view *const volumes = &call->volumes;
    for (int64_t p = 0; p < volumes->piece_count; p++)
        for (int64_t x = 0; x < call->grids; x++)
            integrate_piece(volumes, &volumes->pieces[p], (const real *)call->a + x * volumes->points * PARTS,
                            (real *)call->scratch + x * volumes->partials * PARTS);
    for (int64_t x = 0; x < call->grids; x++)
        for (int64_t m = 0; m < volumes->coefficients; m++) {
            element sum = {{0}};
            for (int64_t s = volumes->share_starts[m]; s < volumes->share_starts[m + 1]; s++)
                sum = multiply_add(element_at(volumes->phases, volumes->shares[s].volume),
                                   element_at(call->scratch, x * volumes->partials + volumes->shares[s].partial), sum);
            for (int32_t part = 0; part < PARTS; part++)
                sum.part[part] *= (real)call->dv;
            set_element(call->c, x * volumes->coefficients + m, sum);
        }
}
