#include "source/file_version.h"

#include "base/clock.h"
#include "io/compression.h"
#include "io/path.h"
#include "source/source.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <math.h>
#include <signal.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

const char *lookup_file(const LookupSpec *lookup, size_t index) {
    const char *compiled = lookup->table_file.text;
    return compiled && index == 0 ? compiled
                                  : source_file(&lookup->source, index - (compiled != NULL));
}

FileVersion file_version_take(const LookupSpec *lookup) {
    FileVersion version = {.age = INFINITY};
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const char *path;
    for (size_t i = 0; (path = lookup_file(lookup, i)); i++) {
        struct stat file;
        if (stat(path, &file) != 0)
            continue;
        int64_t facts[] = {(int64_t)file.st_dev, (int64_t)file.st_ino, file.st_size,
                           file.st_mtim.tv_sec,  file.st_mtim.tv_nsec, file.st_ctim.tv_sec,
                           file.st_ctim.tv_nsec};
        version.digest = XXH3_64bits_withSeed(facts, sizeof facts, version.digest);
        version.bytes += (size_t)file.st_size;
        version.has_pipe |= !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode);
        double age = seconds_of(now) - seconds_of(file.st_mtim);
        version.age = age < version.age ? age : version.age;
    }
    version.bytes = version.has_pipe ? 0 : version.bytes;
    return version;
}

static bool ends_in_line_end(const WatchedFile *file) {
    char last[2] = {0};
    off_t size = file->version.st_size;
    if (size < 2 || pread(file->descriptor, last, sizeof last, size - 2) != sizeof last)
        return false;
    /* In little-endian UTF-16 a NUL follows. Compressed data can end in any byte. */
    char byte = (char)(last[1] ? last[1] : last[0]), head[COMPRESSION_HEAD_SIZE];
    ssize_t head_size = pread(file->descriptor, head, sizeof head, 0);
    return (byte == '\n' || byte == '\r') && head_size > 0 &&
           !compression_of_bytes((Slice){head, (size_t)head_size});
}

bool watched_files_open(WatchedFiles *files, const LookupSpec *lookup) {
    const char *path;
    for (size_t i = 0; (path = lookup_file(lookup, i)); i++) {
        WatchedFile file = {.path = path};
        if (!VECTOR_RESERVE(*files, 1))
            return false;
        if (stat(path, &file.version) != 0 || !S_ISREG(file.version.st_mode))
            continue;
        file.descriptor = open(path, O_RDONLY | O_CLOEXEC);
        if (file.descriptor < 0)
            continue;
        fstat(file.descriptor, &file.version);
        file.ends_in_line_end = ends_in_line_end(&file);
        files->items[files->count++] = file;
    }
    return true;
}

void watched_files_close(WatchedFiles *files) {
    FOR_EACH (file, *files)
        close(file->descriptor);
}

/* The kernel grants a read lease only if nobody is writing. A writer that arrives while the lease
 * is held causes a signal, so SIGURG is chosen, which programs ignore by default. */
bool watched_file_has_writer(const WatchedFile *file, bool *is_known) {
    *is_known = fcntl(file->descriptor, F_SETSIG, SIGURG) == 0;
    if (*is_known && fcntl(file->descriptor, F_SETLEASE, F_RDLCK) == 0) {
        fcntl(file->descriptor, F_SETLEASE, F_UNLCK);
        return false;
    }
    /* NFS refuses a lease with the same error whenever the server has not delegated the file. */
    struct statfs system;
    *is_known = *is_known && errno == EAGAIN && fstatfs(file->descriptor, &system) == 0 &&
                system.f_type != NFS_SUPER_MAGIC;
    return *is_known;
}

/* A rename, chmod or chown changes a file's ctime, but not its content. */
static bool had_rename_chmod_or_chown(const WatchedFile *file, const struct stat *now) {
    const struct stat *before = &file->version;
    struct stat named;
    return now->st_mode != before->st_mode || now->st_uid != before->st_uid ||
           now->st_gid != before->st_gid || stat(file->path, &named) != 0 ||
           !is_same_file(&named, now);
}

bool watched_file_has_changed(const WatchedFile *file) {
    struct stat now;
    if (fstat(file->descriptor, &now) != 0)
        return true;
    if (had_rename_chmod_or_chown(file, &now))
        now.st_ctim = file->version.st_ctim;
    return !is_same_version(&file->version, &now);
}
