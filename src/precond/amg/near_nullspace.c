#include "precond/amg/near_nullspace.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "blocks/caller_vector.h"
#include "precond/amg/aggregate.h"
#include "precond/amg/node_size.h"
#include "sparse/array.h"
#include "sparse/ordering.h"
#include "sparse/row_sample.h"

_Static_assert((int)MAX_NODE_SIZE <= (int)MAX_NULLSPACE, "each unknown of a node may need a mode");

static starcg_status check_values(const starcg_array *array, int64_t first_row, const char *name, bool may_be_complex)
{
    const int32_t parts = type_parts(array->type);
    if (parts == 2 && !may_be_complex)
        return FAIL(STARCG_INVALID, "expected real %s, found complex ones", name);
    double largest = 0;
    TRY(measure_vector(array->type, &(struct caller_vector){.elements = array->values}, array->rows * array->columns,
                       &largest));
    for (int64_t i = 0; !isfinite(largest) && i < array->rows * array->columns * parts; i++)
        if (!isfinite(array->values[i]))
            return FAIL(STARCG_INVALID, "the %s are not finite in row %" PRId64 " of column %" PRId64, name,
                        first_row + i / parts % array->rows + 1, i / parts / array->rows + 1);
    return STARCG_OK;
}

/* Mesh generators give a plane model a third coordinate of zero. */
static starcg_status count_dimensions(const starcg_matrix *matrix, int64_t nodes, struct geometry *geometry)
{
    const starcg_array *const places = geometry->coordinates;
    bool solid = places->columns != 3 || total_rows(matrix) != 2 * nodes;
    for (int64_t node = 0; !solid && node < places->rows; node++)
        solid = places->values[2 * places->rows + node] != 0;
    TRY(ranks_any(map_of(matrix)->ranks, &solid));
    geometry->dimensions = solid ? (int32_t)places->columns : 2;
    return STARCG_OK;
}

static starcg_status check_coordinates(const starcg_matrix *matrix, struct geometry *geometry)
{
    const int64_t rows = total_rows(matrix), columns = geometry->coordinates->columns;
    int64_t nodes = geometry->coordinates->rows;
    TRY(ranks_sum(map_of(matrix)->ranks, &nodes));
    if (columns < 2 || columns > 3)
        return FAIL(STARCG_INVALID, "expected 2 or 3 columns of coordinates, found %" PRId64, columns);
    TRY(count_dimensions(matrix, nodes, geometry));
    const int64_t dimensions = geometry->dimensions;
    if (nodes == 0 || rows % nodes != 0 || (geometry->node_size > 0 && nodes * geometry->node_size != rows))
        return FAIL(STARCG_INVALID,
                    "expected a row of coordinates for each node of the %" PRId64 " unknowns, found %" PRId64
                    " rows. If single unknowns were removed, leave the coordinates out, or give a near-nullspace",
                    rows, nodes);
    if (rows / nodes != dimensions && rows / nodes != rigid_modes(dimensions))
        return FAIL(STARCG_INVALID,
                    "coordinates in %" PRId64 " dimensions need %" PRId64 " unknowns to a node, or %d with rotations, "
                    "not %" PRId64,
                    dimensions, dimensions, rigid_modes(dimensions), rows / nodes);
    geometry->node_size = (int32_t)(rows / nodes);
    if (geometry->coordinates->rows * geometry->node_size != own_rows(matrix))
        return FAIL(STARCG_INVALID, "rank %d has %" PRId64 " unknowns, but coordinates for %" PRId64 " nodes of %d",
                    rank_of(map_of(matrix)->ranks), own_rows(matrix), geometry->coordinates->rows, geometry->node_size);
    return check_values(geometry->coordinates, map_of(matrix)->first / geometry->node_size, "coordinates", false);
}

starcg_status geometry_check(const starcg_matrix *matrix, struct geometry *geometry)
{
    const starcg_array *const near_nullspace = geometry->near_nullspace;
    const bool sized = geometry->node_size > 0;
    if (sized && total_rows(matrix) % geometry->node_size != 0)
        return FAIL(STARCG_INVALID, "dofs-per-node is %d, which does not divide the %" PRId64 " rows",
                    geometry->node_size, total_rows(matrix));
    if (sized && own_rows(matrix) % geometry->node_size != 0)
        return FAIL(STARCG_INVALID, "dofs-per-node is %d, which does not divide the %" PRId64 " rows of rank %d",
                    geometry->node_size, own_rows(matrix), rank_of(map_of(matrix)->ranks));
    if (geometry->coordinates != NULL)
        TRY(check_coordinates(matrix, geometry));
    geometry->detected = geometry->node_size == 0 && near_nullspace == NULL;
    geometry->node_size = (int32_t)max64(geometry->node_size, 1);
    if (geometry->detected)
        TRY(detect_node_size(matrix, geometry));
    if (near_nullspace == NULL)
        return STARCG_OK;
    if (near_nullspace->rows != own_rows(matrix) || near_nullspace->columns < 1 ||
        near_nullspace->columns > MAX_NULLSPACE)
        return FAIL(STARCG_INVALID,
                    "expected a near-nullspace of %" PRId64 " rows and 1 to %d columns, found %" PRId64 " and %" PRId64,
                    own_rows(matrix), MAX_NULLSPACE, near_nullspace->rows, near_nullspace->columns);
    return check_values(near_nullspace, map_of(matrix)->first, "near-nullspace vectors", matrix->csr.parts == 2);
}

