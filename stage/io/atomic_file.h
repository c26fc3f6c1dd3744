/* A file that is written under a hidden name, and takes another's place when it is whole. Errors
 * have the code XMLENRICH_ERROR_OUTPUT, and the destination as their place. */
#pragma once

#include "base/error.h"
#include "io/permissions.h"

#include <pthread.h>
#include <sys/queue.h>

typedef struct AtomicFile AtomicFile;

/* The unfinished files of a program that removes them when a signal ends it. */
typedef struct {
    LIST_HEAD(, AtomicFile) files;
    pthread_mutex_t mutex;     /* guards the list */
    pthread_rwlock_t changing; /* shared by the threads that create or rename a listed file */
} AtomicFileList;

#define ATOMIC_FILE_LIST_INIT                                                                      \
    { .mutex = PTHREAD_MUTEX_INITIALIZER, .changing = PTHREAD_RWLOCK_INITIALIZER }

/* Creates the hidden file beside the file that `path` leads to, and gives its descriptor, which the
 * caller closes. The new file gets the old one's permissions or, if there is none, permissions for
 * no more than `readers`. `list` may be NULL. Returns NULL on failure. */
AtomicFile *atomic_file_create(const char *path, Readers readers, AtomicFileList *list,
                               int *descriptor, Error *error);

/* Renames the hidden file to its destination, or removes it if that fails. Frees `file`. */
bool atomic_file_commit(AtomicFile *file, Error *error);

/* Removes the hidden file and frees `file`, which may be NULL. */
void atomic_file_discard(AtomicFile *file);

/* For a program about to end: removes the listed files, and blocks threads that would add one. */
void atomic_file_remove_all(AtomicFileList *list);

/* Whether `name` is that of a hidden AtomicFile, which SIGKILL can leave behind. */
bool atomic_file_has_name(const char *name);
