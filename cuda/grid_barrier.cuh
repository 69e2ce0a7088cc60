/* A barrier for the thread blocks of a cooperative kernel, which can also carry sums. Each writes a slot of its own and
 * watches all the others, which takes one trip to the L2 cache and back. Tags rise from one barrier to the next. */
#ifndef STARCG_CUDA_GRID_BARRIER_CUH
#define STARCG_CUDA_GRID_BARRIER_CUH

#include "cuda/sums.cuh"

static_assert(BARRIER_SLOTS <= FAN && BARRIER_SLOTS <= CHUNK, "a warp must sum the slots, and a thread watch each");

/* Half a sum and the tag in each word, so that a value needs no fence to be known complete. */
struct alignas(16) packet {
    unsigned long long low, high;
};

/* It starts zeroed. */
struct grid_barrier {
    packet *packets; /* MEETING_SUMS rows of `slots` */
    unsigned *flags;
    int slots;
};

DEVICE_FUNCTION grid_barrier barrier_at(double *memory, int slots)
{
    return {(packet *)memory, (unsigned *)((packet *)memory + BARRIER_SUMS * slots), slots};
}

/* All threads of the grid wait for each other, and then see what the others wrote before. */
DEVICE_FUNCTION void grid_sync(const grid_barrier &barrier, unsigned tag)
{
    __syncthreads();
#if __CUDA_ARCH__ >= 700
    if (threadIdx.x == 0)
        asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(barrier.flags + blockIdx.x), "r"(tag) : "memory");
    for (unsigned seen = 0; threadIdx.x < gridDim.x && seen < tag;)
        asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(seen) : "l"(barrier.flags + threadIdx.x) : "memory");
#else
    __trap();
#endif
    __syncthreads();
}

DEVICE_FUNCTION void post_sum(const grid_barrier &barrier, int row, double sum, unsigned tag)
{
    const unsigned long long above = (unsigned long long)tag << 32;
    asm volatile("st.volatile.v2.u64 [%0], {%1, %2};" ::"l"(barrier.packets + row * barrier.slots + blockIdx.x),
                 "l"(above | (unsigned)__double2loint(sum)), "l"(above | (unsigned)__double2hiint(sum))
                 : "memory");
}

/* Waits for what thread block `slot` posts in `count` rows from `first` on. */
template <int MOST>
DEVICE_FUNCTION void await_sums(const grid_barrier &barrier, int first, int count, int slot, unsigned tag, double *sums)
{
    packet found[MOST];
    for (bool complete = false; !complete;) {
        complete = true;
#pragma unroll
        for (int s = 0; s < MOST; s++)
            if (s < count)
                asm volatile("ld.volatile.v2.u64 {%0, %1}, [%2];"
                             : "=l"(found[s].low), "=l"(found[s].high)
                             : "l"(barrier.packets + (first + s) * barrier.slots + slot)
                             : "memory");
#pragma unroll
        for (int s = 0; s < MOST; s++)
            complete = complete && (s >= count || (found[s].low >> 32 == tag && found[s].high >> 32 == tag));
    }
#pragma unroll
    for (int s = 0; s < MOST; s++)
        sums[s] = s < count ? __hiloint2double((int)found[s].high, (int)found[s].low) : 0;
}

#endif
