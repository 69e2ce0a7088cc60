/* The grid operator in a solver. Each block is a slab of whole planes. For a product, the slab is copied into an array
 * with ghost layers, which are filled from other slabs or by the boundary conditions, and the stencil runs on that. */
#include "base/error.h"
#include "base/memory.h"
#include "blocks/packed_matrix.h"
#include "linop/context.h"
#include "linop/grid.h"

static const starcg_scalar ONE = {1, 0};

/* Adjacent ghost layers that are one multiple of adjacent layers of one slab. A side needs several of these if it is a
 * wall, whose layers come in reverse, or if the slab or axis beyond it is thinner than the stencil's radius. */
struct ghost_layers {
    int32_t axis, thickness;
    int32_t owner, from; /* the slab that has them, and their first layer there */
    int32_t to;          /* their first layer in the padded array */
    starcg_scalar factor;
    starpu_data_handle_t buffer;
};

struct slab {
    struct stencil stencil;
    int64_t first_plane;
    starpu_data_handle_t centre, padded;
    int32_t ghost_count;
    struct ghost_layers ghosts[2 * AXES * MAX_RADIUS];
    starcg_localised localised;
    starpu_data_handle_t scratch, coefficients; /* its share of P^H x */
};

struct slabs {
    starcg_sparse coupling;
    starpu_data_handle_t coupled; /* D P^H x */
    int32_t count;
    struct slab each[];
};

/* ---- Applying it ---- */

/* All of a slab's points, in an array with so many ghost layers on every side. */
static struct box interior_of(const struct slab *slab, int64_t padding, enum paste_mode mode)
{
    struct box box = {.count = 1, .mode = mode};
    for (int32_t axis = 0; axis < AXES; axis++) {
        box.inner[axis] = (int32_t)slab->stencil.points[axis];
        box.outer[axis] = (int32_t)(slab->stencil.points[axis] + 2 * padding);
        box.start[axis] = (int32_t)padding;
    }
    return box;
}

static struct box layers_of(struct box box, const struct ghost_layers *layers, int32_t first)
{
    box.inner[layers->axis] = layers->thickness;
    box.start[layers->axis] = first;
    return box;
}

/* Has the owners pack a slab's ghost layers. */
static void pack_ghosts(const struct slabs *slabs, const struct slab *slab, const struct vector_layout *layout,
                        const starpu_data_handle_t *x)
{
    for (const struct ghost_layers *each = slab->ghosts; each < slab->ghosts + slab->ghost_count; each++)
        submit_paste(block_target(layout, each->owner),
                     layers_of(interior_of(&slabs->each[each->owner], 0, PASTE_CUT), each, each->from), each->factor,
                     x[each->owner], each->buffer);
}

static void pad(const struct slab *slab, struct step_target target, starpu_data_handle_t x)
{
    const int64_t radius = slab->stencil.radius;
    submit_paste(target, interior_of(slab, radius, PASTE_ZERO), ONE, x, slab->padded);
    for (const struct ghost_layers *each = slab->ghosts; each < slab->ghosts + slab->ghost_count; each++)
        submit_paste(target, layers_of(interior_of(slab, radius, PASTE_KEEP), each, each->to), ONE, each->buffer,
                     slab->padded);
}

/* coupled = D times the sum of the slabs' shares of P^H x. */
static void couple(const struct slabs *slabs, struct step_target target, int64_t coefficients)
{
    const struct part total = {slabs->each[0].coefficients, 0};
    target.shape.rows = coefficients;
    for (int32_t block = 1; block < slabs->count; block++)
        submit_axpby(target, (struct linear){ONE, ONE}, (struct part){slabs->each[block].coefficients, 0}, total);
    submit_sparse(target, &slabs->coupling, (struct linear){ONE, {0, 0}}, total.handle, NULL, slabs->coupled);
}

starcg_status slabs_apply(void *data, void *state, starcg_context *context, const starpu_data_handle_t *in,
                          const starpu_data_handle_t *out)
{
    const struct slabs *const slabs = state;
    const struct vector_layout *const layout = &context->op.layout;
    const int64_t coefficients = ((const struct grid *)data)->projectors->set.coefficients;
    for (int32_t block = 0; block < slabs->count; block++) {
        const struct slab *const slab = &slabs->each[block];
        pack_ghosts(slabs, slab, layout, in);
        if (coefficients > 0)
            submit_integrate(block_target(layout, block), &slab->localised, 0, 1, 1, in[block], slab->scratch,
                             slab->coefficients);
    }
    builder_exchange(layout->builder);
    if (coefficients > 0)
        couple(slabs, block_target(layout, 0), coefficients);
    builder_exchange(layout->builder);
    for (int32_t block = 0; block < slabs->count; block++) {
        const struct slab *const slab = &slabs->each[block];
        pad(slab, block_target(layout, block), in[block]);
        submit_stencil(block_target(layout, block), slab->stencil, slab->centre, slab->padded, out[block]);
        if (coefficients > 0)
            submit_add_localised(block_target(layout, block), &slab->localised, 0, 1, slabs->coupled, out[block]);
    }
    return STARCG_OK;
}

/* ---- Setting it up ---- */

static struct range rows_of(const starcg_context *context, int32_t block)
{
    return (struct range){starcg_context_first_row(context, block), starcg_context_first_row(context, block + 1)};
}

static bool continues(const struct ghost_layers *last, const struct ghost_layers *next)
{
    return last->axis == next->axis && last->owner == next->owner && last->from + last->thickness == next->from &&
           last->to + last->thickness == next->to && last->factor.re == next->factor.re &&
           last->factor.im == next->factor.im;
}

