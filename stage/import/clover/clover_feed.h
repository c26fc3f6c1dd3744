/* The rows of a CloverETL lookup table: its metadata, and its file, data or query. */
#pragma once

#include "import/clover/project.h"

/* `record` may be NULL. */
Fields clover_fields(const Project *project, xmlNode *record);

/* The components whose rows are written into a table as the graph runs. */
typedef struct {
    size_t count;
    const ProjectSettings *settings; /* of one of them */
    xmlNode *record;                 /* the metadata on that component's edge; may be NULL */
} TableLoaders;

Feed clover_feed(const Project *project, const char *name, const ProjectSettings *table,
                 TableLoaders loaders);
