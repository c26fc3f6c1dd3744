/* libxml2's SAX2 callbacks: they give a finder its events, with offsets. Nothing outside the
 * document is ever asked for. */
#pragma once

#include "base/libxml.h"
#include "match/selector.h"

#include <libxml/entities.h>

/* The parser's `_private` points to this. */
typedef struct {
    Finder *finder;
    xmlParserCtxt *parser; /* the document's; the text of an entity may get one of its own */
    size_t shift;          /* added to the parser's offsets, modulo SIZE_MAX + 1 */
    bool failed;           /* the document's Error says why */
    size_t muted;          /* start and end events to pass over, since the finder has had them */
    bool unread_declarations;
    size_t expanded, nesting;
    VECTOR(Attribute) attributes;
    Buffer strings;
    xmlEntity unknown, html; /* given to libxml2 for entities that are not declared */
} Events;

void events_fill_handler(xmlSAXHandler *handler);

/* Before each document. */
void events_reset(Events *events, Finder *finder, xmlParserCtxt *parser, size_t shift);
void events_free(Events *events);

static inline size_t events_offset(const Events *events) {
    return libxml_offset(events->parser) + events->shift;
}

static inline const Document *events_document(const Events *events) {
    return events->finder->window->document;
}

static inline Place events_place(const Events *events) {
    return window_place(events->finder->window, events_offset(events));
}

/* The replacement text of a general entity. If the document does not declare it, that is HTML's
 * character of that name; and otherwise UNKNOWN_TEXT. */
Slice events_entity_text(const Events *events, Slice name);
