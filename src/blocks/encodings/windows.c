/* SELL_WINDOWS: 16-bit column codes, each made of a window number and an offset within that window. */
#include "blocks/encodings/packer.h"

/* The least code from `floor` on; INT32_MAX if there is none. */
static int32_t least_from(const int32_t *codes, int32_t count, int64_t floor)
{
    uint32_t least = UINT32_MAX;
    for (int32_t i = 0; i < count; i++) {
        const uint32_t above = (uint32_t)codes[i] - (uint32_t)floor;
        least = above < least ? above : least;
    }
    return least <= INT32_MAX ? (int32_t)(floor + least) : INT32_MAX;
}

/* Covers the codes greedily: each window starts at the least code not yet covered. Unused windows start at INT32_MAX.
 * Fails if the windows do not suffice. */
static bool place_windows(const int32_t *codes, int32_t count, int64_t own, int32_t *starts)
{
    int32_t next = least_from(codes, count, 0);
    for (int32_t window = 0; window < WINDOWS; window++) {
        starts[window] = next;
        if (next != INT32_MAX)
            next = least_from(codes, count, min64((int64_t)next + WINDOW, next < own ? own : INT32_MAX));
    }
    return next == INT32_MAX;
}

static void put_windows(const struct packer *packer, const int32_t *shifts, const uint16_t *narrow,
                        struct cursor *cursor, struct sell_slice *slice)
{
    put_indices(packer, cursor, shifts, WINDOWS * sizeof *shifts);
    put_indices(packer, cursor, narrow, (size_t)slice->width * LANES * sizeof *narrow);
    slice->encoding = SELL_WINDOWS;
}

void pack_adjoining_windows(const struct packer *packer, const int32_t *codes, int32_t least, struct cursor *cursor,
                            struct sell_slice *slice)
{
    int32_t shifts[WINDOWS];
    uint16_t narrow[LONG_ROW * LANES];
    for (int32_t window = 0; window < WINDOWS; window++)
        shifts[window] = least;
    for (int32_t i = 0; packer->packed != NULL && i < slice->width * LANES; i++)
        narrow[i] = (uint16_t)(codes[i] - least);
    put_windows(packer, shifts, narrow, cursor, slice);
    slice->windows_adjoin = true;
}

bool pack_windows(const struct packer *packer, const int32_t *codes, struct cursor *cursor, struct sell_slice *slice)
{
    const int32_t count = slice->width * LANES;
    int32_t starts[WINDOWS], shifts[WINDOWS];
    uint16_t narrow[LONG_ROW * LANES];
    if (!place_windows(codes, count, own_columns(packer), starts))
        return false;
    for (int32_t window = 0; window < WINDOWS; window++)
        shifts[window] = (starts[window] == INT32_MAX ? 0 : starts[window]) - window * WINDOW;
    for (int32_t i = 0; packer->packed != NULL && i < count; i++) {
        int32_t shift = shifts[0];
        for (int32_t window = 1; window < WINDOWS; window++)
            shift = codes[i] >= starts[window] ? shifts[window] : shift;
        narrow[i] = (uint16_t)(codes[i] - shift);
    }
    put_windows(packer, shifts, narrow, cursor, slice);
    return true;
}
