/* Turns a reader's events into what each of some queries finds.
 *
 * Every function that returns bool has filled the document's Error when it returns false. */
#pragma once

#include "document/window.h"
#include "match/query_state.h"

typedef struct {
    Window *window;
    Search *searches;
    size_t count;

    size_t open_values; /* in all searches */
    size_t depth;
    size_t root_end_tag; /* SIZE_MAX until the root has ended */

    size_t serial, deepest;
    Matcher matcher;
    Endings endings;
    VECTOR(struct Pick) picks;
    Ancestors ancestors;  /* as of the latest start tag */
    bool needs_ancestors; /* for the queries, and not only to suggest paths */
    Search *tracker;      /* the search for which existing elements are tracked, or NULL */
    size_t unmatched;     /* targets that have never matched */
    size_t trees;         /* being built */
    size_t gathered;      /* text given to the open trees */
} Finder;

/* What a message about the hold limit calls a tree. */
#define TREE_HELD "the tree that an XPath needs (one that starts with its record's path needs less)"

/* While this is false, a reader need not report text, comments or instructions. */
static inline bool finder_is_listening(const Finder *finder) {
    return finder->open_values | finder->trees;
}

/* Free `finder`, which starts zeroed, even if this fails. */
bool finder_init(Finder *finder, Window *window, const Query *const *queries, size_t count);
void finder_free(Finder *finder);

/* Has `list` follow every later document, for one of the finder's searches. */
void finder_track_existing(Finder *finder, Search *search, ExistingList *list);

/* Before each document. */
bool finder_reset(Finder *finder);

bool finder_start(Finder *finder, const Tag *tag);
bool finder_end(Finder *finder, size_t end_tag, size_t end);

/* Text with its references replaced and its line ends normalised, in pieces of any size. */
bool finder_text(Finder *finder, Slice text);

/* A processing instruction or, if `target` is empty, a comment. */
bool finder_aside(Finder *finder, Slice target, Slice text);

/* After the last event of a well-formed document. */
bool finder_finish(Finder *finder);

/* The offset before which no search needs anything more; SIZE_MAX if there is none. */
size_t finder_floor(const Finder *finder);
