/* Following many paths at once as elements open and close. A zeroed PathMatcher is empty. */
#pragma once

#include "xpath/stream_path.h"

/* Tells the PathMatcher's user for which query and match a path is followed. */
typedef struct {
    void *state;
    size_t number;
} PathOwner;

/* A step that the children of an open element are tried against. */
typedef struct {
    const StreamStep *stream_step;
    PathOwner owner;
    size_t count; /* for stream_step_accepts */
} Candidate;

typedef struct {
    const Path *path;
    PathOwner owner;
} PathHit;

typedef struct {
    VECTOR(Candidate) candidates; /* of the document and of each open element, in turn */
    VECTOR(size_t) outer;         /* where the candidates of each enclosing element start */
    size_t first;                 /* where the innermost element's candidates start */
    VECTOR(PathHit) hits;         /* the paths that end at the latest element */
} PathMatcher;

void path_matcher_clear(PathMatcher *matcher);
void path_matcher_free(PathMatcher *matcher);

/* Starts a path, which must have a step, from the innermost open element or else the document. This
 * and path_matcher_start are false if memory ran out. */
bool path_matcher_follow(PathMatcher *matcher, const Path *path, PathOwner owner);

/* Opens an element, and sets `hits`. */
bool path_matcher_start(PathMatcher *matcher, const Tag *tag, const OpenElements *open_elements);

static inline void path_matcher_end(PathMatcher *matcher) {
    matcher->candidates.count = matcher->first;
    matcher->first = matcher->outer.items[--matcher->outer.count];
}
