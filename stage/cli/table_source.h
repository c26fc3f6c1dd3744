/* The value of -t, with --rows or --query, as the elements of a lookup's source. Functions that
 * fail print a message. */
#pragma once

#include "base/arena.h"
#include "cli/arguments.h"
#include "cli/config_writer.h"

/* Gives the path from which the table is read, or NULL. If the table is to be `read_twice` and is a
 * pipe, it is first copied to a temporary file, which lasts as long as the process. */
const char *table_source_path(const char *table, bool read_twice, Arena *strings);

/* Adds the source's elements to the writer's current lookup. */
bool table_source_write(ConfigWriter *writer, const LookupFlags *flags, const char *path,
                        Arena *strings);

/* What a lookup on this table is called: the file's name without its folder and extension. */
Slice table_source_name(const char *table);

/* `path` as the writer's configuration must give it; NULL on failure. A printed configuration may
 * be saved in any folder, so its paths are absolute. */
const char *table_source_locate(const ConfigWriter *writer, const char *path, Arena *strings);
