/* A fast parser for plain UTF-8 documents. It only ever says "these bytes are certainly fine, and
 * here are their events". It has no messages and knows no DTD: at anything doubtful it gives up for
 * good, and libxml2 reads on from there. In lenient reading it also takes the faults of
 * document/untidy.h, and stops after the root. */
#pragma once

#include "match/selector.h"
#include "parse/scanner/prolog.h"

typedef struct {
    size_t start;     /* of its start tag, in the window; or in `saved`, once that has it */
    size_t name_size; /* the name follows the < */
    size_t size;      /* of the tag */
    size_t line;      /* known once it is saved */
} OpenTag;

/* A zeroed Scanner is ready for a document. */
typedef struct {
    size_t at;    /* all before this offset has been accepted */
    size_t first; /* the offset after the byte order mark */
    bool gave_up;
    size_t retry_at; /* where the window must reach before unfinished markup is tried again */
    Prolog prolog;
    Forgiven *forgiven; /* NULL unless the reading is lenient */

    VECTOR(OpenTag) open;
    /* The names and namespace declarations of the first `saved_count` open tags, copied so that the
     * window may release them. */
    Buffer saved;
    size_t saved_count;

    VECTOR(Marks) marks;
    VECTOR(Attribute) attributes;
    Buffer decoded, repaired;
} Scanner;

typedef enum {
    SCAN_SOME, /* more will come, and long markup may be left until much more has */
    SCAN_ALL,  /* more will come, but take all that can be taken */
    SCAN_LAST  /* this is all: the scanner gives up unless the document is whole */
} ScanExtent;

/* Reads on in the selector's window. False only if the selector fails, or memory runs out. */
bool scanner_read(Scanner *scanner, Selector *selector, ScanExtent extent);

void scanner_reset(Scanner *scanner);
void scanner_free(Scanner *scanner);
