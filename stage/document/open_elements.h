/* Copies of the open elements' start tags, the root first, and the namespaces that they declare. A
 * zeroed OpenElements is empty. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"
#include "document/tag.h"

#include <stdint.h>

typedef struct {
    Tag tag;
    Buffer storage; /* all that the tag points to; kept for the next element at this depth */
    size_t serial;  /* different for each element ever pushed */
} OpenElement;

typedef enum { BY_PREFIX, BY_URI, CHAIN_COUNT } BindingChain;

/* A namespace declaration. Bindings are numbered from 1, and 0 ends a chain. */
typedef struct {
    const Attribute *attribute;
    size_t depth; /* of its element; 1 for the root */
    size_t hashes[CHAIN_COUNT];
    size_t next[CHAIN_COUNT]; /* the next lower number in its bucket */
} Binding;

typedef struct {
    VECTOR(OpenElement) levels; /* by depth; only the first `depth` are open */
    size_t depth, pushed;
    /* The outermost element's first, and each element's in reverse. Those that lie deeper than
     * `depth` stay until the next push. */
    VECTOR(Binding) bindings;
    size_t (*buckets)[CHAIN_COUNT]; /* of two hash tables over `bindings` */
    size_t bucket_count, seed;
} OpenElements;

/* False if memory ran out. */
bool open_elements_push(OpenElements *open_elements, const Tag *tag);

static inline const Tag *open_elements_at(const OpenElements *open_elements, size_t index) {
    return &open_elements->levels.items[index].tag;
}

/* The URI that `prefix` has inside the first `depth` elements; empty if it has none. */
__attribute__((noinline)) Slice open_elements_resolve(const OpenElements *open_elements,
                                                      size_t depth, Slice prefix);

/* Appends the name and the value of each namespace declaration that is in scope in the innermost
 * element, each with a NUL after it. */
void open_elements_add_scope(const OpenElements *open_elements, Buffer *out);

void open_elements_free(OpenElements *open_elements);

/* ---- Scopes: the bindings that matter where a lookup writes a prefixed name. A scope is a run of
 * prefixes and URIs, each with a NUL after it. ---- */

/* A prefix of a name that is written. */
typedef struct {
    Slice prefix;
    Slice uri; /* what the configuration binds it to; empty if the document is to say */
} WrittenPrefix;

typedef VECTOR(WrittenPrefix) WrittenPrefixes;

/* The number to try after `number` for a prefix that is taken, as in p, p1, p2. Beyond 9 they
 * double, so that a long series in a document is soon passed. */
static inline size_t scope_next_number(size_t number) {
    return number < 9 || number > SIZE_MAX / 4 ? number + 1 : 2 * number;
}

/* Appends the bindings, in scope inside the first `depth` open elements, that writing `prefixes`
 * needs: for each one's URI the nearest and those that the innermost element's attributes use, and
 * those of the prefix itself, with and without a number. */
void scope_add_bindings(Buffer *scope, const OpenElements *open_elements, size_t depth,
                        const WrittenPrefixes *prefixes);

/* Appends a binding for a prefix that has none. */
void scope_bind(Buffer *scope, Slice prefix, Slice uri);

/* Empty if `prefix` is not bound. */
Slice scope_uri(Slice scope, Slice prefix);

/* Finds a prefix that is bound to `uri`. The empty one counts only if `allows_default`. */
bool scope_find_prefix(Slice scope, Slice uri, bool allows_default, Slice *prefix);
