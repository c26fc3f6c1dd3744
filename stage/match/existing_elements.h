/* Tracks existing elements: those that a document already has under a name that a lookup writes. */
#pragma once

#include "match/match_queue.h"

/* When a target's child is no part of that target's key. */
typedef enum { OUTSIDE_NEVER, OUTSIDE_IF_LEAF, OUTSIDE_ALWAYS } OutsideKey;

static inline bool is_outside_key(OutsideKey when, const Element *element) {
    return when == OUTSIDE_ALWAYS || (when == OUTSIDE_IF_LEAF && !element->has_children);
}

typedef struct {
    Element element;   /* its `end` is 0 until it has ended */
    size_t output;     /* the index of the output, or of the fragment's node, that it stands for */
    size_t parent_end; /* the offset past its parent; SIZE_MAX until that has ended */
    size_t previous;   /* the number of the previous existing element in this parent, or 0 */
    size_t text_mark, nodes_mark; /* the ends of the queue's text and nodes at its start tag */
    OutsideKey outside_key;
    bool assigned; /* to a target; set by the list's user */
} ExistingElement;

/* Whether the element at `tag_context` is tracked. If so, it sets `output` and `outside_key`. */
typedef bool ExistingFilter(const void *context, const TagContext *tag_context,
                            ExistingElement *existing);

/* An open element. `own` is its number if it is an existing element itself. */
typedef struct {
    size_t serial, start;
    size_t own, last_child; /* numbers of existing elements, or 0 */

    /* These are only for a list that notes layouts. */
    Layout layout;
    size_t indentation; /* the size of that of its line */
    size_t child_end;   /* the offset past its latest child, or else past its start tag */
    bool has_text;      /* in front of a child so far */
} ExistingParent;

/* Existing elements are numbered from 1, in the order of their start tags. */
typedef struct {
    ExistingFilter *filter;
    const void *context;
    const Window *window; /* set it to have each element's Layout noted; NULL at first */
    VECTOR(ExistingElement) items;
    size_t base;     /* how many came before the first item */
    size_t released; /* how many are no longer needed; at least `base` */
    VECTOR(ExistingParent) open;
} ExistingList;

void existing_init(ExistingList *list, ExistingFilter *filter, const void *context);
void existing_reset(ExistingList *list);
void existing_free(ExistingList *list);

/* For every start tag. `queue` has the targets. False if memory ran out. */
bool existing_open(ExistingList *list, const MatchQueue *queue, const TagContext *tag_context,
                   size_t serial);

/* For every end of an element. `serial` is that of the latest element to have started. */
void existing_close(ExistingList *list, size_t serial, size_t end_tag, size_t end);

/* NULL if `number` is 0, has been released or is still to come. */
static inline ExistingElement *existing_at(const ExistingList *list, size_t number) {
    bool held = number > list->released && number <= list->base + list->items.count;
    return held ? &list->items.items[number - 1 - list->base] : NULL;
}

/* The number of the first existing element that is held and whose serial is above `serial`. */
size_t existing_first_after(const ExistingList *list, size_t serial);

/* The serial of the innermost open element's parent; 0 for the root. */
static inline size_t existing_parent(const ExistingList *list) {
    return list->open.count > 1 ? list->open.items[list->open.count - 2].serial : 0;
}

/* Whether a waiting match is the element, which has ended, or lies inside it. */
bool existing_holds_match(const ExistingElement *existing, const MatchQueue *queue);

bool existing_parent_is_open(const ExistingList *list, const Element *element);

/* Lets the memory of the released elements be used again. */
void existing_compact(ExistingList *list);
