/* Packs a block as blocks/sell_pack.c does. A thread block takes a chunk, and each of its warps a slice. */
#include "cuda/setup/encodings.cuh"

constexpr int CODE_UNITS = LANES * sizeof(int32_t) / INDEX_UNIT;

/* Rows are sorted by these keys: short ones by descending length, and then the kinds below. */
constexpr int LONG_KEY = LONG_ROW + 1, ABSENT_KEY = LONG_ROW + 2, PLACED_KEY = LONG_ROW + 3;

/* What a chunk's threads share. */
struct chunk_plan {
    sell_slice headers[CHUNK_SLICES];
    int32_t keys[CHUNK];
    uint8_t order[CHUNK]; /* its rows, sorted */
};

DEVICE_FUNCTION int64_t first_row()
{
    return (int64_t)blockIdx.x * CHUNK;
}

/* Where the chunk begins in a part of the block. */
DEVICE_FUNCTION int64_t chunk_start(const slicing &call, int part)
{
    const int64_t *const starts = call.starts + (int64_t)part * gridDim.x;
    return call.packed ? starts[blockIdx.x] - starts[0] + (part == SLICING_VALUES ? call.band.size : 0) : 0;
}

DEVICE_FUNCTION void note_sizes(const slicing &call, place size, int long_rows, sell_slice header)
{
    const int part = threadIdx.x;
    if (part < SLICING_PARTS) {
        const int64_t own = part == SLICING_VALUES ? size.values : part == SLICING_INDICES ? size.indices : long_rows;
        call.starts[(int64_t)part * gridDim.x + blockIdx.x] = own;
        if (own > 0)
            atomicAdd((unsigned long long *)&call.totals->sizes[part], (unsigned long long)own);
    }
    if (own_lane() == 0 && header.rows > 0 && !(LOAD_CACHED(&call.totals->encodings) >> header.encoding & 1))
        atomicOr(&call.totals->encodings, 1U << header.encoding);
}

DEVICE_FUNCTION void write_header(const slicing &call, sell_slice header, place at)
{
    header.values = (uint32_t)at.values;
    header.indices = (uint32_t)at.indices;
    if (own_lane() == 0)
        ((sell_slice *)call.packed)[(int64_t)blockIdx.x * CHUNK_SLICES + own_slice()] =
            header.rows > 0 ? header : sell_slice{};
}

template <typename T> DEVICE_FUNCTION void pack_stencil(const slicing &call, row_cursor own, int taps)
{
    const sell_slice header = plain_header(SELL_STENCIL, taps, call.rows.count - first_row() - own_slice() * LANES);
    const place at = {0, chunk_start(call, SLICING_INDICES)};
    if (!call.packed) {
        note_sizes(call, {0, taps * (int)sizeof(sell_tap) / INDEX_UNIT}, 0, header);
        return;
    }
    merge_taps<T>(call, own, taps, (sell_tap *)indices_at(call, at));
    write_header(call, header, at);
}

/* Sorts the rows of the slices that have no encoding yet, and gives this thread's place among them. */
DEVICE_FUNCTION int sort_rows(chunk_plan &plan, int key)
{
    const int own = key * CHUNK + threadIdx.x;
    int rank = 0, earlier_slices = 0;
    plan.keys[threadIdx.x] = own;
    __syncthreads();
    for (int i = 0; i < CHUNK; i++)
        rank += plan.keys[i] < own;
    plan.order[rank] = (uint8_t)threadIdx.x;
    for (int s = 0; s < own_slice(); s++)
        earlier_slices += plan.keys[s * LANES] < PLACED_KEY * CHUNK;
    __syncthreads();
    return earlier_slices * LANES + own_lane();
}

