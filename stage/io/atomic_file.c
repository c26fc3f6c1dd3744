#include "io/atomic_file.h"

#include "io/path.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define PREFIX ".xmlenrich-"
enum { PREFIX_SIZE = sizeof PREFIX - 1, DIGITS = 16 };

struct AtomicFile {
    LIST_ENTRY(AtomicFile) link;
    AtomicFileList *list;
    char *path, *destination;
};

static bool fail(const char *path, const char *action, Error *error) {
    if (errno == ENOMEM)
        return FAIL_MEMORY(error);
    return FAIL(error, XMLENRICH_ERROR_OUTPUT, (Place){.file = path}, "cannot %s: %s", action,
                strerror(errno));
}

static int list_and_create(AtomicFile *file, AtomicFileList *list, Readers readers) {
    if (!list)
        return permissions_create(file->path, readers);
    file->list = list;
    pthread_mutex_lock(&list->mutex);
    LIST_INSERT_HEAD(&list->files, file, link);
    pthread_rwlock_rdlock(&list->changing);
    pthread_mutex_unlock(&list->mutex);
    int descriptor = permissions_create(file->path, readers);
    pthread_rwlock_unlock(&list->changing);
    return descriptor;
}

static void forget(AtomicFile *file) {
    if (file->list) {
        pthread_mutex_lock(&file->list->mutex);
        LIST_REMOVE(file, link);
        pthread_mutex_unlock(&file->list->mutex);
    }
    free(file->path);
    free(file->destination);
    free(file);
}

/* Not mkstemp, whose mode 0600 would hide what the umask or the folder's ACL gives a new file. */
static bool choose_name(AtomicFile *file, const char *path) {
    uint64_t number;
    if (getentropy(&number, sizeof number) != 0 || !(file->destination = path_follow_links(path)))
        return false;
    char name[PREFIX_SIZE + DIGITS + 1];
    snprintf(name, sizeof name, PREFIX "%0*" PRIx64, DIGITS, number);
    file->path = path_beside(file->destination, name);
    return file->path != NULL;
}

AtomicFile *atomic_file_create(const char *path, Readers readers, AtomicFileList *list,
                               int *descriptor, Error *error) {
    struct stat old;
    bool replaces = stat(path, &old) == 0;
    *descriptor = -1;
    AtomicFile *file = replaces || errno == ENOENT ? calloc(1, sizeof *file) : NULL;
    if (!file) {
        fail(path, "write", error);
        return NULL;
    }
    if (choose_name(file, path))
        *descriptor =
            list_and_create(file, list, replaces ? (Readers){.class = READERS_OWNER} : readers);
    if (*descriptor < 0) {
        fail(path, "create a file in its folder", error);
        forget(file);
        return NULL;
    }
    if (!replaces || permissions_copy(*descriptor, path, &old))
        return file;
    fail(path, "keep its permissions", error);
    close(*descriptor);
    *descriptor = -1;
    atomic_file_discard(file);
    return NULL;
}

bool atomic_file_commit(AtomicFile *file, Error *error) {
    /* Under the lock, so that a file that a signal has removed is not reported as missing. */
    if (file->list)
        pthread_rwlock_rdlock(&file->list->changing);
    bool renamed = rename(file->path, file->destination) == 0;
    if (file->list)
        pthread_rwlock_unlock(&file->list->changing);
    if (!renamed) {
        fail(file->destination, "replace it", error);
        unlink(file->path);
    }
    forget(file);
    return renamed;
}

void atomic_file_discard(AtomicFile *file) {
    if (!file)
        return;
    unlink(file->path);
    forget(file);
}

void atomic_file_remove_all(AtomicFileList *list) {
    pthread_mutex_lock(&list->mutex);
    pthread_rwlock_wrlock(&list->changing);
    for (const AtomicFile *file = LIST_FIRST(&list->files); file; file = LIST_NEXT(file, link))
        unlink(file->path);
}

bool atomic_file_has_name(const char *name) {
    return strncmp(name, PREFIX, PREFIX_SIZE) == 0 && strlen(name) == PREFIX_SIZE + DIGITS &&
           strspn(name + PREFIX_SIZE, "0123456789abcdef") == DIGITS;
}
