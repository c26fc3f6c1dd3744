/* The one reader of documents, tables and lists of files: a file or a pipe, in pieces, unpacked if
 * it is compressed. One Input serves one file after another. */
#pragma once

#include "base/digest.h"
#include "io/compression.h"

/* Large enough for system calls not to matter, and small enough to stay in the cache. */
enum { INPUT_PIECE_SIZE = 128 << 10 };

typedef struct {
    Slice piece;                    /* what input_next last gave */
    const Compression *compression; /* known once a piece has been read; NULL for plain bytes */
    const char *problem;            /* why opening or reading failed; NULL if neither did */
    int cause;                      /* the problem's errno, or 0 */
    size_t raw_size;                /* how many of the file's own bytes have been read */
    Hasher *hasher;                 /* if the owner sets one, it is given the file's own bytes */
    int descriptor;

    int stop_event;
    bool is_standard, is_stream, started;
    Slice packed;  /* read, but not yet unpacked */
    void *decoder; /* the compression's */
    bool in_member, decoder_full;
    char raw[INPUT_PIECE_SIZE], unpacked[INPUT_PIECE_SIZE];
} Input;

/* A wait for a stream's next bytes fails as soon as the descriptor `stop_event`, which may be -1,
 * is readable. NULL if memory ran out. */
Input *input_new(int stop_event);
void input_free(Input *input);

/* A NULL `path` is standard input, which is always taken for a stream. Close the input even if it
 * has a problem. */
void input_open(Input *input, const char *path, bool is_stream);
/* Like input_open, for a file that is open already. input_close closes it. */
void input_adopt(Input *input, int descriptor);
void input_close(Input *input);

/* Gets the bytes that are ready, waiting only if there are none. False at the end or a problem. */
bool input_next(Input *input);

/* Like input_next, but a piece of a plain file is read into `room`, which saves the caller a copy.
 * `room` is NULL, or holds INPUT_PIECE_SIZE bytes. */
bool input_next_into(Input *input, char *room);

/* Whether the input is a pipe or the like that stays empty for some milliseconds. */
bool input_is_idle(const Input *input);
