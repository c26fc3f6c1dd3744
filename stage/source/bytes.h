/* Where a table's bytes come from. They are read once, from start to end, so a pipe will do. */
#pragma once

#include "io/input.h"
#include "source/source.h"

typedef struct {
    /* Stores up to `room` bytes and their number, which is 0 only at the end. False once it has
     * filled the Error that its owner was given. */
    bool (*read)(void *context, char *bytes, size_t room, size_t *size);
    void *context;
    const char *name;  /* for the places in messages */
    size_t first_line; /* likewise */
} ByteSource;

/* A file, unpacked if it is compressed. */
typedef struct {
    Input *input;
    Slice unread; /* of the input's latest piece */
    const Setting *name;
    const SourceRead *load;
    size_t metered;
} ByteFile;

/* Close the file only if this succeeds. */
bool byte_file_open(ByteFile *file, const Setting *name, const SourceRead *load);
ByteSource byte_file_source(ByteFile *file);
void byte_file_close(ByteFile *file);

/* Text that stands in a configuration at `place`. Reading uses `*text` up. */
ByteSource byte_text_source(Slice *text, Place place);
