#include "precond/modes.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/memory.h"
#include "kernel/setup/aggregation.h"
#include "matrix/array.h"
#include "matrix/ordering.h"

_Static_assert((int)MAX_NODE_SIZE <= (int)MAX_MODES, "each unknown of a node may need a mode");

/* Translations and rotations, in a plane and in space. */
static int32_t rigid_modes(int64_t dimensions)
{
    return dimensions == 2 ? 3 : 6;
}

static starcg_status check_values(const starcg_array *array, const char *name, bool may_be_complex)
{
    const int32_t parts = type_parts(array->type);
    if (parts == 2 && !may_be_complex)
        return FAIL(STARCG_INVALID, "expected real %s, found complex ones", name);
    for (int64_t i = 0; i < array->rows * array->columns * parts; i++)
        if (!isfinite(array->values[i]))
            return FAIL(STARCG_INVALID, "the %s are not finite in row %" PRId64 " of column %" PRId64, name,
                        i / parts % array->rows + 1, i / parts / array->rows + 1);
    return STARCG_OK;
}

static starcg_status check_coordinates(int64_t rows, struct geometry *geometry)
{
    const int64_t nodes = geometry->coordinates->rows, dimensions = geometry->coordinates->columns;
    if (dimensions < 2 || dimensions > 3)
        return FAIL(STARCG_INVALID, "expected 2 or 3 columns of coordinates, found %" PRId64, dimensions);
    if (nodes == 0 || rows % nodes != 0 || (geometry->node_size > 0 && nodes * geometry->node_size != rows))
        return FAIL(STARCG_INVALID,
                    "expected a row of coordinates for each node of the %" PRId64 " unknowns, found %" PRId64 " rows",
                    rows, nodes);
    if (rows / nodes != dimensions && rows / nodes != rigid_modes(dimensions))
        return FAIL(STARCG_INVALID,
                    "coordinates in %" PRId64 " dimensions need %" PRId64 " unknowns to a node, or %d with rotations, "
                    "not %" PRId64,
                    dimensions, dimensions, rigid_modes(dimensions), rows / nodes);
    geometry->node_size = (int32_t)(rows / nodes);
    return check_values(geometry->coordinates, "coordinates", false);
}

starcg_status geometry_check(const starcg_matrix *matrix, struct geometry *geometry)
{
    const starcg_array *const modes = geometry->modes;
    if (geometry->node_size > 0 && matrix->rows % geometry->node_size != 0)
        return FAIL(STARCG_INVALID, "dofs-per-node is %d, which does not divide the %" PRId64 " rows",
                    geometry->node_size, matrix->rows);
    if (geometry->coordinates != NULL)
        TRY(check_coordinates(matrix->rows, geometry));
    geometry->node_size = (int32_t)max64(geometry->node_size, 1);
    if (modes == NULL)
        return STARCG_OK;
    if (modes->rows != matrix->rows || modes->columns < 1 || modes->columns > MAX_MODES)
        return FAIL(STARCG_INVALID,
                    "expected a near-nullspace of %" PRId64 " rows and 1 to %d columns, found %" PRId64 " and %" PRId64,
                    matrix->rows, MAX_MODES, modes->rows, modes->columns);
    return check_values(modes, "near-nullspace vectors", matrix->parts == 2);
}

int32_t mode_count(const struct geometry *geometry)
{
    return geometry->modes != NULL         ? (int32_t)geometry->modes->columns
           : geometry->coordinates != NULL ? rigid_modes(geometry->coordinates->columns)
                                           : geometry->node_size;
}

/* Rotations are about the first node, so that a distant origin costs no digits. */
static double rigid_mode(const struct geometry *geometry, int64_t row, int64_t mode)
{
    const starcg_array *const places = geometry->coordinates;
    const int64_t node = row / geometry->node_size, unknown = row % geometry->node_size;
    if (mode < places->columns || unknown >= places->columns)
        return mode == unknown;
    const int64_t axis = places->columns == 2 ? 2 : mode - 3, other = 3 - axis - unknown;
    if (unknown == axis)
        return 0;
    const double *const along = places->values + other * places->rows;
    return (unknown == (axis + 1) % 3 ? -1 : 1) * (along[node] - along[0]);
}

static double inverse_root(const struct precond_source *source, int64_t row)
{
    return 1 / sqrt(fabs(source->scale * source->diagonal->values[original_row(source->space.order, row)]));
}

/* Whether D^-1/2 suits a sample of the rows clearly better than a constant, as when the unknowns have mixed units. */
static bool is_rescaled(const struct precond_source *source)
{
    enum { SAMPLE = 2000, LONGEST = 1000 };
    const starcg_matrix *const matrix = source->matrix;
    double misfits[2] = {0, 0};
    for (int64_t i = 0, count = min64(SAMPLE, matrix->rows); i < count; i++) {
        const int64_t row = i * matrix->rows / count + scrambled(i) % (matrix->rows / count);
        const double root = inverse_root(source, row);
        double sums[2] = {0, 0};
        for (int64_t at = matrix->starts[row]; at < min64(matrix->starts[row + 1], matrix->starts[row] + LONGEST);
             at++) {
            const double value = source->scale * csr_value(matrix, at).re * root;
            sums[0] += value * root;
            sums[1] += value * inverse_root(source, matrix->columns[at]);
        }
        for (int32_t kind = 0; kind < 2; kind++)
            misfits[kind] += fmin(1, fabs(sums[kind]));
    }
    return 2 * misfits[1] < misfits[0];
}

static struct entry mode_value(const struct precond_source *source, int64_t row, int64_t mode)
{
    const struct geometry *const geometry = &source->geometry;
    const int64_t original = original_row(source->space.order, row);
    if (geometry->modes != NULL)
        return vector_element(geometry->modes->type, geometry->modes->values, mode * geometry->modes->rows + original);
    if (geometry->coordinates != NULL)
        return (struct entry){rigid_mode(geometry, original, mode), 0};
    return (struct entry){geometry->node_size > 1 ? original % geometry->node_size == mode : inverse_root(source, row),
                          0};
}

starcg_status modes_create(const struct precond_source *source, struct modes *modes)
{
    const starcg_matrix *const matrix = source->matrix;
    *modes = (struct modes){mode_count(&source->geometry), NULL};
    if (modes->count == 1 && source->geometry.modes == NULL && !is_rescaled(source))
        return STARCG_OK;
    modes->values = allocate(matrix->rows * modes->count, (size_t)matrix->parts * sizeof(double));
    for (int64_t row = 0; modes->values != NULL && row < matrix->rows; row++)
        for (int64_t mode = 0; mode < modes->count; mode++)
            set_vector_element(type_of(false, matrix->parts == 2), modes->values, row * modes->count + mode,
                               mode_value(source, row, mode));
    return modes->values != NULL ? STARCG_OK : STARCG_NO_MEMORY;
}
