#include "solver/transfer.h"

#include <math.h>

#include "base/parallel.h"

enum { COPY_GRAIN = 1 << 18 };

struct factor factor_of(int32_t exponent, bool negative)
{
    return (struct factor){ldexp(negative ? -1 : 1, exponent / 2), ldexp(1, exponent - exponent / 2)};
}

struct copy {
    starcg_type from_type, to_type;
    const void *from;
    void *to; /* NULL only to measure */
    struct factor factor;
    _Atomic double largest; /* of what was read */
};

static double larger(double largest, double value)
{
    return fabs(value) <= largest ? largest : isnan(value) ? INFINITY : fabs(value);
}

static void copy_range(void *context, int64_t begin, int64_t end)
{
    struct copy *const copy = context;
    const starcg_type from_type = copy->from_type, to_type = copy->to_type;
    const void *const from = copy->from;
    void *const to = copy->to;
    const struct factor factor = copy->factor;
    double largest = 0;
    for (int64_t i = begin; i < end; i++) {
        const struct entry value = vector_element(from_type, from, i);
        largest = larger(larger(largest, value.re), value.im);
        if (to != NULL)
            set_vector_element(to_type, to, i, scaled(value, factor));
    }
    atomic_raise(&copy->largest, largest);
}

static double run_copy(struct copy *copy, int64_t count)
{
    parallel_for(count, COPY_GRAIN, copy_range, copy);
    return copy->largest;
}

double largest_part(starcg_type type, const void *vector, int64_t rows)
{
    return run_copy(&(struct copy){.from_type = type, .from = vector}, rows);
}

static void *element_at(void *vector, starcg_type type, int64_t index)
{
    return (char *)vector + (size_t)index * type_size(type);
}

void load_vectors(const struct space *space, starcg_type type, const struct host_vector *vectors, block_vector blocks)
{
    for (int32_t block = 0; block < space->partition->blocks; block++) {
        const int64_t first = space->partition->starts[block], rows = block_rows(space->partition, block);
        if (rows == 0)
            continue;
        void *const elements = data_acquire(blocks[block], STARPU_W);
        for (int32_t column = 0; column < space->columns; column++) {
            const struct host_vector *const vector = &vectors[column];
            void *const to = element_at(elements, space->type, column * rows);
            if (vector->elements == NULL)
                memset(to, 0, (size_t)rows * type_size(space->type));
            else
                run_copy(
                    &(struct copy){type, space->type, element_at(vector->elements, type, first), to, vector->factor, 0},
                    rows);
        }
        starpu_data_release(blocks[block]);
    }
}

void store_vectors(const struct space *space, block_vector blocks, starcg_type type, const struct host_vector *vectors,
                   bool *in_range)
{
    double largest[MAX_COLUMNS] = {0};
    for (int32_t block = 0; block < space->partition->blocks; block++) {
        const int64_t first = space->partition->starts[block], rows = block_rows(space->partition, block);
        if (rows == 0)
            continue;
        void *const elements = data_acquire(blocks[block], STARPU_R);
        for (int32_t column = 0; column < space->columns; column++) {
            if (vectors[column].elements == NULL)
                continue;
            struct copy copy = {space->type,
                                type,
                                element_at(elements, space->type, column * rows),
                                element_at(vectors[column].elements, type, first),
                                vectors[column].factor,
                                0};
            largest[column] = fmax(largest[column], run_copy(&copy, rows));
        }
        starpu_data_release(blocks[block]);
    }
    for (int32_t column = 0; column < space->columns; column++) {
        const double size = fabs(scaled((struct entry){largest[column], 0}, vectors[column].factor).re);
        in_range[column] =
            largest[column] == 0 || (type_is_single(type) ? size >= FLT_MIN && size <= FLT_MAX : isnormal(size));
    }
}
