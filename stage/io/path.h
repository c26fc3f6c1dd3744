/* File names. A string that is returned as `char *` is the caller's to free. Those functions return
 * NULL, with errno set, if they fail. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Whether `path` is "-", which stands for standard input or output. */
bool path_is_standard(const char *path);

/* Letter case is ignored. */
bool path_ends_with(const char *path, const char *ending);

/* What follows the last slash. */
const char *path_name(const char *path);

char *path_join(const char *folder, const char *name);

/* The path of `name` as seen from the folder that holds `path`. */
char *path_beside(const char *path, const char *name);

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
char *path_follow_links(const char *path);

/* Like mkdir -p. Sets errno if it fails. */
bool path_make_folder(const char *path);

/* Makes the name `path` survive a power cut. Sets errno if it fails. */
bool path_sync_folder(const char *path);

static inline bool is_same_file(const struct stat *one, const struct stat *other) {
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* Whether two looks at a file show that it was not written in between. */
bool is_same_version(const struct stat *before, const struct stat *after);
