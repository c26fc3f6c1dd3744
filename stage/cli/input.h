/* Reading one file after another in pieces, and unpacking those that are gzip. */
#pragma once

#include "xmlenrich.h"

#include <stdbool.h>
#include <stddef.h>
#include <zlib.h>

/* Large enough for system calls not to matter, and small enough to stay in the cache. */
enum { INPUT_PIECE_SIZE = 128 << 10 };

typedef struct {
    const char *bytes; /* the piece last read */
    size_t size;
    bool gzip;           /* known once a piece has been read */
    const char *problem; /* why opening or reading failed; NULL if neither did */
    int cause;           /* its errno, if it has one */

    int descriptor, stop_event;
    bool standard, may_wait, started;
    bool in_member, inflater_full;
    z_stream inflater;
    char raw[INPUT_PIECE_SIZE], unpacked[INPUT_PIECE_SIZE];
} Input;

/* A wait for a stream's next bytes fails as soon as the descriptor `stop_event` is readable. */
Input *input_new(int stop_event);
void input_free(Input *input);

/* "-" is standard input, which is always taken for a stream. Close it even if it has a problem. */
void input_open(Input *input, const char *path, bool is_stream);
void input_close(Input *input);

/* Gets the bytes that are ready, waiting only if there are none. False at the end or a problem. */
bool input_next(Input *input);

/* The same, but the piece may be in the run's own room, and then must be fed to it next. */
bool input_next_for(Input *input, xmlenrich_run *run);

/* What messages call the input at `path`. */
const char *input_name(const char *path);
