#include "tests/cuda/coalescing.h"

#include <stdio.h>

/* The limits are the bytes that threads receive, in percent of the sectors fetched for them. Where a thread's
 * later loads use the rest of a sector, only a warp as a whole does well. */
typedef struct layout {
    const char *name;
    int least_by_request, least_by_warp;
    kernel_case c;
} layout;

static const layout layouts[] = {
    {"a block for each row", 95, 95, {"var", DX_FLOAT32, 2, {3, 16384}, 1, {1}}},
    {"parts of one row", 95, 95, {"var", DX_FLOAT32, 1, {100003}}},
    {"a warp for each row", 95, 95, {"var", DX_FLOAT32, 2, {40, 1024}, 1, {1}}},
    {"several rows to a warp", 95, 95, {"var", DX_FLOAT32, 2, {300, 128}, 1, {1}}},
    {"unaligned rows", 85, 85, {"var", DX_FLOAT32, 2, {40, 1001}, 1, {1}}},
    {"a thread for each row", 50, 95, {"var", DX_FLOAT32, 2, {2000, 16}, 1, {1}}},
    {"short rows of one pack", 95, 95, {"var", DX_FLOAT32, 2, {4096, 4}, 1, {1}}},
    {"short rows of 3", 33, 95, {"var", DX_FLOAT32, 2, {4096, 3}, 1, {1}}},
    {"short columns", 95, 95, {"var", DX_FLOAT32, 2, {3, 4096}, 1, {0}}},
    {"columns", 95, 95, {"var", DX_FLOAT32, 2, {600, 256}, 1, {0}}},
    {"unaligned columns", 75, 75, {"var", DX_FLOAT32, 2, {600, 301}, 1, {0}}},
    {"N x 2", 95, 95, {"sum", DX_FLOAT32, 2, {20000, 2}, 1, {0}}},
    {"N x 3", 95, 95, {"var", DX_FLOAT32, 2, {20000, 3}, 1, {0}}},
    {"N x 4", 95, 95, {"var", DX_FLOAT32, 2, {20000, 4}, 1, {0}}},
    {"N x 5", 95, 95, {"var", DX_FLOAT32, 2, {10000, 5}, 1, {0}}},
    {"N x 9", 95, 95, {"var", DX_FLOAT32, 2, {5000, 9}, 1, {0}}},
    {"N x 15", 95, 95, {"var", DX_FLOAT32, 2, {5000, 15}, 1, {0}}},
    {"N x 19", 95, 95, {"var", DX_FLOAT32, 2, {5000, 19}, 1, {0}}},
    {"N x 3, float16", 95, 95, {"var", DX_FLOAT16, 2, {20000, 3}, 1, {0}}},
    {"N x 3, float64", 95, 95, {"var", DX_FLOAT64, 2, {20000, 3}, 1, {0}}},
    {"N x 3, uint8 as float32", 95, 95, {"var", DX_UINT8, 2, {20000, 3}, 1, {0}, .out_dtype = DX_FLOAT32}},
    {"B x N x 3, axis 1", 95, 95, {"var", DX_FLOAT32, 3, {40, 1024, 3}, 1, {1}}},
    {"B x N x 2, axis 1", 95, 95, {"sum", DX_FLOAT32, 3, {100, 256, 2}, 1, {1}}},
    {"aligned stretches", 95, 95, {"var", DX_FLOAT32, 3, {16, 8, 256}, 2, {0, 2}}},
    {"N x C x 7 x 7, axes 0, 2, 3", 70, 70, {"var", DX_FLOAT32, 4, {128, 11, 7, 7}, 3, {0, 2, 3}}},
    {"N x C x 2, axes 0, 2", 95, 95, {"var", DX_FLOAT32, 3, {500, 64, 2}, 2, {0, 2}}},
    {"N x C x 3, axes 0, 2", 60, 60, {"var", DX_FLOAT32, 3, {500, 64, 3}, 2, {0, 2}}},
    {"N x C x 4, axes 0, 2", 95, 95, {"var", DX_FLOAT32, 3, {500, 64, 4}, 2, {0, 2}}},
    {"rows of bool", 95, 95, {"any", DX_BOOL, 2, {300, 256}, 1, {1}}},
    {"columns of int8", 95, 95, {"max", DX_INT8, 2, {300, 256}, 1, {0}}},
    {"rows of int32", 95, 95, {"sum", DX_INT32, 2, {300, 256}, 1, {1}}},
    {"broadcast of a row", 95, 95, {"broadcast_to", DX_FLOAT32, 2, {1, 4096}, 2, {20, 4096}}},
    {"broadcast of a column", 95, 95, {"broadcast_to", DX_FLOAT32, 2, {5000, 1}, 2, {5000, 4}}},
    {"broadcast of a ragged row", 23, 90, {"broadcast_to", DX_FLOAT32, 2, {1, 4099}, 2, {20, 4099}}},
    {"broadcast of a column to 3", 60, 95, {"broadcast_to", DX_FLOAT32, 2, {5000, 1}, 2, {5000, 3}}},
};

static int percent_used(int64_t bytes, int64_t sectors)
{
    return sectors ? (int)(100 * bytes / (sectors * SECTOR_BYTES)) : 0;
}

static void check_layout(tally *checks, const layout *l)
{
    start_counting_sectors();
    const bool is_right = case_passes_on_device(&l->c, run_directly);
    const sector_record seen = stop_counting_sectors();
    const int by_request = percent_used(seen.loads.bytes, seen.loads.request_sectors);
    const int by_warp = percent_used(seen.loads.bytes, seen.loads.warp_sectors);
    const bool stores_coalesce =
        !case_is(&l->c, "broadcast_to") || percent_used(seen.stores.bytes, seen.stores.request_sectors) >= 95;
    printf("%-30s sector use %3d%% by request, %3d%% by warp\n", l->name, by_request, by_warp);
    count_check(checks,
                is_right && by_request >= l->least_by_request && by_warp >= l->least_by_warp &&
                    stores_coalesce,
                l->name);
}

void check_coalescing(tally *checks)
{
    for (size_t i = 0; i < DX_COUNT(layouts); i++)
        check_layout(checks, &layouts[i]);
}
