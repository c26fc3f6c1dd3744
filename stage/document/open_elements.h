/* Copies of the open elements' start tags, the root first. A zeroed OpenElements is empty. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vector.h"
#include "document/tag.h"

typedef struct {
    Tag tag;
    Buffer storage; /* all that the tag points to; kept for the next element at this depth */
    size_t serial;  /* never the same twice */
    bool declares;  /* any namespace */
} OpenElement;

typedef struct {
    VECTOR(OpenElement) levels; /* as many as there have ever been */
    size_t depth, pushed;
} OpenElements;

/* False if memory ran out. */
bool open_elements_push(OpenElements *open_elements, const Tag *tag);

static inline const Tag *open_elements_at(const OpenElements *open_elements, size_t index) {
    return &open_elements->levels.items[index].tag;
}

/* The URI that `prefix` has inside the first `depth` elements; empty if it has none. */
__attribute__((noinline)) Slice open_elements_resolve(const OpenElements *open_elements,
                                                      size_t depth, Slice prefix);

/* Appends the name and the value of each namespace declaration that holds in the innermost, each
 * with a NUL after it. */
void open_elements_add_scope(const OpenElements *open_elements, Buffer *out);

void open_elements_free(OpenElements *open_elements);
