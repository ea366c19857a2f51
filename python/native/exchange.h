/* Tensors that come from other libraries, and go to them, in DLPack's capsules. */
#ifndef DIMEXPR_EXCHANGE_H
#define DIMEXPR_EXCHANGE_H

#include "native.h"

#include <dimexpr/kernels.h>

enum { ALIGNMENT = 64 }; /* JAX copies what is aligned to less. */

/* Returns the tensor in a producer's capsule, for as long as that lives. NULL with an exception if it is
 * not in the CPU's memory, or `writes` is set and it is read-only or a copy. */
DLTensor *borrow_tensor(PyObject *capsule, bool writes);

/* Wraps around if the count is beyond size_t. */
size_t count_elements(const DLTensor *tensor);

/* Returns a capsule that owns a new compact tensor of the shape and dtype of `*tensor`, and replaces that
 * with the new one, which lives at least as long as the capsule. Its size in bytes must fit in int64. */
PyObject *new_storage(DLTensor *tensor);

/* Returns a DLPack capsule that shares the tensor of a storage capsule. */
PyObject *export_storage(PyObject *capsule, bool versioned);

/* Sets the type code of the tensor in a storage capsule or a producer's. False with an exception. */
bool relabel_tensor(PyObject *capsule, uint8_t code);

#endif
