#include "precond/amg/cycle.h"

#include "base/error.h"

/* y = A x + previous y. */
static void transfer(struct stored_operator *matrix, starpu_data_handle_t scalars, block_vector x, double previous,
                     block_vector y)
{
    stored_relax(matrix, &(struct operands){.in = x, .out = y, .scalars = scalars},
                 (struct relaxation){0, previous, -1}, NULL, NULL);
}

/* The coarsest level's inverse is stored as the product p r of a triangle's adjoint and that triangle. */
static void solve_directly(struct linop *op, const struct operands *operands)
{
    struct level_operator *const own = (struct level_operator *)op;
    transfer(&own->r, operands->scalars, operands->in, 0, own->scratch);
    transfer(&own->p, operands->scalars, own->scratch, 0, operands->out);
}

static void correct_from_below(struct level_operator *own, const struct iterate *iterate)
{
    struct level_operator *const below = own->below;
    block_vector x = iterate->x[iterate->current], residual = iterate->x[!iterate->current];
    stored_relax(&own->a, &(struct operands){.in = x, .out = residual, .scalars = iterate->scalars},
                 (struct relaxation){0, 0, 1}, iterate->b, NULL);
    transfer(&own->r, iterate->scalars, residual, 0, below->b);
    for (int32_t visit = 0; visit < below->visits; visit++)
        linop_apply(
            &below->op,
            &(struct operands){.in = below->b, .out = below->x, .scalars = iterate->scalars, .improve = visit > 0});
    transfer(&own->p, iterate->scalars, below->x, 1, x);
}

/* The iterate starts in whichever vector makes the last sweep end in `out`. */
static void visit_level(struct linop *op, const struct operands *operands)
{
    struct level_operator *const own = (struct level_operator *)op;
    const int32_t sweeps = own->smoother.degree * (own->below != NULL ? 2 : 1);
    struct iterate iterate = {operands->in, {operands->out, own->scratch}, sweeps % 2, operands->scalars};
    if (operands->improve && iterate.current != 0)
        copy_vector(&op->layout, operands->out, own->scratch);
    smooth(own->level, &own->a, own->smoother, !operands->improve, &iterate);
    if (own->below == NULL)
        return;
    correct_from_below(own, &iterate);
    smooth(own->level, &own->a, own->smoother, false, &iterate);
}

static const struct linop_functions level_functions = {.apply = visit_level},
                                    direct_functions = {.apply = solve_directly};

/* r is brought to a norm near 1, so that single precision has the range for it. */
void multigrid_apply(struct linop *op, const struct operands *operands)
{
    struct multigrid *const multigrid = (struct multigrid *)op;
    struct level_operator *const top = multigrid->levels;
    for (int32_t depth = 0; depth < multigrid->hierarchy.count; depth++)
        multigrid->levels[depth].a.turn = 0; /* so that every cycle is the same batch */
    EACH_BLOCK (op->layout, block)
        submit_convert(block_target(&top->op.layout, block), (struct conversion){1, 0, op->layout.type, -1},
                       operands->scalars, operands->in[block], NULL, top->b[block]);
    linop_apply(&top->op, &(struct operands){.in = top->b, .out = top->x, .scalars = operands->scalars});
    EACH_BLOCK (op->layout, block)
        submit_convert(block_target(&op->layout, block), (struct conversion){1, 0, top->op.layout.type, 1},
                       operands->scalars, top->x[block], NULL, operands->out[block]);
}

static struct vector_layout level_layout(const struct multigrid *multigrid, int32_t depth)
{
    return (struct vector_layout){multigrid->op.layout.builder, &multigrid->hierarchy.levels[depth].partition,
                                  multigrid->hierarchy.type, multigrid->op.layout.columns, NULL};
}

starcg_status multigrid_reserve(struct linop *op)
{
    struct multigrid *const multigrid = (struct multigrid *)op;
    const struct hierarchy *const hierarchy = &multigrid->hierarchy;
    for (int32_t depth = 0; depth < hierarchy->count; depth++) {
        const struct level *const level = &hierarchy->levels[depth];
        const struct vector_layout layout = level_layout(multigrid, depth);
        const bool last = depth + 1 == hierarchy->count, direct = last && hierarchy->direct;
        struct level_operator *const own = &multigrid->levels[depth];
        *own = (struct level_operator){.op = {.does = direct ? &direct_functions : &level_functions, .layout = layout},
                                       .level = level,
                                       .smoother = multigrid->smoothers[depth],
                                       .below = last ? NULL : own + 1,
                                       .visits = multigrid->twice[depth] && !direct ? 2 : 1};
        own->b = block_vector_create(&op->vectors, &layout);
        own->x = block_vector_create(&op->vectors, &layout);
        own->scratch = block_vector_create(&op->vectors, &layout);
        stored_view(&op->vectors, &level->a, depth == 0 ? hierarchy->narrowed : NULL, 2, layout, &own->a);
        stored_view(&op->vectors, &level->r, NULL, 1, level_layout(multigrid, last ? depth : depth + 1), &own->r);
        stored_view(&op->vectors, &level->p, NULL, 1, layout, &own->p);
    }
    return STARCG_OK;
}

static void describe(const struct hierarchy *hierarchy, char *note, size_t size)
{
    static const char *const coarsenings[] = {"", "smoothed aggregation, ", "plain aggregation, ",
                                              "classical coarsening, ",
                                              "quadratic elements coarsened to their vertices, "};
    char nodes[80] = "";
    if (hierarchy->node_size > 1)
        snprintf(nodes, sizeof nodes, "%d unknowns to a node, %s", hierarchy->node_size,
                 hierarchy->recovered_modes ? "rigid-body modes from the matrix, " : "");
    snprintf(note, size, "%s%sbuilt on %s, and kept in %s precision", coarsenings[hierarchy->aggregates->coarsening],
             nodes, hierarchy->built_on_gpu ? "the GPU" : "the cores",
             type_is_single(hierarchy->type) ? "single" : "double");
}

starcg_status multigrid_setup(struct multigrid *multigrid, const struct linop_source *source, bool coarsened)
{
    struct hierarchy *const hierarchy = &multigrid->hierarchy;
    struct linop_facts *const facts = &multigrid->op.facts;
    if (hierarchy->count > 0)
        return STARCG_OK;
    TRY(hierarchy_create(source, coarsened, hierarchy));
    *facts = (struct linop_facts){.singular = hierarchy->singular, .factor = fabs(source->scale)};
    describe(hierarchy, facts->note, sizeof facts->note);
    return STARCG_OK;
}

void multigrid_update(struct linop *op, starcg_keep keep)
{
    if (keep != STARCG_KEEP_PRECONDITIONER)
        hierarchy_free(&((struct multigrid *)op)->hierarchy, keep == STARCG_KEEP_AGGREGATES);
}

starcg_status multigrid_bind(struct linop *op, const struct linop *product)
{
    struct hierarchy *const hierarchy = &((struct multigrid *)op)->hierarchy;
    return hierarchy->first != NULL ? STARCG_OK : hierarchy_bind(hierarchy, product);
}
