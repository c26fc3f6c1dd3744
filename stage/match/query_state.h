/* One query's progress through one document. Only the Selector changes a QueryState. */
#pragma once

#include "match/existing_elements.h"
#include "match/path_matcher.h"
#include "match/tree/tree_search.h"

typedef struct {
    const Query *query;
    const Addresses *addresses; /* the Selector's */
    MatchQueue queue;
    TargetStats *target_stats; /* one for each target */
    size_t target_count;
    bool wants_only_text; /* of a target, and nothing from its tag or around it */

    size_t open_values;      /* how many values are collecting the document's text */
    size_t *all_open_values; /* the Selector's sum of `open_values` */
    ExistingList *existing;  /* NULL unless existing elements are tracked for this query */
    TreeSearch *search;      /* NULL unless the query has a Plan */
    size_t
        checked_tree_size; /* up to which its tree may grow before the limits are checked again */
} QueryState;

enum { THE_TARGET = -1 };

/* Something that ends with the element at `depth`: a target, or the value of one of its parts. */
typedef struct {
    QueryState *state;
    size_t depth, number;
    ptrdiff_t part; /* or THE_TARGET */
    size_t node;    /* the number of the part's node */
} AwaitedEnd;

typedef VECTOR(AwaitedEnd) AwaitedEnds;

/* The element being opened, and the Selector's lists that a QueryState may add to because of it. */
typedef struct {
    TagContext tag_context;
    size_t serial, parent;
    PathMatcher *matcher;
    AwaitedEnds *awaited_ends;
} Opening;

/* All of these that return bool are false if memory ran out. */
bool query_state_init(QueryState *state, const Query *query, const Addresses *addresses,
                      size_t *all_open_values);
bool query_state_reset(QueryState *state, PathMatcher *matcher);
void query_state_free(QueryState *state);

/* Adds a match. `rank` names a node of the element being opened: 0 for the element itself, and from
 * 1 for its attributes. Targets must come in that order, once each. */
bool query_state_add_target(QueryState *state, const Opening *opening, size_t rank);

/* A quicker query_state_add_target for an element, if the state `wants_only_text` and no existing
 * elements are tracked. */
bool query_state_add_text_target(QueryState *state, const Tag *tag, size_t depth, size_t serial,
                                 AwaitedEnds *awaited_ends);

/* Adds the node `rank` to a part of the match `number`, unless the part has all that it wants. */
bool query_state_fill_part(QueryState *state, const Opening *opening, size_t number, size_t part,
                           size_t rank);

/* `serial` is that of the latest element to have started. */
void query_state_end(const AwaitedEnd *ending, size_t serial, size_t end_tag, size_t end);

/* Takes the text of `child`, which has just ended, out of its ancestors' values. */
void query_state_forget_child(QueryState *state, const ExistingElement *child);

/* The offset of the first element that has been read but may still become a match; or SIZE_MAX. */
static inline size_t query_state_first_undecided(const QueryState *state) {
    return state->search ? tree_search_oldest_needed(state->search) : SIZE_MAX;
}

/* The first offset that this query still needs; SIZE_MAX if it needs none. */
size_t query_state_oldest_needed(const QueryState *state);

/* The value of the first node of one of the query's parts, for a match that is ready. */
static inline Slice query_state_value(const QueryState *state, const Match *match, size_t part) {
    const MatchQueue *queue = &state->queue;
    const Part *wanted = &state->query->parts.items[part];
    if (wanted->kind == PART_OWN)
        return match_queue_read(queue, match->own);
    if (wanted->kind == PART_VARIABLE)
        return buffer_slice(&state->addresses->variables[wanted->variable]);
    const NodeValue *node = match_queue_node(queue, match_queue_parts(queue, match)[part].first);
    return node ? match_queue_read(queue, node->value) : SLICE("");
}

/* Replaces `values` with those of all the part's nodes. False if memory ran out. */
bool query_state_values(const QueryState *state, const Match *match, size_t part, Slices *values);

/* The origin of each value that query_state_values gives, in turn. The query wants origins. Start
 * with `*cursor` at 0, and call this once for each value. */
ValueOrigin query_state_next_origin(const QueryState *state, const Match *match, size_t part,
                                    size_t *cursor);
