#include "io/output.h"

#include "io/fd.h"
#include "io/path.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { PACKED_PIECE_SIZE = 64 << 10 };

static bool fail_to_write(Output *output) {
    output->broken = true;
    output->pipe_closed = errno == EPIPE;
    return FAIL(&output->error, XMLENRICH_ERROR_OUTPUT, (Place){.file = output->name},
                "cannot write: %s", strerror(errno));
}

/* Such a path leads to a file that the caller holds open, which a rename would take from it. */
static bool names_a_descriptor(const char *path) {
    static const char *const starts[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/",
                                         "/proc/self/fd/"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(path, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

bool output_is_direct(const char *path) {
    struct stat file;
    return path_is_standard(path) || names_a_descriptor(path) ||
           (stat(path, &file) == 0 && !S_ISREG(file.st_mode));
}

static bool open_directly(Output *output) {
    if (path_is_standard(output->name)) {
        output->name = "<stdout>";
        /* A copy, so that every output can be closed, which is when NFS reports a full disk. */
        output->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    } else {
        int append = names_a_descriptor(output->name) ? O_APPEND : 0;
        output->descriptor = open(output->name, O_WRONLY | O_NOCTTY | O_CLOEXEC | append);
    }
    return output->descriptor >= 0 || fail_to_write(output);
}

static bool open_replacement(Output *output) {
    /* A rename asks only the folder, and would replace a file that is meant to be read-only. */
    if (access(output->name, W_OK) != 0 && errno != ENOENT)
        return fail_to_write(output);
    output->file =
        atomic_file_create(output->name, output->options.readers, output->options.unfinished,
                           &output->descriptor, &output->error);
    return output->file != NULL;
}

bool output_open(Output *output, const char *path, OutputOptions options) {
    /* Not by assignment, which would also clear the large Error for each file. */
    memset(output, 0, offsetof(Output, error));
    output->name = path;
    output->options = options;
    output->descriptor = -1;
    bool ok = output_is_direct(path) ? open_directly(output) : open_replacement(output);
    if (ok && options.compression && !(output->encoder = options.compression->encoder.open()))
        ok = FAIL_MEMORY(&output->error);
    if (ok && options.compression && options.compression->set_threads)
        options.compression->set_threads(output->encoder, options.threads);
    output->broken = !ok;
    return ok;
}

static bool write_plain(Output *output, Slice bytes) {
    if (output->options.hasher)
        hasher_add(output->options.hasher, bytes);
    return fd_write(output->descriptor, bytes) || fail_to_write(output);
}

static bool write_packed(Output *output, Slice bytes, bool is_last) {
    char piece[PACKED_PIECE_SIZE];
    CoderStep step = {.input = bytes, .is_last = is_last, .output = piece, .room = sizeof piece};
    CoderStatus status;
    do {
        status = output->options.compression->encoder.run(output->encoder, &step);
        if (status != CODER_GOING && status != CODER_ENDED) {
            errno = ENOMEM;
            return fail_to_write(output);
        }
        if (!write_plain(output, (Slice){piece, step.made}))
            return false;
    } while (is_last ? status != CODER_ENDED : step.input.size > 0 || step.made == step.room);
    return true;
}

bool output_write(Output *output, Slice bytes) {
    if (output->broken)
        return false;
    return output->encoder ? write_packed(output, bytes, false) : write_plain(output, bytes);
}

bool output_finish(Output *output, bool keep) {
    keep = keep && !output->broken;
    if (output->encoder) {
        keep = keep && write_packed(output, SLICE(""), true);
        output->options.compression->encoder.close(output->encoder);
    }
    if (keep && output->file && output->options.syncs && fsync(output->descriptor) != 0)
        keep = fail_to_write(output);
    if (output->descriptor >= 0 && close(output->descriptor) != 0 && keep)
        keep = fail_to_write(output);
    if (!keep) {
        atomic_file_discard(output->file);
        output->file = NULL;
    }
    return keep;
}

bool output_close(Output *output, bool keep) {
    if (!output_finish(output, keep))
        return false;
    output->broken = output->file && !atomic_file_commit(output->file, &output->error);
    return !output->broken;
}
