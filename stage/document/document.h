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

    const Limits *limits;
    Error *error;
    Marker *marker; /* NULL leaves all reading to libxml2 and gumbo */
} Document;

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
