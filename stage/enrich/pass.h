/* One reading of a document, for some joins that do not depend on each other: a filter from UTF-8
 * to UTF-8. Passes are chained. */
#pragma once

#include "enrich/document_rows.h"
#include "enrich/record_filter.h"

/* What all the passes of a run share. */
typedef struct {
    const Document *document;
    const Transcoder *transcoder;
    const Warnings *warnings;
    const Sink *rejects;
} PassContext;

typedef struct {
    Reader reader;
    Splicer splicer;
    Enricher *enrichers;
    EditList *edits; /* one list for each */
    size_t count;

    /* Only a join that has a pass to itself can need these; otherwise their searches are NULL. */
    RecordFilter filter;
    DocumentRows document_rows;
} Pass;

/* `pass` starts zeroed and must not move. Free it even if this fails; that reads no join. */
bool pass_init(Pass *pass, const PassContext *context, const BoundLookup *const *bound_lookups,
               size_t count, Sink output);
void pass_free(Pass *pass);

/* Before each document, which then goes to the pass's reader. */
bool pass_reset(Pass *pass);
