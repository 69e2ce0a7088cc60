#include "precond/triangle.h"

#include "base/memory.h"
#include "sparse/csr.h"

/* A counting sort by level, which `places` holds meanwhile. */
static starcg_status sort_by_level(const struct rows *strict, bool upper, int32_t *places, int32_t *order)
{
    int32_t *const firsts = allocate_zeroed(strict->count + 1, sizeof *firsts), levels = 0;
    if (firsts == NULL)
        return STARCG_NO_MEMORY;
    for (int64_t i = 0; i < strict->count; i++) {
        const int64_t row = upper ? strict->count - 1 - i : i;
        int32_t level = 0;
        for (int64_t at = strict->starts[row]; at < strict->starts[row + 1]; at++)
            level = (int32_t)max64(level, places[strict->columns[at]] + 1);
        places[row] = level;
        levels = (int32_t)max64(levels, level + 1);
        firsts[level + 1]++;
    }
    for (int32_t level = 0; level < levels; level++)
        firsts[level + 1] += firsts[level];
    for (int32_t row = 0; row < strict->count; row++) {
        places[row] = firsts[places[row]]++;
        order[places[row]] = row;
    }
    free(firsts);
    return STARCG_OK;
}

static bool is_inner(const struct rows *strict, const int32_t *places, int64_t row, int64_t at)
{
    return places[strict->columns[at]] / LANES == places[row] / LANES;
}

static void size_slices(const struct rows *strict, const int32_t *places, struct triangle *triangle)
{
    for (int64_t row = 0; row < strict->count; row++) {
        struct triangle_slice *const slice = &triangle->slices[places[row] / LANES];
        int64_t inner = 0;
        for (int64_t at = strict->starts[row]; at < strict->starts[row + 1]; at++)
            inner += is_inner(strict, places, row, at);
        slice->width = (int32_t)max64(slice->width, inner);
        slice->outer = (int32_t)max64(slice->outer, strict->starts[row + 1] - strict->starts[row] - inner);
    }
    for (int64_t s = 0; s < divide_up(strict->count, LANES); s++) {
        triangle->slices[s].start = triangle->entries;
        triangle->slices[s].width += triangle->slices[s].outer;
        triangle->entries += (int64_t)triangle->slices[s].width * LANES;
    }
}

/* A row ends with the entries nearest the diagonal, which are usually solved last. */
static void fill_slices(const struct rows *strict, bool upper, starcg_type type, const int32_t *places,
                        const struct triangle *triangle)
{
    for (int64_t row = 0; row < strict->count; row++) {
        const struct triangle_slice slice = triangle->slices[places[row] / LANES];
        int64_t next[2] = {0, slice.outer};
        for (int64_t j = 0; j < strict->starts[row + 1] - strict->starts[row]; j++) {
            const int64_t at = upper ? strict->starts[row + 1] - 1 - j : strict->starts[row] + j,
                          to = slice.start + next[is_inner(strict, places, row, at)]++ * LANES + places[row] % LANES;
            const starcg_scalar value = value_at(strict, at);
            triangle->codes[to] = LANES + places[strict->columns[at]];
            set_vector_element(type, triangle->values, to, (starcg_scalar){-value.re, -value.im});
        }
    }
}

starcg_status triangle_pack(const struct rows *strict, bool upper, starcg_type type, int32_t *places,
                            struct triangle *triangle)
{
    *triangle = (struct triangle){.rows = strict->count,
                                  .slices = allocate_zeroed(divide_up(strict->count, LANES), sizeof *triangle->slices),
                                  .sources = allocate(strict->count, sizeof(int32_t))};
    if (triangle->slices == NULL || triangle->sources == NULL ||
        sort_by_level(strict, upper, places, triangle->sources) != STARCG_OK)
        return STARCG_NO_MEMORY;
    size_slices(strict, places, triangle);
    triangle->codes = allocate(triangle->entries, sizeof(int32_t));
    triangle->values = allocate(triangle->entries, type_size(type));
    if (triangle->codes == NULL || triangle->values == NULL)
        return STARCG_NO_MEMORY;
    memset(triangle->codes, 0, (size_t)triangle->entries * sizeof(int32_t));
    memset(triangle->values, 0, (size_t)triangle->entries * type_size(type));
    fill_slices(strict, upper, type, places, triangle);
    return STARCG_OK;
}

static starpu_data_handle_t hand_over(struct pool *pool, struct step_target target, void *memory, int64_t count,
                                      size_t size)
{
    starpu_data_handle_t handle = memory != NULL ? pool_constant(pool, memory, count, size) : NULL;
    builder_upload(target.builder, target.block, handle);
    return handle;
}

double triangle_bytes(const struct triangle *triangle, starcg_type type)
{
    const size_t row = 2 * sizeof(int32_t) + (triangle->weights != NULL ? type_real_size(type) : 0);
    return (double)divide_up(triangle->rows, LANES) * (double)sizeof *triangle->slices +
           (double)triangle->entries * (double)(sizeof(int32_t) + type_size(type)) +
           (double)triangle->rows * (double)row;
}

struct triangle_handles triangle_register(struct pool *pool, struct step_target target, struct triangle *triangle)
{
    const struct triangle own = *triangle;
    const starcg_type type = target.shape.type;
    struct triangle_handles handles;
    handles.slices = hand_over(pool, target, own.slices, divide_up(own.rows, LANES), sizeof *own.slices);
    handles.codes = hand_over(pool, target, own.codes, own.entries / LANES, LANES * sizeof(int32_t));
    handles.values = hand_over(pool, target, own.values, own.entries / LANES, LANES * type_size(type));
    handles.sources = hand_over(pool, target, own.sources, own.rows, sizeof(int32_t));
    handles.targets = hand_over(pool, target, own.targets, own.rows, sizeof(int32_t));
    handles.weights = hand_over(pool, target, own.weights, own.rows, type_real_size(type));
    *triangle = (struct triangle){0};
    return handles;
}

void triangle_free(struct triangle *triangle)
{
    void *const arrays[] = {triangle->slices,  triangle->codes,  triangle->sources,
                            triangle->targets, triangle->values, triangle->weights};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    *triangle = (struct triangle){0};
}
