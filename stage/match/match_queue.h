/* The targets that one query has matched and nobody has taken yet, with their values, in the order
 * of their start tags. */
#pragma once

#include "document/indentation.h"
#include "match/addresses.h"
#include "xpath/stream_path.h"

#include <stdint.h>

/* Where an element stands. If it has no end tag, `end_tag` is `start` and `end` is `tag_end`. */
typedef struct {
    size_t start, tag_end; /* its start tag */
    size_t end_tag, end;   /* only for a query that needs the end, as is `has_children` */
    size_t serial;         /* counts the document's elements from 1 */
    size_t parent;         /* its parent's serial; only while existing elements are tracked */
    uint32_t depth;        /* 1 for the root */
    uint32_t name_size;
    uint32_t name_bits; /* the attribute_name_bit of each attribute */
    bool is_untagged, has_children;
    Layout layout;
} Element;

/* Fills in what a start tag tells. It sets one member at a time, because a copy of a whole struct
 * that has just been written stalls the processor. */
__attribute__((always_inline)) static inline void element_fill(Element *element, const Tag *tag,
                                                               size_t depth, size_t serial) {
    element->start = tag->start;
    element->tag_end = tag->end;
    element->end_tag = element->end = element->parent = 0;
    element->serial = serial;
    element->depth = (uint32_t)depth;
    element->name_size = (uint32_t)tag->name.size;
    element->name_bits = tag->is_html ? UINT32_MAX : 0;
    for (size_t i = 0; i < tag->count; i++)
        element->name_bits |= attribute_name_bit(tag->attributes[i].name);
    element->is_untagged = tag->is_untagged;
    element->has_children = false;
    element->layout = (Layout){0};
}

/* A stretch of a queue's `text` or `copies`. `start` counts all bytes ever added to that buffer. */
typedef struct {
    size_t start, size;
    bool in_text;
} QueuedText;

/* The value of one node that a part selects. Nodes are numbered from 1 in the order of arrival. */
typedef struct {
    QueuedText value;
    size_t next;        /* the number of the part's next node, or 0 */
    ValueOrigin origin; /* only for a query that wants origins */
} NodeValue;

/* The nodes that one part selects from one target. */
typedef struct {
    size_t first, last;            /* node numbers, or 0 if there are none */
    size_t last_serial, last_rank; /* of the last, so that two paths to it add it only once */
} PartNodes;

typedef struct {
    Element element;
    QueuedText own;        /* the element's text, or the attribute's value */
    size_t attribute_size; /* of the name of the attribute that was found, or 0 for the element */
    size_t scope_size;     /* of the namespace bindings that the query's prefixes need */
    /* Where this match's data starts in the queue's `text`, `copies` and `nodes`. Its data in
     * `copies` begins with the attribute's name and then the bindings. */
    size_t text_mark, copies_mark, nodes_mark;
    size_t awaited; /* how many of its values and ends are still to come */
} Match;

/* A zeroed queue is empty. A match's number is its index plus `matches_base`; each `_base` counts
 * what match_queue_compact has dropped. */
typedef struct {
    VECTOR(Match) matches;
    VECTOR(PartNodes) parts; /* `width` for each match */
    VECTOR(NodeValue) nodes;
    VECTOR(ValueOrigin) own_origins; /* of each match's `own`, for a query that wants origins */
    size_t width;
    size_t taken;  /* the index of the first match that still waits */
    Buffer text;   /* the document's text, while any value is open: nested ones share it */
    Buffer copies; /* attributes, and short values from a tree */
    size_t matches_base, text_base, copies_base, nodes_base;
} MatchQueue;

/* Appends a Match with empty values, for the caller to give an element; NULL if memory ran out.
 * `attribute` may be empty. */
Match *match_queue_add(MatchQueue *queue, Slice attribute);

/* Undoes match_queue_add, and all that was added for that match. */
void match_queue_drop_last(MatchQueue *queue);

/* Check `copies.failed` afterwards. */
QueuedText match_queue_copy(MatchQueue *queue, Slice text);

static inline size_t match_queue_text_end(const MatchQueue *queue) {
    return queue->text_base + queue->text.size;
}

/* NULL if that match has been taken. */
static inline Match *match_queue_numbered(MatchQueue *queue, size_t number) {
    return number < queue->matches_base + queue->taken
               ? NULL
               : &queue->matches.items[number - queue->matches_base];
}

static inline PartNodes *match_queue_parts(const MatchQueue *queue, const Match *match) {
    return queue->parts.items + (size_t)(match - queue->matches.items) * queue->width;
}

/* NULL for the number 0. */
static inline NodeValue *match_queue_node(const MatchQueue *queue, size_t number) {
    return number ? &queue->nodes.items[number - 1 - queue->nodes_base] : NULL;
}

/* How many nodes were ever added. */
static inline size_t match_queue_nodes_end(const MatchQueue *queue) {
    return queue->nodes_base + queue->nodes.count;
}

/* The memory that all but `text` takes. */
static inline size_t match_queue_kept_size(const MatchQueue *queue) {
    return queue->matches.count * sizeof(Match) + queue->parts.count * sizeof(PartNodes) +
           queue->nodes.count * sizeof(NodeValue) + queue->own_origins.count * sizeof(ValueOrigin) +
           queue->copies.size;
}

/* Whether the queue is within a `hold` limit. Text can be twice its bytes, through entities. */
static inline bool match_queue_fits(const MatchQueue *queue, size_t hold) {
    return match_queue_kept_size(queue) <= limits_held_memory(hold) &&
           queue->text.size <= 2 * limits_held_memory(hold);
}

/* Adds a node to the end of `part`. False if memory ran out. */
bool match_queue_add_node(MatchQueue *queue, PartNodes *part, QueuedText value);

/* Slices last until the queue next changes. */
static inline Slice match_queue_read(const MatchQueue *queue, QueuedText value) {
    if (value.size == 0)
        return SLICE("");
    return (Slice){value.in_text ? queue->text.data + (value.start - queue->text_base)
                                 : queue->copies.data + (value.start - queue->copies_base),
                   value.size};
}

static inline Slice match_queue_attribute(const MatchQueue *queue, const Match *match) {
    return match_queue_read(
        queue, (QueuedText){.start = match->copies_mark, .size = match->attribute_size});
}

/* The match's namespace bindings, as a scope (see open_elements.h). */
static inline Slice match_queue_scope(const MatchQueue *queue, const Match *match) {
    return match_queue_read(queue, (QueuedText){.start = match->copies_mark + match->attribute_size,
                                                .size = match->scope_size});
}

static inline const Match *match_queue_waiting(const MatchQueue *queue) {
    return queue->matches.items ? queue->matches.items + queue->taken : NULL;
}

/* How many waiting matches in a row, up to `most`, await nothing more. */
size_t match_queue_ready(const MatchQueue *queue, size_t most);

/* The first waiting match that starts at `offset` or later; NULL if there is none. */
const Match *match_queue_first_from(const MatchQueue *queue, size_t offset);

/* Whether a waiting match starts at `offset`. */
bool match_queue_has_element_at(const MatchQueue *queue, size_t offset);

/* The offset of the first waiting match, or SIZE_MAX. */
size_t match_queue_oldest_needed(const MatchQueue *queue);

/* Lets the memory of the taken matches be used again. */
void match_queue_compact(MatchQueue *queue);
void match_queue_clear(MatchQueue *queue);
void match_queue_free(MatchQueue *queue);
