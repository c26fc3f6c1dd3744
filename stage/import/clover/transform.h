/* What the transform of a CloverETL component does with its lookups: the calls that it makes, the
 * fields that it maps, and what a miss leads to. */
#pragma once

#include "import/clover/graph.h"

/* A table that a join brings to its transform, at the next port after the main input's. */
typedef struct {
    JobLookup *lookup;
    const char *record_name; /* may be NULL */
} JoinedTable;

typedef VECTOR(JoinedTable) JoinedTables;

/* Adds a lookup for each call in the step's code, and sets the job's stream to the step's output.
 * What is more than a mapping is unsettled. */
void transform_apply(const Graph *graph, const FlowStep *step, JoinedTables joined);

/* The names by which the step's code asks tables for keys. */
Names transform_tables(const Graph *graph, const FlowStep *step);

/* Fills in the `changes` of a step that is no lookup. */
void transform_find_changes(const Graph *graph, FlowStep *step);

/* Adds to the job's stream all the lookup's fields but its keys. */
void transform_add_values(Job *job, JobLookup *lookup);
