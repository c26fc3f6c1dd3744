/* The scanner's part in the XML declaration, and in a DOCTYPE that has no internal subset. */
#pragma once

#include "base/buffer.h"

/* A zeroed Prolog has neither. */
typedef struct {
    bool standalone;
    bool has_doctype, has_external_subset;
} Prolog;

/* Each is given the markup from its < to the first >, and is true if that is certainly right. */
bool prolog_take_declaration(Prolog *prolog, Slice markup);
bool prolog_take_doctype(Prolog *prolog, Slice markup);

/* Whether an entity may have been declared where nobody looks. */
static inline bool prolog_allows_any_entity(const Prolog *prolog) {
    return prolog->has_external_subset && !prolog->standalone;
}

/* Appends a prolog that puts a parser in the same state. */
void prolog_restate(const Prolog *prolog, Buffer *out);
