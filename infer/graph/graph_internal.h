/* The inside of a graph, for inference and for the passes. */
#ifndef DXI_GRAPH_INTERNAL_H
#define DXI_GRAPH_INTERNAL_H

#include "dimexpr/expr_internal.h"
#include "infer/type/type_internal.h"

#include <dimexpr/internal.h>

struct dx_value {
    const char *name;
    const dx_type *type;
    /* If its shape is left to a file's declaration, the type before later nodes told more; else NULL. */
    const dx_type *as_declared;
    const dx_type *declared; /* What a file declares of it, if that is neither taken nor contradicted. */
    dx_node *producer;
    const dx_subgraph *parent; /* NULL until its node is complete. */
    const void *source;
    dx_use *first_use, *last_use;
    const dx_expr *nonzero_count; /* The fresh size that a node has given that number, or NULL. */
    uint32_t id;   /* Counts up from 0 over the values of all subgraphs, and is below `value_ids`. */
    uint8_t marks; /* As for dxi_value_mark(). */
    bool is_input; /* Of the top level. */
    bool is_constant;
    bool has_default; /* It is an input that need not be given. */
    bool is_data;     /* Its elements may depend on those of an input, and not only on sizes and constants. */
    bool opaque;      /* What is unknown of it comes from an operator with no rule. */
    bool omitted;     /* An output with an empty name. It is not listed. */
};

struct dx_use {
    dx_use *next;
    union {
        const dx_node *node;
        const dx_subgraph *subgraph; /* If it is an output. */
    };
    uint32_t index;
    bool is_output;
};

typedef struct dxi_body {
    const char *name;
    dx_body *call;
    void *payload;
    const char *const *argument_names; /* May be NULL. */
    size_t argument_count, result_count;
    bool is_always_built;
} dxi_body;

typedef struct dxi_attr {
    struct dxi_attr *next; /* The one that was set before it. */
    const char *name;
    dx_attr_kind kind;
    uint32_t count;
    union {
        int64_t integer;
        double real;
        const char *string;
        const void *data; /* The list, type or dxi_body. */
    };
} dxi_attr;

typedef struct dxi_existence dxi_existence; /* See existence.h. */

/* A step of a node's rule. See dx_step_new(). */
typedef struct dxi_step {
    struct dxi_step *previous;
    dx_node *node;
    const dx_expr *condition; /* The case in which the rule takes it, or NULL for all. */
} dxi_step;

struct dx_node {
    dx_graph *graph;
    const char *name, *op;
    const char *written_op, *location; /* As for dx_node_set_origin(). */
    dx_node *whole;                    /* Of a step, the listed node that it is part of; else NULL. */
    dxi_step *last_step;               /* Of a listed node, with the steps of its steps. */
    struct dxi_operator *definition;
    const dx_subgraph *parent;
    dx_subgraph *last_subgraph; /* Of its own. */
    const void *source;
    int64_t version;
    const dx_value **inputs;
    dx_value *outputs;
    dxi_attr *attrs;
    const dx_expr *multiply_adds; /* What its rule has stated, or NULL. */
    uint32_t input_count, output_count;
    uint32_t index;        /* Its place among its parent's nodes. */
    uint32_t open_trials;  /* When it was started. */
    uint32_t premises_end; /* How many premises the graph had once it was inferred. */
    uint16_t existence;    /* Counts from 1 in the graph's `existences`. 0 is the empty set. */
    bool inferred, has_body, has_builtin_rule;
    bool has_requirement; /* It was the first to need something that may not hold. */
    bool is_unchecked;    /* It has an error, or may fail for a cause that no requirement states. */
    bool asked_runtime;   /* Its rule has asked which runtime to follow. */
    bool has_read_graph;  /* Its rule has looked past the types of its inputs, at a node or a value. */
    bool is_fragile;      /* As for dxi_node_is_fragile(), wherever it stands. */
};

typedef DXI_LIST(dx_value *) dxi_value_list;

typedef enum dxi_premise_kind {
    DXI_ASSUMED,  /* By the user. */
    DXI_REQUIRED, /* By a node. */
    DXI_GIVEN     /* A bound of a fresh symbol, or what holds where a body runs. */
} dxi_premise_kind;

/* One of the graph's facts, as it was stated. */
typedef struct dxi_premise {
    dxi_premise_kind kind;
    const dx_expr *condition;
    const dx_node *node;
    const char *reason;
} dxi_premise;

/* What holds only inside one body. */
typedef struct dxi_local_facts {
    const dxi_premise *premises;
    dx_requirement *requirements; /* Those of the premises that users see. */
    size_t first_premise;         /* The place that the first of them had among the graph's. */
    size_t premise_count, requirement_count;
} dxi_local_facts;

struct dx_subgraph {
    const dx_graph *graph;
    dx_node *owner;
    dx_subgraph *previous; /* Of the same owner. */
    const dxi_body *body;  /* NULL for a call and for the top level. */
    const dx_expr *condition, *trips, *iteration;
    dxi_value_list inputs, outputs, values;
    DXI_LIST(dx_node *) nodes;
    dxi_local_facts *facts; /* NULL unless it has requirements of its own. */
    size_t index;
    bool is_open, is_inferred;
    bool checks_dtypes; /* It is not inferred, but dtypes flow through it. No such subgraph stays listed. */
    bool is_built_once; /* It is a branch of an If, and so are those around it. */
    bool fails;         /* A node in it can never run. */
    bool never_runs;    /* Finishing has shown that, of it or of one around it. */
};

