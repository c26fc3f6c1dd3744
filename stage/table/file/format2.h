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

/* `file` starts zeroed; close it even if this fails. The caller releases `*manifest`. `*version` is
 * set as soon as the file is seen to start with the mark. */
int format2_open(Format2File *file, int descriptor, uint64_t size, uint32_t *version,
                 FileBlock **manifest);
void format2_close(Format2File *file);

/* For any number of threads at once. It may leave out rows that onMultiple would not choose. */
int format2_find(Format2File *file, const RowSearch *search);
