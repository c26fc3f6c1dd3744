/* A table whose rows come from the document being enriched. */
#pragma once

#include "enrich/enricher.h"

/* Zero it, and set `state`. */
typedef struct {
    QueryState *state;
    Enricher *enricher;
    LoadedSource source;
    MissHints hints;
} DocumentRows;

/* Once the document has ended, builds the table and has the enricher use it. */
bool document_rows_load(DocumentRows *own, Enricher *enricher);
void document_rows_clear(DocumentRows *own);
