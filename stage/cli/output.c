#include "output.h"

#include "descriptor.h"
#include "message.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* as many as Linux follows */

static bool fail(const Output *output, const char *action) {
    return FAIL(output->name, "cannot %s: %s", action, strerror(errno));
}

/* The path of `name` as seen from the folder that holds `path`; NULL if memory ran out. */
static char *beside(const char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    int folder = slash && name[0] != '/' ? (int)(slash + 1 - path) : 0;
    char *joined;
    return asprintf(&joined, "%.*s%s", folder, path, name) < 0 ? NULL : joined;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static char *follow_links(const char *start) {
    char *path = strdup(start);
    for (int links = 0; path && links <= MOST_LINKS; links++) {
        char target[PATH_MAX + 1] = "";
        if (readlink(path, target, PATH_MAX) < 0)
            return path;
        char *next = beside(path, target);
        free(path);
        path = next;
    }
    int cause = path ? ELOOP : ENOMEM;
    free(path);
    errno = cause;
    return NULL;
}

/* Not mkstemp, whose mode 0600 would hide what the umask or the folder's ACL gives a new file. */
static bool create_temporary(Output *output, mode_t mode) {
    uint64_t number;
    if (getrandom(&number, sizeof number, 0) < 0)
        return false;
    char name[32];
    snprintf(name, sizeof name, ".xmlenrich-%016" PRIx64, number);
    output->temporary = beside(output->destination, name);
    if (output->temporary)
        output->descriptor = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return output->descriptor >= 0;
}

/* Only root may give a file away, but anyone may choose among their own groups. */
static bool copy_permissions(int descriptor, const struct stat *old) {
    bool same_owner = fchown(descriptor, old->st_uid, old->st_gid) == 0;
    bool same_group = same_owner || fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    mode_t lost = (same_owner ? 0U : S_ISUID) | (same_group ? 0U : S_ISGID);
    return fchmod(descriptor, old->st_mode & ALLPERMS & ~lost) == 0;
}

/* `old` is NULL if there is no such file yet. */
static bool open_replacement(Output *output, const struct stat *old) {
    /* A rename asks only the folder, and would replace a file that is meant to be read-only. */
    if (old && access(output->name, W_OK) != 0)
        return fail(output, "write");
    output->destination = follow_links(output->name);
    if (!output->destination)
        return fail(output, "write");
    if (!create_temporary(output, old ? S_IRUSR | S_IWUSR : DEFFILEMODE))
        return fail(output, "create a file in its folder");
    return !old || copy_permissions(output->descriptor, old) || fail(output, "keep its mode");
}

static bool open_directly(Output *output, int flags) {
    output->descriptor = open(output->name, O_WRONLY | O_NOCTTY | O_CLOEXEC | flags);
    return output->descriptor >= 0 || fail(output, "write");
}

/* These lead to a file that the caller holds open, and a rename would take it from under them. */
static bool names_a_descriptor(const char *path) {
    static const char *const starts[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/",
                                         "/proc/self/fd/"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (strncmp(path, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

bool output_open(Output *output, const char *path) {
    if (!path || strcmp(path, "-") == 0) {
        /* A copy, so that every output can be closed, which is when NFS reports a full disk. */
        *output = (Output){.name = "<stdout>",
                           .descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
        return output->descriptor >= 0 || fail(output, "write");
    }
    *output = (Output){.name = path, .descriptor = -1};
    if (names_a_descriptor(path))
        return open_directly(output, O_APPEND);
    struct stat old;
    if (stat(path, &old) != 0)
        return errno == ENOENT ? open_replacement(output, NULL) : fail(output, "write");
    return S_ISREG(old.st_mode) ? open_replacement(output, &old) : open_directly(output, 0);
}

bool output_write(void *context, const char *bytes, size_t size) {
    Output *output = context;
    if (!output->broken)
        output->broken =
            !(descriptor_write(output->descriptor, bytes, size) || fail(output, "write"));
    return !output->broken;
}

static bool settle(Output *output, bool keep) {
    if (keep && output->temporary && output->only_copy && fsync(output->descriptor) != 0)
        keep = fail(output, "write");
    if (close(output->descriptor) != 0 && keep)
        keep = fail(output, "write");
    if (!output->temporary)
        return keep;
    if (keep && rename(output->temporary, output->destination) != 0)
        keep = fail(output, "replace it");
    if (!keep)
        unlink(output->temporary);
    return keep;
}

bool output_close(Output *output, bool keep) {
    bool kept = output->descriptor >= 0 && settle(output, keep && !output->broken);
    free(output->temporary);
    free(output->destination);
    return kept;
}
