/* The programs of PyTorch and Paddle, which libdimexpr_formats reads. Neither can be written. */
#ifndef DIMEXPR_FORMATS_H
#define DIMEXPR_FORMATS_H

#include <dimexpr/model.h>

DX_BEGIN_DECLS

/** Lets dx_model_open() and dx_model_read() in this context take the `.pt2` of torch.export.save() and the
 *  `.json` of paddle.jit.save(). Reading one registers a rule for each of its operators that is known, under
 *  a name such as "aten.add.Tensor" or "pd_op.add"; register your own after that. Returns the context's
 *  status. */
DX_API dx_status dx_register_program_formats(dx_ctx *ctx);

DX_END_DECLS
#endif
