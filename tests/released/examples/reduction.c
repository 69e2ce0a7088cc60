/* A reduction of one's own: how many elements lie above a threshold, and by how much at most.
 *
 *     cc reduction.c $(pkg-config --cflags --libs starcg-starpu)                       for CPU workers
 *     nvcc -x cu -std=c++17 -c reduction.c $(pkg-config --cflags starcg-starpu)        for GPUs too
 *     cc reduction.o $(pkg-config --libs starcg-starpu) */
#include <starcg/map_reduce.h>
#include <starcg/operations.h>

#include "check.h"

typedef struct {
    int64_t count;
    double most;
} excess;

STARCG_INLINE excess excess_of(int64_t count, double most)
{
    const excess made = {count, most};
    return made;
}

STARCG_INLINE excess measure(double x, double unused, const double *threshold)
{
    (void)unused;
    return x > *threshold ? excess_of(1, x - *threshold) : excess_of(0, 0);
}

STARCG_INLINE excess merge(excess a, excess b)
{
    return excess_of(a.count + b.count, a.most > b.most ? a.most : b.most);
}

STARCG_DEFINE_REDUCER(find_excess, double, excess, excess_of(0, 0), measure, merge);

int main(void)
{
    enum { N = 1000000 };
    static double x[N];
    const double threshold[4] = {990};
    excess found = {0, 0};
    starpu_data_handle_t x_handle = NULL, found_handle = NULL;
    for (int32_t i = 0; i < N; i++)
        x[i] = i % 1000;

    check(starcg_init(-1, -1));
    starpu_vector_data_register(&x_handle, STARPU_MAIN_RAM, (uintptr_t)x, N, sizeof *x);
    starpu_variable_data_register(&found_handle, STARPU_MAIN_RAM, (uintptr_t)&found, sizeof found);
    check(starcg_map_reduce(&find_excess, NULL, x_handle, NULL, threshold, found_handle, 0));
    starpu_data_unregister(found_handle); /* waits for the task */
    starpu_data_unregister(x_handle);
    check(starcg_finalize());
    printf("%lld above, by at most %g\n", (long long)found.count, found.most);
    return 0;
}
