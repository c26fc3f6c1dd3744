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
    const Branch *outer;
    size_t outer_start;
    bool lost_text; /* children were removed, so the branches' offsets in the text are wrong */
} Grove;

/* Has the XPath of a unit start from the tree's current node. */
void grove_mark(Grove *grove, size_t unit);

/* Adds what the finished tree holds to `queue`, counts it in `tallies`, and closes the tree.
 * Errors have no place. */
bool grove_harvest(Grove *grove, Queue *queue, Tally *tallies, const Limits *limits, Error *error);

void grove_clear(Grove *grove);
void grove_free(Grove *grove);
