/* Reads one lookup component: its source, then each element by its rule, then the defaults. */
#pragma once

#include "config/node.h"

/* Fills `lookup`, whose name and place are set, and checks that its settings fit together. */
bool lookup_read(Reading *reading, xmlNode *component, LookupSpec *lookup);
void lookup_free(LookupSpec *lookup);

/* Whether the component has an element that only a lookup would have. */
bool lookup_recognised(xmlNode *component);
