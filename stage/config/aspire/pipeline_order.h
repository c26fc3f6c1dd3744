/* Which lookups run, and in what order: that of Aspire's pipelines, or else of the files. */
#pragma once

#include "config/node.h"

/* A configuration that has been parsed. */
typedef struct {
    Reading reading;
    xmlDoc *document;
} ConfigFile;

/* Adds the lookups of all `files` to their Config. */
bool order_lookups(ConfigFile *files, size_t count, Error *error);
