#include "precond/amg/smoother.h"

/* x = length D^-1 b. */
static void first_sweep(const struct level *level, const struct vector_layout *layout, double length,
                        const struct operands *operands, block_vector b)
{
    EACH_BLOCK (*layout, block)
        submit_convert(block_target(layout, block), (struct conversion){length, 0, layout->type, 0}, operands->scalars,
                       b[block], block_of(level->inverse_diagonal, block), operands->out[block]);
}

/* Chebyshev's three-term recurrence. Each sweep overwrites the iterate before the last. */
void smooth(const struct level *level, struct stored_operator *a, struct smoother smoother, bool fresh,
            struct iterate *iterate)
{
    const double low = level->bound / smoother.reach, centre = (level->bound + low) / 2, radius = centre - low;
    double ratio = radius / centre;
    for (int32_t step = 0; step < smoother.degree; step++, iterate->current = !iterate->current) {
        const bool restart = step == 0 || smoother.jacobi;
        const double next = restart ? ratio : 1 / (2 * centre / radius - ratio), momentum = restart ? 0 : next * ratio,
                     length = level->weight * (restart ? 1 / centre : 2 * next / radius);
        const struct operands sweep = {
            .in = iterate->x[iterate->current], .out = iterate->x[!iterate->current], .scalars = iterate->scalars};
        ratio = next;
        if (step == 0 && fresh)
            first_sweep(level, &a->op.layout, length, &sweep, iterate->b);
        else
            stored_relax(a, &sweep, (struct relaxation){1 + momentum, fresh && step == 1 ? 0 : -momentum, length},
                         iterate->b, level->inverse_diagonal);
    }
}
