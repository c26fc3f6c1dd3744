/* Reading a compiled table of format 2. No byte is used before its checksum has been checked. */
#pragma once

#include "base/digest.h"
#include "table/file/blocks.h"
#include "table/file/stored.h"

typedef struct {
    int descriptor; /* borrowed */
    uint64_t size;
    Digest digest; /* of the rows */
    uint64_t bucket_count;
    BlockCache directory, buckets;
} Format2File;

/* Close `file` even if this fails. The caller releases `*manifest`. `*version` is set if the file
 * starts with FORMAT_MAGIC, even on failure. */
int format2_open(Format2File *file, int descriptor, uint64_t size, uint32_t *version,
                 FileBlock **manifest);
void format2_close(Format2File *file);

/* Offers the key's rows to `search`, except perhaps those that onMultiple rejects. Thread-safe. */
int format2_find(Format2File *file, const RowSearch *search);

/* Starts to fetch the rows of up to MAX_AHEAD keys, as far as their buckets are in memory. */
void format2_prefetch(const Format2File *file, const Slice *keys, size_t count);
