/* A fast parser for plain UTF-8 documents. It only ever says "these bytes are certainly fine, and
 * here are their events". It has no messages: at anything doubtful it gives up, and libxml2 reads
 * on from there. Only after a DOCTYPE does it get the document back. In lenient reading it also
 * takes the faults of document/untidy.h, and stops after the root. */
#pragma once

#include "match/selector.h"
#include "parse/scanner/learnt_tags.h"
#include "parse/scanner/prolog.h"
#include "parse/scanner/subset.h"

typedef struct {
    size_t start;      /* of its start tag, in the window; or in `saved`, once that has it */
    size_t name_size;  /* the name follows the < */
    size_t size;       /* of the tag */
    size_t line;       /* known once it is saved */
    size_t namespaces; /* declared in it and in the tags around it */
    TagStep *form;     /* the last step of its learnt form, or NULL */
} OpenTag;

/* A zeroed Scanner is ready for a document. */
typedef struct {
    size_t at;    /* all before this offset has been accepted */
    size_t first; /* the offset after the byte order mark */
    bool gave_up;
    size_t retry_at; /* where the window must reach before unfinished markup is tried again */
    Prolog prolog;
    Subset subset;
    Forgiven *forgiven; /* NULL unless the reading is lenient */

    VECTOR(OpenTag) open;
    /* The names and namespace declarations of the first `saved_count` open tags, copied so that the
     * window may release them. */
    Buffer saved;
    size_t saved_count;
    size_t least_open; /* the least that `saved_count` has fallen to; for the scanner's user to
                          reset */

    LearntTags learnt; /* stays from one document to the next */

    VECTOR(Marks) marks;
    VECTOR(Attribute) attributes;
    Slices names; /* of a long tag's attributes, sorted */
    Buffer decoded, repaired;
} Scanner;

typedef enum {
    SCAN_SOME, /* more will come, and long markup may be left until much more has */
    SCAN_ALL,  /* more will come, but take all that can be taken */
    SCAN_LAST  /* this is all: the scanner gives up unless the document is whole */
} ScanExtent;

/* Reads on in the selector's window. False only if the selector fails, or memory runs out. */
bool scanner_read(Scanner *scanner, Selector *selector, ScanExtent extent);

/* Whether the scanner has given up at the document's first DOCTYPE. */
bool scanner_is_at_doctype(const Scanner *scanner, const Selector *selector);

/* Has the scanner go on at `offset`, past a DOCTYPE that libxml2 has read. The caller fills
 * `subset`. `has_unread_part` says that entities may be declared outside it. */
void scanner_resume(Scanner *scanner, size_t offset, bool has_unread_part);

/* What follows the root in lenient reading is for parse/junk.h, whichever parser read the root. */
static inline bool scanner_is_past_lenient_root(const Scanner *scanner, const Selector *selector) {
    return scanner->forgiven && selector->root_end_tag != SIZE_MAX;
}

void scanner_reset(Scanner *scanner);
void scanner_free(Scanner *scanner);
