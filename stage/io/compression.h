/* The compressed formats, known by their first bytes on the way in and by suffix on the way out. */
#pragma once

#include "base/slice.h"

typedef enum {
    CODER_GOING,
    CODER_ENDED, /* a member is whole; the next call starts another */
    CODER_DAMAGED,
    CODER_NO_MEMORY
} CoderStatus;

/* The input and output of one call of Coder.run, which takes as much of `input` as it can. */
typedef struct {
    Slice input;
    bool is_last; /* for an encoder: no input follows this */
    char *output;
    size_t room, made;
    const char *problem; /* may be set with CODER_DAMAGED, and then says more than `damaged` */
} CoderStep;

typedef struct {
    void *(*open)(void); /* NULL if memory ran out */
    CoderStatus (*run)(void *state, CoderStep *step);
    void (*close)(void *state);
} Coder;

typedef struct {
    Slice magic;                     /* what each member that has data starts with */
    const char *suffix, *tar_suffix; /* such as .gz and .tgz */
    const char *damaged, *cut_short; /* messages */
    Coder decoder, encoder;
} Compression;

/* compression_of_bytes looks at no more bytes than this. */
enum { COMPRESSION_HEAD_SIZE = 10 };

/* The format that a file's first bytes, or its suffix, stand for. NULL for plain bytes. */
const Compression *compression_of_bytes(Slice head);
const Compression *compression_of_name(const char *path);

/* Whether `head` is too short for compression_of_bytes to tell. */
bool compression_needs_more(Slice head);
