/* starcg_matrix_storage: the size of a packed matrix, and the entries in each encoding. */
#include "base/error.h"
#include "blocks/sell_pack.h"
#include "sparse/matrix.h"
#include "sparse/symmetry.h"

starcg_status starcg_matrix_storage(const starcg_matrix *matrix, double *bytes, int32_t capacity, int64_t *nonzeros)
{
    REQUIRE(matrix && bytes && (nonzeros || capacity <= 0));
    struct sell_size size;
    TRY(matrix_check_whole(matrix));
    TRY(sell_measure(&matrix->csr, own_range(matrix), double_type(matrix->csr.parts),
                     is_exactly_hermitian(&matrix->csr), false, &size));
    *bytes = size.bytes;
    for (int32_t i = 0; i < capacity; i++)
        nonzeros[i] = i <= SELL_ENCODINGS ? size.entries[i] : 0;
    return STARCG_OK;
}

const char *starcg_encoding_name(int32_t index)
{
    static const char *const names[] = {
        [SELL_INDEXED] = "indexed", [SELL_WINDOWS] = "windows", [SELL_DIAGONALS] = "diagonals",
        [SELL_BAND] = "band",       [SELL_STENCIL] = "stencil", [SELL_ENCODINGS] = "long_rows"};
    return index >= 0 && index <= SELL_ENCODINGS ? names[index] : NULL;
}
