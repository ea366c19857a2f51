/* Cuts a block into teams, so that neighbouring threads load neighbouring bytes.
 *
 * A team of 1 to 256 threads takes one slot: an output, or a pack of neighbouring outputs. `width` teams are
 * interleaved, a run of members at a time. With teams a, b and c, a block's threads go:
 *
 *     a0 a1 a2 a3 b0 b1 b2 b3 c0 c1 c2 c3   along rows: a width of 1
 *     a0 b0 c0 a1 b1 c1 a2 b2 c2 a3 b3 c3   down the columns of N x 3: a width of 3
 *     a0 a1 b0 b1 c0 c1 a2 a3 b2 b3 c2 c3   over axes 0 and 2 of N x 3 x 2: that, in runs of 2 */
#ifndef DXI_TEAMS_CUH
#define DXI_TEAMS_CUH

#include "kernels/cuda/address.cuh"
#include "kernels/cuda/queue.cuh"

#include <algorithm>

namespace
{

struct Teams {
    int size_bits, run_bits; /* A team has 2^size_bits members, and a run 2^run_bits. */
    int width, per_block;
    int64_t slots;

    int64_t blocks() const
    {
        return dxi_divide_up(slots, per_block);
    }

    int threads() const
    {
        return int(dxi_divide_up(per_block << size_bits, warp_threads)) * warp_threads;
    }

    /* In threads, from a member ranked below `ranks`, a power of two, to the one that many ranks on. */
    __device__ __forceinline__ int distance(int ranks) const
    {
        return ranks >> run_bits ? ranks * width : ranks;
    }

    __device__ __forceinline__ bool stays_in_warp(int distance) const
    {
        return distance < warp_threads && (width & (width - 1)) == 0;
    }
};

/* A thread's place in its block. */
struct Member {
    int rank, team;

    __device__ __forceinline__ explicit Member(const Teams &teams)
    {
        const unsigned run = threadIdx.x >> teams.run_bits;
        const unsigned row = run / teams.width;
        const unsigned place = row << teams.run_bits | (threadIdx.x - (run << teams.run_bits));
        rank = int(place & ((1U << teams.size_bits) - 1));
        team = int((place >> teams.size_bits) * teams.width + run % teams.width);
    }

    /* Given the block's first slot. It is past the last for the threads that only fill up a warp. */
    __device__ __forceinline__ int64_t slot(const Teams &teams, int64_t first) const
    {
        return team < teams.per_block ? first + team : teams.slots;
    }
};

/* A few waves on the largest devices. It is fixed, so that every device gives the same result. */
constexpr int64_t enough_blocks = 2048;
/* A member should have this many loads to set against the cost of merging. */
constexpr int64_t loads_per_member = 8;
/* To coalesce, a team grows until a member has only this many. */
constexpr int64_t loads_to_coalesce = 4;
constexpr int cache_line_bytes = 128;

/* How the loads lie in memory: a run of one slot's, then as many for each neighbour, then the next run. */
struct Spread {
    int64_t slots, loads; /* The loads are each slot's. */
    int load_bytes;
    int64_t run, neighbours;
};

/* The threads that load a cache line between them, or else a warp. */
int threads_to_a_line(int load_bytes)
{
    return int(dxi_least(cache_line_bytes / load_bytes, warp_threads));
}

/* Teams grow until their loads coalesce, and further while there are too few threads to fill a device. */
Teams choose_teams(const Spread &spread)
{
    const int filling = ceil_log2(enough_blocks * block_threads / spread.slots);
    const int wanted = int(dxi_least(filling, ceil_log2(spread.loads / loads_per_member)));
    const int block_bits = ceil_log2(block_threads);
    const int run_bits = ceil_log2(spread.run);
    /* Many neighbours are cut into strips, at least this wide. A few are taken whole. */
    const int64_t strip = dxi_divide_up(std::max(threads_to_a_line(spread.load_bytes), 16), 1 << run_bits);
    if (spread.neighbours >= 2 * strip) {
        const int size_bits = int(dxi_clamp(wanted, run_bits, block_bits - ceil_log2(strip)));
        return {size_bits, run_bits, block_threads >> size_bits, block_threads >> size_bits, spread.slots};
    }
    const int width = int(spread.neighbours);
    const int64_t coalescing = dxi_divide_up(threads_to_a_line(spread.load_bytes), width);
    const int least_bits =
        std::max(run_bits, ceil_log2(dxi_least(coalescing, spread.loads / loads_to_coalesce)));
    const int size_bits = int(dxi_clamp(wanted, least_bits, block_bits - ceil_log2(width)));
    return {size_bits, run_bits, width, (block_threads >> size_bits) / width * width, spread.slots};
}

} // namespace
#endif
