/* Cutting inputs that hold many documents into blocks of whole ones. */
#pragma once

#include "batch/container/concatenated.h"
#include "batch/input_list.h"
#include "document/document.h"
#include "io/input.h"
#include "io/spool.h"

typedef enum {
    SEGMENT_DOCUMENT,
    SEGMENT_GAP,       /* no document: a separator, or what lies between two */
    SEGMENT_OVERSIZE,  /* a document past the hold limit */
    SEGMENT_UTF16,     /* a document in UTF-16, whose own bytes may look like separators */
    SEGMENT_MORE_UTF16 /* more of that document, after such a byte */
} SegmentKind;

typedef struct {
    SegmentKind kind;
    size_t size;
} Segment;

/* A zeroed DocumentBlock is empty. */
typedef struct {
    const InputEntry *entry;
    const char *name; /* of the input */
    size_t before;    /* how many documents of that input came before this block */
    Buffer text;
    VECTOR(Segment) segments; /* which divide the text from its start; text may be left over */
    Spool oversize;           /* what comes before the text, if the first segment is oversize */
    size_t oversize_size;     /* the size of `oversize`, even if it was not kept */
    bool failed;              /* the input cannot be read past these segments */
    Error error;
} DocumentBlock;

void document_block_free(DocumentBlock *block);

typedef struct {
    const BatchSettings *settings;
    const InputList *inputs;
    size_t hold; /* the most bytes in a document */
    Format format;
    bool keeps_oversize; /* a larger document is kept, so that it can be passed on */

    size_t next; /* the index in `inputs` of the next one to open */
    Input *input;
    const char *name; /* of the input that is open; NULL if none is */
    size_t documents, reported_bytes;
    Buffer rest;       /* read, but not yet cut */
    Boundary boundary; /* how far `rest` has been searched */
    Spool oversize;    /* what came before `rest` in a document that is too large */
    size_t oversize_size;
    bool after_utf16;   /* the last document was in UTF-16 */
    bool after_lenient; /* under concat: the last document is read leniently, so junk may follow */
    int low_byte;    /* under concat: where UTF-16 has the low byte of a unit, or -1 for others */
    Buffer narrowed; /* in UTF-16: `rest`, with one byte for each unit */
} DocumentStream;

/* False if memory ran out. Free the stream either way. */
bool stream_init(DocumentStream *stream, const BatchSettings *settings, const InputList *inputs,
                 size_t hold, Format format, bool keeps_oversize, int stop_event);
void stream_free(DocumentStream *stream);

/* Fills `block` with all the documents that are ready, and waits only if there are none. Nothing
 * is given of a document until all of it has been read, since its writer may not be reading yet.
 * Returns false after the last input. */
bool stream_next(DocumentStream *stream, DocumentBlock *block);
