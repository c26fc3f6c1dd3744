/* Cutting the inputs of --documents into parcels of whole documents. */
#pragma once

#include "boundary.h"
#include "input.h"
#include "listing.h"

typedef enum {
    CUT_DOCUMENT,
    CUT_OVERSIZE, /* a document past the hold limit, or its beginning */
    CUT_COPY      /* no document: a separator, a gap, or more of an oversize one */
} CutKind;

typedef struct {
    CutKind kind;
    size_t size;
} Cut;

typedef struct {
    const char *name; /* of the input */
    size_t before;    /* how many documents that had before these */
    Array text;
    Array cuts;          /* which divide the text from its start; there may be text left over */
    const char *problem; /* why the input cannot be read past these, or NULL */
} Parcel;

typedef struct {
    const Plan *plan;
    const Listing *listing;
    size_t next; /* in the listing */
    Input *input;
    const char *name; /* of the input that is open; NULL if none is */
    size_t documents;
    Array rest;        /* read, but not yet cut */
    Boundary boundary; /* how far that has been searched */
    bool oversize;     /* it continues a document that was too large */
} Stream;

void stream_init(Stream *stream, const Plan *plan, const Listing *listing, int stop_event);
void stream_free(Stream *stream);

/* Fills `parcel` with all the documents that are ready, and waits only if there are none.
 * Returns false after the last input. */
bool stream_next(Stream *stream, Parcel *parcel);
