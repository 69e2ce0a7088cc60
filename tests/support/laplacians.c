#include "tests/support/laplacians.h"

#include <math.h>

#include "sparse/assemble.h"

static void add_edge(struct triplets *triplets, int64_t row, int64_t other, double weight)
{
    const double phase = triplets->parts == 2 ? 0.1 * random_real() : 0;
    MUST(triplets_add(triplets, row, row, (starcg_scalar){weight, 0}));
    if (other < 0 || other >= row)
        return;
    MUST(triplets_add(triplets, other, other, (starcg_scalar){weight, 0}));
    MUST(triplets_add(triplets, row, other, (starcg_scalar){-weight * cos(phase), weight * sin(phase)}));
}

starcg_matrix *random_laplacian(int64_t side, bool is_complex)
{
    struct triplets triplets = {
        .rows = side * side, .cols = side * side, .parts = 1 + is_complex, .mirror = MIRROR_CONJUGATE};
    starcg_matrix *matrix = NULL;
    for (int64_t row = 0; row < triplets.rows; row++) {
        add_edge(&triplets, row, row - side, pow(10, random_real()));
        if (row % side > 0)
            add_edge(&triplets, row, row - 1, pow(10, random_real()));
        if (row > 0 && row % 97 == 0)
            add_edge(&triplets, row, random_below(row), 1);
        if (row > 7 && row % 5 == 0)
            add_edge(&triplets, row, 7, 1e-3);
    }
    MUST(assemble(&triplets, &matrix));
    triplets_free(&triplets);
    return matrix;
}

starcg_matrix *generated_matrix(const char *name)
{
    starcg_matrix *matrix = NULL;
    MUST(starcg_matrix_read(name, NULL, &matrix));
    return matrix;
}
