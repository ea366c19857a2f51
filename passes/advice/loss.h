/* Why a shape is unknown, or has a size that is known only at run time. Rules do not record that, so it is
 * read off the node at which it first shows, and off the operand whose elements that node lacked. */
#ifndef DXI_ADVICE_LOSS_H
#define DXI_ADVICE_LOSS_H

#include "infer/graph/graph_internal.h"

typedef enum dxi_loss_kind {
    DXI_LOSS_UNDECLARED, /* No node makes the value, and nothing gives its shape. */
    DXI_LOSS_NO_RULE,
    DXI_LOSS_ERROR,
    DXI_LOSS_COUNTED,  /* The node counts what it finds among an operand's elements, as NonZero does. */
    DXI_LOSS_ELEMENTS, /* The shape follows an operand's elements, which are not known. */
    DXI_LOSS_BODIES,   /* The node's branches differ, or its loop has no closed form. */
    DXI_LOSS_OTHER     /* A limit, if there is a reason, or else a rule that cannot tell. */
} dxi_loss_kind;

typedef struct dxi_loss {
    dxi_loss_kind kind;
    const char *reason;      /* The diagnostic's message, or why the node went unchecked, or NULL. */
    const dx_value *operand; /* For DXI_LOSS_COUNTED and DXI_LOSS_ELEMENTS. */
    /* For the latter, the earliest value on the way to it whose elements are not known: an input or an
     * argument, a constant, or the output of a node that does not track them. */
    const dx_value *root;
} dxi_loss;

/* Returns the cause, for the first value that lacks the rank or has the run-time size. */
dxi_loss dxi_cause_of_loss(const dx_value *value);

#endif
