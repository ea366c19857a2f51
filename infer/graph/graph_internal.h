/* The inside of a graph, for readers of file formats and for analyses of a finished graph. */
#ifndef DXI_GRAPH_INTERNAL_H
#define DXI_GRAPH_INTERNAL_H

#include "dimexpr/expr_internal.h"
#include "infer/type/type_internal.h"

#include <dimexpr/graph.h>

struct dx_value {
    const char *name;
    const dx_type *type;
    /* If its shape is left to a file's declaration, the type before later nodes told more; else NULL. */
    const dx_type *as_declared;
    dx_node *producer;
    const dx_expr *nonzero_count; /* The fresh size that a node has given that number, or NULL. */
    uint32_t id;   /* Counts up from 0 over all values, listed or not, and is below `value_ids`. */
    bool is_input; /* With no producer and not an input, it is a constant. */
    bool opaque;   /* What is unknown of it comes from an operator with no rule. */
    bool omitted;  /* An output with an empty name. It is not listed. */
};

typedef enum dxi_attr_kind {
    DXI_ATTR_INT,
    DXI_ATTR_INTS,
    DXI_ATTR_FLOAT,
    DXI_ATTR_FLOATS,
    DXI_ATTR_STRING,
    DXI_ATTR_STRINGS,
    DXI_ATTR_EXPRS,
    DXI_ATTR_TYPE,
    DXI_ATTR_BODY
} dxi_attr_kind;

typedef struct dxi_body {
    dx_body *call;
    void *payload;
    size_t argument_count, result_count;
} dxi_body;

typedef struct dxi_attr {
    struct dxi_attr *next;
    const char *name;
    dxi_attr_kind kind;
    uint32_t count;
    union {
        int64_t integer;
        double real;
        const void *data; /* The list, string, type or dxi_body. */
    };
} dxi_attr;

struct dx_node {
    dx_graph *graph;
    const char *name, *op;
    struct dxi_operator *definition;
    const dx_node *parent; /* The node in whose body or call it stands, or NULL. */
    int64_t version;
    const dx_value **inputs;
    dx_value *outputs;
    dxi_attr *attrs;
    uint32_t input_count, output_count;
    uint32_t index;       /* Its place among the listed nodes, or its outermost parent's. */
    uint32_t open_trials; /* When it was started. */
    bool inferred;
};

typedef DXI_LIST(dx_value *) dxi_value_list;

typedef enum dxi_premise_kind {
    DXI_ASSUMED,  /* By the user. */
    DXI_REQUIRED, /* By a node. */
    DXI_DEFINING  /* What always holds of fresh symbols. */
} dxi_premise_kind;

/* One of the graph's facts, as it was stated. */
typedef struct dxi_premise {
    dxi_premise_kind kind;
    const dx_expr *condition;
    const dx_node *node;
    const char *reason;
} dxi_premise;

/* What was known of a value before a later node gave it fresh symbols. */
typedef struct dxi_refinement {
    dx_value *value;
    const dx_type *type;
    const dx_expr *nonzero_count;
} dxi_refinement;

/* Something that has been warned of. It no longer stands once its warning is rolled back. */
typedef struct dxi_cause {
    struct dxi_cause *previous;
    bool stands;
} dxi_cause;

/* A state of the graph to go back to. */
typedef struct dxi_scope {
    dxi_mark arena;
    dxi_cause *last_cause;
    size_t values, inputs, outputs, nodes, premises, requirements, diagnostics, refinements, fact_scopes;
} dxi_scope;

/* Steps against DX_LIMIT_GRAPH_STEPS. */
typedef struct dxi_budget {
    size_t debt, since;
    bool is_running; /* The context's past steps beyond `since` are the graph's too. */
} dxi_budget;

struct dx_graph {
    dxi_owned owned;
    dx_ctx *ctx;
    dxi_arena arena;   /* Nodes, values and messages. A rollback rewinds it. */
    dxi_arena lists;   /* The lists and tables below. */
    dxi_arena scratch; /* Lasts until the innermost rule returns. */

