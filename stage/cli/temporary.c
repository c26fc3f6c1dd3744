#include "temporary.h"

#include "message.h"
#include "path.h"
#include "quit.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/random.h>
#include <unistd.h>

#define PREFIX ".xmlenrich-"
enum { PREFIX_SIZE = sizeof PREFIX - 1, DIGITS = 16 };

struct Temporary {
    LIST_ENTRY(Temporary) link;
    char *path, *destination;
};

static LIST_HEAD(, Temporary) all;
static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;
/* Shared by the threads that are creating or renaming a listed file. */
static pthread_rwlock_t changing = PTHREAD_RWLOCK_INITIALIZER;

static int list_and_create(Temporary *temporary, mode_t mode) {
    pthread_mutex_lock(&listing);
    LIST_INSERT_HEAD(&all, temporary, link);
    pthread_rwlock_rdlock(&changing);
    pthread_mutex_unlock(&listing);
    int descriptor = open(temporary->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    pthread_rwlock_unlock(&changing);
    return descriptor;
}

static void forget(Temporary *temporary) {
    pthread_mutex_lock(&listing);
    LIST_REMOVE(temporary, link);
    pthread_mutex_unlock(&listing);
    free(temporary->path);
    free(temporary->destination);
    free(temporary);
}

/* Not mkstemp, whose mode 0600 would hide what the umask or the folder's ACL gives a new file. */
Temporary *temporary_create(const char *path, mode_t mode, int *descriptor) {
    uint64_t number;
    char *destination = getrandom(&number, sizeof number, 0) < 0 ? NULL : path_follow_links(path);
    if (!destination)
        return NULL;
    char name[PREFIX_SIZE + DIGITS + 1];
    snprintf(name, sizeof name, PREFIX "%0*" PRIx64, DIGITS, number);
    Temporary *temporary = allocated(malloc(sizeof *temporary));
    *temporary = (Temporary){.path = path_beside(destination, name), .destination = destination};
    *descriptor = list_and_create(temporary, mode);
    if (*descriptor >= 0)
        return temporary;
    int cause = errno;
    forget(temporary);
    errno = cause;
    return NULL;
}

/* Under the lock, so that a file that a signal has removed is not reported as missing. */
static bool rename_listed(const Temporary *temporary) {
    pthread_rwlock_rdlock(&changing);
    bool renamed = rename(temporary->path, temporary->destination) == 0;
    pthread_rwlock_unlock(&changing);
    return renamed || FAIL(temporary->destination, "cannot replace it: %s", strerror(errno));
}

bool temporary_settle(Temporary *temporary, bool keep) {
    if (!temporary)
        return keep;
    bool kept = keep && rename_listed(temporary);
    if (!kept)
        unlink(temporary->path);
    forget(temporary);
    return kept;
}

void temporary_remove_all(void) {
    pthread_mutex_lock(&listing);
    pthread_rwlock_wrlock(&changing);
    for (const Temporary *temporary = LIST_FIRST(&all); temporary;
         temporary = LIST_NEXT(temporary, link))
        unlink(temporary->path);
}

bool temporary_has_name(const char *name) {
    return strncmp(name, PREFIX, PREFIX_SIZE) == 0 && strlen(name) == PREFIX_SIZE + DIGITS &&
           strspn(name + PREFIX_SIZE, "0123456789abcdef") == DIGITS;
}
