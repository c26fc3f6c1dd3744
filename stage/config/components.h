/* Aspire's components: which there are, what each is, and the order in which lookups run. */
#pragma once

#include "config/node.h"

/* A configuration that has been parsed. */
typedef struct {
    Reading reading;
    xmlDoc *document;
} ConfigFile;

/* Adds the lookups of all `files` to their Config, with their connections resolved. */
bool components_read(ConfigFile *files, size_t count, Error *error);
