#include "io/formats/npz.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "io/archive.h"
#include "io/formats/formats.h"

static const char *const names[NPZ_MEMBERS] = {"format.npy", "shape.npy", "data.npy",   "indices.npy", "indptr.npy",
                                               "row.npy",    "col.npy",   "coords.npy", "offsets.npy"};

enum storage { STORAGE_CSR, STORAGE_CSC, STORAGE_COO, STORAGE_BSR, STORAGE_DIA };

/* Whether the member has an element for each entry, block or diagonal, so that a rank keeps only its share. */
static bool is_shared(enum npz_member member)
{
    return member >= NPZ_DATA && member != NPZ_INDPTR && member != NPZ_OFFSETS;
}

/* Judges by the first member's name. data.npy does not count: alone it is a dense array, and SciPy never puts it
 * first. */
bool is_npz(struct span head)
{
    enum { NAME_AT = 30 };
    bool found = false;
    for (enum npz_member i = 0; i < NPZ_MEMBERS; i++)
        found = found || (i != NPZ_DATA && span_has_at(head, NAME_AT, names[i], strlen(names[i])));
    return found && STARTS_WITH(head, "PK\3\4");
}

starcg_status npz_offer(struct npz *npz, struct input *member, const char *name, bool *taken)
{
    *taken = strcmp(name, "_is_array.npy") == 0;
    for (enum npz_member i = 0; i < NPZ_MEMBERS && !*taken; i++) {
        if (strcmp(name, names[i]) != 0)
            continue;
        if (npz->buffers[i] != NULL)
            return FAIL(STARCG_INVALID, "%s: expected one member of this name, found two", member->name);
        *taken = true;
        if (npz->share.count > 1 && is_shared(i))
            return parse_npy_share(member, npz->share, i == NPZ_COORDS, &npz->arrays[i], &npz->buffers[i]);
        TRY(parse_npy(member, &npz->arrays[i]));
        npz->buffers[i] = input_take_buffer(member);
    }
    return STARCG_OK;
}

int32_t npz_count(const struct npz *npz)
{
    int32_t count = 0;
    for (enum npz_member i = 0; i < NPZ_MEMBERS; i++)
        count += npz->buffers[i] != NULL;
    return count;
}

void npz_free(struct npz *npz)
{
    for (enum npz_member i = 0; i < NPZ_MEMBERS; i++)
        free(npz->buffers[i]);
}

static starcg_status need(const char *name, const struct npz *npz, enum npz_member member)
{
    if (npz->buffers[member] != NULL && npz->arrays[member].is_text == (member == NPZ_FORMAT))
        return STARCG_OK;
    return FAIL(STARCG_INVALID, "%s: expected a matrix from scipy.sparse.save_npz, found no proper %s", name,
                names[member]);
}

static starcg_status need_integers(const char *name, const struct npz *npz, enum npz_member member, int64_t count)
{
    const struct npy *const array = &npz->arrays[member];
    TRY(need(name, npz, member));
    if ((array->numbers.kind == BINARY_SIGNED || array->numbers.kind == BINARY_UNSIGNED) &&
        array->rows * array->cols == count)
        return STARCG_OK;
    return FAIL(STARCG_INVALID, "%s: expected %" PRId64 " integers in %s, found %" PRId64 " numbers of kind '%c'", name,
                count, names[member], array->rows * array->cols, array->numbers.kind);
}

static int64_t integer_of(const struct npz *npz, enum npz_member member, int64_t i)
{
    return binary_integer(npz->arrays[member].numbers, i);
}

static starcg_status read_storage(const char *name, const struct npz *npz, enum storage *storage)
{
    char text[8] = "";
    TRY(need(name, npz, NPZ_FORMAT));
    for (int64_t i = 0; i < min64(npz->arrays[NPZ_FORMAT].rows * npz->arrays[NPZ_FORMAT].cols, sizeof text - 1); i++) {
        const int64_t letter = integer_of(npz, NPZ_FORMAT, i);
        text[i] = (char)(letter >= 'a' && letter <= 'z' ? letter : '?');
    }
    const int32_t choice = find_choice("csr|csc|coo|bsr|dia", text);
    if (choice < 0)
        return FAIL(STARCG_INVALID, "%s: expected a csr, csc, coo, bsr or dia matrix, found '%s'; save A.tocsr()", name,
                    text);
    *storage = (enum storage)choice;
    return STARCG_OK;
}

