/* What FreeFEM prints for a sparse matrix, and for a vector after it. A vector alone is wrapped plain text below its
 * length. */
#include "base/error.h"
#include "io/formats/formats.h"
#include "io/text/section.h"
#include "io/text/tokens.h"

static bool is_morse(struct span line)
{
    return take_comment_mark(&line) && take_words(&line, "sparse matrix ( morse )");
}

static bool is_banner(struct span line)
{
    return is_morse(line) || (take_comment_mark(&line) && take_words(&line, "hashmatrix matrix"));
}

bool is_freefem(struct span head)
{
    struct span line;
    return find_below_title(&head, is_banner, &line);
}

static starcg_status read_rhs(struct input *input, const starcg_options *options, struct contents *contents)
{
    struct triplets values = {.rows = contents->entries.rows, .cols = 1};
    struct span line;
    int64_t length = 0;
    TRY(next_line_that(input, has_content, &line));
    if (line.at == NULL)
        return STARCG_OK;
    struct span rest = line;
    if (!take_whole(&rest, values.rows, values.rows, &length) || !at_line_end(rest))
        return expected(input, "the end of the file, or the length of a right-hand side", line);
    starcg_status status = read_section(input, (struct section){.layout = wrapped_layout(options, length)}, &values);
    if (status == STARCG_OK)
        status = make_dense(&values, false, &contents->attached.rhs);
    triplets_free(&values);
    return status;
}

/* Morse has the sizes "n m half nnz" and counts from 1. HashMatrix has "n m nnz half fortran" and two more, and counts
 * from `fortran`. FreeFEM multiplies with a half of 1 as with a symmetric matrix, also if it is complex. */
starcg_status read_freefem(struct input *input, struct request request, struct contents *contents)
{
    struct triplets *const entries = &contents->entries;
    struct span line;
    int64_t count = 0, half = 0, base = 1;
    TRY(next_line_that(input, is_banner, &line));
    const bool morse = is_morse(line);
    TRY(next_line_that(input, has_content, &line));
    struct span rest = line;
    if (!take_whole(&rest, 0, INT32_MAX, &entries->rows) || !take_whole(&rest, 0, INT32_MAX, &entries->cols) ||
        (morse && !take_whole(&rest, 0, 2, &half)) || !take_whole(&rest, 0, INT64_MAX, &count) ||
        (!morse && (!take_whole(&rest, 0, 2, &half) || !take_whole(&rest, 0, 1, &base))))
        return expected(input, morse ? "the sizes n, m, half and nnz" : "the sizes n, m, nnz, half and fortran", line);
    if (half > 0 && entries->rows != entries->cols)
        return expected(input, "as many columns as rows, since a symmetric matrix is square", line);
    const struct layout layout = triplet_layout(request.options, base, entries->rows, entries->cols, count);
    TRY(read_section(input, (struct section){layout, .has_count_lines = true, .sink = request.sink}, entries));
    entries->mirror = half == 1 || (half == 2 && entries->parts == 1) ? MIRROR_SAME : MIRROR_NONE;
    return read_rhs(input, request.options, contents);
}
