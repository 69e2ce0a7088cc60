#include "io/formats/amgx.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "io/formats/binary.h"
#include "io/text/section.h"
#include "io/text/tokens.h"

static bool take_signature(struct span *line)
{
    struct span token, rest = *line;
    return next_token(&rest, &token) && STARTS_WITH(token, "%%") && take_comment_mark(line) &&
           take_words(line, "amgx|nvamg");
}

bool is_amgx_comment(struct span line)
{
    return take_signature(&line);
}

void note_amgx_comment(struct span line, struct amgx *amgx)
{
    bool *const flags[] = {&amgx->has_diagonal, &amgx->has_rhs, &amgx->has_solution, &amgx->from_zero};
    struct span word;
    take_signature(&line);
    while (next_token(&line, &word)) {
        const int32_t flag = field_choice(word, "diagonal|rhs|solution|base0");
        if (flag >= 0)
            *flags[flag] = true;
        else if (amgx->block_count < 2 && field_whole(word, 1, INT16_MAX, &amgx->block_sizes[amgx->block_count]))
            amgx->block_count++;
    }
}

/* The side of a block, or 0 unless the blocks are square and tile the matrix. */
static int64_t block_size(const struct amgx *amgx, const struct triplets *entries)
{
    const int64_t size = amgx->block_count > 0 ? amgx->block_sizes[0] : 1;
    return (amgx->block_count < 2 || amgx->block_sizes[1] == size) && entries->rows == entries->cols &&
                   entries->rows % size == 0
               ? size
               : 0;
}

/* The diagonal blocks are stored by rows. If the matrix is mirrored, their upper halves follow from the lower ones. */
static starcg_status add_diagonal(struct binary values, int64_t size, struct triplets *entries)
{
    for (int64_t i = 0; i < entries->rows * size; i++) {
        const int64_t row = i / size, column = row - row % size + i % size;
        if (entries->mirror == MIRROR_NONE || column <= row)
            TRY(triplets_add(entries, row, column, binary_scalar(values, i)));
    }
    return STARCG_OK;
}

/* Takes the right-hand side or, for a guess, the solution. `gap` real numbers stand before each. */
static starcg_status take_vector(const char *name, struct request request, const struct amgx *amgx,
                                 struct binary values, int64_t gap, struct contents *contents)
{
    const bool guess = request.rows != A_MATRIX && request.purpose == FOR_GUESS;
    const int64_t rows = contents->entries.rows, skipped = guess && amgx->has_rhs ? rows : 0;
    if (request.rows != A_MATRIX && request.purpose == FOR_RESULT && amgx_has_more(amgx))
        return FAIL(STARCG_INVALID, "%s: it holds a system, which writing x there would lose; give -o another file",
                    name);
    if (guess ? !amgx->has_solution : !amgx->has_rhs)
        return request.rows == A_MATRIX || !amgx_has_more(amgx)
                   ? STARCG_OK
                   : FAIL(STARCG_INVALID, "%s: expected a system with %s, found none", name,
                          guess ? "a solution" : "a right-hand side");
    values = binary_from(values, skipped);
    values.bytes += (skipped > 0 ? 2 : 1) * gap * values.width;
    TRY(starcg_array_create(double_type(binary_parts(values)), rows, 1, &contents->attached.rhs));
    for (int64_t i = 0; i < rows * binary_parts(values); i++)
        contents->attached.rhs->values[i] = binary_real(values, i);
    return STARCG_OK;
}

