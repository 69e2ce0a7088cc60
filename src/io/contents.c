#include "io/contents.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/memory.h"

enum { FREE_ELEMENTS = 1 << 22, ELEMENTS_PER_ENTRY = 64 };

starcg_status check_backed(const char *name, int64_t elements, int64_t entries)
{
    if ((elements - FREE_ELEMENTS) / ELEMENTS_PER_ENTRY <= entries)
        return STARCG_OK;
    return FAIL(STARCG_INVALID,
                "%s: %" PRId64 " rows or vector elements are too many for %" PRId64
                " entries; the limit is %d, and %d for each entry",
                name, elements, entries, FREE_ELEMENTS, ELEMENTS_PER_ENTRY);
}

void contents_free(struct contents *contents)
{
    triplets_free(&contents->entries);
    starcg_array_free(contents->dense);
    attachments_free(&contents->attached);
}

starcg_status make_dense(struct triplets *entries, bool by_rows, starcg_array **dense)
{
    const starcg_type type = double_type(entries->parts);
    const int64_t rows = entries->rows, cols = entries->cols;
    TRY(starcg_array_create(type, rows, cols, dense));
    for (int64_t i = 0; i < rows * cols; i++)
        set_vector_element(type, (*dense)->values, by_rows ? i % cols * rows + i / cols : i,
                           vector_element(type, entries->values, i));
    triplets_free(entries);
    *entries = (struct triplets){0};
    return STARCG_OK;
}

starcg_status append_entry(struct triplets *entries, int64_t row, int64_t column, starcg_scalar value, bool is_complex)
{
    if (is_complex && entries->parts < 2) {
        if (!reserve(&entries->values, &entries->value_capacity, 2 * entries->count, sizeof(double)))
            return STARCG_NO_MEMORY;
        for (int64_t i = entries->count; i-- > 0;) {
            entries->values[2 * i] = entries->values[i];
            entries->values[2 * i + 1] = 0;
        }
    }
    entries->parts = is_complex || entries->parts == 2 ? 2 : 1;
    return triplets_add(entries, row, column, value);
}

starcg_status contents_fill_pattern(struct contents *contents)
{
    struct triplets *const entries = &contents->entries;
    contents->attached.pattern = true;
    if (!reserve(&entries->values, &entries->value_capacity, entries->count, sizeof(double)))
        return STARCG_NO_MEMORY;
    for (int64_t i = 0; i < entries->count; i++)
        entries->values[i] = 1;
    return STARCG_OK;
}
