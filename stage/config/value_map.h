/* Reads a valueMap's columns, and works out which of the source's columns a lookup needs. */
#pragma once

#include "config/node.h"

/* Adds a <column> to the LookupSpec at `field`. */
bool value_map_read_column(Reading *reading, xmlNode *node, void *field);

/* Completes the lookup's `labels`, once all its elements have been read. */
bool value_map_complete(LookupSpec *lookup, Error *error);
