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
    uint32_t name_size;
    uint32_t prefixes; /* a bit for each of the query's prefixes that is in scope */
    bool in_entity, has_children;
} Element;

/* Some of a queue's text or of its copies. Positions count all that was ever added to them. */
typedef struct {
    size_t start, size;
    bool in_text;
    bool begun; /* its node has been reached */
} Value;

typedef struct {
    Element element;
    Value own;
    size_t attribute_size; /* of the name of the attribute that was found, or 0 for the element */
    size_t text_mark, copies_mark; /* nothing before these is its; that name is at the second */
    size_t awaited;                /* how many of its values and ends are still to come */
} Found;

/* A zeroed queue is empty. Numbers count all that was ever found. */
typedef struct {
    VECTOR(Found) found;
    VECTOR(Value) values; /* `width` for each found */
    size_t width;
    size_t taken;  /* the index of the first that still waits */
    Buffer text;   /* the document's text, while any value is open: nested ones share it */
    Buffer copies; /* attributes, and values from trees */
    size_t found_base, text_base, copies_base;
} Queue;

/* Appends a Found with empty values, for the caller to give an element; NULL if memory ran out.
 * `attribute` may be empty. */
Found *queue_add(Queue *queue, Slice attribute);

/* Check `copies.failed` afterwards. */
Value queue_copy(Queue *queue, Slice text);

static inline size_t queue_text_end(const Queue *queue) {
    return queue->text_base + queue->text.size;
}

/* NULL if it has been taken. */
static inline Found *queue_numbered(Queue *queue, size_t number) {
    return number < queue->found_base + queue->taken
               ? NULL
               : &queue->found.items[number - queue->found_base];
}

static inline Value *queue_values(const Queue *queue, const Found *found) {
    return queue->values.items + (size_t)(found - queue->found.items) * queue->width;
}

/* Slices last until the queue next changes. */
static inline Slice queue_read(const Queue *queue, Value value) {
    if (value.size == 0)
        return SLICE("");
    return (Slice){value.in_text ? queue->text.data + (value.start - queue->text_base)
                                 : queue->copies.data + (value.start - queue->copies_base),
                   value.size};
}

static inline Slice queue_attribute(const Queue *queue, const Found *found) {
    return queue_read(queue, (Value){.start = found->copies_mark, .size = found->attribute_size});
}

static inline const Found *queue_waiting(const Queue *queue) {
    return queue->found.items ? queue->found.items + queue->taken : NULL;
}

/* How many from `taken` on, up to `most`, are whole. */
size_t queue_ready(const Queue *queue, size_t most);

/* The first waiting one that starts at `offset` or later; NULL if there is none. */
const Found *queue_first_from(const Queue *queue, size_t offset);

/* The offset of the first that waits, or SIZE_MAX. */
size_t queue_floor(const Queue *queue);

/* Lets the memory of those taken be used again. */
void queue_tidy(Queue *queue);
void queue_clear(Queue *queue);
void queue_free(Queue *queue);