int32_t nullspace_size(const struct geometry *geometry)
{
    return geometry->near_nullspace != NULL ? (int32_t)geometry->near_nullspace->columns
           : geometry->coordinates != NULL  ? rigid_modes(geometry->dimensions)
                                            : geometry->node_size;
}

static double rigid_mode(const struct geometry *geometry, const double *centre, int64_t row, int64_t mode)
{
    const starcg_array *const places = geometry->coordinates;
    const int64_t node = (int32_t)row / geometry->node_size, unknown = (int32_t)row % geometry->node_size;
    if (mode < geometry->dimensions || unknown >= geometry->dimensions)
        return mode == unknown;
    const int64_t axis = geometry->dimensions == 2 ? 2 : mode - 3, other = 3 - axis - unknown;
    if (unknown == axis)
        return 0;
    return (unknown == (axis + 1) % 3 ? -1 : 1) * (places->values[other * places->rows + node] - centre[other]);
}

/* Rotations are taken about a mesh node, the first of the largest rank, so that a distant origin causes no
 * cancellation. */
static starcg_status find_centre(const struct linop_source *source, double centre[3])
{
    const starcg_array *const places = source->geometry.coordinates;
    const struct index_map *const map = map_of(source->matrix);
    for (int64_t axis = 0; places != NULL && places->rows > 0 && axis < places->columns; axis++)
        centre[axis] = places->values[axis * places->rows];
    return ranks_broadcast(map->ranks, centre, 3 * sizeof *centre, largest_rank(map));
}

static double inverse_root(const struct linop_source *source, int64_t row)
{
    return 1 / sqrt(fabs(source->scale * source->diagonal->values[original_row(source->layout.order, row)]));
}

/* Whether D^-1/2 1 is clearly closer to the nullspace than the constant vector, judged on a sample of the rows. That
 * happens when the unknowns have mixed units. */
static starcg_status find_rescaling(const struct linop_source *source, bool *rescaled)
{
    enum { SAMPLE = 500, LONGEST = 1000 };
    const starcg_matrix *const matrix = source->matrix;
    double misfits[2] = {0, 0};
    int32_t rows[SAMPLE];
    const int64_t count = spread_rows(matrix, SAMPLE, rows);
    struct row_sample sample;
    const starcg_status status = sample_rows(matrix, rows, count, &sample);
    for (int64_t i = 0; status == STARCG_OK && i < count; i++) {
        const struct range entries = sampled_entries(&sample, i);
        const int64_t row = rows[i];
        const double root = inverse_root(source, row);
        double sums[2] = {0, 0};
        for (int64_t at = entries.begin; at < min64(entries.end, entries.begin + LONGEST); at++) {
            const double value = source->scale * csr_value(&sample.csr, at).re * root;
            sums[0] += value * root;
            sums[1] += value * inverse_root(source, sample.csr.columns[at]);
        }
        for (int32_t kind = 0; kind < 2; kind++)
            misfits[kind] += fmin(1, fabs(sums[kind]));
    }
    row_sample_free(&sample);
    TRY(status);
    TRY(ranks_combine(map_of(matrix)->ranks, misfits, 2, COMBINE_SUM));
    *rescaled = 2 * misfits[1] < misfits[0];
    return STARCG_OK;
}

static starcg_scalar nullspace_value(const struct linop_source *source, const double *centre, int64_t row, int64_t mode)
{
    const struct geometry *const geometry = &source->geometry;
    const int64_t original = original_row(source->layout.order, row);
    if (geometry->near_nullspace != NULL)
        return vector_element(geometry->near_nullspace->type, geometry->near_nullspace->values,
                              mode * geometry->near_nullspace->rows + original);
    if (geometry->coordinates != NULL)
        return (starcg_scalar){rigid_mode(geometry, centre, original, mode), 0};
    return (starcg_scalar){geometry->node_size > 1 ? original % geometry->node_size == mode
                                                   : inverse_root(source, own_range(source->matrix).begin + row),
                           0};
}

struct filling {
    const struct linop_source *source;
    const double *centre;
    struct near_nullspace made;
};

static void fill_rows(void *context, int64_t begin, int64_t end)
{
    const struct filling job = *(const struct filling *)context;
    const starcg_type type = double_type(job.source->matrix->csr.parts);
    for (int64_t row = begin; row < end; row++)
        for (int64_t mode = 0; mode < job.made.count; mode++)
            set_vector_element(type, job.made.values, row * job.made.count + mode,
                               nullspace_value(job.source, job.centre, row, mode));
}

starcg_status near_nullspace_create(const struct linop_source *source, struct near_nullspace *near_nullspace)
{
    const starcg_matrix *const matrix = source->matrix;
    double centre[3] = {0, 0, 0};
    bool stored = true;
    *near_nullspace = (struct near_nullspace){nullspace_size(&source->geometry), NULL};
    if (near_nullspace->count == 1 && source->geometry.near_nullspace == NULL)
        TRY(find_rescaling(source, &stored));
    if (!stored)
        return STARCG_OK;
    TRY(find_centre(source, centre));
    near_nullspace->values =
        allocate(own_rows(matrix) * near_nullspace->count, (size_t)matrix->csr.parts * sizeof(double));
    if (near_nullspace->values == NULL)
        return STARCG_NO_MEMORY;
    parallel_for(own_rows(matrix), ROW_GRAIN / 2, fill_rows, &(struct filling){source, centre, *near_nullspace});
    return STARCG_OK;
}
