/* The matrix-free operator -laplacian + V + P D P^H, on slabs of whole planes. */
#include <math.h>

#include "base/memory.h"
#include "blocks/packed_matrix.h"
#include "codelets/check.h"
#include "linop/context.h"
#include "linop/matrix_free.h"
#include "linop/volumes.h"

enum { AXES = 3, LOW = 0, HIGH = 1 };

static const starcg_scalar ONE = {1, 0};

/* The matrix's copy of a starcg_grid. */
struct grid {
    struct stencil stencil;
    starcg_scalar wrap[AXES];
    double *centre; /* of the stencil, with V */
    struct volume_set set;
    starcg_matrix *coupling;
};

struct slab {
    struct stencil stencil;
    starpu_data_handle_t centre, padded;
    starpu_data_handle_t faces[AXES][2]; /* its own outermost layers, as its neighbours see them */
    starcg_localised localised;
    starpu_data_handle_t scratch, coefficients;
};

struct slabs {
    starcg_sparse coupling;
    starpu_data_handle_t coupled; /* D P^H x */
    int32_t count;
    struct slab each[];
};

/* ---- Applying it ---- */

/* The box of a slab's layer on one side: in the slab itself, or its ghost layer in the padded one. */
static struct box layer(const struct stencil *stencil, int32_t axis, int32_t side, bool ghost)
{
    struct box box = {.count = 1, .mode = ghost ? PASTE_KEEP : PASTE_CUT};
    for (int32_t k = 0; k < AXES; k++) {
        box.inner[k] = k == axis ? 1 : (int32_t)stencil->points[k];
        box.outer[k] = (int32_t)stencil->points[k] + 2 * ghost;
        box.start[k] = k != axis ? ghost : side == LOW ? 0 : box.outer[k] - 1;
    }
    return box;
}

/* What a face is multiplied by on its way to the neighbour: zero if it has none. */
static starcg_scalar face_phase(const struct grid *grid, const struct slabs *slabs, int32_t block, int32_t axis,
                                int32_t side)
{
    if (axis == 0 && block != (side == LOW ? 0 : slabs->count - 1))
        return ONE;
    return (starcg_scalar){grid->wrap[axis].re, side == LOW ? grid->wrap[axis].im : -grid->wrap[axis].im};
}

static void cut_faces(const struct grid *grid, const struct slabs *slabs, struct step_target target,
                      starpu_data_handle_t x)
{
    const struct slab *const slab = &slabs->each[target.block];
    for (int32_t axis = 0; axis < AXES; axis++)
        for (int32_t side = LOW; side <= HIGH; side++)
            if (slab->faces[axis][side] != NULL)
                submit_paste(target, layer(&slab->stencil, axis, side, false),
                             face_phase(grid, slabs, target.block, axis, side), x, slab->faces[axis][side]);
}

static void pad(const struct slabs *slabs, struct step_target target, starpu_data_handle_t x)
{
    const struct slab *const slab = &slabs->each[target.block];
    struct box interior = {.count = 1, .start = {1, 1, 1}, .mode = PASTE_ZERO};
    for (int32_t axis = 0; axis < AXES; axis++) {
        interior.inner[axis] = (int32_t)slab->stencil.points[axis];
        interior.outer[axis] = interior.inner[axis] + 2;
    }
    submit_paste(target, interior, ONE, x, slab->padded);
    for (int32_t axis = 0; axis < AXES; axis++)
        for (int32_t side = LOW; side <= HIGH; side++) {
            const int32_t neighbour =
                axis > 0 ? target.block : (target.block + slabs->count + (side == LOW ? -1 : 1)) % slabs->count;
            starpu_data_handle_t face = slabs->each[neighbour].faces[axis][HIGH - side];
            if (face != NULL)
                submit_paste(target, layer(&slab->stencil, axis, side, true), ONE, face, slab->padded);
        }
}

/* coupled = D times the sum of the slabs' coefficients. */
static void couple(const struct grid *grid, const struct slabs *slabs, struct step_target target)
{
    const struct part total = {slabs->each[0].coefficients, 0};
    target.shape.rows = grid->set.coefficients;
    for (int32_t block = 1; block < slabs->count; block++)
        submit_axpby(target, (struct linear){ONE, ONE}, (struct part){slabs->each[block].coefficients, 0}, total);
    submit_sparse(target, &slabs->coupling, (struct linear){ONE, {0, 0}}, total.handle, NULL, slabs->coupled);
}

