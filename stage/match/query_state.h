/* One query's progress through one document. Only the finder calls the functions here. */
#pragma once

#include "match/existing_elements.h"
#include "match/path_matcher.h"
#include "match/subtree/evaluate.h"

typedef struct {
    const Query *query;
    MatchQueue queue;
    TargetStats *target_stats; /* one for each target */
    size_t target_count;

    size_t open_values;             /* how many are gathering the document's text */
    size_t *all_open_values;        /* the finder's count of them */
    ExistingList *existing;         /* NULL unless existing elements are tracked for this query */
    size_t child_text, child_nodes; /* where the queue's ends were at the latest start tag */
    SubtreeEvaluator subtree;
    size_t tree_depth, tree_start; /* of the element whose tree is being built */
} QueryState;

enum { THE_TARGET = -1 };

/* Something that ends with the element at `depth`: a target, or the value of one of its parts. */
typedef struct {
    QueryState *state;
    size_t depth, number;
    ptrdiff_t part; /* or THE_TARGET */
    size_t node;    /* the number of the part's node */
} Ending;

typedef VECTOR(Ending) Endings;

/* The element being opened, and what a search may add to because of it. */
typedef struct {
    TagContext tag_context;
    size_t serial, parent;
    PathMatcher *matcher;
    Endings *endings;
} Opening;

/* All of these that return bool are false if memory ran out. */
bool query_state_init(QueryState *state, const Query *query);
bool query_state_reset(QueryState *state, PathMatcher *matcher);
void query_state_free(QueryState *state);

/* A node of the element being opened is given by its rank: 0 for the element itself, and from 1
 * for its attributes. Targets must come in that order, once each. */
bool query_state_add_target(QueryState *state, const Opening *opening, size_t rank);

/* Adds the node to a part of the target `number`, unless that has all that it wants. */
bool query_state_fill_part(QueryState *state, const Opening *opening, size_t number, size_t part,
                           size_t rank);

/* `serial` is that of the latest element to have started. */
void query_state_end(const Ending *ending, size_t serial, size_t end_tag, size_t end);

/* Takes the element that has just ended, which has no child element, out of its ancestors' values.
 */
void query_state_forget_child(QueryState *state);

/* Adds the element to the tree, which it starts if none is being built. */
bool query_state_grow_tree(QueryState *state, const Opening *opening);

static inline bool query_state_has_tree(const QueryState *state) {
    return state->subtree.tree.open;
}

/* The offset before which this search needs nothing more; SIZE_MAX if there is none. */
size_t query_state_oldest_needed(const QueryState *state);

/* The value of the first node of one of the query's parts, for something that is ready. */
static inline Slice query_state_value(const QueryState *state, const Match *found, size_t part) {
    const MatchQueue *queue = &state->queue;
    if (state->query->parts.items[part].kind == PART_OWN)
        return match_queue_read(queue, found->own);
    const NodeValue *node = match_queue_node(queue, match_queue_parts(queue, found)[part].first);
    return node ? match_queue_read(queue, node->value) : SLICE("");
}

/* Replaces `values` with those of all the part's nodes. False if memory ran out. */
bool query_state_values(const QueryState *state, const Match *found, size_t part, Slices *values);
