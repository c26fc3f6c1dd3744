/* The Selector turns a parser's events into the matches of some queries.
 *
 * Every function that returns bool has filled the document's Error when it returns false. */
#pragma once

#include "document/window.h"
#include "match/query_state.h"

typedef struct {
    Window *window;
    QueryState *states;
    size_t count;

    size_t open_values; /* all that wants text, in all `states` */
    size_t depth;
    size_t root_end_tag; /* SIZE_MAX until the root has ended */
    size_t too_deep;     /* the offset of the tag that passed the depth limit, or SIZE_MAX */

    size_t serial, max_depth;
    PathMatcher matcher;
    size_t ignored; /* how many of the innermost open elements `matcher` has not been told of */
    AwaitedEnds awaited_ends;
    VECTOR(struct Pick) picks;
    OpenElements open_elements; /* as of the latest start tag */
    bool needs_ancestors;       /* for the queries, and not only to suggest paths */
    Addresses addresses;
    bool records_tags;   /* every start tag is needed for ancestors, `addresses` or `tracker` */
    QueryState *tracker; /* the query for which existing elements are tracked, or NULL */
    size_t unmatched;    /* targets that have never matched */
    bool is_flat;        /* the tags come without their true ancestors */
    bool has_searches;   /* some query has a Plan */
    bool reads_ids;      /* some query calls id() */
    size_t root_start, latest_start; /* offsets of start tags, if `has_searches` */
} Selector;

/* While this is false, a reader need not report text, comments or instructions. */
static inline bool selector_is_listening(const Selector *selector) {
    return selector->open_values;
}

/* `selector` must not move. Free it even if this fails. */
bool selector_init(Selector *selector, Window *window, const Query *const *queries, size_t count);
void selector_free(Selector *selector);

/* Has `list` track the existing elements of every later document, for one of `states`. */
void selector_track_existing(Selector *selector, QueryState *state, ExistingList *list);

bool selector_reset(Selector *selector);

bool selector_start(Selector *selector, const Tag *tag);

/* Whether no step of any Path takes an element of this name. */
bool selector_ignores_name(const Selector *selector, Slice name);

/* Like selector_start for such an element, but quicker. If it is false it has done nothing, and
 * selector_start must be called. */
static inline bool selector_start_ignored(Selector *selector) {
    if (selector->records_tags || selector->has_searches || selector->unmatched ||
        selector->depth >= selector->max_depth)
        return false;
    selector->depth++;
    selector->serial++;
    selector->ignored++;
    return true;
}

/* Tells the matcher of the open elements that were ignored. */
bool selector_catch_up(Selector *selector);

bool selector_end(Selector *selector, size_t end_tag, size_t end);

/* Text with its references replaced and its line ends normalised, in pieces of any size. */
bool selector_text(Selector *selector, Slice text);

/* A processing instruction or, if `target` is empty, a comment. */
bool selector_comment_or_pi(Selector *selector, Slice target, Slice text);

/* After the last event of a well-formed document. */
bool selector_finish(Selector *selector);

/* Has the queries with a Plan queue what they can decide by now. Call it between pieces of input,
 * and after selector_finish. It sets `*has_more` if it is to be called again before any further
 * event; ready matches are best taken first. `is_urgent` says that no more input can be held. */
bool selector_decide(Selector *selector, bool is_urgent, bool *has_more);

/* What holds the document back from `offset` on, for a message about the hold limit. */
const char *selector_describe_held(const Selector *selector, size_t offset);

/* The first offset that any query still needs; SIZE_MAX if they need none. */
size_t selector_oldest_needed(const Selector *selector);
