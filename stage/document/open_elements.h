/* Copies of the open elements' start tags, the root first. A zeroed Ancestors is empty. */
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
} Ancestor;

typedef struct {
    VECTOR(Ancestor) levels; /* as many as there have ever been */
    size_t depth, pushed;
} Ancestors;

/* False if memory ran out. */
bool ancestors_push(Ancestors *ancestors, const Tag *tag);

static inline const Tag *ancestors_at(const Ancestors *ancestors, size_t index) {
    return &ancestors->levels.items[index].tag;
}

/* The URI that `prefix` has inside the first `depth` elements; empty if it has none. */
__attribute__((noinline)) Slice ancestors_resolve(const Ancestors *ancestors, size_t depth,
                                                  Slice prefix);

/* Appends the name and the value of each namespace declaration that holds in the innermost, each
 * with a NUL after it. */
void ancestors_add_scope(const Ancestors *ancestors, Buffer *out);

void ancestors_free(Ancestors *ancestors);
