#include "batch/spool.h"

#include "io/fd.h"

#include <errno.h>
#include <unistd.h>

enum { MAX_IN_MEMORY = 1 << 20 };

static bool fail(Error *error) {
    return FAIL(error, XMLENRICH_ERROR_OUTPUT, NOWHERE,
                "cannot use a temporary file: %s; TMPDIR names its folder", strerror(errno));
}

bool spool_add(Spool *spool, Slice bytes, Error *error) {
    if (spool->recent.size + bytes.size <= MAX_IN_MEMORY) {
        buffer_add(&spool->recent, bytes);
        return !spool->recent.failed || FAIL_MEMORY(error);
    }
    if (!spool->has_file && (spool->descriptor = fd_open_scratch(NULL)) < 0)
        return fail(error);
    spool->has_file = true;
    if (!fd_write(spool->descriptor, buffer_slice(&spool->recent)) ||
        !fd_write(spool->descriptor, bytes))
        return fail(error);
    spool->in_file += spool->recent.size + bytes.size;
    spool->recent.size = 0;
    return true;
}

bool spool_play(const Spool *spool, Sink sink, Error *error) {
    char piece[1 << 16];
    for (size_t done = 0; done < spool->in_file;) {
        errno = EIO;
        ssize_t size = pread(spool->descriptor, piece, smaller(sizeof piece, spool->in_file - done),
                             (off_t)done);
        if (size <= 0)
            return fail(error);
        if (!sink_write(sink, (Slice){piece, (size_t)size}))
            return false;
        done += (size_t)size;
    }
    return sink_write(sink, buffer_slice(&spool->recent));
}

void spool_free(Spool *spool) {
    if (spool->has_file)
        close(spool->descriptor);
    buffer_free(&spool->recent);
    *spool = (Spool){0};
}