    /* While this is set, names, operators and string attributes are not copied, so they must last
     * as long as the graph. */
    bool borrows_text;

    dxi_value_list values, inputs, outputs;
    DXI_LIST(dx_node *) nodes;
    uint32_t value_ids;

    dx_facts *facts;
    uint64_t epoch; /* Changes whenever the facts may have. */
    size_t fact_scopes;
    DXI_LIST(dxi_premise) premises;
    DXI_LIST(dx_requirement) requirements; /* Those that users see. */
    DXI_LIST(dx_diagnostic) diagnostics;

    DXI_LIST(dxi_scope) trials;
    size_t outer_trials; /* Those that were open when the innermost body began. */
    DXI_LIST(dxi_refinement) refinements;
    const dx_node *parent;  /* The node whose body or call is being added. */
    const dx_node *running; /* The innermost node whose rule is running. */
    size_t nesting, inner_nodes;
    size_t outer_diagnostics; /* Those before the outermost node that is being inferred. */
    dxi_budget budget;

    size_t formula_nodes;            /* Of all the distinct formulas in its types. */
    uint32_t newest_formula;         /* The id of the last that was counted. */
    const dx_expr *past_quota_since; /* The formula that made them too many, or NULL. */

    bool is_replay; /* It exists to explain another graph's error. Its requirements are not facts. */
    size_t replays;

    dxi_map input_symbols; /* A set. */
    dxi_map stand_ins;     /* From a formula that grew too large to its symbol. */
    dxi_map staircases;    /* From a formula to its guess by dxi_as_one_quotient(). */
    dxi_map causes;        /* From what a warning is about to its dxi_cause. */
    dxi_cause *last_cause;
};

/* Returns the node's name, or its operator if it has none. */
static inline const char *dxi_node_label(const dx_node *node)
{
    return *node->name ? node->name : node->op;
}

/* Returns a node with no definition, or NULL on failure. `op` must last as long as the graph. */
dx_node *dxi_new_node(dx_graph *graph, const char *op, const dx_value *const *inputs, size_t count);

/* Fills in a value and lists it, unless it is omitted or stands in a body. */
void dxi_list_value(dx_graph *graph, dx_value *value, const char *name, const dx_type *type);

/* Returns the attribute of that name that was set last, or NULL. */
const dxi_attr *dxi_find_attr(const dx_node *node, const char *name);

static inline bool dxi_has_body(const dx_node *node)
{
    for (const dxi_attr *attr = node->attrs; attr; attr = attr->next)
        if (attr->kind == DXI_ATTR_BODY)
            return true;
    return false;
}

/* Makes a program check the assumptions and requirements whose symbols are all in `readable`. */
void dxi_require_in_program(const dx_graph *graph, dx_program_builder *builder, const dxi_map *readable);

/* Checks what a file declares of a node's output, right after dx_node_infer(). A contradiction is a
 * warning. What is unknown because an operator has no rule is taken from the declaration. A NULL dim
 * claims nothing, and neither does a symbol that no input of the graph has. */
void dxi_graph_declare(dx_graph *graph, const dx_value *value, const dx_type *declared);

/* In place of dx_node_infer(), inlines a function. Nodes and values that are added between the two
 * calls are not listed and have `node` as their parent. Leaving adds `node`, with outputs that have
 * the types of `results`, where NULL is unknown. Entering fails the context past
 * DX_LIMIT_GRAPH_NESTING, and inner nodes count against DX_LIMIT_NODES. Leave only if it gave DX_OK. */
dx_status dxi_node_enter_call(dx_node *node);
dx_status dxi_node_leave_call(dx_node *node, const dx_value *const *results, const char *const *names,
                              size_t count);

/* In place of dx_node_infer(), adds a node whose fault the caller has reported. Its outputs are
 * unknown and cause no further diagnostics. */
void dxi_node_abandon(dx_node *node, const char *const *names, size_t count);

#endif
