/* The rows of a CloverETL table or edge: its metadata, and its file, data or query. */
#pragma once

#include "import/clover/graph.h"

/* `record` may be NULL. */
Fields clover_fields(const Project *project, xmlNode *record);

/* `loader` is an edge whose rows are written into the table as the graph runs, and may be NULL. */
Feed clover_table_feed(const Graph *graph, const char *name, const ProjectSettings *table,
                       const Edge *loader);

/* The rows on an edge, named after the component at its start. */
Feed clover_edge_feed(const Graph *graph, const Edge *edge);

/* Whether the field is filled by CloverETL itself, and so is in no file. */
bool clover_is_automatic(const Feed *feed, const Field *field);
