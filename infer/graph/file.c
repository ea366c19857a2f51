/* How a graph's file was read. Inference does not look at it. */
#include "infer/graph/graph_internal.h"

void dxi_graph_set_file(dx_graph *graph, const char *path, unsigned flags)
{
    if (!graph)
        return;
    graph->path = path;
    graph->reads_external = flags & DXI_FILE_READS_EXTERNAL;
    graph->is_read_only = flags & DXI_FILE_READ_ONLY;
}

void dxi_value_mark(const dx_value *value, unsigned marks)
{
    if (value)
        ((dx_value *)value)->marks |= (uint8_t)marks;
}

void dx_value_mark_external(const dx_value *constant)
{
    dxi_value_mark(constant, DXI_MARK_EXTERNAL);
}
