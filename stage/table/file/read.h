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
} CompiledFile;

/* Close `file` even if this fails. `*manifest` is the caller's, and is NULL on failure. */
int compiled_file_open(CompiledFile *file, const char *path, json_t **manifest);
void compiled_file_close(CompiledFile *file);

/* Offers the key's rows to `search`. Thread-safe. */
int compiled_file_find(CompiledFile *file, const RowSearch *search);

/* Adds to `digest` a value that differs between files that have different rows. */
int compiled_file_add_digest(const CompiledFile *file, Digest *digest);
