/* The files that a stage reads. Their relative paths start at the working directory of its opening,
 * which the program may have left since. */
#pragma once

#include "api/stage.h"

/* A file that the lookups read. `what` is for messages, as in "table". */
typedef struct {
    const char *path, *what;
} LookupFile;

typedef VECTOR(LookupFile) LookupFiles;

bool stage_note_directory(Stage *stage, Error *error);

/* Lists them all, by paths that hold now. New strings go to `paths`. False if memory ran out. */
bool stage_list_files(const Stage *stage, Arena *paths, LookupFiles *files);

/* Fails if reading the source of `spec` now would follow a relative path from another folder. */
bool stage_check_directory(const Stage *stage, const LookupSpec *spec, Error *error);
