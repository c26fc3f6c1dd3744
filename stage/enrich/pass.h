/* A Pass reads a document once and applies some lookups that do not depend on each other. Its input
 * and output are in the document's own encoding, so that passes can be chained. */
#pragma once

#include "enrich/document_rows.h"
#include "enrich/record_filter.h"
#include "enrich/write/page_charset.h"

typedef struct {
    Transcoder transcoder;
    Reader reader;
    Splicer splicer;
    Enricher *enrichers;
    EditList *edits; /* one list for each enricher */
    size_t count;
    HitLog hit_log;
    size_t fault;              /* the offset of the target or record that has failed; or SIZE_MAX */
    LostCharset *lost_charset; /* the chain's */

    /* These two are for a lookup that has the pass to itself. Unused, their QueryState is NULL. */
    RecordFilter filter;
    DocumentRows document_rows;

    struct {
        size_t depth, offset;
        Place place;
    } mark; /* where a chunk began; see parallel/boundary.h */
} Pass;

/* The passes that apply some lookups in turn, each writing to the next. A zeroed chain is empty. */
typedef struct {
    Pass *passes;
    size_t count;
    LostCharset lost_charset;
} PassChain;

/* With no lookup there is still one pass, so that documents are checked. The `transcoder` of
 * `context` is not read. Free the chain even if this fails. chain_free reads no BoundLookup, so
 * those may be freed first, and leaves the chain empty. */
bool chain_init(PassChain *chain, RunContext context, const BoundLookup *const *bound_lookups,
                size_t count, Sink output);
void chain_free(PassChain *chain);

/* Has a document's rejects come lookup by lookup, however far one pass lags behind another. Those
 * of all but the first lookup that rejects then wait for chain_finish. */
void chain_order_rejects(PassChain *chain);

/* Call this before each document, with the encoding that the user forces or NULL. Then give the
 * document to the first pass's transcoder, and call chain_finish. */
bool chain_reset(PassChain *chain, const char *encoding);
bool chain_finish(PassChain *chain);
