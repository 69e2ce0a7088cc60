/* Generated problems. Cells, nodes and elements are numbered from 0, with x fastest. */
#ifndef STARCG_IO_GENERATORS_GENERATOR_H
#define STARCG_IO_GENERATORS_GENERATOR_H

#include "sparse/distribute.h"

/* Generates a share of the rows, with global column indices, for a specification such as "poisson7:64". */
starcg_status generate(const char *specification, struct share share, starcg_matrix **matrix);

/* Generates the matrix-free grid operator for "64", "64:complex" or "64:complex:order8". */
starcg_status generate_grid(const char *specification, starcg_matrix **matrix);

enum { MAX_GENERATED_ROW = 125 };

struct row {
    int32_t length;
    int32_t columns[MAX_GENERATED_ROW];
    double values[MAX_GENERATED_ROW];
};

static inline void row_add(struct row *row, int64_t column, double value)
{
    row->columns[row->length] = (int32_t)column;
    row->values[row->length++] = value;
}

/* Adds the entries of one row, in ascending column. */
typedef void row_function(const void *problem, int64_t index, struct row *row);

starcg_status build_from_rows(int64_t rows, struct share share, row_function *function, const void *problem,
                              starcg_matrix **matrix);

/* Output k of SplitMix64 (Steele, Lea and Flood, 2014) seeded with 0, scaled to [0, 1). */
static inline double uniform(int64_t k)
{
    uint64_t z = ((uint64_t)k + 1) * 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return (double)((z ^ (z >> 31)) >> 11) * 0x1p-53;
}

/* 10^(decades uniform(k) + lowest) for each k in the range, or NULL if memory ran out. */
double *random_coefficients(struct range range, double decades, double lowest);

struct cell {
    int32_t at[3];
};

static inline struct cell cell_of(int64_t index, int32_t n)
{
    const int32_t i = (int32_t)index;
    return (struct cell){{i % n, i / n % n, i / n / n}};
}

typedef starcg_status generator_function(int32_t n, struct share share, starcg_matrix **matrix);

generator_function generate_poisson5, generate_poisson7, generate_poisson27, generate_diffusion7, generate_elasticity,
    generate_mesh;

#endif
