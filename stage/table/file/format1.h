/* Reading a compiled table of format 1, which is an LMDB environment. LMDB itself would map the
 * file and trust its pages, so that damage or overwriting would raise a signal. */
#pragma once

#include "base/digest.h"
#include "table/file/blocks.h"
#include "table/file/stored.h"

#include <sys/stat.h>

typedef struct {
    int descriptor;     /* borrowed */
    struct stat opened; /* the file as it was then */
    size_t page_size, page_count, root, depth;
    size_t row_count;
    uint64_t manifest_offset, manifest_hash;
    size_t manifest_size;
    BlockCache branches, leaves;
} Format1File;

/* `file` starts zeroed; close it even if this fails. The caller releases `*manifest`. An LMDB
 * environment that has no manifest is foreign. */
int format1_open(Format1File *file, int descriptor, const struct stat *opened,
                 FileBlock **manifest);
void format1_close(Format1File *file);

/* For any number of threads at once. */
int format1_find(Format1File *file, const RowSearch *search);

/* Reads the whole file. */
int format1_add_digest(const Format1File *file, Digest *digest);
