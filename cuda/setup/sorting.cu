#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "cuda/launch.cuh"
#include "cuda/setup/setup.h"

size_t cuda_scan(int64_t *lengths, int64_t count, void *work)
{
    size_t bytes = 0;
    for (int round = 0; round < (work ? 2 : 1); round++)
        cub::DeviceScan::ExclusiveSum(round ? work : nullptr, bytes, lengths, lengths, (uint32_t)count + 1,
                                      cudaStreamPerThread);
    return bytes;
}

static __global__ void number_entries(const rows from, int32_t *places, int32_t *owners)
{
    const int64_t row = thread_index();
    for (int64_t at = row < from.count ? row_start(&from, row) : 0; row < from.count && at < row_start(&from, row + 1);
         at++) {
        places[at] = (int32_t)at;
        owners[at] = (int32_t)row;
    }
}

/* Fills the adjoint's entries. On entry, to.columns holds the index in `from` of each. */
static __global__ void move_entries(const rows from, const rows to, const int32_t *owners)
{
    const int64_t place = thread_index();
    if (place >= from.entries)
        return;
    const int32_t at = to.columns[place];
    to.columns[place] = owners[at];
    if (from.values)
        set_number(to.values, place, to.parts, conjugate_of(value_at(&from, at)));
}

static __global__ void find_starts(const rows to, const int32_t *keys)
{
    const int64_t row = thread_index();
    int64_t low = 0;
    for (int64_t high = to.entries; low < high;)
        if (keys[(low + high) / 2] < row)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    if (row <= to.count)
        to.starts[row] = low;
}

/* Transposes by a stable radix sort of the entries by column. */
size_t cuda_adjoint(const rows *from, const rows *to, void *work)
{
    const int64_t stride = divide_up(from->entries + 1, THREADS) * THREADS;
    int32_t *const keys = (int32_t *)work, *const places = work ? keys + stride : nullptr,
                   *const owners = work ? places + stride : nullptr;
    size_t bytes = 0;
    const auto sort = [&](void *room) {
        cub::DeviceRadixSort::SortPairs(room, bytes, (const uint32_t *)from->columns, (uint32_t *)keys,
                                        (const int32_t *)places, to->columns, (uint32_t)from->entries, 0,
                                        log2_up(from->cols + 1), cudaStreamPerThread);
    };
    sort(nullptr);
    if (work) {
        launch(number_entries, grid_over(from->count, THREADS, 1), THREADS, cudaStreamPerThread, *from, places, owners);
        sort(owners + stride);
        launch(move_entries, grid_over(stride, THREADS, 1), THREADS, cudaStreamPerThread, *from, *to, owners);
        launch(find_starts, grid_over(to->count + 1, THREADS, 1), THREADS, cudaStreamPerThread, *to, keys);
    }
    return 3 * stride * sizeof(int32_t) + bytes;
}
