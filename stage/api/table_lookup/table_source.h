/* A table, with the setting "rows" or "query", as the elements of a lookup's source. */
#pragma once

#include "api/table_lookup/config_writer.h"
#include "base/arena.h"
#include "config/config.h"

/* The table's path, or a name for standard input. */
const char *table_source_own_path(const char *table);

/* Gives the path from which the table is read, or NULL. If the table is to be `read_twice` and is a
 * pipe, it is first copied to a temporary file, which lasts as long as `config`. */
const char *table_source_path(const char *table, bool read_twice, Config *config, Error *error);

/* Adds the source's elements to the writer's current lookup. `path` is NULL if it has no table. */
bool table_source_write(ConfigWriter *writer, const TableLookup *settings, const char *path,
                        Arena *strings);

/* What a lookup on this table is called: the file's name without its folder and extension. */
Slice table_source_name(const char *table);

/* `path` as the writer's configuration must give it; NULL on failure. A printed configuration may
 * be saved in any folder, so its paths are absolute. */
const char *table_source_locate(const ConfigWriter *writer, const char *path, Arena *strings);
