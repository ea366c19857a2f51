/* Models in any file format, and how to add one. ONNX is built in, and <dimexpr/formats.h> has others. */
#ifndef DIMEXPR_MODEL_H
#define DIMEXPR_MODEL_H

#include <dimexpr/rewrite.h>

DX_BEGIN_DECLS

/** A model that has been read and found well formed. The context owns it. */
typedef struct dx_model dx_model;

/** Maps a file and reads it in the format that recognises it, or else as ONNX. The file must not be cut
 *  short while the context lives. Returns NULL with DX_ERR_IO or DX_ERR_FORMAT, and the message names
 *  the cause. */
DX_API dx_model *dx_model_open(dx_ctx *ctx, const char *path);

/** As dx_model_open(), on bytes that must last as long as the model is used. */
DX_API dx_model *dx_model_read(dx_ctx *ctx, const void *bytes, size_t size);

/** Returns the name of its format, such as "ONNX", or NULL for NULL. */
DX_API const char *dx_model_format(const dx_model *model);

/** DX_ERR_ARGUMENT if its format is only read. Call it before work whose result could then not be written. */
DX_API dx_status dx_model_require_writer(const dx_model *model);

/** Replaces an input's type by a tensor type; a dtype or rank that `type` leaves unknown stays the
 *  file's. An unknown dim becomes a size of its own, named after the input and the axis: `x_0`. The
 *  sizes that the file declares for other values are then set aside. DX_ERR_ARGUMENT if
 *  either type is not a tensor's, or there is no such input; then the message lists the real ones. */
DX_API dx_status dx_model_set_input(dx_model *model, const char *name, const dx_type *type);

/** Reads the elements of the small constants that lie in external files, so that later graphs track them as
 *  they do those in the model. Only files in the model's folder or below it are opened. DX_ERR_IO if one is
 *  absent, lies elsewhere or is too short, or the model was not read from a file; DX_ERR_FORMAT if the model
 *  gives a bad offset or length. With no such constant it does nothing. */
DX_API dx_status dx_model_read_external_constants(dx_model *model);

/** Adds the model's inputs, weights, nodes and outputs to a graph of the same context. Faults in
 *  shapes become the graph's diagnostics, and give DX_OK. Call dx_graph_finish() next. DX_ERR_FORMAT for
 *  a fault in the file that shows only now, such as a malformed declared type. */
DX_API dx_status dx_model_build(dx_model *model, dx_graph *graph);

/** Returns a report on the model that has yet to run, or NULL on failure. */
DX_API dx_report *dx_model_report(dx_model *model);

/** Takes the next bytes of a model, which are borrowed for the call. Returns false to give up. */
typedef bool dx_model_sink(void *payload, const void *bytes, size_t size);

/** Writes the model with the input types of `graph`, which was built from it, and with the types that follow
 *  from those alone. That may take another inference, so they can be less simple than the graph's. Where a
 *  size of an input must stay open for the model to load, the graph gets a warning. DX_ERR_IO if the sink
 *  gives up, and DX_ERR_ARGUMENT if the format is only read, or an input's new type does not suit its
 *  default. */
DX_API dx_status dx_model_annotate(dx_model *model, dx_graph *graph, dx_model_sink *sink, void *payload);

/** As dx_model_annotate(), to a temporary file that is then renamed to `path`, so `path` may be the model's
 *  own and stays whole after a failure. A symbolic link is followed, and a read-only file is DX_ERR_IO.
 *  `*warning`, unless `warning` is NULL, gets NULL or text that the context owns, which says that external
 *  weights will not be found from there, or that a size was left open. */
DX_API dx_status dx_model_save(dx_model *model, dx_graph *graph, const char *path, const char **warning);

/** Writes text, such as a plot, to a file that is replaced as by dx_model_save(). Returns the context's
 *  status. */
DX_API dx_status dx_save_text(dx_ctx *ctx, const char *text, const char *path);

/** Writes the model with the graph of `rewrite`, which was made from a report on it, in place of its own.
 *  Weights are streamed from the file. DX_ERR_ARGUMENT if the rewrite has no graph or the format is only
 *  read, DX_ERR_FORMAT if the format cannot hold the graph, and DX_ERR_IO if the sink gives up. */
