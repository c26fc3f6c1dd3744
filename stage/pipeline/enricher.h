/* One join at work in one run: it looks up what a search has found, and makes the edits. */
#pragma once

#include "pipeline/writer.h"
#include "xml/search.h"

/* Zero it, and set `search` and the writer's first fields. */
typedef struct {
    Search *search;
    Writer writer;
    Counts counts; /* in the document at hand */
    Slice *row;    /* room for one row's values */
    Buffer scratch[LOOKUP_BATCH];
} Enricher;

/* False if memory ran out. Free the enricher either way. */
bool enricher_init(Enricher *enricher);
void enricher_reset(Enricher *enricher);
void enricher_free(Enricher *enricher);

/* Takes all that is ready in the search's queue. */
bool enricher_work(Enricher *enricher);

/* Adds the document's figures to the lookup's. The caller holds the stage's mutex. */
void enricher_report(Enricher *enricher);
