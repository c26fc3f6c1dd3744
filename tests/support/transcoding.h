/* Drives a Transcoder and a Splicer with no parser between them. */
#pragma once

#include "document/edits.h"

typedef struct {
    Limits limits;
    Error error;
    Document document;
    Window window; /* holds all of the decoded text */
    Transcoder transcoder;
    Splicer splicer;
    EditList edits;
    Buffer output;
} Transcoding;

/* `job` must not move. */
void transcoding_init(Transcoding *job, Format format);
void transcoding_free(Transcoding *job);

/* Starts a document, and decodes it in pieces of `piece` bytes. `forced` may be NULL. */
bool transcoding_read(Transcoding *job, Slice bytes, const char *forced, size_t piece);

/* Fills `output`, with whatever edits have been added. */
bool transcoding_write(Transcoding *job);

/* Reads `bytes` in an encoding that `seed` picks, copies them, and makes edits that `seed` picks.
 * Returns what went wrong, or NULL. */
const char *transcoding_find_fault(Slice bytes, uint32_t seed);
