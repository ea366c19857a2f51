#include "formats/paddle/format.h"
#include "formats/torch/format.h"

#include <dimexpr/formats.h>

dx_status dx_register_program_formats(dx_ctx *ctx)
{
    dx_register_format(ctx, &dxi_paddle_format);
    return dx_register_format(ctx, &dxi_torch_format);
}
