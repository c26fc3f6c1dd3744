/* Takes out of a Tree what lies before the earliest undecided target, so that memory does not grow
 * with the document. What a Plan's steps may still ask about those nodes stays: mostly as one
 * summary for each step and each run of siblings, and otherwise as the nodes themselves. */
#pragma once

#include "match/tree/evaluator.h"
#include "match/tree/tree_builder.h"

/* What is known of the pruned siblings so far, for one of the Plan's `retaining` steps. */
typedef struct {
    NodeSummary run;    /* of those that have not been written as a summary yet */
    NodeSummary latest; /* of the sibling in hand */
    NodeId nearest;     /* for RETAIN_NEAREST: the first sibling that must stay */
} Retained;

/* A zeroed Pruner is ready. It keeps only memory from one call to the next. */
typedef struct {
    Tree spare;
    VECTOR(Retained) retained;
    VECTOR(NodeId) latest; /* by depth: the last child of any parent that was copied */
} Pruner;

/* Prunes the nodes before `*cursor`, and moves `*cursor` with its node. An open element before it
 * keeps its text only for later targets, and past `max_text` bytes only if one has asked for it.
 * The XmlBases that stay are needed until `offset`. False if memory ran out. */
bool tree_prune(Pruner *pruner, TreeBuilder *builder, Evaluator *evaluator, NodeId *cursor,
                size_t max_text, size_t offset);

void pruner_free(Pruner *pruner);
