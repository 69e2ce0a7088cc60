#include "io/generators/generator.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/resources.h"
#include "base/text.h"

/* The largest N keeps the rows within 32 bits. */
static const struct generator {
    const char *name;
    int32_t least, most;
    int32_t axes, rows_per_cell, row_length; /* about */
    generator_function *generate;
} generators[] = {
    {"poisson5", 1, 46340, 2, 1, 5, generate_poisson5},    {"poisson7", 1, 1290, 3, 1, 7, generate_poisson7},
    {"poisson27", 1, 1290, 3, 1, 27, generate_poisson27},  {"diffusion7", 1, 1290, 3, 1, 7, generate_diffusion7},
    {"elasticity", 2, 894, 3, 3, 80, generate_elasticity}, {"mesh", 1, 1290, 3, 1, 14, generate_mesh},
};

starcg_status generate(const char *specification, struct share share, starcg_matrix **matrix)
{
    const size_t length = strcspn(specification, ":");
    char known[256] = "";
    for (const struct generator *g = generators; g < generators + sizeof generators / sizeof *generators; g++) {
        int64_t n = 0;
        append_item(known, sizeof known, g->name);
        if (strlen(g->name) != length || memcmp(g->name, specification, length) != 0)
            continue;
        if (specification[length] != ':' || !parse_integer(specification + length + 1, &n) || n < g->least ||
            n > g->most)
            return FAIL(STARCG_INVALID, "expected gen:%s:N with N from %d to %d, found 'gen:%s'", g->name, g->least,
                        g->most, specification);
        const double rows = g->rows_per_cell * pow((double)n, g->axes) / share.count;
        TRY(check_memory(csr_bytes(rows, rows * g->row_length, 1), "the matrix"));
        return g->generate((int32_t)n, share, matrix);
    }
    return FAIL(STARCG_INVALID, "no generator is named '%.*s'; the generators are %s", (int)length, specification,
                known);
}

struct building {
    row_function *function;
    const void *problem;
    int64_t first;
    struct csr *matrix;
};

/* Runs twice: it counts the row lengths while `columns` is NULL, and then stores the entries. */
static void build_rows(void *context, int64_t begin, int64_t end)
{
    const struct building *const building = context;
    const struct csr *const matrix = building->matrix;
    struct row row;
    for (int64_t index = begin; index < end; index++) {
        row.length = 0;
        building->function(building->problem, building->first + index, &row);
        if (matrix->columns == NULL) {
            matrix->starts[index + 1] = row.length;
            continue;
        }
        for (int64_t j = 0, at = matrix->starts[index]; j < row.length; j++, at++) {
            matrix->columns[at] = row.columns[j];
            matrix->values[at] = row.values[j];
        }
    }
}

starcg_status build_from_rows(int64_t rows, struct share share, row_function *function, const void *problem,
                              starcg_matrix **matrix)
{
    const struct range own = share_of_rows(share, rows);
    struct csr csr;
    struct building building = {function, problem, own.begin, &csr};
    *matrix = NULL;
    TRY(csr_create(own.end - own.begin, rows, 1, &csr));
    parallel_for(csr.rows, ROW_GRAIN, build_rows, &building);
    const starcg_status status = csr_allocate_entries(&csr);
    if (status != STARCG_OK) {
        csr_free(&csr);
        return status;
    }
    parallel_for(csr.rows, ROW_GRAIN, build_rows, &building);
    return matrix_create(csr, matrix);
}

struct drawing {
    double *values;
    int64_t first;
    double decades, lowest;
};

static void draw(void *context, int64_t begin, int64_t end)
{
    const struct drawing *const drawing = context;
    for (int64_t k = begin; k < end; k++)
        drawing->values[k] = pow(10, drawing->decades * uniform(drawing->first + k) + drawing->lowest);
}

double *random_coefficients(struct range range, double decades, double lowest)
{
    const int64_t count = range.end - range.begin;
    struct drawing drawing = {allocate(count, sizeof(double)), range.begin, decades, lowest};
    if (drawing.values != NULL)
        parallel_for(count, ROW_GRAIN, draw, &drawing);
    return drawing.values;
}
