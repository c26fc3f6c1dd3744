/* Finding the documents below a folder. */
#pragma once

#include "batch/input_list.h"

/* Adds the documents below `path` to `list`, depth first, each folder's names in byte order. Links
 * are followed; the output folder is left out. What cannot be walked becomes an entry with a
 * `cause`, to be reported in its turn. False if memory ran out. */
bool walk_folder(InputList *list, const BatchSettings *settings, const char *path);

/* Whether a file of this name is one that a batch leaves beside its outputs, and so no document. */
bool walk_is_own_file(const char *name);
