#include "path.h"

#include "quit.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* as many as Linux follows */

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
    char *joined = allocated(malloc(size + strlen(name) + 2));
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
    char *reached = allocated(strdup(path));
    for (int links = 0; links <= MOST_LINKS; links++) {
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
    char *parent = allocated(strndup(path, (size_t)(slash - path)));
    bool ok = path_make_folder(parent) && make_one_folder(path);
    free(parent);
    return ok;
}

bool path_is_same_file(const char *input, const char *output) {
    struct stat one, other;
    int status = path_is_standard(input) ? fstat(STDIN_FILENO, &one) : stat(input, &one);
    return status == 0 && stat(output, &other) == 0 && is_same_file(&one, &other);
}
