/* The steps of XPath that can be decided at a start tag, and how they are decided. */
#pragma once

#include "document/open_elements.h"
#include "xpath/parse.h"

/* One step to an element. */
typedef struct StreamStep {
    const Step *step;
    Slice name;      /* if comparing it with the tag's is the whole test; otherwise empty */
    bool descends;   /* it looks at all descendants, not only children */
    const Expr *end; /* the first of the step's predicates that is not this hop's; often NULL */
    size_t position; /* what its one numeric predicate says, if it has one */
    const struct StreamStep *next;
    const struct Path *path; /* what is reached, if there is no next */
} StreamStep;

/* A tag, and the elements that give its prefixes a meaning: the first `depth`, itself included.
 * `open_elements` is read only for prefixes that the configuration binds. */
typedef struct {
    const Tag *tag;
    const OpenElements *open_elements;
    size_t depth;
} TagContext;

/* Takes as much of `step` as streams: its test and its leading predicates. Its axis is not looked
 * at. False if it does not test for elements. `numbered` allows a position among the predicates. */
bool stream_step_init(StreamStep *stream_step, const Step *step, bool numbered);

/* Whether `step` is an attribute's name or a wildcard, with no predicate. */
bool step_is_plain_attribute(const Step *step);

/* `*count` is how many elements have come up to the hop's position so far, under this parent. */
__attribute__((noinline)) bool stream_step_accepts(const StreamStep *stream_step,
                                                   const TagContext *tag_context, size_t *count);

/* The index of the first attribute from `start` on that `step` selects, or the tag's count. */
size_t tag_context_find_attribute(const TagContext *tag_context, const Step *step, size_t start);

/* Location paths that stream, compiled for the matcher. */

typedef enum {
    PATH_TARGET,  /* it reaches what a query finds */
    PATH_SUBTREE, /* it reaches an element of which a tree is built */
    PATH_PART     /* it starts at a target, and reaches a value that the query wants */
} PathRole;

typedef struct Path {
    const StreamStep *first; /* NULL if it stays on the element where it starts */
    const Step *attribute;   /* NULL if it ends at an element */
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

/* Follows such steps from the innermost of `open_elements`. */
ClimbedValues path_climb(const Step *steps, const OpenElements *open_elements);
