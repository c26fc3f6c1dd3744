/* What libxml2's callbacks know of the document that is being parsed. */
#pragma once

#include "base/libxml.h"
#include "document/repair.h"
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
    xmlChar no_text[1];      /* of `html`; libxml2 writes a NUL to it when memory runs out */
    bool is_forgivable;      /* lenient reading would pass the fault that stopped the parser */

    /* For lenient reading, in which the parser is given a repaired copy of the document. */
    Forgiven *forgiven; /* NULL if the reading is strict */
    RepairMap repairs;
    bool scanner_saw_unread_dtd; /* matters while there is no `parser` */
} Callbacks;

/* The offset in the document of one that the parser gives. */
static inline size_t callbacks_translate(const Callbacks *callbacks, size_t parser_offset) {
    size_t offset = parser_offset + callbacks->shift;
    return callbacks->repairs.count ? repair_map_original(&callbacks->repairs, offset) : offset;
}

static inline size_t callbacks_offset(const Callbacks *callbacks) {
    return callbacks_translate(callbacks, libxml_offset(callbacks->parser));
}

static inline const Document *callbacks_document(const Callbacks *callbacks) {
    return callbacks->selector->window->document;
}

static inline Place callbacks_place(const Callbacks *callbacks) {
    return window_place(callbacks->selector->window, callbacks_offset(callbacks));
}
