/* Reads Matrix Market files. */
#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "io/formats/amgx.h"
#include "io/text/fields.h"
#include "io/text/section.h"

enum field { FIELD_REAL, FIELD_DOUBLE, FIELD_INTEGER, FIELD_UNSIGNED, FIELD_COMPLEX, FIELD_PATTERN };

struct banner {
    bool is_vector, is_array;
    enum field field;
    enum mirror mirror;
};

/* Takes "%%MatrixMarket" off the line, with any number of percent signs and perhaps a space in the middle. */
static bool take_signature(struct span *line)
{
    struct span word;
    while (line->at < line->end && (*line->at == '"' || *line->at == ' ' || *line->at == '\t'))
        line->at++;
    if (!next_field(line, BY_ANY, &word) || !STARTS_WITH(word, "%"))
        return false;
    while (STARTS_WITH(word, "%"))
        word.at++;
    const int32_t spelling = field_choice(word, "matrixmarket|matrix");
    return spelling == 0 || (spelling == 1 && next_field(line, BY_ANY, &word) && field_choice(word, "market") == 0);
}

bool is_matrix_market(struct span head)
{
    while (head.at < head.end) {
        struct span line = split_line(&head);
        if (take_signature(&line))
            return true;
    }
    return false;
}

static starcg_status read_keyword(const struct input *input, struct span *line, const char *choices, int32_t *choice)
{
    struct span word;
    next_field(line, BY_ANY, &word);
    word.end -= word.end > word.at && word.end[-1] == '"';
    *choice = field_choice(word, choices);
    return *choice >= 0 ? STARCG_OK : expected(input, choices, word);
}

/* Reads the banner line. Any lines above it are skipped as a title. */
static starcg_status read_banner(struct input *input, struct banner *banner)
{
    struct span line;
    int32_t object = 0, format = 0, field = 0, mirror = 0;
    do
        TRY(next_line(input, &line));
    while (line.at != NULL && !take_signature(&line));
    TRY(read_keyword(input, &line, "matrix|vector", &object));
    TRY(read_keyword(input, &line, "coordinate|array", &format));
    TRY(read_keyword(input, &line,
                     format == 0 ? "real|double|integer|unsigned-integer|complex|pattern"
                                 : "real|double|integer|unsigned-integer|complex",
                     &field));
    TRY(read_keyword(input, &line, object == 0 ? "general|symmetric|hermitian|skew-symmetric" : "general", &mirror));
    *banner = (struct banner){object == 1, format == 1, (enum field)field, (enum mirror)mirror};
    return STARCG_OK;
}

static starcg_status read_size(const struct input *input, struct span *line, const char *what, int64_t most,
                               int64_t *size)
{
    struct span field;
    char wanted[96];
    next_field(line, BY_ANY, &field);
    snprintf(wanted, sizeof wanted, most == INT64_MAX ? "a number of %s" : "a number of %s from 0 to %" PRId64, what,
             most);
    return field_whole(field, 0, most, size) ? STARCG_OK : expected(input, wanted, field);
}

static bool matters(struct span line)
{
    return has_content(line) || is_amgx_comment(line);
}

static starcg_status read_sizes(struct input *input, struct banner banner, struct amgx *amgx, struct layout *layout)
{
    struct span line = {NULL, NULL}, extra;
    for (bool found = false; !found;) {
        TRY(next_line_that(input, matters, &line));
        found = !is_amgx_comment(line);
        if (!found && !banner.is_array && banner.field != FIELD_PATTERN)
            note_amgx_comment(line, amgx);
    }
    if (line.at == NULL)
        return expected(input, "the line of sizes", line);
    line = line_content(line);
    const struct span sizes = line;
    layout->cols = 1;
    TRY(read_size(input, &line, "rows", INT32_MAX, &layout->rows));
    if (!banner.is_vector)
        TRY(read_size(input, &line, "columns", INT32_MAX, &layout->cols));
    if (banner.mirror != MIRROR_NONE && layout->rows != layout->cols)
        return expected(input, "as many columns as rows, since a symmetric matrix is square", sizes);
    if (!banner.is_array)
        TRY(read_size(input, &line, "entries", INT64_MAX, &layout->count));
    else if (banner.mirror == MIRROR_NONE)
        layout->count = layout->rows * layout->cols;
    else
        layout->count = layout->rows * (layout->rows + (banner.mirror == MIRROR_NEGATED ? -1 : 1)) / 2;
    return next_field(&line, BY_ANY, &extra) ? expected(input, "the end of the line", extra) : STARCG_OK;
}

static void assign_roles(struct banner banner, struct layout *layout)
{
    if (!banner.is_array)
        layout->roles[layout->fields++] = ROLE_ROW;
    if (!banner.is_array && !banner.is_vector)
        layout->roles[layout->fields++] = ROLE_COLUMN;
    if (banner.field != FIELD_PATTERN)
        layout->roles[layout->fields++] = ROLE_NUMBER;
    if (banner.field == FIELD_COMPLEX)
        layout->roles[layout->fields++] = ROLE_IMAGINARY;
}

/* A symmetric array stores each column from the diagonal down, or from below the diagonal if it is skew-symmetric. */
static starcg_status place_triangle(struct triplets *entries)
{
    struct triplets values = *entries;
    const int32_t below = values.mirror == MIRROR_NEGATED;
    starcg_status status = STARCG_OK;
    *entries = (struct triplets){values.rows, values.cols, values.parts, values.mirror, 0, NULL, NULL, 0, 0};
    for (int64_t i = 0, row = below, column = 0; status == STARCG_OK && i < values.count; i++) {
        const starcg_scalar value = vector_element(double_type(values.parts), values.values, i);
        if (value.re != 0 || value.im != 0)
            status = triplets_add(entries, row, column, value);
        if (++row == values.rows)
            row = ++column + below;
    }
    triplets_free(&values);
    return status;
}

starcg_status read_matrix_market(struct input *input, struct request request, struct contents *contents)
{
    struct banner banner = {0};
    struct layout layout = {.decimal = (enum decimal_choice)request.options->decimal,
                            .base = request.options->index_base != BASE_ZERO};
    struct amgx amgx = {0};
    TRY(read_banner(input, &banner));
    TRY(read_sizes(input, banner, &amgx, &layout));
    assign_roles(banner, &layout);
    layout.base = amgx.from_zero ? 0 : layout.base;
    contents->entries = (struct triplets){.rows = layout.rows, .cols = layout.cols, .mirror = banner.mirror};
    const struct section section = {layout, .has_count_lines = amgx_has_more(&amgx),
                                    .is_real = banner.field != FIELD_COMPLEX, .sink = request.sink};
    TRY(read_section(input, section, &contents->entries));
    if (banner.field == FIELD_PATTERN)
        return contents_fill_pattern(contents);
    if (!banner.is_array)
        return finish_amgx(input, request, &amgx, contents);
    return banner.mirror == MIRROR_NONE ? contents_make_dense(contents, false) : place_triangle(&contents->entries);
}
