#include "source/scratch_file.h"

#include "io/fd.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_IN_MEMORY = 2 << 20, BLOCK_BYTES = 2048, CACHED_BLOCKS = 512 };

typedef struct ScratchCache {
    size_t ends[CACHED_BLOCKS]; /* the offset where each cached block ends; 0 if there is none */
    char blocks[CACHED_BLOCKS][BLOCK_BYTES];
} ScratchCache;

bool scratch_fail(Error *error) {
    return FAIL_TABLE(error, NOWHERE, "cannot use a temporary file: %s; TMPDIR names its folder",
                      strerror(errno));
}

static bool open_file(ScratchFile *scratch, Error *error) {
    if ((scratch->descriptor = fd_open_scratch(NULL)) < 0)
        return scratch_fail(error);
    if ((scratch->cache = calloc(1, sizeof *scratch->cache)))
        return true;
    close(scratch->descriptor);
    return FAIL_MEMORY(error);
}

bool scratch_add(ScratchFile *scratch, Slice bytes, Error *error) {
    Buffer *recent = &scratch->recent;
    buffer_add(recent, bytes);
    if (recent->failed)
        return FAIL_MEMORY(error);
    if (recent->size < MAX_IN_MEMORY)
        return true;
    if (!scratch->cache && !open_file(scratch, error))
        return false;
    size_t whole_blocks = recent->size - recent->size % BLOCK_BYTES;
    if (!fd_write(scratch->descriptor, buffer_part(recent, 0, whole_blocks)))
        return scratch_fail(error);
    scratch->in_file += whole_blocks;
    buffer_drop_front(recent, whole_blocks);
    return true;
}

/* Gives the bytes from `offset`, which is in the file, to the end of their block. */
static bool view_block(ScratchFile *scratch, size_t offset, Slice *view, Error *error) {
    size_t start = offset - offset % BLOCK_BYTES, slot = offset / BLOCK_BYTES % CACHED_BLOCKS;
    char *block = scratch->cache->blocks[slot];
    if (scratch->cache->ends[slot] != start + BLOCK_BYTES &&
        pread(scratch->descriptor, block, BLOCK_BYTES, (off_t)start) != BLOCK_BYTES)
        return scratch_fail(error);
    scratch->cache->ends[slot] = start + BLOCK_BYTES;
    *view = slice_between(block + (offset - start), block + BLOCK_BYTES);
    return true;
}

bool scratch_read(ScratchFile *scratch, size_t offset, void *out, size_t size, Error *error) {
    for (Slice view = SLICE(""); size; offset += view.size, size -= view.size) {
        if (offset >= scratch->in_file)
            view = buffer_part(&scratch->recent, offset - scratch->in_file, size);
        else if (!view_block(scratch, offset, &view, error))
            return false;
        view = slice_head(view, size);
        out = mempcpy(out, view.data, view.size);
    }
    return true;
}

bool scratch_append_to(ScratchFile *scratch, size_t offset, Buffer *out, size_t size,
                       Error *error) {
    char *room = buffer_room(out, size);
    if (!room)
        return FAIL_MEMORY(error);
    out->size += size;
    return scratch_read(scratch, offset, room, size, error);
}

void scratch_free(ScratchFile *scratch) {
    if (scratch->cache)
        close(scratch->descriptor);
    free(scratch->cache);
    buffer_free(&scratch->recent);
    *scratch = (ScratchFile){0};
}
