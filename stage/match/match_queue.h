/* What one query has found and nobody has taken yet, in the order of the start tags. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

#include <stdint.h>

/* Where an element stands. If it has no end tag, `end_tag` is `start` and `end` is `tag_end`. */
typedef struct {
    size_t start, tag_end; /* its start tag */
    size_t end_tag, end;   /* only for a query that needs the end, as is `has_children` */
    size_t serial;         /* counts the document's elements from 1 */
    size_t parent;         /* its parent's serial; only while existing elements are tracked */
    uint32_t depth;        /* 1 for the root */
    uint32_t name_size;
    bool in_entity, has_children;
} Element;

/* Some of a queue's text or of its copies. Positions count all that was ever added to them. */
typedef struct {
    size_t start, size;
    bool in_text;
} Value;

/* The value of one node that a part selects. Nodes are numbered from 1 in the order of arrival. */
typedef struct {
    Value value;
    size_t next; /* the number of the part's next node, or 0 */
} NodeValue;

/* The nodes that one part selects from one target. */
typedef struct {
    size_t first, last;            /* their numbers, or 0 if there are none */
    size_t last_serial, last_rank; /* of the last, so that two paths to it add it only once */
} PartNodes;

typedef struct {
    Element element;
    Value own;
    size_t attribute_size; /* of the name of the attribute that was found, or 0 for the element */
    size_t scope_size;     /* of the namespace bindings that the query's prefixes need */
    /* Where this one's data starts in the queue's `text`, `copies` and `nodes`. The attribute's
     * name and then the bindings are the first of its copies. */
    size_t text_mark, copies_mark, nodes_mark;
    size_t awaited; /* how many of its values and ends are still to come */
} Match;

/* A zeroed queue is empty. Numbers count all that was ever found. */
typedef struct {
    VECTOR(Match) matches;
    VECTOR(PartNodes) parts; /* `width` for each found */
    VECTOR(NodeValue) nodes;
    size_t width;
    size_t taken;  /* the index of the first that still waits */
    Buffer text;   /* the document's text, while any value is open: nested ones share it */
    Buffer copies; /* attributes, and values from trees */
    size_t matches_base, text_base, copies_base, nodes_base;
} MatchQueue;

/* Appends a Match with empty values, for the caller to give an element; NULL if memory ran out.
 * `attribute` may be empty. */
Match *match_queue_add(MatchQueue *queue, Slice attribute);

/* Check `copies.failed` afterwards. */
Value match_queue_copy(MatchQueue *queue, Slice text);

static inline size_t match_queue_text_end(const MatchQueue *queue) {
    return queue->text_base + queue->text.size;
}

/* NULL if it has been taken. */
static inline Match *match_queue_numbered(MatchQueue *queue, size_t number) {
    return number < queue->matches_base + queue->taken
               ? NULL
               : &queue->matches.items[number - queue->matches_base];
}

static inline PartNodes *match_queue_parts(const MatchQueue *queue, const Match *found) {
    return queue->parts.items + (size_t)(found - queue->matches.items) * queue->width;
}

/* NULL for the number 0. */
static inline NodeValue *match_queue_node(const MatchQueue *queue, size_t number) {
    return number ? &queue->nodes.items[number - 1 - queue->nodes_base] : NULL;
}

/* How many nodes were ever added. */
static inline size_t match_queue_nodes_end(const MatchQueue *queue) {
    return queue->nodes_base + queue->nodes.count;
}

/* The memory that copies and nodes take. */
static inline size_t match_queue_kept_size(const MatchQueue *queue) {
    return queue->copies.size + queue->nodes.count * sizeof(NodeValue);
}

/* Adds a node to the end of `part`. False if memory ran out. */
bool match_queue_add_node(MatchQueue *queue, PartNodes *part, Value value);

/* Slices last until the queue next changes. */
static inline Slice match_queue_read(const MatchQueue *queue, Value value) {
    if (value.size == 0)
        return SLICE("");
    return (Slice){value.in_text ? queue->text.data + (value.start - queue->text_base)
                                 : queue->copies.data + (value.start - queue->copies_base),
                   value.size};
}

static inline Slice match_queue_attribute(const MatchQueue *queue, const Match *found) {
    return match_queue_read(queue,
                            (Value){.start = found->copies_mark, .size = found->attribute_size});
}

/* The bindings, as namespace_scope.h reads them. */
static inline Slice match_queue_scope(const MatchQueue *queue, const Match *found) {
    return match_queue_read(queue, (Value){.start = found->copies_mark + found->attribute_size,
                                           .size = found->scope_size});
}

static inline const Match *match_queue_waiting(const MatchQueue *queue) {
    return queue->matches.items ? queue->matches.items + queue->taken : NULL;
}

/* How many from `taken` on, up to `most`, are whole. */
size_t match_queue_ready(const MatchQueue *queue, size_t most);

/* The first waiting one that starts at `offset` or later; NULL if there is none. */
const Match *match_queue_first_from(const MatchQueue *queue, size_t offset);

/* Whether a waiting one starts at `offset`. */
bool match_queue_has_element_at(const MatchQueue *queue, size_t offset);

/* The offset of the first that waits, or SIZE_MAX. */
size_t match_queue_oldest_needed(const MatchQueue *queue);

/* Lets the memory of those taken be used again. */
void match_queue_compact(MatchQueue *queue);
void match_queue_clear(MatchQueue *queue);
void match_queue_free(MatchQueue *queue);