/* Notes where a layer of the padded array comes from. One that lies on a wall stays zero. */
static void add_ghost_layer(const struct laplacian *laplacian, struct slabs *slabs, int32_t block, int32_t axis,
                            int64_t to)
{
    struct slab *const slab = &slabs->each[block];
    const struct image image =
        image_of(laplacian, axis, (axis == 0 ? slab->first_plane : 0) + to - slab->stencil.radius);
    if (is_zero(image.factor))
        return;
    int32_t owner = block;
    while (axis == 0 && image.index < slabs->each[owner].first_plane)
        owner--;
    while (axis == 0 && owner + 1 < slabs->count && image.index >= slabs->each[owner + 1].first_plane)
        owner++;
    const int64_t from = image.index - (axis == 0 ? slabs->each[owner].first_plane : 0);
    const struct ghost_layers layer = {axis, 1, owner, (int32_t)from, (int32_t)to, image.factor, NULL};
    if (slab->ghost_count > 0 && continues(&slab->ghosts[slab->ghost_count - 1], &layer))
        slab->ghosts[slab->ghost_count - 1].thickness++;
    else
        slab->ghosts[slab->ghost_count++] = layer;
}

static starcg_status make_slab(const struct grid *grid, struct slabs *slabs, starcg_context *context, int32_t block)
{
    struct slab *const slab = &slabs->each[block];
    struct pool *const pool = &context->pool;
    const starcg_type type = context->op.layout.type;
    const int64_t *const n = slab->stencil.points, radius = slab->stencil.radius;
    int64_t padded = 1;
    for (int32_t axis = 0; axis < AXES; axis++) {
        padded *= n[axis] + 2 * radius;
        for (int64_t layer = 0; layer < 2 * radius; layer++)
            add_ghost_layer(&grid->laplacian, slabs, block, axis, layer < radius ? layer : n[axis] + layer);
    }
    slab->padded = pool_vector(pool, padded, type_size(type));
    for (struct ghost_layers *each = slab->ghosts; each < slab->ghosts + slab->ghost_count; each++)
        each->buffer = pool_message(pool, n[0] * n[1] * n[2] / n[each->axis] * each->thickness, type_size(type));
    TRY(localised_pack(&grid->projectors->set, rows_of(context, block), type, &slab->localised));
    slab->scratch = pool_message(pool, slab->localised.layout.partials, type_size(type));
    slab->coefficients = pool_message(pool, grid->projectors->set.coefficients, type_size(type));
    builder_upload(context->op.layout.builder, block, slab->localised.packed);
    return pool->status;
}

/* Planes of one point are cut like the rows of any matrix, which may leave the last blocks empty. */
static int32_t count_slabs(const starcg_context *context)
{
    int32_t count = starcg_context_blocks(context);
    while (rows_of(context, count - 1).begin == rows_of(context, count - 1).end)
        count--;
    return count;
}

starcg_status slabs_setup(void *data, starcg_context *context, void **state)
{
    const struct grid *const grid = data;
    const struct projectors *const projectors = grid->projectors;
    const int32_t blocks = count_slabs(context);
    const int64_t plane = grid->laplacian.stencil.points[1] * grid->laplacian.stencil.points[2];
    struct slabs *const slabs = *state = allocate_zeroed(1, sizeof *slabs + (size_t)blocks * sizeof(struct slab));
    if (slabs == NULL)
        return STARCG_NO_MEMORY;
    slabs->count = blocks;
    slabs->coupled = pool_message(&context->pool, projectors->set.coefficients, type_size(context->op.layout.type));
    for (int32_t block = 0; block < blocks; block++) {
        const struct range rows = rows_of(context, block);
        slabs->each[block].stencil = grid->laplacian.stencil;
        slabs->each[block].stencil.points[0] = (rows.end - rows.begin) / plane;
        slabs->each[block].first_plane = rows.begin / plane;
    }
    for (int32_t block = 0; block < blocks; block++)
        TRY(make_slab(grid, slabs, context, block));
    return projectors->coupling != NULL
               ? sparse_pack(&projectors->coupling->csr, context->op.layout.type, &slabs->coupling)
               : STARCG_OK;
}

starcg_status slabs_load_centre(void *data, starcg_context *context, void *state)
{
    const struct grid *const grid = data;
    struct slabs *const slabs = state;
    const starcg_type real = real_type(context->op.layout.type);
    for (int32_t block = 0; block < slabs->count; block++) {
        const struct range rows = rows_of(context, block);
        void *const centre = allocate(rows.end - rows.begin, type_size(real));
        for (int64_t row = rows.begin; centre != NULL && row < rows.end; row++)
            set_vector_element(
                real, centre, row - rows.begin,
                (starcg_scalar){grid->laplacian.centre + (grid->potential != NULL ? grid->potential[row] : 0), 0});
        slabs->each[block].centre = pool_constant(&context->of_values, centre, rows.end - rows.begin, type_size(real));
        builder_upload(context->op.layout.builder, block, slabs->each[block].centre);
    }
    return context->of_values.status;
}

void slabs_release(void *data, void *state)
{
    struct slabs *const slabs = state;
    (void)data;
    if (slabs == NULL)
        return;
    for (int32_t block = 0; block < slabs->count; block++)
        localised_unpack(&slabs->each[block].localised);
    block_matrix_free(&slabs->coupling.blocked);
    free(slabs);
}
