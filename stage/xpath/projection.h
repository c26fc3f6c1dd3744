/* A Projection says which nodes of a document a query can reach, so that only those are stored.
 *
 * It is a set of patterns: paths down from the document, with no predicates. Each has a bit, and a
 * node's bits follow from its name and its parent's bits. */
#pragma once

#include "xpath/node_test.h"

#include <stdint.h>

typedef struct {
    size_t from; /* the index of the pattern that this one extends */
    Axis axis;   /* one that goes down, or self */
    const Step *test;
    uint64_t bit, from_bit;
    size_t depth; /* the least that a node of this pattern has */
} Pattern;

/* Indexes of patterns. Every node that some expression can reach fits one of them. */
typedef struct {
    size_t *items;
    size_t count;
} PatternSet;

/* The test node(), for steps and patterns that no XPath spells. */
extern const Step any_node_step;

/* The bit that every node has. */
#define ANY_NODE ((uint64_t)1 << 63)

typedef struct {
    Arena *arena;
    VECTOR(Pattern) patterns; /* the first is the document's */
    bool keeps_all;           /* every node is stored, with all bits */
    bool shares_bits;         /* a bit does not prove that a node fits a pattern */
    bool failed;              /* memory ran out */

    /* The bits of the nodes of which something is stored. */
    uint64_t kept;       /* the node, even if nothing inside it is */
    uint64_t texts;      /* its text */
    uint64_t outer_text; /* its text, also for the sake of a later target */
    uint64_t placed;     /* its offsets */

    /* The bits of the elements whose attributes, namespaces, or text and comments can have bits. */
    uint64_t with_attributes, with_namespaces, with_leaves, above_leaves;
} Projection;

/* Returns the set of the document's pattern. */
PatternSet projection_init(Projection *projection, Arena *arena);

/* Call this after the last change. */
void projection_finish(Projection *projection);
void projection_free(Projection *projection);

/* What `test` reaches along `axis` from the nodes of `from`. */
PatternSet projection_step(Projection *projection, PatternSet from, Axis axis, const Step *test);
PatternSet projection_parents(Projection *projection, PatternSet of);
PatternSet projection_union(Projection *projection, PatternSet a, PatternSet b);

/* The elements that are the nodes of `of`, or that have those nodes as attributes. */
PatternSet projection_elements(Projection *projection, PatternSet of);

uint64_t projection_bits(const Projection *projection, PatternSet set);

/* Appends a pattern as a path. */
void projection_describe(const Projection *projection, size_t pattern, Buffer *out);

/* The bits of an element or of the document, and those together with its ancestors' bits. */
typedef struct {
    uint64_t own, inherited;
} NodeBits;

static inline uint64_t projection_classify(const Projection *projection, NodeBits parent,
                                           const NodeName *node) {
    if (projection->keeps_all)
        return UINT64_MAX;
    uint64_t own = ANY_NODE | (node->kind == NODE_DOCUMENT);
    bool is_child = node->kind < NODE_ATTRIBUTE;
    uint64_t above = is_child ? parent.inherited : 0;
    Axis from_parent = node->kind == NODE_ATTRIBUTE ? AXIS_ATTRIBUTE : AXIS_NAMESPACE;
    from_parent = is_child ? AXIS_CHILD : from_parent;
    const Pattern *end = projection->patterns.items + projection->patterns.count;
    for (const Pattern *pattern = projection->patterns.items + 1; pattern < end; pattern++) {
        uint64_t from = pattern->axis == from_parent ? parent.own : 0;
        if (pattern->axis == AXIS_DESCENDANT || pattern->axis == AXIS_DESCENDANT_OR_SELF)
            from = above;
        if (pattern->axis == AXIS_SELF || pattern->axis == AXIS_DESCENDANT_OR_SELF)
            from |= own;
        if ((from & pattern->from_bit) && step_takes_node(pattern->test, node))
            own |= pattern->bit;
    }
    return own;
}