/* Returns whether it was inferred, and is not known never to run. */
static inline bool dxi_may_run(const dx_subgraph *subgraph)
{
    return subgraph->is_inferred && !subgraph->never_runs;
}

/* What is on record of a fresh symbol. A NULL field is none. */
typedef struct dxi_origin {
    const dx_expr *symbol, *min, *max;
    const dx_node *maker; /* Whose rule said that contents decide it. */
} dxi_origin;

/* A use that a rollback may take back, and the one that came before it. */
typedef struct dxi_recent_use {
    dx_value *value;
    dx_use *previous;
} dxi_recent_use;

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
    uint32_t value_ids;
    size_t values, inputs, outputs, nodes; /* Of the subgraph that is open. */
    size_t subgraphs, recent_uses, origins, premises, requirements, caveats, diagnostics, refinements,
        fact_scopes;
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
    bool reads_external, is_read_only; /* As for dxi_graph_set_file(). */
    dx_runtime runtime;
    unsigned distrusts;  /* As for dxi_graph_distrust(). */
    bool is_conditional; /* A type may rest on an assumption, a default, a requirement or the runtime. */
    size_t failed_runs;  /* Of bodies, those that were discarded too. */
    const char *path;    /* As for dxi_graph_set_file(). */
    const struct dxi_overrides *overrides; /* See inputs.h. NULL if there are none. */
    DXI_LIST(dxi_existence *) existences;
    dxi_expr_list existence_requirements;
    dx_element_reader *read_elements; /* May be NULL. */
    void *reader_payload;

    dx_subgraph top;
    dx_subgraph *open; /* The innermost one that is being built. */
    DXI_LIST(dx_subgraph *) subgraphs;
    uint32_t value_ids;

    dx_facts *facts;
    uint64_t epoch; /* Changes whenever the facts may have. */
    size_t fact_scopes;
    DXI_LIST(dxi_premise) premises;
    DXI_LIST(dxi_origin) origins;
    DXI_LIST(dx_requirement) requirements; /* Those that users see. */
    DXI_LIST(dx_caveat) caveats;
    DXI_LIST(dx_diagnostic) diagnostics;

    DXI_LIST(dxi_scope) trials;
    size_t outer_trials; /* Those that were open when the innermost body began. */
    DXI_LIST(dxi_refinement) refinements;
    DXI_LIST(dxi_recent_use) recent_uses;
    const dx_node *running; /* The innermost node whose rule is running. */
    size_t nesting, inner_nodes, uninferred_nodes;
    size_t outer_diagnostics; /* Those before the outermost node that is being inferred. */
    dxi_budget budget;

    size_t formula_nodes;            /* Of all the distinct formulas in its types. */
    uint32_t newest_formula;         /* The id of the last that was counted. */
    const dx_expr *past_quota_since; /* The formula that made them too many, or NULL. */

    bool is_replay; /* It exists to explain another graph's error. Its requirements are not facts. */
    size_t replays;

    dxi_map input_symbols; /* A set. */
    dxi_map named_symbols; /* The set of those that the user assumes something of, or binds. */
    dxi_map stand_ins;     /* From a formula that grew too large to its symbol. */
    dxi_map causes;        /* From what a warning is about to its dxi_cause. */
    dxi_cause *last_cause;

    dxi_table cached_rules; /* See driver/rule_cache.h. */
};

/* Returns the node's name, or its operator if it has none. */
static inline const char *dxi_node_label(const dx_node *node)
{
    return *node->name ? node->name : dx_node_written_op(node);
}

/* Returns the node that the graph lists: this one, unless it is a step. Accepts NULL. */
static inline const dx_node *dxi_listed_node(const dx_node *node)
{
    return node && node->whole ? node->whole : node;
}

/* Fills in a value and lists it in the open subgraph, unless it is omitted. */
void dxi_list_value(dx_graph *graph, dx_value *value, const char *name, const dx_type *type);

/* Returns a new value with no producer in the open subgraph, or NULL on failure. */
dx_value *dxi_new_source(dx_graph *graph, const char *name, const dx_type *type);

/* Returns the attribute of that name that was set last, or NULL. */
const dxi_attr *dxi_find_attr(const dx_node *node, const char *name);

/* Returns whether nodes are now added to a body or a call. */
static inline bool dxi_is_nested(const dx_graph *graph)
{
    return graph->open != &graph->top;
}

/* Returns whether the context is usable, and fails it in a body or a call. Accepts NULL. */
bool dxi_at_top_level(dx_graph *graph);

/* Returns whether the node is one of that built-in operator. Accepts NULL. */
bool dxi_is_builtin(const dx_node *node, const char *op);

/* Makes a program read the shapes of the graph's inputs, and adds their symbols to `readable`. */
void dxi_read_inputs_in_program(const dx_graph *graph, dx_program_builder *builder, dxi_map *readable);

/* Makes a program check the assumptions and requirements whose symbols are all in `readable`. */
void dxi_require_in_program(const dx_graph *graph, dx_program_builder *builder, const dxi_map *readable);

#endif
