/* The rows of a CloverETL lookup table: its metadata, and its file, data or query. */
#pragma once

#include "import/clover_project.h"

/* `record` may be NULL. */
Fields clover_fields(const Project *project, xmlNode *record);

/* `reader` is the component that fills the table when the graph runs, and may be NULL. */
Feed clover_feed(const Project *project, const char *name, const Settings *table,
                 const Settings *reader);
