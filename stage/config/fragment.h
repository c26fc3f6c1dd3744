/* Reads the XML that a lookup writes for each row. */
#pragma once

#include "config/node.h"

bool fragment_read(Reading *reading, xmlNode *node, FragmentSpec *fragment);

/* If the lookup has a fragment, this checks that its other settings suit one, and adds the columns
 * that the fragment names to its valueMap. Call it once all the elements have been read. */
bool fragment_complete(LookupSpec *lookup, Error *error);
