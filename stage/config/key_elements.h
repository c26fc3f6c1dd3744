/* The elements that describe a key. Each is an ElementRule's `read`. */
#pragma once

#include "config/element_table.h"

READER(read_key);
READER(read_range);
READER(read_costs);

/* CloverETL's. */
#define DEFAULT_FUZZY ((FuzzySpec){.threshold.value = 230, .costs.of = {10, 90, 95, 95, 100}})
