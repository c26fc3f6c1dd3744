/* What libxml2's callbacks know of the document that is being parsed. */
#pragma once

#include "base/libxml.h"
#include "match/selector.h"

#include <libxml/entities.h>

/* The parser's `_private` points to this. */
typedef struct {
    Selector *selector;
    xmlParserCtxt *parser;    /* the document's; the text of an entity may get one of its own */
    size_t shift;             /* added to the parser's offsets, modulo SIZE_MAX + 1 */
    bool failed;              /* the document's Error says why */
    size_t events_to_skip;    /* starts and ends that the Selector already had from the Scanner */
    bool unread_declarations; /* the DTD refers to an external parameter entity */
    size_t expanded, nesting; /* bytes counted against the expansion limit; depth in entities */
    VECTOR(Attribute) attributes;
    Buffer strings;
    xmlEntity unknown, html; /* given to libxml2 for entities that are not declared */
} Callbacks;

static inline size_t callbacks_offset(const Callbacks *callbacks) {
    return libxml_offset(callbacks->parser) + callbacks->shift;
}

static inline const Document *callbacks_document(const Callbacks *callbacks) {
    return callbacks->selector->window->document;
}

static inline Place callbacks_place(const Callbacks *callbacks) {
    return window_place(callbacks->selector->window, callbacks_offset(callbacks));
}
