/* Evaluates a query that does not stream, by running libxml2's XPath on one tree at a time. */
#pragma once

#include "match/path_hints.h"
#include "match/subtree/build.h"

#include <libxml/xpath.h>

/* Each run compiles its own XPaths, because libxml2 writes to them. */
typedef struct {
    const Query *query;
    const Addresses *addresses;
    bool keeps_exponents; /* numbers are spelt as the keys in a compiled table of format 1 */
    Tree tree;
    VECTOR(struct Start) starts;
    VECTOR(struct Selected) selected;
    xmlXPathContext *context;
    VECTOR(xmlXPathCompExpr *) compiled; /* ordered by xpath_at in evaluate.c */
    /* The last element whose text was copied, and where to. Its descendants share that copy. */
    const NodeOffsets *outer;
    size_t outer_start;
    bool lost_text; /* children were removed, so the text offsets in NodeOffsets are wrong */
} SubtreeEvaluator;

static inline void subtree_init(SubtreeEvaluator *subtree, const Query *query,
                                const Addresses *addresses) {
    *subtree = (SubtreeEvaluator){.query = query, .addresses = addresses};
}

/* Has the query's SubtreeQuery `index` start from the tree's current node. */
void subtree_add_start(SubtreeEvaluator *subtree, size_t index);

/* Adds what the finished tree holds to `queue`, counts it in `target_stats`, and closes the tree.
 * Errors have no place. */
bool subtree_evaluate(SubtreeEvaluator *subtree, MatchQueue *queue, TargetStats *target_stats,
                      const Limits *limits, Error *error);

void subtree_clear(SubtreeEvaluator *subtree);
void subtree_free(SubtreeEvaluator *subtree);
