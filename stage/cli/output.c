#include "output.h"

#include "descriptor.h"
#include "message.h"
#include "path.h"
#include "quit.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_FORMAT = MAX_WBITS + 16, GZIP_MEMORY_LEVEL = 8, GZIP_PIECE_SIZE = 64 << 10 };

static bool fail(const Output *output, const char *action) {
    return FAIL(output->name, "cannot %s: %s", action, strerror(errno));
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
    output->temporary =
        temporary_create(output->name, old ? S_IRUSR | S_IWUSR : DEFFILEMODE, &output->descriptor);
    if (!output->temporary)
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

bool output_is_direct(const char *path) {
    struct stat file;
    return path_is_standard(path) || names_a_descriptor(path) ||
           (stat(path, &file) == 0 && !S_ISREG(file.st_mode));
}

static bool open_descriptor(Output *output) {
    if (path_is_standard(output->name)) {
        output->name = "<stdout>";
        /* A copy, so that every output can be closed, which is when NFS reports a full disk. */
        output->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        return output->descriptor >= 0 || fail(output, "write");
    }
    if (names_a_descriptor(output->name))
        return open_directly(output, O_APPEND);
    struct stat old;
    if (stat(output->name, &old) != 0)
        return errno == ENOENT ? open_replacement(output, NULL) : fail(output, "write");
    return S_ISREG(old.st_mode) ? open_replacement(output, &old) : open_directly(output, 0);
}

bool output_open(Output *output, const char *path, bool gzip) {
    *output = (Output){.name = path, .descriptor = -1};
    output->broken = !open_descriptor(output);
    if (gzip) {
        output->deflater = allocated(calloc(1, sizeof *output->deflater));
        if (deflateInit2(output->deflater, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_FORMAT,
                         GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
            quit_for_memory();
    }
    return !output->broken;
}

static void write_plain(Output *output, const void *bytes, size_t size) {
    if (output->broken || descriptor_write(output->descriptor, bytes, size))
        return;
    if (errno == EPIPE)
        quit_by_signal(SIGPIPE);
    output->broken = !fail(output, "write");
}

static void write_deflated(Output *output, int flush) {
    z_stream *deflater = output->deflater;
    do {
        Bytef piece[GZIP_PIECE_SIZE];
        deflater->next_out = piece;
        deflater->avail_out = sizeof piece;
        deflate(deflater, flush);
        write_plain(output, piece, sizeof piece - deflater->avail_out);
        deflater->next_out = NULL;
    } while (deflater->avail_out == 0);
}

bool output_write(Output *output, const void *bytes, size_t size) {
    if (!output->deflater) {
        write_plain(output, bytes, size);
        return !output->broken;
    }
    output->deflater->next_in = bytes;
    while (size && !output->broken) {
        output->deflater->avail_in = size < GZIP_PIECE_SIZE ? (uInt)size : GZIP_PIECE_SIZE;
        size -= output->deflater->avail_in;
        write_deflated(output, Z_NO_FLUSH);
    }
    return !output->broken;
}

bool output_seal(Output *output, bool keep) {
    if (output->deflater) {
        if (keep)
            write_deflated(output, Z_FINISH);
        deflateEnd(output->deflater);
        free(output->deflater);
    }
    keep &= !output->broken;
    if (keep && output->temporary && output->only_copy && fsync(output->descriptor) != 0)
        keep = fail(output, "write");
    if (output->descriptor >= 0 && close(output->descriptor) != 0 && keep)
        keep = fail(output, "write");
    return keep;
}

bool output_close(Output *output, bool keep) {
    return temporary_settle(output->temporary, output_seal(output, keep));
}
