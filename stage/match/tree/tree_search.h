/* Finds the targets of a query that has a Plan. Events only add to a Tree. From time to time, the
 * elements that were added are tested in the document's order, up to the first that is undecided.
 * The targets among them go to a MatchQueue, and the tree is pruned. */
#pragma once

#include "match/path_hints.h"
#include "match/tree/prune.h"

/* The latest long value that one part put in the queue, for the next target to share. */
typedef struct {
    Slice source; /* in the tree; or empty */
    QueuedText copy;
} SharedValue;

typedef struct {
    TreeBuilder builder;
    Evaluator evaluator; /* whose `tested` is the first node that has not been tested */
    Pruner pruner;
    size_t branch;       /* the first of the Plan's that the node `tested` has not been tested on */
    NodeId queued;       /* the targets before this node have gone to the queue */
    size_t next_place;   /* the index of the first NodePlace from that node on */
    SharedValue *shared; /* for each part, and then for the target's own value */

    /* As of the latest pruning, or of the latest search that could prune nothing. */
    NodeId pruned_at;
    size_t pruned_offset;
    size_t searched_size, searched_offset;
    bool has_more; /* the latest search stopped only because the queue had enough for now */
} TreeSearch;

/* What one search needs from the Selector. */
typedef struct {
    MatchQueue *queue;
    TargetStats *target_stats;
    size_t offset; /* of the latest start tag */
    size_t hold;
    bool is_urgent; /* no more can be held */
} SearchRound;

/* These two are false if memory ran out. `search` must not move. Free it even if the first fails.
 * `listeners` is the Selector's count of all that wants its text events. */
bool tree_search_init(TreeSearch *search, const Query *query, const Addresses *addresses,
                      size_t *listeners);
bool tree_search_reset(TreeSearch *search);
void tree_search_free(TreeSearch *search);

/* Ends the innermost open element, as tree_builder_end does. */
static inline void tree_search_end(TreeSearch *search, size_t serial, size_t end_tag, size_t end) {
    tree_builder_end(&search->builder, serial, end_tag, end);
    const Tree *tree = &search->builder.tree;
    if (search->evaluator.tested < tree->nodes.count)
        return;
    /* The element may have been taken out. */
    search->evaluator.tested = (NodeId)tree->nodes.count;
    search->branch = 0;
    search->queued = (NodeId)smaller(search->queued, tree->nodes.count);
    search->pruned_at = (NodeId)smaller(search->pruned_at, tree->nodes.count);
    search->next_place = smaller(search->next_place, tree->places.count);
}

typedef enum {
    SEARCH_DONE,
    SEARCH_NO_MEMORY,
    SEARCH_REFUSED /* by the query's `take_node` */
} SearchResult;

/* Queues the next targets that are decided. Call it again while `has_more` is set. */
SearchResult tree_search_run(TreeSearch *search, const SearchRound *round);

/* The offset of the first element that may still become a match; SIZE_MAX if there is none. */
static inline size_t tree_search_oldest_needed(const TreeSearch *search) {
    const Tree *tree = &search->builder.tree;
    if (search->queued == 0 && search->evaluator.plan->needs_document && tree->nodes.count)
        return 0;
    return search->next_place < tree->places.count
               ? tree->places.items[search->next_place].element.start
               : SIZE_MAX;
}

/* ---- tree_match.c ---- */

/* Adds a match for `target`, which is `element` or its attribute. Nothing is added unless the
 * result is TRUTH_YES: TRUTH_UNDECIDED says that a part is not known yet, and TRUTH_NO that memory
 * ran out. `text_mark` is where the queue's text ended when `shared` was last emptied. */
Truth tree_match_add(TreeSearch *search, const SearchRound *round, NodeId element, NodeId target,
                     size_t text_mark);
