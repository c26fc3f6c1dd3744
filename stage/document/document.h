/* What every step of reading one document shares. */
#pragma once

#include "base/simd/marks.h"
#include "base/sink.h"
#include "config/stage_options.h"

typedef struct {
    /* Each of these four may be NULL. */
    const char *name;    /* for messages */
    const char *path;    /* of its file, or of its entry in an archive */
    const char *url;     /* where it was fetched from */
    const char *charset; /* as its Content-Type gives it */

    Format format;     /* once it is being parsed, FORMAT_AUTO means FORMAT_XML */
    bool runs_scripts; /* it is a page or an SVG picture, in which a browser would run scripts */

    /* Receives a line of JSON, with its line end, for each hit; or has no `write`. It fills `error`
     * if it fails. */
    Sink hits;
    Sink misses; /* likewise, for each miss */

    /* NULL unless these bytes are a chunk that is read ahead by another thread. That thread warns
     * of nothing, but sets this, so that the chunk is read again in its turn. */
    bool *needs_redo;

    bool *database_was_away; /* set if that is why the document failed; may be NULL */

    const Limits *limits;
    Error *error;
    Marker *marker; /* NULL leaves all reading to libxml2 and gumbo */

    /* A tree of up to `tree_allowance` bytes, which is within the tree limit, may grow at any time.
     * A larger one first calls `await_turn`, unless that is NULL. */
    size_t tree_allowance;
    void (*await_turn)(void *context);
    void *turn_context;
} Document;

bool document_check_large_tree(const Document *document, size_t size, const char *what);

/* A tree's builder calls this before the tree's memory grows to `size`. Past the tree limit it
 * fails, with a message about `what` that has no line. Threads share that limit, so it may wait
 * until all earlier documents are done: the caller must hold no lock. */
static inline bool document_check_tree(const Document *document, size_t size, const char *what) {
    return size <= document->tree_allowance || document_check_large_tree(document, size, what);
}

/* The faults that FORMAT_LENIENT passes over. */
typedef enum {
    FORGIVEN_JUNK,      /* before the declaration, or after the root */
    FORGIVEN_ENTITY,    /* a reference to an entity that is not declared */
    FORGIVEN_AMPERSAND, /* an & that starts no reference */
    FORGIVEN_CONTROL,   /* a character that XML does not allow */
    FORGIVEN_BYTE,      /* a byte of another encoding */
    FORGIVEN_COUNT
} ForgivenFault;

typedef struct {
    size_t of[FORGIVEN_COUNT];
} Forgiven;