/* `key` and `row` are those of the row that this lane has after sorting. A long row's entries are not in `row`. */
DEVICE_FUNCTION sell_slice choose_sorted(const slicing &call, int key, row_cursor row, windows &placed)
{
    const auto lanes_below = [&](int limit) { return (uint8_t)__popc(__ballot_sync(ALL_LANES, key < limit)); };
    sell_slice header = {0,
                         0,
                         SELL_INDEXED,
                         (uint8_t)__shfl_sync(ALL_LANES, row.length(), 0),
                         lanes_below(LONG_ROW),
                         lanes_below(LONG_KEY),
                         lanes_below(ABSENT_KEY),
                         0,
                         0};
    if (call.narrow && header.filled > 0 && (placed = place_windows(call, row)).suffice) {
        header.encoding = SELL_WINDOWS;
        header.windows_adjoin = placed.adjoin;
    }
    return header;
}

/* Long rows follow the chunk's slices, from `next` on. It gives their end. */
template <typename T>
DEVICE_FUNCTION place pack_long_rows(const slicing &call, const uint8_t *order, int count, place next)
{
    for (int i = 0; i < count; i++) {
        const row_cursor row = cursor_at(call.rows, first_row() + order[i]);
        const int64_t slices = divide_up(row.length(), LANES);
        if (call.packed)
            write_long_row<T>(call, row, next);
        if (call.packed && threadIdx.x == 0)
            ((sell_long_row *)(call.packed + call.layout.long_rows_at))[chunk_start(call, SLICING_LONG_ROWS) + i] = {
                (uint32_t)next.values, (uint32_t)next.indices, row.row, row.length()};
        next = {next.values + slices, next.indices + slices * CODE_UNITS};
    }
    return next;
}

/* Slices that suit the band or diagonals keep their rows. The remaining rows are sorted by length, and fill the other
 * slices. */
template <typename T> DEVICE_FUNCTION void pack_slices(const slicing &call, row_cursor own)
{
    __shared__ chunk_plan plan;
    const int64_t first = first_row() + own_slice() * LANES;
    sell_slice header = choose_diagonals(call, first, own);
    const bool sorted = header.rows == 0;
    const int key = !sorted                      ? PLACED_KEY
                    : own.row == call.rows.count ? ABSENT_KEY
                    : own.length() > LONG_ROW    ? LONG_KEY
                                                 : LONG_ROW - own.length();
    const int short_rows = __syncthreads_count(key < LONG_KEY), long_rows = __syncthreads_count(key == LONG_KEY);
    const int rank = __syncthreads_or(key < ABSENT_KEY) ? sort_rows(plan, key) : -1;
    windows placed = {};
    if (sorted && rank >= 0) {
        const int sorted_key = plan.keys[plan.order[rank]] / CHUNK;
        own = cursor_at(call.rows, sorted_key < LONG_KEY ? first_row() + plan.order[rank] : call.rows.count);
        header = choose_sorted(call, sorted_key, own, placed);
    }
    if (own_lane() == 0)
        plan.headers[own_slice()] = header;
    __syncthreads();

    place next = {chunk_start(call, SLICING_VALUES), chunk_start(call, SLICING_INDICES)}, at = next;
    for (int s = 0; s < CHUNK_SLICES; s++) {
        at = s == own_slice() ? next : at;
        next = {next.values + value_count(plan.headers[s]) / LANES,
                next.indices + index_bytes(plan.headers[s]) / INDEX_UNIT};
    }
    next = pack_long_rows<T>(call, plan.order + short_rows % CHUNK, long_rows, next);
    if (!call.packed) {
        note_sizes(call, next, long_rows, header);
        return;
    }
    if (header.encoding == SELL_BAND) {
        write_strips(call, first, own, at);
        at.values = place_in_band(&call.band, first, 0) / LANES;
    } else if (header.encoding == SELL_DIAGONALS) {
        write_diagonals<T>(call, first, own, at);
    } else if (header.rows > 0) {
        indices_at(call, at)[own_lane()] = own_lane() < header.rows ? plan.order[rank] : 0;
        write_sorted<T>(call, header, placed, own, at);
    }
    write_header(call, header, at);
}

