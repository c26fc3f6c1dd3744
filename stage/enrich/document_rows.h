/* A table whose rows come from the document being enriched. */
#pragma once

#include "enrich/enricher.h"

/* Zero it, and set `search`. */
typedef struct {
    Search *search;
    Enricher *enricher;
    Store store;
    Mender mender;
} OwnRows;

/* Once the document has ended, builds the table and has the enricher use it. */
bool own_rows_load(OwnRows *own, Enricher *enricher);
void own_rows_clear(OwnRows *own);
