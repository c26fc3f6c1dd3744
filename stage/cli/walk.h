/* Finding the documents below a folder. */
#pragma once

#include "listing.h"

/* Adds them depth first, each folder's names in byte order. Links are followed; the output folder
 * is left out. What cannot be walked becomes an entry with a cause, to be reported in its turn. */
void walk_folder(Listing *listing, const char *path);

/* Whether a file of this name is taken when there is no --include. */
bool walk_takes_by_default(const char *name);
