/* The new graph while it is being decided. Unlike a dx_graph it can take a node in the middle, and lose one.
 */
#ifndef DXI_REWRITE_DRAFT_H
#define DXI_REWRITE_DRAFT_H

#include "infer/graph/graph_internal.h"

typedef struct dxi_draft_node dxi_draft_node;
typedef struct dxi_draft_body dxi_draft_body;

typedef struct dxi_draft_value {
    const dx_value *original; /* That it stands for, or NULL. */
    const dx_type *type;
    dxi_draft_node *producer;
    dxi_draft_body *body;
    const char *name;
    const dx_value *built; /* In the graph that was last built from the draft. */
    bool is_constant, is_live;
} dxi_draft_value;

typedef DXI_LIST(dxi_draft_value *) dxi_draft_values;

/* Of a new node. A list has `items`, and one integer has none. */
typedef struct dxi_draft_attr {
    const char *name; /* Static. NULL if there is none. */
    int64_t integer;
    dx_ints list;
} dxi_draft_attr;

struct dxi_draft_node {
    dxi_draft_node *next;
    dxi_draft_body *body;
    const dx_node *original;         /* That it stands for, or NULL. */
    DXI_LIST(const dx_node *) twins; /* The others that it stands for. */
    bool is_copy; /* It has the original's operator and attributes, and not the next two. */
    const char *op;
    dxi_draft_attr attrs[2];
    const char *name;
    dxi_draft_value **inputs; /* NULL for an omitted one. */
    dxi_draft_value *outputs;
    const dx_type *const *types; /* Of the outputs, while it is added. NULL if they are the original's. */
    size_t input_count, output_count;
    DXI_LIST(dxi_draft_body *) bodies;
    bool is_unique; /* No equal node may take its place. */
    bool must_stay, is_live;
};

/* The top level, a body, or a call that is not inlined. */
struct dxi_draft_body {
    const dx_subgraph *original;
    dxi_draft_body *parent;
    dxi_draft_node *first, *last;
    dxi_draft_values inputs, constants, outputs;
    dxi_map constant_of_type;
    bool is_open; /* Its values can be seen from where nodes are now added. */
};

/* Puts a node after another of its body, or first if that is NULL. */
void dxi_insert_draft_node(dxi_draft_node *node, dxi_draft_node *after);

/* Takes out the nodes and constants that no output needs, but for the nodes that must stay. */
void dxi_prune_draft(dxi_draft_body *top, dxi_arena *arena);

/* names.c. Gives each value and node its original's name, or a new one where that would clash. */
void dxi_name_draft(dxi_draft_body *top, dxi_arena *arena);

/* build.c. Adds the draft to a graph that has no inputs yet, and so infers it. New nodes get that version. */
void dxi_build_draft(dxi_draft_body *top, int64_t version, dx_graph *graph);

#endif
