/* The simplest XPath: steps that are decided at a start tag, and paths of such steps. */
#pragma once

#include "document/open_elements.h"
#include "xpath/parse.h"

/* One step to an element. */
typedef struct StreamStep {
    const Step *step;
    Slice name;      /* if comparing it with the tag's is the whole test; otherwise empty */
    bool descends;   /* it looks at all descendants, not only children */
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

/* Whether the tag passes the step. `*count` counts the elements under this parent that have reached
 * the step's numeric predicate. */
__attribute__((noinline)) bool stream_step_accepts(const StreamStep *stream_step,
                                                   const TagContext *tag_context, size_t *count);

/* The index of the first attribute from `start` on that `step` selects, or the tag's count. */
size_t tag_context_find_attribute(const TagContext *tag_context, const Step *step, size_t start);

typedef enum {
    PATH_TARGET, /* it reaches what a query finds */
    PATH_PART    /* it starts at a target, and reaches a value that the query wants */
} PathRole;

/* A location path that streams, compiled for the PathMatcher. */
typedef struct Path {
    const StreamStep *first; /* NULL if it stays on the element where it starts */
    const Step *attribute;   /* NULL if it ends at an element */
    PathRole role;
    size_t index; /* of the Query's target or part */
} Path;

typedef VECTOR(const Path *) Paths;

/* Whether all of `steps` can be decided at start tags. */
bool path_streams(const Step *steps);

/* Adds copies of `model` that together reach what the streaming `steps` do. False if memory ran
 * out. */
bool path_compile(Arena *arena, const Step *steps, Path model, Paths *paths);
