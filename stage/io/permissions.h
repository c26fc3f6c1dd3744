/* Who may read a file that is written: the same as for the one it replaces, or else nobody who
 * cannot read its sources. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

typedef enum { READERS_ALL, READERS_GROUP, READERS_OWNER } ReaderClass;

/* Who can read every one of some files. A zeroed Readers stands for no files. */
typedef struct {
    ReaderClass class;
    gid_t group; /* for READERS_GROUP */
} Readers;

/* Leaves in `readers` only those who are among `others` too. */
void readers_narrow(Readers *readers, Readers others);

/* Narrows `readers` to those who can read one more regular file, or enter a folder. Anything else
 * changes nothing. `path` is NULL for standard input. */
void readers_add(Readers *readers, const char *path, const struct stat *file);

/* Creates a file for reading and writing, with what the umask or the folder gives but for no more
 * than `readers`. Returns -1, with errno set, if it cannot or if the file exists. */
int permissions_create(const char *path, Readers readers);

/* Copies the owner, mode, access list and extended attributes of the file at `old_path` to
 * `descriptor`, a new file that so far only its owner can open. Sets errno if it fails. */
bool permissions_copy(int descriptor, const char *old_path, const struct stat *old);
