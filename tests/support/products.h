/* Packs a matrix as one block, and compares its product with the plain one. */
#ifndef STARCG_TESTS_PRODUCTS_H
#define STARCG_TESTS_PRODUCTS_H

#include "blocks/sell_pack.h"
#include "tests/support/matrices.h"

/* The columns outside `own` are ghosts. `encodings` gets a bit for each that was used. */
bool check_product(struct trial *trial, const struct csr *matrix, struct range own, bool with_dot, uint32_t *encodings);

/* The same for a relaxation with all of its terms, and for one with none but the product. */
bool check_relaxations(struct trial *trial, const struct csr *matrix, struct range own);

#endif
