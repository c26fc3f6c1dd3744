/* The nodes of a document that a query's Projection keeps, in one array in the document's order. An
 * element is followed by its namespaces and attributes, and then by its descendants. */
#pragma once

#include "match/existing_elements.h"
#include "xpath/plan.h"

/* An index into the tree's `nodes`. The document is 0. */
typedef uint32_t NodeId;

#define NO_NODE UINT32_MAX

/* A stretch of a tree's `text` or `strings`. */
typedef struct {
    size_t start, size;
} TreeSpan;

/* A node of the kind NODE_SUMMARY stands for some pruned siblings, and only one PlanStep sees it.
 * It has the order, name and text of the first node that the step's path reached through them. */
typedef struct {
    union {
        uint64_t bits; /* from the Projection */
        size_t count;  /* of the nodes that a summary stands for */
    };
    size_t order; /* rises through the document, and is not changed by pruning */
    TreeSpan text;
    NodeId parent, previous; /* the latter is a sibling; either may be NO_NODE */
    NodeId end;              /* past its descendants; 0 while it is open */
    uint32_t depth;
    union {
        uint32_t place; /* the index in `places`, or NO_NODE */
        uint32_t step;  /* the index of a summary's PlanStep */
    };
    uint8_t kind;        /* a NodeKind */
    uint8_t outside_key; /* an OutsideKey */
    bool has_text : 1;
    bool is_kept : 1;     /* even if it has no children in the tree */
    bool is_id : 1;       /* an attribute that id() looks at */
    bool is_selected : 1; /* a target that has not been queued yet */
    bool is_target : 1;   /* an element that was selected, or whose attribute was */
    bool is_awaited : 1;  /* its text has been asked for while it was open */
} TreeNode;

/* What only some queries need of a node. */
typedef struct {
    TreeSpan name, uri;
    ValueOrigin origin;
} NodeDetails;

/* What a Match needs of an element. */
typedef struct {
    Element element;
    TreeSpan scope; /* the namespace bindings that the query asks for */
} NodePlace;

/* A zeroed Tree is empty. */
typedef struct Tree {
    VECTOR(TreeNode) nodes;
    VECTOR(NodeDetails) details; /* one for each node, if `has_details` */
    VECTOR(NodePlace) places;
    Buffer text;       /* of elements and text nodes, which share it */
    Buffer strings;    /* everything else */
    TreeSpan last_uri; /* for the next node in that namespace to share */
    size_t next_order;
    bool has_details, has_root;
    bool has_written; /* some node has an `outside_key` */
} Tree;

/* Empties the tree. It keeps its memory only if that is little. */
void tree_clear(Tree *tree);
void tree_free(Tree *tree);

/* Check `strings.failed` afterwards. */
TreeSpan tree_add_string(Tree *tree, Slice text);
TreeSpan tree_add_uri(Tree *tree, Slice uri);

static inline size_t tree_size(const Tree *tree) {
    return tree->nodes.count * sizeof(TreeNode) + tree->details.count * sizeof(NodeDetails) +
           tree->places.count * sizeof(NodePlace) + tree->text.size + tree->strings.size;
}

static inline TreeNode *tree_node(const Tree *tree, NodeId id) {
    return &tree->nodes.items[id];
}

/* Past the descendants that the node has so far. */
static inline NodeId tree_end(const Tree *tree, NodeId id) {
    NodeId end = tree_node(tree, id)->end;
    return end ? end : (NodeId)tree->nodes.count;
}

/* Whether the node is an attribute or a namespace, and so not its parent's child. */
static inline bool node_is_in_tag(const TreeNode *node) {
    return node->kind == NODE_ATTRIBUTE || node->kind == NODE_NAMESPACE;
}

static inline bool node_shares_text(const TreeNode *node) {
    return node->kind <= NODE_TEXT;
}

/* Past the node and what stands in its start tag. */
static inline NodeId tree_content(const Tree *tree, NodeId id) {
    NodeId end = tree_end(tree, id++);
    while (id < end && node_is_in_tag(tree_node(tree, id)))
        id++;
    return id;
}

static inline Slice tree_string(const Tree *tree, TreeSpan span) {
    return buffer_part(&tree->strings, span.start, span.size);
}

/* The text so far of a node that `has_text`. */
static inline Slice tree_text(const Tree *tree, NodeId id) {
    const TreeNode *node = tree_node(tree, id);
    if (!node_shares_text(node))
        return tree_string(tree, node->text);
    return buffer_part(&tree->text, node->text.start,
                       node->end ? node->text.size : tree->text.size - node->text.start);
}

/* These two need a tree that `has_details`. */
static inline Slice tree_name(const Tree *tree, NodeId id) {
    return tree_string(tree, tree->details.items[id].name);
}

static inline Slice tree_uri(const Tree *tree, NodeId id) {
    return tree_string(tree, tree->details.items[id].uri);
}

/* Only for an element that may be a target. */
static inline NodePlace *tree_place(const Tree *tree, NodeId id) {
    return &tree->places.items[tree_node(tree, id)->place];
}

/* ---- Axes. Each function gives NO_NODE when the tree has no more nodes on the axis. ---- */

/* The node after `id` on an axis from `context`, in the axis's own direction. */
NodeId tree_axis_next(const Tree *tree, Axis axis, NodeId context, NodeId id);
NodeId tree_axis_first(const Tree *tree, Axis axis, NodeId context);

#define FOR_AXIS(id, tree, axis, context)                                                          \
    for (NodeId id = tree_axis_first(tree, axis, context); id != NO_NODE;                          \
         id = tree_axis_next(tree, axis, context, id))

/* For an axis that goes sideways, the node whose children or descendants it runs through from
 * `context`. NO_NODE for other axes, and if it is sure to be empty. */
static inline NodeId tree_sideways_anchor(const Tree *tree, Axis axis, NodeId context) {
    const TreeNode *node = tree_node(tree, context);
    if (axis_is_among_siblings(axis))
        return node_is_in_tag(node) ? NO_NODE : node->parent;
    return context && (axis == AXIS_FOLLOWING || axis == AXIS_PRECEDING) ? 0 : NO_NODE;
}

/* Whether the rest of the document may bring nodes that `step` reaches from `context`. */
bool tree_axis_may_grow(const Tree *tree, const PlanStep *step, NodeId context);
