/* The scanner's part in the XML declaration, and in a DOCTYPE that has no internal subset. */
#pragma once

#include "base/buffer.h"

/* A zeroed Prolog has no declaration and no DOCTYPE. */
typedef struct {
    bool standalone;
    bool has_doctype, has_external_subset;
} Prolog;

/* Each takes the markup from its < to the first >, and is true if that is certainly well-formed. */
bool prolog_take_declaration(Prolog *prolog, Slice markup);
bool prolog_take_doctype(Prolog *prolog, Slice markup);

/* Whether an entity may be declared in the external DTD, which is never read. */
static inline bool prolog_allows_any_entity(const Prolog *prolog) {
    return prolog->has_external_subset && !prolog->standalone;
}

/* Appends a prolog that puts a parser in the same state. */
void prolog_restate(const Prolog *prolog, Buffer *out);
