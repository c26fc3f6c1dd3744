/* The compressed formats, known by their first bytes on the way in and by suffix on the way out. */
#pragma once

#include "io/coder.h"

typedef struct {
    Slice magic;                     /* what each member that has data starts with */
    const char *suffix, *tar_suffix; /* such as .gz and .tgz */
    const char *damaged, *cut_short; /* messages */
    Coder decoder, encoder;
    void (*set_threads)(void *encoder, size_t threads); /* NULL if the encoder has only one */
} Compression;

/* compression_of_bytes looks at no more bytes than this. */
enum { COMPRESSION_HEAD_SIZE = 10 };

/* The format that a file's first bytes, or its suffix, stand for. NULL for plain bytes. */
const Compression *compression_of_bytes(Slice head);
const Compression *compression_of_name(const char *path);

/* Whether `head` is too short for compression_of_bytes to tell. */
bool compression_needs_more(Slice head);
