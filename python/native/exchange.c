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

enum { READ_ONLY_FLAG = 1 };

static const char plain_name[] = "dltensor", versioned_name[] = "dltensor_versioned",
                  storage_name[] = "dimexpr.storage";

/* Borrowing. The capsule is left unconsumed, so its own destructor lets go of the tensor. */

static const DLTensor *refuse(PyObject *exception, const char *why)
{
    PyErr_SetString(exception, why);
    return NULL;
}

const DLTensor *borrow_tensor(PyObject *capsule, bool writes)
{
    const DLTensor *tensor = NULL;
    if (PyCapsule_IsValid(capsule, versioned_name)) {
        const versioned_tensor *managed = PyCapsule_GetPointer(capsule, versioned_name);
        if (managed->major != 1)
            return refuse(PyExc_BufferError, "the array uses a later DLPack than version 1");
        if (writes && managed->flags & READ_ONLY_FLAG)
            return refuse(PyExc_ValueError, "`out` is read-only");
        tensor = &managed->dl_tensor;
    } else if (PyCapsule_IsValid(capsule, plain_name)) {
        tensor = &((const DLManagedTensor *)PyCapsule_GetPointer(capsule, plain_name))->dl_tensor;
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
    int64_t sizes_then_strides[];
} storage;

static void release(storage *shared)
{
    if (atomic_fetch_sub(&shared->owners, 1) == 1) {
        free(shared->tensor.data);
        free(shared);
    }
}

static void release_storage_capsule(PyObject *capsule)
{
    release(PyCapsule_GetPointer(capsule, storage_name));
}

/* With small pages, faulting a large result in takes longer than computing it. */
static void *allocate_elements(size_t bytes)
{
    enum { HUGE_PAGE = 2 << 20 };
    const bool is_large = bytes / HUGE_PAGE >= 2;
    void *data = NULL;
    if (posix_memalign(&data, is_large ? HUGE_PAGE : ALIGNMENT, bytes ? bytes : 1) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    if (is_large)
        (void)madvise(data, bytes, MADV_HUGEPAGE);
#endif
    return data;
}

PyObject *new_storage(const DLTensor *like, const DLTensor **tensor)
{
    storage *made = malloc(sizeof *made + 2 * (size_t)like->ndim * sizeof(int64_t));
    if (!made)
        return PyErr_NoMemory();
    atomic_init(&made->owners, 1);
    int64_t *sizes = made->sizes_then_strides, *strides = sizes + like->ndim;
    size_t count = 1; /* It can wrap only on the way to a size of 0. */
    for (int axis = like->ndim - 1; axis >= 0; axis--) {
        sizes[axis] = like->shape[axis];
        strides[axis] = (int64_t)count;
        count *= (size_t)sizes[axis];
    }
    made->tensor = (DLTensor){.data = allocate_elements(count * (like->dtype.bits * like->dtype.lanes / 8)),
                              .device = {kDLCPU, 0},
                              .ndim = like->ndim,
                              .dtype = like->dtype,
                              .shape = sizes,
                              .strides = strides};
    PyObject *capsule =
        made->tensor.data ? PyCapsule_New(made, storage_name, release_storage_capsule) : PyErr_NoMemory();
    if (capsule)
        *tensor = &made->tensor;
    else
        release(made);
    return capsule;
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
