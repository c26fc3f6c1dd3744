/* The XPath that streams: steps that can be decided at a start tag, and paths of such steps. */
#pragma once

#include "document/open_elements.h"
#include "xpath/parse.h"

/* One step to an element. */
typedef struct StreamStep {
    const Step *step;
    Slice name;      /* if comparing it with the tag's is the whole test; otherwise empty */
    bool descends;   /* it looks at all descendants, not only children */
    const Expr *end; /* the first predicate of `step` that does not stream; often NULL */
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

/* Whether the tag passes the step. `*count` counts the elements under this parent that have reached
 * the step's numeric predicate. */
__attribute__((noinline)) bool stream_step_accepts(const StreamStep *stream_step,
                                                   const TagContext *tag_context, size_t *count);

/* The index of the first attribute from `start` on that `step` selects, or the tag's count. */
size_t tag_context_find_attribute(const TagContext *tag_context, const Step *step, size_t start);

typedef enum {
    PATH_TARGET,  /* it reaches what a query finds */
    PATH_SUBTREE, /* it reaches an element of which a tree is built */
    PATH_PART     /* it starts at a target, and reaches a value that the query wants */
} PathRole;

/* A location path that streams, compiled for the PathMatcher. */
typedef struct Path {
    const StreamStep *first; /* NULL if it stays on the element where it starts */
    const Step *attribute;   /* NULL if it ends at an element */
    PathRole role;
    size_t index; /* of the Query's target, subtree query or part */
} Path;

typedef VECTOR(const Path *) Paths;

/* Whether `steps` stream. Unless `last` is NULL, only the steps up to and including it are looked
 * at, and it may have further predicates that do not stream. */
bool path_streams(const Step *steps, const Step *last);

/* Adds copies of `model` that together reach what the streaming `steps` do. False if memory ran
 * out. */
bool path_compile(Arena *arena, const Step *steps, const Step *last, Path model, Paths *paths);

/* Whether `steps` go up to an ancestor and end at its attribute, in a way that streams. */
bool path_climbs(const Step *steps);

/* An attribute of the open element at `depth`. `attribute` is NULL if there is none. */
typedef struct {
    const Attribute *attribute;
    size_t depth;
} ClimbedValue;

/* What path_climb reaches. */
typedef struct {
    ClimbedValue first; /* the first attribute in the document's order */
    ClimbedValue other; /* a later one whose value differs */
} ClimbedValues;

/* Follows `steps`, which pass path_climbs, from the innermost of `open_elements`. */
ClimbedValues path_climb(const Step *steps, const OpenElements *open_elements);
