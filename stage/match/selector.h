/* Turns a reader's events into what each of some queries finds.
 *
 * Every function that returns bool has filled the document's Error when it returns false. */
#pragma once

#include "document/window.h"
#include "match/query_state.h"

typedef struct {
    Window *window;
    QueryState *states;
    size_t count;

    size_t open_values; /* in all searches */
    size_t depth;
    size_t root_end_tag; /* SIZE_MAX until the root has ended */

    size_t serial, deepest;
    PathMatcher matcher;
    Endings endings;
    VECTOR(struct Pick) picks;
    OpenElements open_elements; /* as of the latest start tag */
    bool needs_ancestors;       /* for the queries, and not only to suggest paths */
    QueryState *tracker;        /* the search for which existing elements are tracked, or NULL */
    size_t unmatched;           /* targets that have never matched */
    size_t trees;               /* being built */
    size_t gathered;            /* text given to the open trees */
} Selector;

/* What a message about the hold limit calls a tree. */
#define TREE_HELD "the tree that an XPath needs (one that starts with its record's path needs less)"

/* While this is false, a reader need not report text, comments or instructions. */
static inline bool selector_is_listening(const Selector *selector) {
    return selector->open_values | selector->trees;
}

/* Free `selector`, which starts zeroed, even if this fails. */
bool selector_init(Selector *selector, Window *window, const Query *const *queries, size_t count);
void selector_free(Selector *selector);

/* Has `list` follow every later document, for one of the finder's searches. */
void selector_track_existing(Selector *selector, QueryState *state, ExistingList *list);

/* Before each document. */
bool selector_reset(Selector *selector);

bool selector_start(Selector *selector, const Tag *tag);
bool selector_end(Selector *selector, size_t end_tag, size_t end);

/* Text with its references replaced and its line ends normalised, in pieces of any size. */
bool selector_text(Selector *selector, Slice text);

/* A processing instruction or, if `target` is empty, a comment. */
bool selector_comment_or_pi(Selector *selector, Slice target, Slice text);

/* After the last event of a well-formed document. */
bool selector_finish(Selector *selector);

/* The offset before which no search needs anything more; SIZE_MAX if there is none. */
size_t selector_oldest_needed(const Selector *selector);
