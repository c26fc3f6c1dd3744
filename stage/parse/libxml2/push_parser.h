/* Reading a document with libxml2, which is the authority on what is well-formed. */
#pragma once

#include "parse/libxml2/callbacks.h"
#include "parse/libxml2/chunk_boundary.h"
#include "parse/libxml2/old_dictionary.h"
#include "parse/scanner/scanner.h"

/* A zeroed Sax is ready for a document. */
typedef struct {
    xmlParserCtxt *parser; /* NULL until the document's first bytes have come */
    Events events;
    Framer framer;
    FullNames names;
    size_t fed; /* the offset up to which the parser has been given the document */
} Sax;

/* Reads on in the finder's window, to its end if that is the document's. */
bool sax_read(Sax *sax, Finder *finder, bool last);

/* Has the parser stand where the scanner stopped, by giving it the prolog and the open tags. */
bool sax_take_over(Sax *sax, Finder *finder, const Scanner *scanner);

/* No event is still to come from before this offset. */
size_t sax_offset(const Sax *sax);

void sax_reset(Sax *sax);
void sax_free(Sax *sax);
