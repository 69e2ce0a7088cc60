/* Arrays of binary numbers, of any width and byte order. */
#ifndef STARCG_IO_FORMATS_BINARY_H
#define STARCG_IO_FORMATS_BINARY_H

#include <string.h>

#include "sparse/assemble.h"

/* The letters are NumPy's. */
enum binary_kind { BINARY_SIGNED = 'i', BINARY_UNSIGNED = 'u', BINARY_REAL = 'f', BINARY_COMPLEX = 'c' };

struct binary {
    const char *bytes;
    enum binary_kind kind;
    int32_t width; /* of a number, or of each part of a complex one: 1, 2, 4 or 8 bytes */
    bool big_endian;
};

static inline int32_t binary_parts(struct binary array)
{
    return array.kind == BINARY_COMPLEX ? 2 : 1;
}

/* The subarray from element `first` on. */
static inline struct binary binary_from(struct binary array, int64_t first)
{
    array.bytes += first * array.width * binary_parts(array);
    return array;
}

static inline uint64_t binary_bits(struct binary array, int64_t i)
{
    const unsigned char *const at = (const unsigned char *)array.bytes + i * array.width;
    const bool swap = array.big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    uint64_t wide = 0;
    uint32_t word = 0;
    switch (array.width) {
    case 8: memcpy(&wide, at, sizeof wide); return swap ? __builtin_bswap64(wide) : wide;
    case 4: memcpy(&word, at, sizeof word); return swap ? __builtin_bswap32(word) : word;
    case 2: return (uint64_t)at[!array.big_endian] << 8 | at[array.big_endian];
    default: return *at;
    }
}

static inline int64_t binary_integer(struct binary array, int64_t i)
{
    const int32_t spare = array.kind == BINARY_SIGNED ? 64 - 8 * array.width : 0;
    return (int64_t)(binary_bits(array, i) << spare) >> spare;
}

/* In a complex array, `i` counts real and imaginary parts separately. */
static inline double binary_real(struct binary array, int64_t i)
{
    const uint64_t bits = binary_bits(array, i);
    const uint32_t word = (uint32_t)bits;
    double full = 0;
    float single = 0;
    if (array.kind == BINARY_SIGNED || array.kind == BINARY_UNSIGNED)
        return array.kind == BINARY_SIGNED ? (double)binary_integer(array, i) : (double)bits;
    memcpy(&full, &bits, sizeof full);
    memcpy(&single, &word, sizeof single);
    return array.width == 8 ? full : single;
}

static inline starcg_scalar binary_scalar(struct binary array, int64_t i)
{
    return array.kind == BINARY_COMPLEX ? (starcg_scalar){binary_real(array, 2 * i), binary_real(array, 2 * i + 1)}
                                        : (starcg_scalar){binary_real(array, i), 0};
}

/* Gives `entries` this count, with room for the values and, if `with_positions`, their positions. */
starcg_status reserve_entries(int32_t parts, int64_t count, bool with_positions, struct triplets *entries);

/* Gives `entries` these values and, if `with_positions`, room for their positions. */
starcg_status binary_to_entries(struct binary values, int64_t count, bool with_positions, struct triplets *entries);

/* Sets the position of the file's entry `at`, and refuses one out of range. `entries` holds the file's entries from
 * `first` on. */
starcg_status place_entry(const char *name, struct triplets *entries, int64_t first, int64_t at, int64_t row,
                          int64_t column);

/* Block compressed rows, with 0-based indices. */
struct block_rows {
    struct binary starts;
    struct binary columns; /* of the blocks that are to be placed, from the first of those on */
    int64_t lines, count;  /* of block rows and of blocks */
    int64_t height, width;
    bool
        by_rows; /* the values run block by block and row by row; else the block's index runs fastest, then the row's */
};

/* Sets the positions of the values of a range of the blocks, which `entries` holds. */
starcg_status place_blocks(const char *name, struct block_rows blocks, struct range own, struct triplets *entries);

/* Refuses `lines` + 1 offsets unless they rise from 0 to `count`. */
starcg_status check_starts(const char *name, struct binary starts, int64_t lines, int64_t count);

#endif
