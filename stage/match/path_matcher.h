/* Following many paths at once as elements open and close. A zeroed Matcher is empty. */
#pragma once

#include "xpath/stream_path.h"

/* Whose a path is, in words that mean something only to the matcher's user. */
typedef struct {
    void *search;
    size_t number;
} Owner;

/* A hop that the children of an open element are tried against. */
typedef struct {
    const Hop *hop;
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
} Matcher;

void matcher_clear(Matcher *matcher);
void matcher_free(Matcher *matcher);

/* Starts a path, which must have a hop, from the innermost open element or else the document.
 * This and the next are false if memory ran out. */
bool matcher_follow(Matcher *matcher, const Path *path, Owner owner);

/* Opens an element, and sets `hits`. */
bool matcher_start(Matcher *matcher, const Tag *tag, const Ancestors *ancestors);

static inline void matcher_end(Matcher *matcher) {
    matcher->candidates.count = matcher->first;
    matcher->first = matcher->outer.items[--matcher->outer.count];
}
