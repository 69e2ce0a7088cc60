#include "precond/amg/cycle.h"

/* An odd degree keeps it positive definite even if the bound is too low. A constant diagonal suggests a stencil, whose
 * sweep costs far less than the rest of an iteration. */
static const struct smoother CHEBYSHEV = {3, 30}, STENCIL_CHEBYSHEV = {7, 150};

/* With short rows, a sweep of the first level is cheap against the levels below it. */
static const struct smoother SMOOTHER = {2, 8}, LONG_SMOOTHER = {3, 20};
enum { SHORT_ROW = 10 };

/* These levels get two visits, if they have so many times fewer entries than the one above. That keeps the iterations
 * from growing with the number of levels. */
enum { FIRST_TWICE = 2, LAST_TWICE = 3, CHEAP = 4 };

/* One of the hierarchy's matrices, with the buffers for its ghosts. */
struct factor {
    const struct block_matrix *matrix;
    block_vector values; /* or NULL for its own */
    const struct halo *halo;
};

/* y = own x + previous y + step w (b - A x), on the stage that has y. */
static void relax(const struct cycle *cycle, const struct stage *stage, struct factor factor, struct relaxation by,
                  block_vector b, block_vector inverse_diagonal, block_vector x, block_vector y)
{
    if (factor.matrix->link_count > 0) {
        export_boundaries(&stage->layout, factor.matrix, factor.halo, x, NULL);
        import_boundaries(&stage->layout, factor.matrix, factor.halo);
    }
    EACH_BLOCK (stage->layout, block) {
        const struct matrix_block *const own = &factor.matrix->blocks[block];
        const struct relax_handles handles = {.state = cycle->state,
                                              .matrix = own->packed,
                                              .values = factor.values != NULL ? factor.values[block] : NULL,
                                              .x = x[block],
                                              .ghosts = factor.halo->ghosts[block],
                                              .b = b != NULL ? b[block] : NULL,
                                              .weights = inverse_diagonal != NULL ? inverse_diagonal[block] : NULL,
                                              .y = y[block]};
        submit_relax(block_target(&stage->layout, block), &own->layout, by, handles);
    }
}

/* y = A x + previous y. */
static void transfer(const struct cycle *cycle, const struct stage *stage, struct factor factor, double previous,
                     block_vector x, block_vector y)
{
    relax(cycle, stage, factor, (struct relaxation){0, previous, -1}, NULL, NULL, x, y);
}

/* From the iterate into the other x. The halos take turns, since a block may pack the next boundary while another still
 * gathers the last. */
static void relax_level(const struct cycle *cycle, struct stage *stage, struct relaxation by,
                        block_vector inverse_diagonal)
{
    const struct factor a = {&stage->level->a, stage == cycle->stages ? cycle->hierarchy->narrowed : NULL,
                             &stage->halos[stage->turn++ % 2]};
    relax(cycle, stage, a, by, stage->b, inverse_diagonal, stage->x[stage->current], stage->x[!stage->current]);
}

/* Chebyshev's three-term recurrence. A `fresh` iterate is zero, and is not read. */
static void smooth(const struct cycle *cycle, struct stage *stage, bool fresh)
{
    const struct level *const level = stage->level;
    const double low = level->bound / stage->smoother.reach, centre = (level->bound + low) / 2, radius = centre - low;
    double ratio = radius / centre;
    for (int32_t step = 0; step < stage->smoother.degree; step++, stage->current = !stage->current) {
        const double next = step == 0 ? ratio : 1 / (2 * centre / radius - ratio),
                     momentum = step == 0 ? 0 : next * ratio,
                     length = level->weight * (step == 0 ? 1 / centre : 2 * next / radius);
        ratio = next;
        if (step > 0 || !fresh) {
            relax_level(cycle, stage, (struct relaxation){1 + momentum, fresh && step == 1 ? 0 : -momentum, length},
                        level->inverse_diagonal);
            continue;
        }
        EACH_BLOCK (stage->layout, block)
            submit_convert(block_target(&stage->layout, block), (struct conversion){length, 0, stage->layout.type, 0},
                           cycle->state, stage->b[block],
                           level->inverse_diagonal != NULL ? level->inverse_diagonal[block] : NULL,
                           stage->x[!stage->current][block]);
    }
}

