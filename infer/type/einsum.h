/* The terms of an Einsum's equation. Nothing here fails. */
#ifndef DXI_TYPE_EINSUM_H
#define DXI_TYPE_EINSUM_H

#include <dimexpr/type.h>

/* A label is a letter. */
enum { DXI_LABEL_COUNT = 'z' + 1 };

/* The labels of one operand or of the result. */
typedef struct dxi_term {
    unsigned char labels[DX_MAX_RANK];
    size_t count;
    bool has_ellipsis;
    size_t ellipsis_at; /* The number of labels before it. */
} dxi_term;

/* Reads up to the first character that cannot continue a term, and moves `text` there. */
dxi_term dxi_read_term(const char **text);

/* Returns the result of an equation that has no arrow: the ellipsis, then the labels that stand once. */
dxi_term dxi_implicit_result(const char *equation);

/* Returns the result of an equation, with or without an arrow. */
dxi_term dxi_result_term(const char *equation);

/* Returns the label of an axis of a tensor that fits the term. An axis in the ellipsis has DXI_LABEL_COUNT
 * plus its distance from the end of that, which is no letter. */
size_t dxi_label_of(const dxi_term *term, size_t rank, size_t axis);

#endif
