/* Where a table's bytes come from. They are read once, from start to end, so a pipe will do. */
#pragma once

#include "config/config.h"

typedef struct {
    /* Stores up to `room` bytes and their number, which is 0 only at the end. False once it has
     * filled the Error that its owner was given. */
    bool (*read)(void *context, char *bytes, size_t room, size_t *size);
    void *context;
    const char *name; /* for the places in messages */
} ByteSource;

typedef struct {
    int descriptor;
    const Setting *name;
    Error *error;
} ByteFile;

/* Close the file only if this succeeds. */
bool byte_file_open(ByteFile *file, const Setting *name, Error *error);
ByteSource byte_file_source(ByteFile *file);
void byte_file_close(ByteFile *file);