/* Improves the stage's x for its b. */
static void visit(struct cycle *cycle, int32_t depth, bool fresh)
{
    struct stage *const stage = &cycle->stages[depth], *const below = stage + 1;
    const struct factor r = {&stage->level->r, NULL, &stage->r_halo}, p = {&stage->level->p, NULL, &stage->p_halo};
    const bool last = depth + 1 == cycle->hierarchy->count;
    if (last && cycle->hierarchy->direct) {
        transfer(cycle, stage, r, 0, stage->b, stage->x[!stage->current]);
        transfer(cycle, stage, p, 0, stage->x[!stage->current], stage->x[stage->current]);
        return;
    }
    smooth(cycle, stage, fresh);
    if (last)
        return;
    relax_level(cycle, stage, (struct relaxation){0, 0, 1}, NULL);
    transfer(cycle, below, r, 0, stage->x[!stage->current], below->b);
    for (int32_t i = 0; i < below->visits; i++)
        visit(cycle, depth + 1, i == 0);
    transfer(cycle, stage, p, 1, below->x[below->current], stage->x[stage->current]);
    smooth(cycle, stage, false);
}

/* r is brought to a norm near 1, so that single precision has the range for it. */
void cycle_apply(struct cycle *cycle, starpu_data_handle_t state, block_vector r, block_vector z)
{
    const struct stage *const top = cycle->stages;
    cycle->state = state;
    for (int32_t depth = 0; depth < cycle->hierarchy->count; depth++)
        cycle->stages[depth].current = cycle->stages[depth].turn = 0;
    EACH_BLOCK (top->layout, block)
        submit_convert(block_target(&top->layout, block), (struct conversion){1, 0, cycle->layout.type, -1}, state,
                       r[block], NULL, top->b[block]);
    visit(cycle, 0, true);
    EACH_BLOCK (top->layout, block)
        submit_convert(block_target(&cycle->layout, block), (struct conversion){1, 0, top->layout.type, 1}, state,
                       top->x[top->current][block], NULL, z[block]);
}

static struct halo halo_of(struct pool *pool, const struct block_matrix *matrix, const struct vector_layout *layout)
{
    const struct halo none = {NULL, NULL, 0};
    return matrix->blocks != NULL ? halo_create(pool, matrix, layout) : none;
}

static struct smoother smoother_of(const struct level *level, int32_t depth, bool coarsened)
{
    if (coarsened)
        return depth == 0 && level->entries < SHORT_ROW * level->rows ? LONG_SMOOTHER : SMOOTHER;
    return level->inverse_diagonal == NULL ? STENCIL_CHEBYSHEV : CHEBYSHEV;
}

void cycle_create(struct pool *pool, const struct hierarchy *hierarchy, bool coarsened, struct vector_layout layout,
                  struct cycle *cycle)
{
    *cycle = (struct cycle){.hierarchy = hierarchy, .layout = layout};
    for (int32_t depth = 0; depth < hierarchy->count; depth++) {
        const struct level *const level = &hierarchy->levels[depth];
        struct stage *const stage = &cycle->stages[depth];
        const bool direct = hierarchy->direct && depth + 1 == hierarchy->count;
        stage->level = level;
        stage->layout =
            (struct vector_layout){layout.builder, &level->partition, hierarchy->type, layout.columns, NULL};
        stage->smoother = smoother_of(level, depth, coarsened);
        stage->visits =
            !direct && depth >= FIRST_TWICE && depth <= LAST_TWICE && level[-1].entries > CHEAP * level->entries ? 2
                                                                                                                 : 1;
        stage->b = block_vector_create(pool, &stage->layout);
        for (int32_t i = 0; i < 2; i++) {
            stage->x[i] = block_vector_create(pool, &stage->layout);
            stage->halos[i] = halo_of(pool, &level->a, &stage->layout);
        }
        stage->r_halo = halo_of(pool, &level->r, &stage->layout);
        stage->p_halo = halo_of(pool, &level->p, &stage->layout);
    }
}
