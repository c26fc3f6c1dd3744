#include "batch/rejects.h"

#include "io/fd.h"
#include "io/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

static const char opening[] = "<rejects>\n", closing[] = "</rejects>\n";

#define FAIL_REJECTS(rejects, error, ...)                                                          \
    FAIL(error, XMLENRICH_ERROR_OUTPUT, (Place){.file = (rejects)->path}, __VA_ARGS__)

static bool fail_to_write(const Rejects *rejects, Error *error) {
    return FAIL_REJECTS(rejects, error, "cannot write: %s", strerror(errno));
}

static bool sync_if_only_copy(const Rejects *rejects) {
    return rejects->mode != REJECTS_ONLY_COPY || fsync(rejects->descriptor) == 0;
}

/* Writes the end tag at `end`, as the last of the file. */
static bool write_end(const Rejects *rejects, off_t end) {
    off_t size = (off_t)strlen(closing);
    return fd_write_at(rejects->descriptor, slice_of(closing), end) &&
           ftruncate(rejects->descriptor, end + size) == 0 && sync_if_only_copy(rejects);
}

static bool make_empty(Rejects *rejects, Error *error) {
    rejects->end = (off_t)strlen(opening);
    return (fd_write_at(rejects->descriptor, slice_of(opening), 0) &&
            write_end(rejects, rejects->end)) ||
           fail_to_write(rejects, error);
}

static bool has_tag_at(int descriptor, off_t offset, const char *tag) {
    char found[sizeof closing];
    size_t size = strlen(tag);
    return pread(descriptor, found, size, offset) == (ssize_t)size && memcmp(found, tag, size) == 0;
}

/* The offset of the first NUL, or else of the end. */
static off_t whole_size(int descriptor) {
    char piece[1 << 16];
    off_t offset = 0;
    for (ssize_t size; (size = pread(descriptor, piece, sizeof piece, offset)) > 0;
         offset += size) {
        const char *nul = memchr(piece, '\0', (size_t)size);
        if (nul)
            return offset + (nul - piece);
    }
    return offset;
}

static bool continue_file(Rejects *rejects, Error *error) {
    rejects->end = whole_size(rejects->descriptor) - (off_t)strlen(closing);
    if (!has_tag_at(rejects->descriptor, 0, opening) ||
        !has_tag_at(rejects->descriptor, rejects->end, closing))
        return FAIL_REJECTS(rejects, error,
                            "this is not a whole rejects file, and is never overwritten under "
                            "%s or %s; move it away, or name another",
                            SETTING("in-place"), SETTING("resume"));
    rejects->had_records = rejects->end > (off_t)strlen(opening);
    return write_end(rejects, rejects->end) || fail_to_write(rejects, error);
}

