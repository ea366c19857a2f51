/* Counts the sectors of 32 bytes that a warp touches. Its threads run one after another here, so a request is
 * taken to be the nth load, or the nth store, of each. */
#include "cuda_runtime.h"

#include <algorithm>
#include <vector>

namespace
{

constexpr unsigned warp_threads = 32;

using Sectors = std::vector<uintptr_t>;

int64_t count_distinct(Sectors &sectors)
{
    std::sort(sectors.begin(), sectors.end());
    return std::unique(sectors.begin(), sectors.end()) - sectors.begin();
}

struct Counter {
    traffic total;
    Sectors lanes[warp_threads];

    void add(const void *at, size_t bytes)
    {
        lanes[threadIdx.x % warp_threads].push_back(uintptr_t(at) / SECTOR_BYTES); /* Accesses are aligned. */
        total.bytes += int64_t(bytes);
    }

    Sectors request(size_t number) const
    {
        Sectors sectors;
        for (const Sectors &lane : lanes) {
            if (number < lane.size())
                sectors.push_back(lane[number]);
        }
        return sectors;
    }

    void close_warp()
    {
        Sectors all, sectors;
        for (size_t number = 0; !(sectors = request(number)).empty(); number++) {
            all.insert(all.end(), sectors.begin(), sectors.end());
            total.request_sectors += count_distinct(sectors);
        }
        total.warp_sectors += count_distinct(all);
        for (Sectors &lane : lanes)
            lane.clear();
    }
};

Counter loads, stores;
bool counting;

} // namespace

void trace_load(const void *at, size_t bytes)
{
    if (counting)
        loads.add(at, bytes);
}

void trace_store(const void *at, size_t bytes)
{
    if (counting)
        stores.add(at, bytes);
}

void count_warp_sectors()
{
    loads.close_warp();
    stores.close_warp();
}

void start_counting_sectors(void)
{
    counting = true;
    loads.total = stores.total = {};
}

sector_record stop_counting_sectors(void)
{
    counting = false;
    return {loads.total, stores.total};
}
