#include "rejects.h"

#include "descriptor.h"
#include "message.h"
#include "path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static const char opening[] = "<rejects>\n", closing[] = "</rejects>\n";

static bool fail(const Rejects *rejects) {
    return FAIL(rejects->path, "cannot write: %s", strerror(errno));
}

typedef struct {
    int descriptor;
    off_t offset;
} Cursor;

static bool matches(void *context, const char *bytes, size_t size) {
    Cursor *cursor = context;
    char found[4096];
    for (size_t part; (part = size < sizeof found ? size : sizeof found);
         bytes += part, size -= part) {
        if (pread(cursor->descriptor, found, part, cursor->offset) != (ssize_t)part ||
            memcmp(found, bytes, part) != 0)
            return false;
        cursor->offset += (off_t)part;
    }
    return true;
}

/* An addition's first bytes, which go over the old end tag and the byte after it, are written last.
 * Until then that byte is NUL, which no XML holds: it shows a later run where to cut back to. */
typedef struct {
    const Rejects *rejects;
    char head[sizeof closing];
    size_t head_size;
} Addition;

static bool put(void *context, const char *bytes, size_t size) {
    Addition *addition = context;
    for (; size && addition->head_size < sizeof addition->head; size--)
        addition->head[addition->head_size++] = *bytes++;
    return descriptor_write(addition->rejects->descriptor, bytes, size) || fail(addition->rejects);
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

/* Writes the end tag at `end`, as the last of the file. */
static bool seal(Rejects *rejects, off_t end) {
    off_t size = (off_t)strlen(closing);
    return pwrite(rejects->descriptor, closing, (size_t)size, end) == size &&
           ftruncate(rejects->descriptor, end + size) == 0 &&
           (!rejects->precious || fsync(rejects->descriptor) == 0);
}

/* A new file survives a crash only once its folder has been synced too. */
static bool sync_folder(const char *path) {
    char *folder = path_beside(path, ".");
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(folder);
    bool ok = descriptor < 0 || fsync(descriptor) == 0 || errno == EINVAL;
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

static bool take_up(Rejects *rejects) {
    int descriptor = rejects->descriptor;
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return FAIL(rejects->path, "another run is writing its rejects here");
    rejects->resumed = rejects->precious && lseek(descriptor, 0, SEEK_END) > 0;
    if (rejects->resumed) {
        rejects->end = whole_size(descriptor) - (off_t)strlen(closing);
        if (!matches(&(Cursor){descriptor, 0}, opening, strlen(opening)) ||
            !matches(&(Cursor){descriptor, rejects->end}, closing, strlen(closing)))
            return FAIL(rejects->path,
                        "this is not a whole rejects file, and is never overwritten "
                        "under --in-place or --resume; move it away, or name another");
        rejects->had_records = rejects->end > (off_t)strlen(opening);
        return seal(rejects, rejects->end) || fail(rejects);
    }
    rejects->end = (off_t)strlen(opening);
    return (pwrite(descriptor, opening, strlen(opening), 0) == rejects->end &&
            seal(rejects, rejects->end) && (!rejects->precious || sync_folder(rejects->path))) ||
           fail(rejects);
}

static bool put_in_stream(void *context, const char *bytes, size_t size) {
    return output_write(&((Rejects *)context)->stream, bytes, size);
}

bool rejects_open(Rejects *rejects, const char *path, bool precious) {
    *rejects = (Rejects){.path = path, .precious = precious, .descriptor = -1};
    bool gzip = path_ends_with(path, ".gz");
    if (gzip && precious)
        return FAIL(path,
                    "under --in-place or --resume the rejects are added to, so cannot be gzip");
    if (gzip || output_is_direct(path))
        return (output_open(&rejects->stream, path, gzip) &&
                put_in_stream(rejects, opening, strlen(opening))) ||
               output_close(&rejects->stream, false);
    rejects->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    if (rejects->descriptor < 0)
        return fail(rejects);
    bool ok = take_up(rejects);
    if (!ok)
        close(rejects->descriptor);
    return ok;
}

static bool commit(Rejects *rejects, const Addition *addition, off_t size) {
    return seal(rejects, rejects->end + size) &&
           pwrite(rejects->descriptor, addition->head, sizeof addition->head, rejects->end) ==
               sizeof addition->head &&
           (!rejects->precious || fsync(rejects->descriptor) == 0);
}

bool rejects_add(Rejects *rejects, Spool *spool) {
    if (rejects->descriptor < 0)
        return spool_play(spool, put_in_stream, rejects);
    /* A run that was killed just before a rename has added that document's already. */
    bool resumed = rejects->resumed;
    rejects->resumed = false;
    off_t size = (off_t)spool->size;
    if (resumed && spool_play(spool, matches, &(Cursor){rejects->descriptor, rejects->end - size}))
        return true;
    Addition addition = {.rejects = rejects};
    lseek(rejects->descriptor, rejects->end + (off_t)sizeof addition.head, SEEK_SET);
    bool ok =
        spool_play(spool, put, &addition) && (commit(rejects, &addition, size) || fail(rejects));
    if (ok)
        rejects->end += size;
    else
        seal(rejects, rejects->end);
    return ok;
}

bool rejects_close(Rejects *rejects) {
    if (rejects->descriptor < 0)
        return output_close(&rejects->stream, put_in_stream(rejects, closing, strlen(closing)));
    return close(rejects->descriptor) == 0 || fail(rejects);
}
