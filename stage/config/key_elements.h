/* The elements that describe a key. Each is an ElementRule's `read`. */
#pragma once

#include "config/element_table.h"

bool read_key(Reading *reading, xmlNode *node, const ElementRule *rule, void *field);
bool read_range(Reading *reading, xmlNode *node, const ElementRule *rule, void *field);
bool read_costs(Reading *reading, xmlNode *node, const ElementRule *rule, void *field);

/* CloverETL's. */
#define DEFAULT_FUZZY ((FuzzySpec){.threshold.value = 230, .costs.of = {10, 90, 95, 95, 100}})