/* The entries of the whole matrix, not only of this share. */
static int64_t entry_count(const struct npz *npz)
{
    return npz->arrays[NPZ_DATA].rows * npz->arrays[NPZ_DATA].cols;
}

/* When ranks read shares, the arrays must have one element for each entry, or their shares would not line up. */
static starcg_status check_lists(const char *name, const struct npz *npz, enum npz_member first)
{
    for (enum npz_member i = first; npz->share.count > 1 && i < NPZ_MEMBERS; i++)
        if (npz->buffers[i] != NULL && is_shared(i) && npz->arrays[i].cols != (i == NPZ_COORDS ? entry_count(npz) : 1))
            return FAIL(STARCG_INVALID, "%s: expected an element for each entry in %s, found a table", name, names[i]);
    return STARCG_OK;
}

static starcg_status place_compressed(const char *name, const struct npz *npz, bool by_rows, struct triplets *entries)
{
    const int64_t lines = by_rows ? entries->rows : entries->cols, count = entry_count(npz);
    const struct range own = npy_share(npz->share, count);
    TRY(need_integers(name, npz, NPZ_INDPTR, lines + 1));
    TRY(need_integers(name, npz, NPZ_INDICES, count));
    TRY(check_starts(name, npz->arrays[NPZ_INDPTR].numbers, lines, count));
    for (int64_t line = 0, at = own.begin; line < lines; line++)
        for (const int64_t end = min64(integer_of(npz, NPZ_INDPTR, line + 1), own.end); at < end; at++) {
            const int64_t index = integer_of(npz, NPZ_INDICES, at - own.begin);
            TRY(place_entry(name, entries, own.begin, at, by_rows ? line : index, by_rows ? index : line));
        }
    return STARCG_OK;
}

/* SciPy writes `row` and `col`, or one array with a row for each axis. */
static starcg_status place_coordinates(const char *name, const struct npz *npz, int64_t axes, struct triplets *entries)
{
    const int64_t all = entry_count(npz), first = npy_share(npz->share, all).begin, count = entries->count;
    const bool joined = npz->buffers[NPZ_COORDS] != NULL;
    const int64_t step = joined && !npz->arrays[NPZ_COORDS].by_rows ? axes : 1;
    TRY(joined ? need_integers(name, npz, NPZ_COORDS, axes * all) : need_integers(name, npz, NPZ_ROW, all));
    if (!joined)
        TRY(need_integers(name, npz, NPZ_COL, all));
    for (int64_t at = 0; at < count; at++)
        if (joined)
            TRY(place_entry(name, entries, first, first + at, integer_of(npz, NPZ_COORDS, at * step),
                            axes == 2 ? integer_of(npz, NPZ_COORDS, at * step + (step > 1 ? 1 : count)) : 0));
        else
            TRY(place_entry(name, entries, first, first + at, integer_of(npz, NPZ_ROW, at),
                            integer_of(npz, NPZ_COL, at)));
    return STARCG_OK;
}

/* The data have the axes block, row and column. */
static starcg_status read_blocks(const char *name, const struct npz *npz, struct triplets *entries)
{
    const struct npy *const data = &npz->arrays[NPZ_DATA];
    const struct range own = npy_share(npz->share, data->rows);
    const int64_t width = data->depth, height = data->cols / max64(width, 1);
    if (height == 0 || entries->rows % height != 0 || entries->cols % width != 0)
        return FAIL(STARCG_INVALID, "%s: expected blocks that tile the matrix, found ones of %" PRId64 " x %" PRId64,
                    name, height, width);
    TRY(need_integers(name, npz, NPZ_INDPTR, entries->rows / height + 1));
    TRY(need_integers(name, npz, NPZ_INDICES, data->rows));
    TRY(check_lists(name, npz, NPZ_INDICES));
    TRY(binary_to_entries(data->numbers, (own.end - own.begin) * data->cols, true, entries));
    return place_blocks(name,
                        (struct block_rows){npz->arrays[NPZ_INDPTR].numbers, npz->arrays[NPZ_INDICES].numbers,
                                            entries->rows / height, data->rows, height, width, data->by_rows},
                        own, entries);
}

