#include "formats/torch/module/module.h"

DX_API const dxi_unzipper dxi_unzip_module = {dxi_unpack_torch_program};
