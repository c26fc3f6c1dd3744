/* Reads a table's bytes from a file or from text: once, from start to end, so a pipe will do. */
#pragma once

#include "io/input.h"
#include "source/source.h"

typedef struct {
    /* Stores up to `room` bytes, and in `*size` their number, which is 0 only at the end. On
     * failure, fills the SourceRead's Error and returns false. */
    bool (*read)(void *context, char *bytes, size_t room, size_t *size);
    void *context;
    const char *name;  /* the file that messages name */
    size_t first_line; /* the line number of the first byte */
} ByteSource;

/* A file, unpacked if it is compressed. */
typedef struct {
    Input *input;
    Slice unread; /* of the input's latest piece */
    const Setting *name;
    const SourceRead *read;
    size_t metered; /* bytes already added to the read's Meter */
} ByteFile;

/* Close the file only if this succeeds. */
bool byte_file_open(ByteFile *file, const Setting *name, const SourceRead *read);
ByteSource byte_file_source(ByteFile *file);
void byte_file_close(ByteFile *file);

/* Text that stands in a configuration at `place`. Reading uses `*text` up. */
ByteSource byte_text_source(Slice *text, Place place);

/* The first bytes of a source, which are looked at before the source is read. */
typedef struct {
    char bytes[COMPRESSION_HEAD_SIZE];
    Slice head; /* those of `bytes` that have not yet been read again */
    ByteSource rest;
} BytePeek;

/* Fills `peek->head`, and makes `*source` read from its start again, through `peek`. */
bool byte_peek(BytePeek *peek, ByteSource *source);