/* The data have a row for each diagonal, indexed by the column. Zeros, and elements outside the matrix, are padding. */
static starcg_status read_diagonals(const char *name, const struct npz *npz, struct triplets *entries)
{
    const struct npy *const data = &npz->arrays[NPZ_DATA];
    const struct range own = npy_share(npz->share, data->rows);
    TRY(need_integers(name, npz, NPZ_OFFSETS, data->rows));
    if (data->depth != 1)
        return FAIL(STARCG_INVALID, "%s: expected diagonals in an array of two axes, found three", name);
    entries->parts = binary_parts(data->numbers);
    for (int64_t i = 0, count = own.end - own.begin; i < count; i++) {
        const int64_t offset = max64(-INT32_MAX, min64(integer_of(npz, NPZ_OFFSETS, own.begin + i), INT32_MAX));
        for (int64_t column = max64(offset, 0);
             column < min64(min64(data->cols, entries->cols), entries->rows + offset); column++) {
            const starcg_scalar value =
                binary_scalar(data->numbers, data->by_rows ? i * data->cols + column : i + column * count);
            if (value.re != 0 || value.im != 0)
                TRY(triplets_add(entries, column - offset, column, value));
        }
    }
    return STARCG_OK;
}

starcg_status npz_finish(const char *name, const struct npz *npz, struct contents *contents)
{
    const struct npy *const data = &npz->arrays[NPZ_DATA];
    const int64_t axes = npz->arrays[NPZ_SHAPE].rows == 1 ? 1 : 2;
    struct triplets *const entries = &contents->entries;
    enum storage storage = STORAGE_CSR;
    if (npz->share.count == 1 && npz_count(npz) == 1 && npz->buffers[NPZ_DATA] != NULL) /* from numpy.savez */
        return npy_to_dense(name, *data, contents);
    TRY(read_storage(name, npz, &storage));
    TRY(need_integers(name, npz, NPZ_SHAPE, axes));
    TRY(need(name, npz, NPZ_DATA));
    *entries =
        (struct triplets){.rows = integer_of(npz, NPZ_SHAPE, 0), .cols = axes == 2 ? integer_of(npz, NPZ_SHAPE, 1) : 1};
    if (min64(entries->rows, entries->cols) < 0 || max64(entries->rows, entries->cols) > INT32_MAX)
        return FAIL(STARCG_INVALID, "%s: expected up to %d rows and columns, found %" PRId64 " x %" PRId64, name,
                    INT32_MAX, entries->rows, entries->cols);
    if (storage == STORAGE_BSR || storage == STORAGE_DIA)
        return (storage == STORAGE_BSR ? read_blocks : read_diagonals)(name, npz, entries);
    TRY(check_lists(name, npz, NPZ_DATA));
    const struct range own = npy_share(npz->share, entry_count(npz));
    TRY(binary_to_entries(data->numbers, own.end - own.begin, true, entries));
    if (storage == STORAGE_COO)
        return place_coordinates(name, npz, axes, entries);
    return place_compressed(name, npz, storage == STORAGE_CSR && axes == 2, entries);
}

starcg_status write_npz(const char *path, const struct csr *matrix, const struct attachments *attachments)
{
    (void)attachments;
    const int64_t count = matrix->starts[matrix->rows], shape[] = {matrix->rows, matrix->cols};
    const struct {
        const char *type;
        const void *elements;
        int64_t count, size;
    } arrays[] = {
        [NPZ_FORMAT] = {"S3", "csr", 1, 3},
        [NPZ_SHAPE] = {"i8", shape, 2, 8},
        [NPZ_DATA] = {matrix->parts == 2 ? "c16" : "f8", matrix->values, count, 8 * matrix->parts},
        [NPZ_INDICES] = {"i4", matrix->columns, count, 4},
        [NPZ_INDPTR] = {"i8", matrix->starts, matrix->rows + 1, 8},
    };
    enum { COUNT = sizeof arrays / sizeof *arrays };
    char headers[COUNT][NPY_HEADER_SIZE], length[24];
    struct zip_member members[COUNT];
    for (int32_t i = 0; i < COUNT; i++) {
        const char *const bytes = arrays[i].elements;
        snprintf(length, sizeof length, "%" PRId64 ",", arrays[i].count);
        make_npy_header(headers[i], arrays[i].type, i == NPZ_FORMAT ? "" : length);
        members[i] = (struct zip_member){
            names[i], {{headers[i], headers[i] + NPY_HEADER_SIZE}, {bytes, bytes + arrays[i].count * arrays[i].size}}};
    }
    return write_zip(path, members, COUNT);
}
