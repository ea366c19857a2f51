/* Protobuf from text, for writing ONNX models in tables of cases, malformed ones too.
 *
 * A field is its number, then `:7` for a varint, `~0.5` for a float, `'text'`, `<0a ff>` for bytes, or
 * `{...}` for a message. The macros spell the messages of onnx.proto in that way. */
#ifndef TESTS_ONNX_TEXT_H
#define TESTS_ONNX_TEXT_H

#include "dimexpr/buffer.h"

#include <dimexpr/onnx.h>

typedef struct encoded {
    const char *bytes;
    size_t size;
} encoded;

void append_varint(dxi_buffer *out, uint64_t value);

/* The context owns the bytes. */
encoded encode_protobuf(dx_ctx *ctx, const char *text);

/* Returns the model with the graph's types, in bytes that the context owns. */
encoded annotated_bytes(dx_onnx *model, dx_graph *graph);

/* Likewise with the rewrite's graph. Returns no bytes if it has none. */
encoded rewritten_bytes(dx_model *model, const dx_rewrite *rewrite);

#define OPSET(domain, version) "8{1'" domain "' 2:" #version "}"
#define MODEL_AT(version, graph) "1:10 7{" graph "}" OPSET("", version)
#define MODEL(graph) MODEL_AT(18, graph)
#define FUNCTION(name, parts) "25{1'" name "' 10'local'" parts "}"
#define PARAMETER(name) "4'" name "'"
#define RESULT(name) "5'" name "'"
#define STATEMENT(op, parts) "7{4'" op "'" parts "}"

#define SIZE(size) "1{1:" #size "}"
#define NAMED(name) "1{2'" name "'}"
#define UNNAMED "1{}"
#define FLOATS(dims) "1{1:1 2{" dims "}}"
#define BOOLEAN "1{1:9 2{}}"
#define INPUT(name, type) "11{1'" name "' 2{" type "}}"
#define OUTPUT(name) "12{1'" name "'}"
#define DECLARE(name, type) "13{1'" name "' 2{" type "}}"
#define INITIALIZER(name, parts) "5{8'" name "'" parts "}"

#define NODE(op, parts) "1{4'" op "'" parts "}"
#define IN(name) "1'" name "'"
#define OUT(name) "2'" name "'"
#define CALLED(name) "3'" name "'"
#define LOCAL "7'local'"
#define INT_ATTRIBUTE(name, value) "5{1'" name "' 3:" #value " 20:2}"
#define GRAPH_ATTRIBUTE(name, graph) "5{1'" name "' 6{" graph "} 20:5}"
#define REFERENCE(name, outer) "5{1'" name "' 21'" outer "' 20:2}"

#endif
