/* A filter that follows a join, and chooses among the rows that the join found. */
#pragma once

#include "import/clover/graph.h"

/* If such a filter only tests that a field lies between two of the lookup's, makes that a range of
 * the lookup. Any other is unsettled. */
void filter_apply(const Graph *graph, const FlowStep *join, JobLookup *lookup);
