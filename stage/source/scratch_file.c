#include "source/scratch_file.h"

#include "source/source.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { BLOCK_BYTES = 2048, CACHED_BLOCKS = 512 };

typedef struct ScratchCache {
    size_t ends[CACHED_BLOCKS]; /* the offset where each cached block ends; 0 if there is none */
    char blocks[CACHED_BLOCKS][BLOCK_BYTES];
} ScratchCache;

bool scratch_fail(Error *error) {
    return FAIL_TABLE(error, NOWHERE, "cannot use a temporary file: %s; TMPDIR names its folder",
                      strerror(errno));
}

bool scratch_add(ScratchFile *scratch, Slice bytes, Error *error) {
    if (!spool_add(&scratch->spool, bytes, error))
        return fail_as_table(error, NULL);
    if (scratch->spool.has_file && !scratch->cache)
        return (scratch->cache = calloc(1, sizeof *scratch->cache)) || FAIL_MEMORY(error);
    return true;
}

/* Gives the bytes from `offset`, which is in the file, to the end of their block. */
static bool view_block(ScratchFile *scratch, size_t offset, Slice *view, Error *error) {
    size_t start = offset - offset % BLOCK_BYTES, slot = offset / BLOCK_BYTES % CACHED_BLOCKS;
    size_t size = smaller(BLOCK_BYTES, scratch->spool.in_file - start);
    char *block = scratch->cache->blocks[slot];
    if (scratch->cache->ends[slot] != start + size &&
        pread(scratch->spool.descriptor, block, size, (off_t)start) != (ssize_t)size)
        return scratch_fail(error);
    scratch->cache->ends[slot] = start + size;
    *view = slice_between(block + (offset - start), block + size);
    return true;
}

bool scratch_read(ScratchFile *scratch, size_t offset, void *out, size_t size, Error *error) {
    for (Slice view = SLICE(""); size; offset += view.size, size -= view.size) {
        if (offset >= scratch->spool.in_file)
            view = buffer_part(&scratch->spool.recent, offset - scratch->spool.in_file, size);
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
    free(scratch->cache);
    spool_free(&scratch->spool);
    *scratch = (ScratchFile){0};
}