static bool lock(const Rejects *rejects, Error *error) {
    return flock(rejects->descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           FAIL_REJECTS(rejects, error, "another run is writing its rejects here");
}

static bool take_up(Rejects *rejects, Error *error) {
    if (!lock(rejects, error))
        return false;
    bool only_copy = rejects->mode == REJECTS_ONLY_COPY;
    bool is_old = lseek(rejects->descriptor, 0, SEEK_END) > 0;
    rejects->is_outdated = is_old && !only_copy;
    if (is_old)
        return !only_copy || continue_file(rejects, error);
    return make_empty(rejects, error) &&
           (!only_copy || path_sync_folder(rejects->path) || fail_to_write(rejects, error));
}

static int open_or_create(const char *path, Readers readers) {
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    char *followed = descriptor < 0 && errno == ENOENT ? path_follow_links(path) : NULL;
    if (followed)
        descriptor = permissions_create(followed, readers);
    free(followed);
    return descriptor;
}

static bool write_to_stream(void *context, Slice bytes) {
    return output_write(&((Rejects *)context)->stream, bytes);
}

/* Copies the stream's error, if it has one, to `error`. Returns false. */
static bool fail_stream(const Rejects *rejects, Error *error) {
    return rejects->stream.broken && error_export(error, &rejects->stream.error);
}

bool rejects_open(Rejects *rejects, const char *path, RejectsMode mode, OutputOptions options,
                  Error *error) {
    *rejects = (Rejects){.path = path, .mode = mode, .options = options, .descriptor = -1};
    options.compression = compression_of_name(path);
    if (options.compression && mode == REJECTS_ONLY_COPY)
        return FAIL_REJECTS(rejects, error,
                            "under %s or %s the rejects are added to, so cannot be compressed",
                            SETTING("in-place"), SETTING("resume"));
    if (options.compression || mode == REJECTS_WITH_OUTPUT || output_is_direct(path)) {
        if (output_open(&rejects->stream, path, options) &&
            write_to_stream(rejects, slice_of(opening)))
            return true;
        output_close(&rejects->stream, false);
        return fail_stream(rejects, error);
    }
    rejects->descriptor = open_or_create(path, options.readers);
    if (rejects->descriptor < 0)
        return fail_to_write(rejects, error);
    bool ok = take_up(rejects, error);
    if (!ok)
        close(rejects->descriptor);
    return ok;
}

/* An addition's first bytes, which go over the old end tag and the byte after it, are written last.
 * Until then that byte is NUL, which no XML holds: it shows a later run where to cut back to. */
typedef struct {
    const Rejects *rejects;
    Error *error;
    char head[sizeof closing];
    size_t head_size;
} Addition;

static bool write_past_head(void *context, Slice bytes) {
    Addition *addition = context;
    Slice head = slice_head(bytes, sizeof addition->head - addition->head_size);
    memcpy(addition->head + addition->head_size, head.data, head.size);
    addition->head_size += head.size;
    return fd_write(addition->rejects->descriptor, slice_from(bytes, head.size)) ||
           fail_to_write(addition->rejects, addition->error);
}

static bool add_to_file(Rejects *rejects, const Spool *records, Error *error) {
    Addition addition = {.rejects = rejects, .error = error};
    off_t end = rejects->end + (off_t)spool_size(records);
    lseek(rejects->descriptor, rejects->end + (off_t)sizeof addition.head, SEEK_SET);
    if (spool_play(records, (Sink){write_past_head, &addition}, error)) {
        if (write_end(rejects, end) &&
            fd_write_at(rejects->descriptor, (Slice){addition.head, sizeof addition.head},
                        rejects->end) &&
            sync_if_only_copy(rejects)) {
            rejects->end = end;
            return true;
        }
        fail_to_write(rejects, error);
    }
    write_end(rejects, rejects->end);
    return false;
}

/* Puts a file that has only `records` in the place of an earlier run's, which stays on failure. */
static bool replace_file(Rejects *rejects, const Spool *records, Error *error) {
    bool ok = output_open(&rejects->stream, rejects->path, rejects->options) &&
              write_to_stream(rejects, slice_of(opening)) &&
              spool_play(records, (Sink){write_to_stream, rejects}, error) &&
              write_to_stream(rejects, slice_of(closing));
    if (!output_close(&rejects->stream, ok))
        return fail_stream(rejects, error);
    int descriptor = open(rejects->path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return fail_to_write(rejects, error);
    close(rejects->descriptor);
    rejects->descriptor = descriptor;
    rejects->end = (off_t)(strlen(opening) + spool_size(records));
    rejects->is_outdated = false;
    return lock(rejects, error);
}

bool rejects_add(Rejects *rejects, const Spool *records, Error *error) {
    rejects->started = true;
    if (rejects->descriptor < 0)
        return spool_play(records, (Sink){write_to_stream, rejects}, error) ||
               fail_stream(rejects, error);
    if (rejects->is_outdated)
        return replace_file(rejects, records, error);
    return spool_size(records) == 0 || add_to_file(rejects, records, error);
}

bool rejects_close(Rejects *rejects, bool output_kept, Error *error) {
    if (rejects->descriptor >= 0)
        return close(rejects->descriptor) == 0 || fail_to_write(rejects, error);
    bool replaces = rejects->mode == REJECTS_WITH_OUTPUT ? output_kept : rejects->started;
    bool written = write_to_stream(rejects, slice_of(closing));
    output_close(&rejects->stream, written && (replaces || !rejects->stream.file));
    return !rejects->stream.broken || fail_stream(rejects, error);
}
