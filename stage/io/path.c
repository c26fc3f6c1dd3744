#include "io/path.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_LINKS = 40 }; /* as many as Linux follows */

bool path_is_standard(const char *path) {
    return strcmp(path, "-") == 0;
}

bool path_ends_with(const char *path, const char *ending) {
    size_t size = strlen(path), ending_size = strlen(ending);
    return size >= ending_size && strcasecmp(path + size - ending_size, ending) == 0;
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static char *join(const char *folder, size_t size, const char *name) {
    char *joined = malloc(size + strlen(name) + 2);
    if (!joined)
        return NULL;
    char *end = mempcpy(joined, folder, size);
    if (size && folder[size - 1] != '/')
        *end++ = '/';
    memcpy(end, name, strlen(name) + 1);
    return joined;
}

char *path_join(const char *folder, const char *name) {
    return join(folder, strlen(folder), name);
}

char *path_beside(const char *path, const char *name) {
    return join(path, name[0] == '/' ? 0 : (size_t)(path_name(path) - path), name);
}

char *path_follow_links(const char *path) {
    char *reached = strdup(path);
    for (int links = 0; links <= MAX_LINKS; links++) {
        if (!reached)
            return NULL;
        char target[PATH_MAX + 1];
        ssize_t size = readlink(reached, target, PATH_MAX);
        if (size < 0)
            return reached;
        target[size] = '\0';
        char *next = path_beside(reached, target);
        free(reached);
        reached = next;
    }
    free(reached);
    errno = ELOOP;
    return NULL;
}

static bool make_one_folder(const char *path) {
    struct stat there;
    return mkdir(path, ACCESSPERMS) == 0 ||
           (errno == EEXIST && stat(path, &there) == 0 && S_ISDIR(there.st_mode));
}

bool path_make_folder(const char *path) {
    if (make_one_folder(path))
        return true;
    const char *slash = strrchr(path, '/');
    if (errno != ENOENT || !slash)
        return false;
    char *parent = strndup(path, (size_t)(slash - path));
    bool ok = parent && path_make_folder(parent) && make_one_folder(path);
    free(parent);
    return ok;
}

bool path_sync_folder(const char *path) {
    char *folder = path_beside(path, ".");
    if (!folder)
        return false;
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(folder);
    /* A folder may be writable but not readable, and some file systems cannot sync one. */
    bool ok = descriptor < 0 || fsync(descriptor) == 0 || errno == EINVAL;
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

bool is_same_version(const struct stat *before, const struct stat *after) {
    /* A writer can set the time of modification back, but not the time of change. Adding or
     * removing a name moves that one too. */
    return is_same_file(before, after) && before->st_size == after->st_size &&
           is_same_time(before->st_mtim, after->st_mtim) &&
           (before->st_nlink != after->st_nlink || is_same_time(before->st_ctim, after->st_ctim));
}
