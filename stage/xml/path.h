/* Location paths that stream, compiled for the matcher. */
#pragma once

#include "xml/hop.h"

typedef enum {
    PATH_TARGET, /* it reaches what a query finds */
    PATH_UNIT,   /* it reaches an element of which a tree is built */
    PATH_PART    /* it starts at a target, and reaches a value that the query wants */
} PathRole;

typedef struct Path {
    const Hop *first;      /* NULL if it stays on the element where it starts */
    const Step *attribute; /* NULL if it ends at an element */
    PathRole role;
    size_t index; /* of the target, unit or part */
} Path;

typedef VECTOR(const Path *) Paths;

/* Whether `steps` stream. With `cut`, only those up to and including that one are looked at, and
 * it may have further predicates that do not. */
bool path_streams(const Step *steps, const Step *cut);

/* Adds the paths that together reach what such steps do. False if memory ran out. */
bool path_compile(Arena *arena, const Step *steps, const Step *cut, Path model, Paths *paths);

/* Whether `steps` go up to an ancestor and end at its attribute, in a way that streams. */
bool path_climbs(const Step *steps);

/* What such steps reach. Either's `data` is NULL if there is no such attribute. */
typedef struct {
    Slice first; /* the value of the first attribute in the document's order */
    Slice other; /* that of a later one which differs */
} ClimbedValues;

/* Follows such steps from the innermost of `ancestors`. */
ClimbedValues path_climb(const Step *steps, const Ancestors *ancestors);