template <typename T> static __global__ void __launch_bounds__(CHUNK) slice_kernel(const __grid_constant__ slicing call)
{
    const row_cursor own = cursor_at(call.rows, thread_index());
    const int taps = count_taps<T>(call, first_row(), own);
    if (taps >= 0)
        pack_stencil<T>(call, own, taps);
    else
        pack_slices<T>(call, own);
    if (call.packed)
        fill_planes<T>(call, thread_index(), own);
}

void cuda_slice_rows(const slicing *call)
{
    with_type(call->type, [&](auto t) {
        launch(slice_kernel<decltype(t)>, grid_over(call->rows.count, CHUNK, 1), CHUNK, cudaStreamPerThread, *call);
    });
}

template <typename T>
static __global__ void __launch_bounds__(CHUNK)
    sample_kernel(const __grid_constant__ slicing call, int32_t *widths, sell_diagonal *lists)
{
    const int64_t first = sampled_chunk(blockIdx.x, call.rows.count / CHUNK) * CHUNK;
    const int slice = blockIdx.x * CHUNK_SLICES + own_slice();
    const row_cursor own = cursor_at(call.rows, first + threadIdx.x);
    const auto note = [&](int j, sell_diagonal diagonal, int64_t) {
        if (own_lane() == 0)
            lists[j * SAMPLED_SLICES + slice] = diagonal;
    };
    const int width =
        count_taps<T>(call, first, own) < 0 ? merge_diagonals(call, first + own_slice() * LANES, own, note) : -1;
    if (own_lane() == 0)
        widths[slice] = width;
}

void cuda_sample_diagonals(const slicing *call, int32_t *widths, sell_diagonal *lists)
{
    launch(type_is_single(call->type) ? sample_kernel<float> : sample_kernel<double>,
           dim3((unsigned)min64(SAMPLED_CHUNKS, call->rows.count / CHUNK)), CHUNK, cudaStreamPerThread, *call, widths,
           lists);
}

/* A slot holds the number, from 1, of the first slice that came with its list. A chunk's stencil is one list. */
static __global__ void share_kernel(const __grid_constant__ slicing call, int32_t *slots)
{
    constexpr int PROBES = 4;
    sell_slice *const headers = (sell_slice *)call.packed;
    const int64_t slice = thread_index();
    if (slice * LANES >= call.rows.count)
        return;
    const int encoding = headers[slice].encoding, width = headers[slice].width;
    if (encoding != SELL_BAND && (encoding != SELL_STENCIL || slice % CHUNK_SLICES != 0))
        return;
    const auto list_of = [&](int64_t s) { return (const uint64_t *)indices_at(call, {0, headers[s].indices}); };
    const uint64_t *const own = list_of(slice);
    const int words = index_bytes(headers[slice]) / (int)sizeof *own;
    uint64_t hash = 0;
    for (int i = 0; i < words; i++)
        hash = (hash ^ hash >> 29 ^ own[i]) * 0x9e3779b97f4a7c15U;
    for (int probe = 0; probe < PROBES; probe++) {
        int32_t *const slot = &slots[((hash >> 40) + probe) % PATTERN_SLOTS];
        const int32_t seen = LOAD_CACHED(slot),
                      holder = (seen != 0 ? seen : replace_zero(slot, (int32_t)slice + 1)) - 1;
        if (holder < 0)
            return;
        bool same = headers[holder].encoding == encoding && headers[holder].width == width;
        for (int i = 0; same && i < words; i++)
            same = list_of(holder)[i] == own[i];
        for (int s = 0; same && s < (encoding == SELL_STENCIL ? (int)CHUNK_SLICES : 1) && headers[slice + s].rows > 0;
             s++)
            headers[slice + s].indices = headers[holder].indices;
        if (same)
            return;
    }
}

void cuda_share_patterns(const slicing *call, int32_t *slots)
{
    launch(share_kernel, grid_over(divide_up(call->rows.count, LANES), THREADS, 1), THREADS, cudaStreamPerThread, *call,
           slots);
}