/* AmgX writes the length above each vector, but reads files without. The count of the numbers tells them apart. */
static starcg_status take_numbers(const struct input *input, struct request request, const struct amgx *amgx,
                                  const struct triplets *numbers, struct contents *contents)
{
    struct triplets *const entries = &contents->entries;
    const int64_t rows = entries->rows, size = block_size(amgx, entries), vectors = amgx->has_rhs + amgx->has_solution,
                  diagonal = amgx->has_diagonal ? rows * size * entries->parts : 0,
                  wanted = diagonal + vectors * rows * entries->parts,
                  gap = vectors > 0 && numbers->count == wanted + vectors;
    const struct binary values = {(const char *)numbers->values, entries->parts == 2 ? BINARY_COMPLEX : BINARY_REAL, 8,
                                  __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
    bool fits = numbers->parts == 1 && numbers->count == wanted + gap * vectors;
    for (int64_t i = 0; fits && i < gap * vectors; i++)
        fits = numbers->values[diagonal + i * (rows * entries->parts + 1)] == (double)rows;
    if (fits && gap == 0 && vectors > 0 && rows > 0 && numbers->values[diagonal] == (double)rows)
        return FAIL(STARCG_INVALID,
                    "%s:%" PRId64 ": expected %" PRId64 " values below a vector's length, found fewer; if %" PRId64
                    " is its first value, put its length above it",
                    input->name, input->lines, rows, rows);
    if (!fits)
        set_error("%s:%" PRId64 ": expected %" PRId64
                  " numbers after the entries, for what the AMGX comment names, found %" PRId64,
                  input->name, input->lines, wanted, numbers->count);
    if (!fits && numbers->count == 0 && diagonal == 0 && request.rows == A_MATRIX) { /* the matrix is whole */
        snprintf(contents->attached.rhs_problem, sizeof contents->attached.rhs_problem, "%s", starcg_last_error());
        return STARCG_OK;
    }
    if (!fits)
        return STARCG_INVALID;
    if (amgx->has_diagonal)
        TRY(add_diagonal(values, size, entries));
    return wanted > 0
               ? take_vector(input->name, request, amgx, binary_from(values, diagonal / entries->parts), gap, contents)
               : STARCG_OK;
}

starcg_status finish_amgx(struct input *input, struct request request, const struct amgx *amgx,
                          struct contents *contents)
{
    const int64_t size = block_size(amgx, &contents->entries);
    struct triplets numbers = {0};
    contents->attached.node_size = size > 1 && size <= MAX_NODE_SIZE ? (int32_t)size : 0;
    if (!amgx_has_more(amgx))
        return STARCG_OK;
    if (amgx->has_diagonal && size == 0)
        return FAIL(STARCG_INVALID, "%s: expected square blocks that tile a square matrix, found others", input->name);
    starcg_status status =
        read_section(input, (struct section){.layout = wrapped_layout(request.options, ANY_COUNT)}, &numbers);
    if (status == STARCG_OK)
        status = take_numbers(input, request, amgx, &numbers, contents);
    triplets_free(&numbers);
    return status;
}

/* ---- The binary form: nine flags and sizes, block CSR with 32-bit indices, and doubles ---- */

static const char BINARY_SIGNATURE[] = "%%NVAMGBinary\n";

enum { HAS_MATRIX, HAS_RHS, HAS_SOLUTION, STORAGE, HAS_DIAGONAL, BLOCK_ROWS, BLOCK_COLUMNS, NODES, BLOCKS, HEADER };

bool is_amgx_binary(struct span head)
{
    return STARTS_WITH(head, BINARY_SIGNATURE);
}

starcg_status read_amgx_binary(struct input *input, struct request request, struct contents *contents)
{
    struct span file;
    int64_t header[HEADER] = {0};
    TRY(input_peek(input, INT64_MAX, &file));
    const struct binary integers = {file.at + strlen(BINARY_SIGNATURE), BINARY_UNSIGNED, 4, false};
    for (int32_t i = 0; file.end - integers.bytes >= 4 * (int64_t)HEADER && i < HEADER; i++)
        header[i] = binary_integer(integers, i);
    const int64_t size = header[BLOCK_ROWS], nodes = header[NODES], blocks = header[BLOCKS];
    const struct amgx amgx = {
        header[HAS_DIAGONAL] != 0, header[HAS_RHS] != 0, header[HAS_SOLUTION] != 0, true, {size, size}, 2};
    if (header[HAS_MATRIX] != 1 || header[STORAGE] != 0 || size < 1 || size > INT16_MAX ||
        header[BLOCK_COLUMNS] != size || nodes * size > INT32_MAX)
        return FAIL(STARCG_INVALID, "%s: expected the header of a real CSR matrix with square blocks, found another",
                    input->name);
    const int64_t stored = (blocks + (amgx.has_diagonal ? nodes : 0)) * size * size;
    const double bytes = 4 * (double)(HEADER + nodes + 1 + blocks) +
                         8 * (double)(stored + (amgx.has_rhs + amgx.has_solution) * nodes * size);
    if (bytes != (double)(file.end - integers.bytes))
        return FAIL(STARCG_INVALID, "%s: expected %.0f bytes after the signature, found %td; it may be cut short",
                    input->name, bytes, file.end - integers.bytes);
    const struct binary starts = binary_from(integers, HEADER), columns = binary_from(starts, nodes + 1),
                        values = {binary_from(columns, blocks).bytes, BINARY_REAL, 8, false};
    contents->entries = (struct triplets){.rows = nodes * size, .cols = nodes * size};
    contents->attached.node_size = size > 1 && size <= MAX_NODE_SIZE ? (int32_t)size : 0;
    TRY(binary_to_entries(values, blocks * size * size, true, &contents->entries));
    TRY(place_blocks(input->name, (struct block_rows){starts, columns, nodes, blocks, size, size, true},
                     (struct range){0, blocks}, &contents->entries));
    if (amgx.has_diagonal)
        TRY(add_diagonal(binary_from(values, blocks * size * size), size, &contents->entries));
    return take_vector(input->name, request, &amgx, binary_from(values, stored), 0, contents);
}
