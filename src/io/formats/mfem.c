/* What MFEM's matrices print. Its vectors are wrapped plain text, and its parallel objects are hypre's. */
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "io/formats/formats.h"
#include "io/text/row_lists.h"
#include "io/text/section.h"
#include "io/text/tokens.h"

/* ---- Print: "[row 0]", and below it the pairs (column,value), or all values of a dense row ---- */

static bool is_row_line(struct span line)
{
    return take_words(&line, "[ row");
}

bool is_mfem_rows(struct span head)
{
    struct span line;
    return find_below_title(&head, is_row_line, &line);
}

starcg_status read_mfem_rows(struct input *input, struct request request, struct contents *contents)
{
    struct triplets *const entries = &contents->entries;
    struct span line;
    int64_t column = 0;
    (void)request;
    entries->parts = 1;
    TRY(next_line_that(input, is_row_line, &line));
    while (line.at != NULL) {
        if (take_words(&line, "[ row")) {
            if (column > 0 && column < entries->cols)
                return expected(input, "the rest of the row above", line);
            TRY(begin_row(input, &line, entries));
            if (!take_words(&line, "]"))
                return expected_token(input, "']'", line);
            column = 0;
        }
        TRY(extend_row(input, line, span_holds(line, '(') ? NULL : &column, entries));
        TRY(next_line_that(input, has_content, &line));
    }
    if (column > 0 && entries->count != entries->rows * entries->cols)
        return expected(input, "rows of one length", line);
    entries->cols = column > 0 ? entries->cols : max64(entries->cols, entries->rows);
    return STARCG_OK;
}

/* ---- PrintMatlab: "% size 4 4", "% Non Zeros 10", and triplets. Later releases add a zero in the last corner. ---- */

static bool take_size(struct span line, int64_t *rows, int64_t *cols)
{
    return take_comment_mark(&line) && take_words(&line, "size") && take_whole(&line, 0, INT32_MAX, rows) &&
           take_whole(&line, 0, INT32_MAX, cols);
}

static bool take_count(struct span line, int64_t *count)
{
    return take_comment_mark(&line) && take_words(&line, "non zeros") && take_whole(&line, 0, INT64_MAX, count);
}

static bool is_size_line(struct span line)
{
    int64_t size = 0;
    return take_size(line, &size, &size);
}

bool is_mfem_triplets(struct span head)
{
    struct span line;
    int64_t count = 0;
    return find_below_title(&head, is_size_line, &line) && find_below_title(&head, has_token, &line) &&
           take_count(line, &count);
}

starcg_status read_mfem_triplets(struct input *input, struct request request, struct contents *contents)
{
    struct triplets *const entries = &contents->entries;
    struct span line;
    int64_t count = 0;
    TRY(next_line_that(input, is_size_line, &line));
    take_size(line, &entries->rows, &entries->cols);
    TRY(next_line_that(input, has_token, &line));
    if (!take_count(line, &count))
        return expected(input, "'% Non Zeros' and their number", line);
    const struct layout layout = triplet_layout(request.options, 1, entries->rows, entries->cols, ANY_COUNT);
    TRY(read_section(input, (struct section){.layout = layout, .sink = request.sink}, entries));
    const int64_t found = entries->count + entry_sink_count(request.sink);
    return found == count || found == count + 1
               ? STARCG_OK
               : FAIL(STARCG_INVALID, "%s:%" PRId64 ": expected %" PRId64 " entries, found %" PRId64, input->name,
                      input->lines, count, found);
}

/* ---- PrintCSR and PrintCSR2: one column, of the sizes, the row starts, the column indices and the values ---- */

static bool is_whole(double number, double least, double most)
{
    return number == floor(number) && number >= least && number <= most;
}

/* PrintCSR gives one size and counts from 1. PrintCSR2 gives two and counts from 0. */
static bool holds_csr(const double *numbers, int64_t count, int32_t base)
{
    const int32_t sizes = 2 - base;
    if (count < 8 || !is_whole(numbers[0], 2, (double)min64(count - sizes - 1, INT32_MAX)) ||
        !is_whole(numbers[sizes - 1], 2, INT32_MAX))
        return false;
    const int64_t rows = (int64_t)numbers[0], left = count - sizes - rows - 1, entries = left / 2;
    const double *const starts = numbers + sizes, *const columns = starts + rows + 1;
    bool fits = left % 2 == 0 && starts[0] == base && starts[rows] == (double)(entries + base) && entries >= rows;
    for (int64_t row = 0; fits && row < rows; row++)
        fits = is_whole(starts[row], base, starts[row + 1]);
    for (int64_t at = 0; fits && at < entries; at++)
        fits = is_whole(columns[at], base, numbers[sizes - 1] - 1 + base);
    return fits;
}

starcg_status unpack_mfem_csr(const starcg_array *table, struct triplets *entries)
{
    const double *const numbers = table->values;
    const int32_t base = table->columns == 1 && holds_csr(numbers, table->rows, 1), sizes = 2 - base;
    if (table->columns != 1 || !holds_csr(numbers, table->rows, base))
        return STARCG_OK;
    *entries = (struct triplets){.rows = (int64_t)numbers[0], .cols = (int64_t)numbers[sizes - 1], .parts = 1};
    const double *const starts = numbers + sizes, *const columns = starts + entries->rows + 1,
                        *const values = columns + (int64_t)starts[entries->rows] - base;
    for (int64_t row = 0, at = 0; row < entries->rows; row++)
        for (; at < (int64_t)starts[row + 1] - base; at++)
            TRY(triplets_add(entries, row, (int64_t)columns[at] - base, (starcg_scalar){values[at], 0}));
    return STARCG_OK;
}