static starcg_status apply(void *data, void *state, starcg_context *context, const starpu_data_handle_t *in,
                           const starpu_data_handle_t *out)
{
    const struct grid *const grid = data;
    const struct slabs *const slabs = state;
    const struct vector_layout *const layout = &context->op.layout;
    const bool projects = grid->set.coefficients > 0;
    for (int32_t block = 0; block < slabs->count; block++) {
        const struct slab *const slab = &slabs->each[block];
        cut_faces(grid, slabs, block_target(layout, block), in[block]);
        if (projects)
            submit_integrate(block_target(layout, block), &slab->localised, 0, 1, 1, in[block], slab->scratch,
                             slab->coefficients);
    }
    builder_exchange(layout->builder);
    if (projects)
        couple(grid, slabs, block_target(layout, 0));
    builder_exchange(layout->builder);
    for (int32_t block = 0; block < slabs->count; block++) {
        const struct slab *const slab = &slabs->each[block];
        pad(slabs, block_target(layout, block), in[block]);
        submit_stencil(block_target(layout, block), slab->stencil, slab->centre, slab->padded, out[block]);
        if (projects)
            submit_add_localised(block_target(layout, block), &slab->localised, 0, 1, slabs->coupled, out[block]);
    }
    return STARCG_OK;
}

/* ---- Setting it up in a solver ---- */

static starcg_status make_slab(const struct grid *grid, struct slabs *slabs, starcg_context *context, int32_t block)
{
    struct slab *const slab = &slabs->each[block];
    struct pool *const pool = &context->pool;
    const starcg_type type = context->op.layout.type, real = real_type(type);
    const struct range rows = {starcg_context_first_row(context, block), starcg_context_first_row(context, block + 1)};
    const int64_t count = rows.end - rows.begin;
    int64_t *const points = slab->stencil.points;
    slab->stencil = grid->stencil;
    points[0] = count / (points[1] * points[2]);

    void *const centre = allocate(count, type_size(real));
    for (int64_t i = 0; centre != NULL && i < count; i++)
        set_vector_element(real, centre, i, (starcg_scalar){grid->centre[rows.begin + i], 0});
    slab->centre = pool_constant(pool, centre, count, type_size(real));
    slab->padded = pool_vector(pool, (points[0] + 2) * (points[1] + 2) * (points[2] + 2), type_size(type));
    for (int32_t axis = 0; axis < AXES; axis++)
        for (int32_t side = LOW; side <= HIGH; side++)
            if (!is_zero(face_phase(grid, slabs, block, axis, side)))
                slab->faces[axis][side] = pool_message(pool, count / points[axis], type_size(type));
    TRY(localised_pack(&grid->set, rows, type, &slab->localised));
    slab->scratch = pool_message(pool, slab->localised.layout.partials, type_size(type));
    slab->coefficients = pool_message(pool, grid->set.coefficients, type_size(type));
    builder_upload(context->op.layout.builder, block, slab->centre);
    builder_upload(context->op.layout.builder, block, slab->localised.packed);
    return pool->status;
}

/* There are no more blocks than planes, so none is empty. */
static starcg_status setup(void *data, starcg_context *context, void **state)
{
    const struct grid *const grid = data;
    const int32_t blocks = starcg_context_blocks(context);
    struct slabs *const slabs = *state = allocate_zeroed(1, sizeof *slabs + (size_t)blocks * sizeof(struct slab));
    if (slabs == NULL)
        return STARCG_NO_MEMORY;
    slabs->count = blocks;
    slabs->coupled = pool_message(&context->pool, grid->set.coefficients, type_size(context->op.layout.type));
    for (int32_t block = 0; block < blocks; block++)
        TRY(make_slab(grid, slabs, context, block));
    return grid->coupling != NULL ? sparse_pack(&grid->coupling->csr, context->op.layout.type, &slabs->coupling)
                                  : STARCG_OK;
}

static void release(void *data, void *state)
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

/* ---- Making the matrix ---- */

static void free_grid(void *data)
{
    struct grid *const grid = data;
    free(grid->centre);
    free((void *)grid->set.volumes);
    starcg_matrix_free(grid->coupling);
    free(grid);
}

