/* Following many paths at once as elements open and close. A zeroed PathMatcher is empty. */
#pragma once

#include "xpath/stream_path.h"

/* Whose a path is, in words that mean something only to the matcher's user. */
typedef struct {
    void *state;
    size_t number;
} Owner;

/* A hop that the children of an open element are tried against. */
typedef struct {
    const StreamStep *stream_step;
    Owner owner;
    size_t count; /* for its position */
} Candidate;

typedef struct {
    const Path *path;
    Owner owner;
} Hit;

typedef struct {
    VECTOR(Candidate) candidates; /* of the document and of each open element, in turn */
    VECTOR(size_t) outer;         /* where those of the enclosing ones start */
    size_t first;                 /* where those of the innermost do */
    VECTOR(Hit) hits;             /* the paths that end at the latest element */
} PathMatcher;

void path_matcher_clear(PathMatcher *matcher);
void path_matcher_free(PathMatcher *matcher);

/* Starts a path, which must have a hop, from the innermost open element or else the document.
 * This and the next are false if memory ran out. */
bool path_matcher_follow(PathMatcher *matcher, const Path *path, Owner owner);

/* Opens an element, and sets `hits`. */
bool path_matcher_start(PathMatcher *matcher, const Tag *tag, const OpenElements *open_elements);

static inline void path_matcher_end(PathMatcher *matcher) {
    matcher->candidates.count = matcher->first;
    matcher->first = matcher->outer.items[--matcher->outer.count];
}
