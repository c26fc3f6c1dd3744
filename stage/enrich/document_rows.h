/* A lookup's table whose rows come from the document being enriched. */
#pragma once

#include "enrich/enricher.h"
#include "table/loaded_source.h"

typedef struct {
    QueryState *query_state; /* of the rows; NULL if the table comes from elsewhere */
    Enricher *enricher;
    LoadedSource source;
    MissHints hints;
} DocumentRows;

void document_rows_init(DocumentRows *rows, Enricher *enricher, QueryState *query_state);

/* Once the document has ended, builds the table and has the enricher use it. */
bool document_rows_load(DocumentRows *rows);
void document_rows_clear(DocumentRows *rows);
