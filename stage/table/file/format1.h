/* Reading a compiled table of format 1, which is an LMDB environment. LMDB itself would map the
 * file and trust its pages, so that damage or overwriting would raise a signal. */
#pragma once

#include "base/digest.h"
#include "table/file/blocks.h"
#include "table/file/stored.h"

#include <sys/stat.h>

typedef struct {
    int descriptor;     /* borrowed */
    struct stat opened; /* the file's status when it was opened */
    size_t page_size, page_count, root_page, depth, row_count;
    uint64_t manifest_offset, manifest_hash;
    size_t manifest_size;
    BlockCache branches, leaves;
} Format1File;

/* Close `file` even if this fails. The caller releases `*manifest`. An LMDB environment that has no
 * manifest gives COMPILED_FILE_FOREIGN. */
int format1_open(Format1File *file, int descriptor, const struct stat *opened,
                 FileBlock **manifest);
void format1_close(Format1File *file);

/* Offers the key's rows to `search`. Thread-safe. */
int format1_find(Format1File *file, const RowSearch *search);

/* Adds the whole file to `digest`, since format 1 stores no digest of its rows. */
int format1_add_digest(const Format1File *file, Digest *digest);
