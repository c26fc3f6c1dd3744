/* Reading a document with libxml2, which is the authority on what is well-formed. */
#pragma once

#include "parse/libxml2/callbacks.h"
#include "parse/libxml2/chunk_boundary.h"
#include "parse/libxml2/old_dictionary.h"
#include "parse/scanner/scanner.h"

/* A zeroed PushParser is ready for a document. */
typedef struct {
    xmlParserCtxt *parser; /* NULL until the document's first bytes have come */
    Callbacks callbacks;
    ChunkBoundary boundary;
    FullDictionaries dictionaries;
    size_t fed;       /* the offset up to which the parser has been given the document */
    size_t junk_size; /* of what lenient reading passes over before the XML */
    Repair repair;
    size_t fault_offset;      /* where libxml2 found the document malformed */
    Scanner *waiting_scanner; /* gets the document back after the DOCTYPE; or NULL */
} PushParser;

/* Reads on in the selector's window. `last` says that the document ends with the window. In
 * lenient reading, `fed` stops at the root's end. If the scanner gave up at the DOCTYPE, it reads
 * on after that, and may still be reading when this returns. */
bool push_parser_read(PushParser *push_parser, Selector *selector, bool last);

/* Has the parser stand where the scanner stopped, by giving it the prolog and the open tags. */
bool push_parser_take_over(PushParser *push_parser, Selector *selector, Scanner *scanner);

/* No event is still to come from before this offset. */
size_t push_parser_offset(const PushParser *push_parser);

void push_parser_reset(PushParser *push_parser);
void push_parser_free(PushParser *push_parser);
