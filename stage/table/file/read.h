/* A compiled table that is open for reading, in either format. */
#pragma once

#include "table/file/format1.h"
#include "table/file/format2.h"

#include <jansson.h>

typedef struct {
    int descriptor;
    uint32_t version; /* 1 or 2: which of the members below is in use */
    Format1File format1;
    Format2File format2;
} TableFile;

/* Close `file` even if this fails. `*manifest` is the caller's, and is NULL on failure. */
int table_file_open(TableFile *file, const char *path, json_t **manifest);
void table_file_close(TableFile *file);

/* Offers the key's rows to `search`. Thread-safe. */
int table_file_find(TableFile *file, const RowSearch *search);

/* Adds to `digest` a value that differs between files that have different rows. */
int table_file_add_digest(const TableFile *file, Digest *digest);
