/* Answering a query that does not stream: its trees, one at a time, and libxml2's XPath on them. */
#pragma once

#include "match/path_hints.h"
#include "match/subtree/build.h"

#include <libxml/xpath.h>

/* Zero it, and set `query`. Compiled XPaths are not shared, because libxml2 writes to them. */
typedef struct {
    const Query *query;
    Tree tree;
    VECTOR(struct Start) starts;
    VECTOR(struct Selected) selected;
    xmlXPathContext *context;
    VECTOR(xmlXPathCompExpr *) compiled; /* the units', then the parts' */
    /* The last element whose text was copied, and where to. Those inside it share that copy. */
    const NodeOffsets *outer;
    size_t outer_start;
    bool lost_text; /* children were removed, so the branches' offsets in the text are wrong */
} SubtreeEvaluator;

/* Has the XPath of a unit start from the tree's current node. */
void subtree_add_start(SubtreeEvaluator *subtree, size_t subtree_query);

/* Adds what the finished tree holds to `queue`, counts it in `target_stats`, and closes the tree.
 * Errors have no place. */
bool subtree_evaluate(SubtreeEvaluator *subtree, MatchQueue *queue, TargetStats *target_stats,
                      const Limits *limits, Error *error);

void subtree_clear(SubtreeEvaluator *subtree);
void subtree_free(SubtreeEvaluator *subtree);
