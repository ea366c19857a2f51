#include "exchange.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

/* DLPack 1's DLManagedTensorVersioned, which older headers lack. Only it can carry a read-only array. */
typedef struct versioned_tensor {
    uint32_t major, minor;
    void *manager_ctx;
    void (*deleter)(struct versioned_tensor *self);
    uint64_t flags;
    DLTensor dl_tensor;
} versioned_tensor;

enum { READ_ONLY_FLAG = 1, IS_COPIED_FLAG = 2 };

static const char plain_name[] = "dltensor", versioned_name[] = "dltensor_versioned",
                  storage_name[] = "dimexpr.storage";

/* Borrowing. The capsule is left unconsumed, so its own destructor lets go of the tensor. */

static DLTensor *refuse(PyObject *exception, const char *why)
{
    PyErr_SetString(exception, why);
    return NULL;
}

DLTensor *borrow_tensor(PyObject *capsule, bool writes)
{
    DLTensor *tensor = NULL;
    if (PyCapsule_IsValid(capsule, versioned_name)) {
        versioned_tensor *managed = PyCapsule_GetPointer(capsule, versioned_name);
        if (managed->major != 1)
            return refuse(PyExc_BufferError, "the array uses a later DLPack than version 1");
        if (writes && managed->flags & READ_ONLY_FLAG)
            return refuse(PyExc_ValueError, "`out` is read-only; pass a writable array, or use the result");
        if (writes && managed->flags & IS_COPIED_FLAG)
            return refuse(PyExc_BufferError,
                          "`out` exports only a copy of itself; omit it, and use the result");
        tensor = &managed->dl_tensor;
    } else if (PyCapsule_IsValid(capsule, plain_name)) {
        tensor = &((DLManagedTensor *)PyCapsule_GetPointer(capsule, plain_name))->dl_tensor;
    } else {
        return refuse(PyExc_TypeError, "__dlpack__() did not return an unused DLPack capsule");
    }
    if (tensor->device.device_type != kDLCPU && tensor->device.device_type != kDLCUDAHost)
        return refuse(PyExc_BufferError, "the array is not in the CPU's memory");
    if (tensor->ndim < 0 || tensor->ndim > DX_MAX_RANK)
        return refuse(PyExc_BufferError, "the array has more than 64 axes");
    return tensor;
}

/* Owning. A consumer may let go on any thread, without the GIL, so nothing here is a Python object. */

typedef struct storage {
    atomic_size_t owners;
    DLTensor tensor;
    int64_t sizes_then_strides[]; /* The elements follow, in the same block. */
} storage;

static void release(storage *shared)
{
    if (atomic_fetch_sub(&shared->owners, 1) == 1)
        free(shared);
}

static void release_storage_capsule(PyObject *capsule)
{
    release(PyCapsule_GetPointer(capsule, storage_name));
}

/* Returns a block of `header` bytes and then `bytes` more, which start at `*elements`. */
static void *allocate_block(size_t header, size_t bytes, void **elements)
{
    /* With small pages, faulting a large result in takes longer than computing it. */
    enum { HUGE_PAGE = 2 << 20 };
    const bool is_large = bytes / HUGE_PAGE >= 2;
    const size_t alignment = is_large ? HUGE_PAGE : ALIGNMENT;
    char *block = malloc(header + alignment + bytes);
    if (!block)
        return NULL;
    *elements = block + header + (0 - (uintptr_t)(block + header)) % alignment;
#ifdef MADV_HUGEPAGE
    if (is_large)
        (void)madvise(*elements, bytes, MADV_HUGEPAGE);
#endif
    return block;
}

size_t count_elements(const DLTensor *tensor)
{
    size_t count = 1;
    for (int axis = 0; axis < tensor->ndim; axis++)
        count *= (size_t)tensor->shape[axis];
    return count;
}

PyObject *new_storage(DLTensor *tensor)
{
    const size_t header = sizeof(storage) + 2 * (size_t)tensor->ndim * sizeof(int64_t);
    const size_t bytes = count_elements(tensor) * (tensor->dtype.bits * tensor->dtype.lanes / 8);
    storage *made = allocate_block(header, bytes, &tensor->data);
    if (!made)
        return PyErr_NoMemory();
    atomic_init(&made->owners, 1);
    int64_t *sizes = made->sizes_then_strides, *strides = sizes + tensor->ndim;
    size_t stride = 1;
    for (int axis = tensor->ndim - 1; axis >= 0; axis--) {
        sizes[axis] = tensor->shape[axis];
        strides[axis] = (int64_t)stride;
        stride *= (size_t)sizes[axis];
    }
    made->tensor = (DLTensor){.data = tensor->data,
                              .device = {kDLCPU, 0},
                              .ndim = tensor->ndim,
                              .dtype = tensor->dtype,
                              .shape = sizes,
                              .strides = strides};
    *tensor = made->tensor;
    PyObject *capsule = PyCapsule_New(made, storage_name, release_storage_capsule);
    if (!capsule)
        release(made);
    return capsule;
}

bool relabel_tensor(PyObject *capsule, uint8_t code)
{
    DLTensor *tensor = PyCapsule_IsValid(capsule, storage_name)
                           ? &((storage *)PyCapsule_GetPointer(capsule, storage_name))->tensor
                           : borrow_tensor(capsule, false);
    if (tensor)
        tensor->dtype.code = code;
    return tensor != NULL;
}

/* Exporting. */

typedef union loan {
    DLManagedTensor plain;
    versioned_tensor versioned;
} loan;

static void end_plain_loan(DLManagedTensor *managed)
{
    release(managed->manager_ctx);
    free(managed);
}

static void end_versioned_loan(versioned_tensor *managed)
{
    release(managed->manager_ctx);
    free(managed);
}

/* A consumer renames the capsule, and ends the loan itself. */
static void end_unused_loan(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, plain_name))
        end_plain_loan(PyCapsule_GetPointer(capsule, plain_name));
    else if (PyCapsule_IsValid(capsule, versioned_name))
        end_versioned_loan(PyCapsule_GetPointer(capsule, versioned_name));
}

PyObject *export_storage(PyObject *capsule, bool versioned)
{
    storage *shared = PyCapsule_GetPointer(capsule, storage_name);
    if (!shared)
        return NULL;
    loan *lent = malloc(sizeof *lent);
    if (!lent)
        return PyErr_NoMemory();
    if (versioned)
        lent->versioned = (versioned_tensor){1, 0, shared, end_versioned_loan, 0, shared->tensor};
    else
        lent->plain = (DLManagedTensor){shared->tensor, shared, end_plain_loan};
    PyObject *exported = PyCapsule_New(lent, versioned ? versioned_name : plain_name, end_unused_loan);
    if (exported)
        atomic_fetch_add(&shared->owners, 1);
    else
        free(lent);
    return exported;
}