DX_API dx_status dx_model_write_rewrite(dx_model *model, const dx_rewrite *rewrite, dx_model_sink *sink,
                                        void *payload);

/** As dx_model_write_rewrite(), to a file that is replaced as by dx_model_save(). If that is in another
 *  folder, the files of external weights are copied there. It is DX_ERR_IO, and nothing is left behind, if a
 *  different file has the name of one. `*warning`, unless `warning` is NULL, gets NULL or text that the
 *  context owns, which names a file that was not copied because it is absent or lies outside the model's
 *  folder. */
DX_API dx_status dx_model_save_rewrite(dx_model *model, const dx_rewrite *rewrite, const char *path,
                                       const char **warning);

/* Adding a format. Its reader builds a graph with <dimexpr/graph.h> and <dimexpr/import.h>. */

/** Takes the path of a file that a model keeps weights in, as the model spells it. It is borrowed for the
 *  call. */
typedef void dx_model_file_sink(void *payload, const char *path);

/** Fills `bytes` from a file that a model keeps weights in, whose path is as the model spells it. Returns
 *  false once it has failed the context. */
typedef bool dx_model_file_reader(void *payload, const char *path, uint64_t offset, void *bytes, size_t size);

/** The calls of one format. `state` is what `read` returned. A call fails by dx_ctx_fail(), as with
 *  DX_ERR_FORMAT. Later releases may add fields at the end, and take those past `size` as NULL. */
typedef struct dx_format {
    size_t size;      /**< sizeof(dx_format). */
    const char *name; /**< It must last as long as the context. */
    void *payload;    /**< For `recognises` and `read`. */

    /** Says whether the bytes, of which there is at least one, are meant to be of this format. */
    bool (*recognises)(void *payload, const void *bytes, size_t size);
    /** Returns the state of a new model, or NULL on failure. The bytes and `path` outlast its use. `path`
     *  is NULL unless the bytes are a mapping of that file. */
    void *(*read)(void *payload, dx_ctx *ctx, const void *bytes, size_t size, const char *path);
    /** Returns an input's name, or NULL past the last. Unless `type` is NULL, stores its type in the file. */
    const char *(*input)(void *state, size_t index, const dx_type **type);
    /** Has `build` give that input this type. */
    void (*set_input)(void *state, size_t index, const dx_type *type);
    /** As dx_model_build(). It may be called several times, each with another graph. */
    void (*build)(void *state, dx_graph *graph);

    /* The rest may be NULL. */

    /** As dx_model_annotate(). */
    void (*annotate)(void *state, dx_graph *graph, dx_model_sink *sink, void *payload);
    /** Returns the name of a file that the model keeps weights in, or NULL if it has none. */
    const char *(*external_file)(void *state);
    /** Frees the state, while the context is being freed, so it must not use the context. */
    void (*release)(void *state);
    /** Writes the model with a rewritten graph, whose nodes and values have the sources that `build` gave
     *  them, or none if they are new. Unless `needs_file` is NULL, it is called once for each file of weights
     *  that the result refers to. Both callbacks take `payload`. */
    void (*write)(void *state, dx_graph *graph, dx_model_sink *sink, dx_model_file_sink *needs_file,
                  void *payload);
    /** As dx_model_read_external_constants(). It opens no file itself, and calls `read` with `payload`. */
    void (*read_external)(void *state, dx_model_file_reader *read, void *payload);
    /** As a dx_element_reader of <dimexpr/import.h>, for a graph that `build` made. It opens files as the
     *  last does. */
    const void *(*elements)(void *state, const dx_value *constant, dx_model_file_reader *read, void *payload);
} dx_format;

/** Gives each unknown dim of these inputs' tensor types a size of its own, named after the input and the
 *  axis: `x_0`. No size of any of the types has that name already. A NULL name leaves its type as it is.
 *  Returns the context's status. */
DX_API dx_status dx_name_unknown_sizes(dx_ctx *ctx, const char *const *names, const dx_type **types,
                                       size_t count);

/** Copies a format into this context. The one that was registered last is asked first. DX_ERR_ARGUMENT if it
 *  lacks a name or a call that it needs. */
DX_API dx_status dx_register_format(dx_ctx *ctx, const dx_format *format);

DX_END_DECLS
#endif
