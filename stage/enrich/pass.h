/* A Pass reads a document once and applies some lookups that do not depend on each other. Its input
 * and output are in the document's own encoding, so that passes can be chained. */
#pragma once

#include "enrich/document_rows.h"
#include "enrich/record_filter.h"

typedef struct {
    Transcoder transcoder;
    Reader reader;
    Splicer splicer;
    Enricher *enrichers;
    EditList *edits; /* one list for each enricher */
    size_t count;
    HitLog hit_log;

    /* These two are for a lookup that has the pass to itself. Unused, their QueryState is NULL. */
    RecordFilter filter;
    DocumentRows document_rows;
} Pass;

/* `pass` starts zeroed and must not move. Free it even if this fails. pass_free reads no
 * BoundLookup, so those may be freed first. */
bool pass_init(Pass *pass, const RunContext *context, const BoundLookup *const *bound_lookups,
               size_t count, Sink output);
void pass_free(Pass *pass);

/* Call this before each document, with the encoding that the user forces or NULL. Then give the
 * document to the pass's transcoder, and call pass_finish. */
bool pass_reset(Pass *pass, const char *encoding);
bool pass_finish(Pass *pass);

/* Where the pass before this one writes. */
Sink pass_input(Pass *pass);
