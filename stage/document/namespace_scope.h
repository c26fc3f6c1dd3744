/* The namespace bindings that matter where a lookup writes a prefixed name. A scope is a run of
 * prefixes and URIs, each with a NUL after it. */
#pragma once

#include "document/open_elements.h"

/* A prefix of a name that is written. */
typedef struct {
    Slice prefix;
    Slice uri; /* what the configuration binds it to; empty if the document is to say */
} WrittenPrefix;

typedef VECTOR(WrittenPrefix) WrittenPrefixes;

/* Appends the bindings inside the first `depth` open_elements that have the URI of one of
 * `prefixes`, or whose prefix begins with one of them. */
void scope_add_bindings(Buffer *scope, const OpenElements *open_elements, size_t depth,
                        const WrittenPrefixes *prefixes);

/* Appends a binding for a prefix that has none. */
void scope_bind(Buffer *scope, Slice prefix, Slice uri);

/* Empty if `prefix` is not bound. */
Slice scope_uri(Slice scope, Slice prefix);

/* Finds a prefix that is bound to `uri`. The empty one counts only if `allows_default`. */
bool scope_find_prefix(Slice scope, Slice uri, bool allows_default, Slice *prefix);
