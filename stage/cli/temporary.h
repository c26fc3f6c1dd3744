/* A file that is written under a hidden name, to take another's place when it is whole. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct Temporary Temporary;

/* Creates one beside the file that `path` leads to, and opens it for writing.
 * Returns NULL, with errno set, if it cannot. */
Temporary *temporary_create(const char *path, mode_t mode, int *descriptor);

/* Renames it if `keep`, or else removes it; and frees it. Returns whether it was kept, and says
 * why if it should have been. NULL, for output that needs no renaming, returns `keep`. */
bool temporary_settle(Temporary *temporary, bool keep);

/* For a program about to end: removes them all, and blocks any thread that would make another. */
void temporary_remove_all(void);

/* Whether `name` is that of such a file, which SIGKILL can leave behind. */
bool temporary_has_name(const char *name);
