/* Telling whether two paths name one file, however they are spelt and whether or not it exists. */
#pragma once

#include "base/digest.h"

#include <sys/stat.h>

typedef struct {
    /* Stands for the folder and the name, once links are followed. It is what a rename replaces, so
     * two hard links differ in it. */
    Digest place;
    bool is_nameless; /* it is known by a descriptor, so any of its hard links may be the one */
    bool exists;
    struct stat file; /* if it exists */
} FileIdentity;

/* The last folder that was looked at, since files mostly come folder by folder. A zeroed
 * FolderCache is empty. */
typedef struct {
    char *spelt, *resolved;
    bool exists;
    Digest place;
} FolderCache;

void folder_cache_free(FolderCache *cache);

/* False if memory ran out. A missing folder counts as one that will be made. */
bool identity_of_path(FileIdentity *identity, const char *path, FolderCache *cache);

FileIdentity identity_of_descriptor(int descriptor);
