/* SELL_DIAGONALS: consecutive rows that share their column offsets. */
#include "blocks/encodings/packer.h"

/* The fast path for grid interiors: whether each of 32 rows has the previous row's columns plus one, and none has
 * ghosts. */
static bool is_banded(const struct packer *packer, int64_t first)
{
    const int64_t *const starts = packer->source->matrix->starts + first, width = starts[1] - starts[0];
    const int32_t *const columns = packer->source->matrix->columns + starts[0];
    const struct range own = packer->source->ghosts->own;
    int32_t differs = 0;
    for (int64_t lane = 1; lane < LANES; lane++)
        differs |= starts[lane + 1] - starts[lane] != width;
    if (differs || width == 0)
        return false;
    for (int64_t i = width; i < LANES * width; i++)
        differs |= columns[i] - columns[i - width] - 1;
    return !differs && columns[0] >= own.begin && columns[LANES * width - 1] < own.end;
}

/* A diagonal's codes are consecutive, and either all ghosts or none. */
static bool continues(struct sell_diagonal diagonal, const struct ghosts *ghosts, int32_t column, int32_t lane)
{
    const int64_t code = column_code(ghosts, column), own = ghosts->own.end - ghosts->own.begin;
    return diagonal.first == code - lane && holds_ghosts(diagonal, own) == (code >= own);
}

/* Merges the rows' entries into diagonals. Gives their number, or -1 if that would exceed `most`. The rows are merged
 * one by one, so an unstructured mesh is ruled out after two or three. */
static int32_t merge_rows(const struct packer *packer, int64_t first, int32_t rows, int32_t most,
                          struct sell_diagonal *diagonals)
{
    const struct ghosts *const ghosts = packer->source->ghosts;
    const int64_t *const starts = packer->source->matrix->starts + first;
    const int32_t *const columns = packer->source->matrix->columns;
    int32_t count = 0;
    if (rows == LANES && is_banded(packer, first)) {
        for (int64_t at = starts[0]; at < starts[1]; at++)
            diagonals[count++] = (struct sell_diagonal){column_code(ghosts, columns[at]), UINT32_MAX};
        return count;
    }
    int32_t offsets[MAX_WIDTH + 1]; /* of the diagonals, in the matrix's columns; then INT32_MAX */
    offsets[0] = INT32_MAX;
    for (int32_t lane = 0; lane < rows; lane++)
        for (int64_t at = starts[lane], j = 0; at < starts[lane + 1]; at++, j++) {
            const int32_t offset = columns[at] - lane;
            /* NOLINTNEXTLINE(clang-analyzer-core.*): no column is INT32_MAX, so j stays within the count */
            while (offsets[j] < offset ||
                   (ghosts->count > 0 && offsets[j] == offset && !continues(diagonals[j], ghosts, columns[at], lane)))
                j++;
            if (offsets[j] != offset) {
                if (count == most)
                    return -1;
                for (int32_t moved = count++; moved > j; moved--) {
                    offsets[moved] = offsets[moved - 1];
                    diagonals[moved] = diagonals[moved - 1];
                }
                offsets[j] = offset;
                offsets[count] = INT32_MAX;
                diagonals[j] = (struct sell_diagonal){column_code(ghosts, columns[at]) - lane, 0};
            }
            diagonals[j].mask |= 1U << lane;
        }
    return count;
}

bool find_diagonals(const struct packer *packer, int64_t first, int32_t rows, struct diagonals *diagonals)
{
    const int64_t *const starts = packer->source->matrix->starts + first;
    int64_t longest = 0;
    for (int32_t lane = 0; lane < rows; lane++)
        longest = max64(longest, starts[lane + 1] - starts[lane]);
    const int32_t most = affordable_diagonals(starts[rows] - starts[0], packer->source->type);
    diagonals->width = longest <= min64(LONG_ROW, most) ? merge_rows(packer, first, rows, most, diagonals->list) : -1;
    if (diagonals->width >= 0)
        diagonals->list[diagonals->width] = (struct sell_diagonal){0, 0};
    return diagonals->width >= 0;
}

void pack_diagonals(const struct packer *packer, int64_t first, int32_t rows, const struct diagonals *diagonals,
                    struct cursor *cursor, struct sell_slice *slice)
{
    const int32_t width = diagonals->width;
    const size_t bytes = (size_t)(width + width % 2) * sizeof *diagonals->list;
    *slice = plain_slice(SELL_DIAGONALS, width, rows, put_indices(packer, cursor, diagonals->list, bytes));
    slice->values = (uint32_t)cursor->values;
    for (int32_t lane = 0; packer->packed != NULL && lane < LANES; lane++) {
        void *const values = values_at(packer, cursor);
        int64_t at = lane < rows ? packer->source->matrix->starts[first + lane] : 0;
        for (int64_t j = 0; j < width; j++)
            put_value(packer->source, values, j * LANES + lane, diagonals->list[j].mask >> lane & 1 ? at++ : -1);
    }
    cursor->values += width;
}