static starcg_status check_coupling(const starcg_grid *given)
{
    double hermitian = 0;
    if (given->coupling == NULL)
        return given->volume_count == 0 ? STARCG_OK : FAIL(STARCG_INVALID, "volumes need a coupling");
    TRY(starcg_matrix_number(given->coupling, "symmetric", &hermitian));
    return hermitian != 0 ? STARCG_OK : FAIL(STARCG_INVALID, "the coupling must be square, finite and Hermitian");
}

/* Fills the members that need no memory. */
static starcg_status check_grid(const starcg_grid *given, struct grid *grid, bool *is_complex)
{
    int64_t points = 1;
    TRY(check_struct(given, sizeof *given, "starcg_grid"));
    TRY(check_coupling(given));
    for (int32_t axis = 0; axis < AXES; axis++) {
        const double spacing = given->spacing[axis], wrap = hypot(given->wrap[axis].re, given->wrap[axis].im);
        TRY(check_between(given->points[axis], 1, INT32_MAX - 2, "the points on an axis"));
        if (!(spacing > 0 && isnormal(1 / (spacing * spacing))) || !(wrap == 0 || fabs(wrap - 1) < 1e-12))
            return FAIL(STARCG_INVALID,
                        "axis %d needs a positive spacing and a wrap of magnitude 0 or 1, not %g and %g", axis, spacing,
                        wrap);
        points = saturated(points, given->points[axis], 0);
        grid->stencil.points[axis] = given->points[axis];
        grid->stencil.weights[axis] = 1 / (spacing * spacing);
        grid->wrap[axis] = given->wrap[axis];
    }
    grid->set = (struct volume_set){given->volumes, given->volume_count, points,
                                    given->coupling ? given->coupling->csr.rows : 0, 1};
    TRY(volumes_check(&grid->set, is_complex));
    for (int32_t axis = 0; axis < AXES; axis++)
        *is_complex =
            *is_complex || given->wrap[axis].im != 0 || (given->coupling != NULL && given->coupling->csr.parts == 2);
    for (int64_t i = 0; given->potential != NULL && i < points; i++)
        if (!isfinite(given->potential[i]))
            return FAIL(STARCG_INVALID, "the potential is not finite at point %lld", (long long)i + 1);
    return STARCG_OK;
}

/* Jacobi gets the stencil's centre with the potential's positive part, which is safe whatever P D P^H adds. */
static starcg_status make_matrix(const starcg_grid *given, struct grid *grid, bool is_complex, starcg_matrix **matrix)
{
    const double *const weights = grid->stencil.weights, kinetic = 2 * (weights[0] + weights[1] + weights[2]);
    const uint32_t complex_types = 1U << STARCG_COMPLEX_FLOAT | 1U << STARCG_COMPLEX_DOUBLE;
    const starcg_operation operation = {.size = sizeof operation,
                                        .name = "grid",
                                        .data = grid,
                                        .setup = setup,
                                        .apply = apply,
                                        .release = release,
                                        .types = is_complex ? complex_types : (1U << TYPE_COUNT) - 1,
                                        .where = STARPU_CPU | STARPU_CUDA,
                                        .max_blocks = given->points[0],
                                        .row_multiple = given->points[1] * given->points[2]};
    for (int64_t i = 0; i < grid->set.points; i++)
        grid->centre[i] = kinetic + (given->potential != NULL ? fmax(given->potential[i], 0) : 0);
    TRY(starcg_matrix_from_operation(&operation, grid->set.points, grid->centre, matrix));
    for (int64_t i = 0; given->potential != NULL && i < grid->set.points; i++)
        grid->centre[i] = kinetic + given->potential[i];
    (*matrix)->matrix_free->free_data = free_grid;
    return STARCG_OK;
}

starcg_status starcg_matrix_from_grid(const starcg_grid *grid, starcg_matrix **matrix)
{
    REQUIRE(grid && matrix);
    struct grid checked = {0};
    bool is_complex = false;
    *matrix = NULL;
    TRY(check_grid(grid, &checked, &is_complex));
    struct grid *const own = allocate(1, sizeof *own);
    if (own == NULL)
        return STARCG_NO_MEMORY;
    *own = checked;
    own->set.volumes = volumes_copy(&checked.set);
    own->centre = allocate(checked.set.points, sizeof *own->centre);
    own->coupling = grid->coupling != NULL ? matrix_hold(grid->coupling) : NULL;
    const starcg_status status =
        own->set.volumes && own->centre ? make_matrix(grid, own, is_complex, matrix) : STARCG_NO_MEMORY;
    if (status != STARCG_OK)
        free_grid(own);
    return status;
}
