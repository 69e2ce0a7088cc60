/* Sparse matrix-matrix product (SpGEMM) without hash tables or atomics, so that it gives the same bits in every run. In
 * the symbolic phase, a group of lanes merges the sorted rows of b that a row of a selects. In the numeric phase, each
 * entry of c finds its terms by binary search, and adds them in the order of a's columns. */
#include "cuda/launch.cuh"
#include "cuda/setup/setup.h"

/* Each lane keeps a cursor into this many rows of b. It searches any further rows anew for each column. */
constexpr int CURSORS = 4;

/* A product by sorting takes about as long as a lane's FEWEST_SEARCHES, and one more for so many terms. */
constexpr int64_t FEWEST_SEARCHES = 1500, TERMS_PER_SEARCH = 2000;

/* Binary search in the entries [first, end) of b, for the first run whose column is not below `column`. */
DEVICE_FUNCTION int64_t seek(const multiplication &call, int64_t first, int64_t end, int32_t column)
{
    for (uint32_t runs = call.run == 1 ? (uint32_t)(end - first) : (uint32_t)(end - first) / call.run; runs > 0;) {
        const uint32_t half = runs / 2;
        const bool below = call.b.columns[first + half * call.run] < column;
        first += below ? (half + 1) * call.run : 0;
        runs = below ? runs - half - 1 : half;
    }
    return first;
}

struct cursor {
    int64_t at, end;
    int32_t column; /* INT32_MAX at the end */

    __device__ void read(const rows &b)
    {
        column = at < end ? b.columns[at] : INT32_MAX;
    }
};

DEVICE_FUNCTION cursor cursor_of(const multiplication &call, int64_t entry, int64_t end)
{
    const int32_t row = entry < end ? call.a.columns[entry] : 0;
    return {call.b.starts[row], call.b.starts[row + (entry < end)], 0};
}

/* Moves each cursor to the last run of its row whose column is not above `column`, or to the first, and reads it. */
template <int COUNT>
DEVICE_FUNCTION void seek_together(const multiplication &call, cursor (&cursors)[COUNT], int32_t column)
{
    uint32_t runs[COUNT], most = 0;
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        runs[i] = (uint32_t)(cursors[i].end - cursors[i].at);
        runs[i] = call.run == 1 ? runs[i] : runs[i] / call.run;
        most = max(most, runs[i]);
    }
    for (; most > 1; most -= most / 2)
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            const uint32_t half = runs[i] / 2;
            const int64_t middle = cursors[i].at + half * call.run;
            cursors[i].at = half > 0 && call.b.columns[middle] <= column ? middle : cursors[i].at;
            runs[i] -= half;
        }
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        cursors[i].read(call.b);
}

static __global__ void merge_kernel(const multiplication call, int height)
{
    const int lanes = 1 << height, lane = threadIdx.x & (lanes - 1);
    const unsigned group = ~0U >> (LANES - lanes) << (threadIdx.x % LANES - lane);
    const int64_t row = thread_index() >> height;
    if (row >= call.a.count)
        return;
    const int64_t first = call.a.starts[row], end = call.a.starts[row + 1];
    int32_t *const columns = call.c.columns ? call.c.columns + call.c.starts[row] : nullptr;
    cursor cursors[CURSORS];
#pragma unroll
    for (int i = 0; i < CURSORS; i++) {
        cursors[i] = cursor_of(call, first + lane + i * lanes, end);
        cursors[i].read(call.b);
    }
    const int64_t terms = call.a.entries * divide_up(call.b.entries, call.b.count),
                  searches = max64(1, divide_up(end - first, lanes) - CURSORS),
                  longest = call.run * ((FEWEST_SEARCHES + terms / TERMS_PER_SEARCH) / searches);
    int64_t length = 0;
    for (int32_t last = -1; length <= longest; length += call.run) {
        int32_t least = INT32_MAX;
#pragma unroll
        for (int i = 0; i < CURSORS; i++) {
            if (cursors[i].column == last) {
                cursors[i].at += call.run;
                cursors[i].read(call.b);
            }
            least = min(least, cursors[i].column);
        }
        for (int64_t entry = first + lane + CURSORS * lanes; entry < end; entry += lanes) {
            cursor further = cursor_of(call, entry, end);
            further.at = seek(call, further.at, further.end, last + 1);
            further.read(call.b);
            least = min(least, further.column);
        }
        for (int distance = lanes / 2; distance > 0; distance /= 2)
            least = min(least, __shfl_xor_sync(group, least, distance));
        if (least == INT32_MAX)
            break;
        for (int i = lane; columns && i < call.run; i += lanes)
            columns[length + i] = least + i;
        last = least;
    }
    if (lane == 0 && length > longest)
        *call.too_long = 1;
    if (lane == 0 && !columns)
        call.c.starts[row] = length;
}

/* A lane makes WIDTH consecutive entries of a run, for which one search serves. It searches for several entries of a at
 * a time, so that their loads overlap. */
template <int PARTS, int WIDTH> static __global__ void values_kernel(const multiplication call, int height)
{
    constexpr int TOGETHER = 4;
    const int64_t row = thread_index() >> height;
    if (row >= call.a.count)
        return;
    const int64_t first = call.a.starts[row], end = call.a.starts[row + 1];
    for (int64_t at = call.c.starts[row] + WIDTH * (threadIdx.x & ((1 << height) - 1)); at < call.c.starts[row + 1];
         at += WIDTH << height) {
        const int32_t within = call.run == WIDTH ? 0 : call.c.columns[at] % call.run,
                      column = call.c.columns[at] - within;
        starcg_scalar sums[WIDTH] = {};
        for (int64_t entry = first; entry < end; entry += TOGETHER) {
            cursor terms[TOGETHER];
#pragma unroll
            for (int i = 0; i < TOGETHER; i++)
                terms[i] = cursor_of(call, entry + i, end);
            seek_together(call, terms, column);
#pragma unroll
            for (int i = 0; i < TOGETHER; i++) {
                if (terms[i].column != column)
                    continue;
                const starcg_scalar factor = number_times(call.a.scale, number_at(call.a.values, entry + i, PARTS));
#pragma unroll
                for (int k = 0; k < WIDTH; k++)
                    sums[k] =
                        add_product(sums[k], factor, number_at(call.b.values, terms[i].at + within + k, PARTS), PARTS);
            }
        }
#pragma unroll
        for (int k = 0; k < WIDTH; k++)
            set_number(call.c.values, at + k, PARTS, sums[k]);
    }
}

/* Launches a group of lanes for each row, up to a warp, sized so that a lane has about `each` of the entries of
 * `of`. */
static void launch_groups(void (*kernel)(multiplication, int), const multiplication &call, const rows &of, int each)
{
    const int height = log2_up(min64(LANES, divide_up(of.entries, of.count * each)));
    launch(kernel, grid_over(of.count << height, THREADS, 1), THREADS, cudaStreamPerThread, call, height);
}

void cuda_multiply_rows(const multiplication *call)
{
    launch_groups(merge_kernel, *call, call->a, CURSORS - 1);
    if (!call->c.columns)
        return;
    if (call->c.parts == 2)
        launch_groups(values_kernel<2, 1>, *call, call->c, 2);
    else if (call->run % 6 == 0)
        launch_groups(values_kernel<1, 6>, *call, call->c, 6);
    else if (call->run % 3 == 0)
        launch_groups(values_kernel<1, 3>, *call, call->c, 3);
    else
        launch_groups(values_kernel<1, 1>, *call, call->c, 2);
}
