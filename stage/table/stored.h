/* How rows lie in a table file's LMDB environment; docs/table-file.md has the format. */
#pragma once

#include "base/slice.h"

#include <lmdb.h>
#include <stdint.h>

enum { ROW_KEY_SIZE = 13, HASH_KEY_SIZE = 9 };

#define MANIFEST_KEY "manifest"

/* The hash under which a key's rows are stored, and the whole of one row's LMDB key. */
uint64_t stored_hash(Slice key);
void stored_key(unsigned char *key, uint64_t hash, uint32_t position);

/* Whether the key and `width` values can be read without leaving the row. */
bool stored_row_is_whole(Slice row, size_t width);

typedef struct {
    int descriptor;
    off_t size; /* that its pages need */
} StoredFile;

/* Also keeps the file from the host's child processes, which LMDB does not. Returns 0, or else an
 * errno or a status of LMDB's. */
int stored_file(MDB_env *environment, StoredFile *file);
