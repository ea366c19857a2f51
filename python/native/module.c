#include "formula.h"
#include "types.h"

#include <stdlib.h>

static PyObject *limit_name(dx_ctx *ctx, const void *source, size_t index)
{
    (void)ctx;
    (void)source;
    return text_object(dx_limit_name((dx_limit)index));
}

static PyObject *limit_names(void)
{
    size_t count = 0;
    while (dx_limit_name((dx_limit)count))
        count++;
    return tuple_object(NULL, NULL, count, limit_name);
}

/* Steals `value`, which may be NULL after a failure. */
static int add_constant(PyObject *module, const char *name, PyObject *value)
{
    const int status = PyModule_AddObjectRef(module, name, value);
    Py_XDECREF(value);
    return status;
}

static int add_type(PyObject *module, PyType_Spec *spec)
{
    PyObject *type = PyType_FromModuleAndSpec(module, spec, NULL);
    const int status = type ? PyModule_AddType(module, (PyTypeObject *)type) : -1;
    Py_XDECREF(type);
    return status;
}

/* Each call on a model frees all its memory. If glibc hands that back to the system, the next call pays a
 * fault for each page, which can be a third of its time. glibc keeps twice the largest block that it has
 * mapped and freed, so one is freed here, as any large array would be. Unlike mallopt(), this overrides no
 * setting. */
static void keep_freed_pages(void)
{
#ifdef __GLIBC__
    enum { LARGE_BLOCK = 8 << 20 };
    void *volatile block = malloc(LARGE_BLOCK);
    free(block);
#endif
}

static int fill_module(PyObject *module)
{
    keep_freed_pages();
    PyMethodDef *const tables[] = {formula_functions, question_functions,       model_functions,
                                   cost_functions,    array_functions,          session_functions,
                                   type_functions,    graph_building_functions, graph_reading_functions,
                                   site_functions,    fusion_functions,         program_functions};
    for (size_t i = 0; i < DX_COUNT(tables); i++)
        if (PyModule_AddFunctions(module, tables[i]) < 0)
            return -1;
    if (add_constant(module, "LIMITS", limit_names()) < 0 ||
        add_constant(module, "DTYPES", dtype_names()) < 0 || add_type(module, &formula_spec) < 0)
        return -1;
    return PyModule_AddStringConstant(module, "VERSION", dx_version());
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)fill_module}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "dimexpr._native",
                                     .m_size = sizeof(workspace), .m_slots = slots};
    return PyModuleDef_Init(&definition);
}
