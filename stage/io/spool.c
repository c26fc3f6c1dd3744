#include "io/spool.h"

#include "io/fd.h"

#include <errno.h>
#include <unistd.h>

enum { MAX_IN_MEMORY = 1 << 20 };

static bool fail(Error *error) {
    return FAIL(error, XMLENRICH_ERROR_OUTPUT, NOWHERE,
                "cannot use a temporary file: %s; TMPDIR names its folder", strerror(errno));
}

bool spool_add(Spool *spool, Slice bytes, Error *error) {
    if (spool->recent.size + bytes.size <=
        (spool->memory_limit ? spool->memory_limit : MAX_IN_MEMORY)) {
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

static bool read_file(const Spool *spool, size_t start, char *room, size_t size, Error *error) {
    for (size_t done = 0; done < size;) {
        errno = EIO;
        ssize_t count = pread(spool->descriptor, room + done, size - done, (off_t)(start + done));
        if (count <= 0)
            return fail(error);
        done += (size_t)count;
    }
    return true;
}

/* `part` starts after the bytes that are in the file. */
static Slice in_memory(SpoolPart part) {
    return buffer_part(&part.spool->recent, part.start - part.spool->in_file, part.size);
}

bool part_play(SpoolPart part, Sink sink, Error *error) {
    char piece[1 << 16];
    while (part.size && part.start < part.spool->in_file) {
        size_t size = smaller(smaller(sizeof piece, part.size), part.spool->in_file - part.start);
        if (!read_file(part.spool, part.start, piece, size, error) ||
            !sink_write(sink, (Slice){piece, size}))
            return false;
        part = part_from(part, size);
    }
    return part.size == 0 || sink_write(sink, in_memory(part));
}

bool spool_play(const Spool *spool, Sink sink, Error *error) {
    return part_play(spool_whole(spool), sink, error);
}

static bool add_to_buffer(void *buffer, Slice bytes) {
    buffer_add(buffer, bytes);
    return true;
}

bool part_view(SpoolPart part, Buffer *room, Slice *view, Error *error) {
    if (part.start >= part.spool->in_file) {
        *view = in_memory(part);
        return true;
    }
    buffer_clear(room);
    bool ok = part_play(part, (Sink){add_to_buffer, room}, error);
    *view = buffer_slice(room);
    return ok && (!room->failed || FAIL_MEMORY(error));
}

typedef struct {
    Spool *spool;
    Error *error;
} SpoolWriter;

static bool add_to_spool(void *context, Slice bytes) {
    const SpoolWriter *writer = context;
    return spool_add(writer->spool, bytes, writer->error);
}

bool spool_add_part(Spool *spool, SpoolPart part, Error *error) {
    return part_play(part, (Sink){add_to_spool, &(SpoolWriter){spool, error}}, error);
}

bool spool_truncate(Spool *spool, size_t size, Error *error) {
    if (size >= spool->in_file) {
        spool->recent.size = size - spool->in_file;
        return true;
    }
    spool->recent.size = 0;
    spool->in_file = size;
    return lseek(spool->descriptor, (off_t)size, SEEK_SET) >= 0 || fail(error);
}

void spool_free(Spool *spool) {
    if (spool->has_file)
        close(spool->descriptor);
    buffer_free(&spool->recent);
    *spool = (Spool){0};
}
