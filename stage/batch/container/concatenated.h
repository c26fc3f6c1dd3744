/* Finding where a document ends when the next follows it directly.
 *
 * The search reads only as much of XML as it takes to count tags. A malformed document may be cut
 * in the wrong place, but what is cut off is then malformed too, and the library says why. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    BOUNDARY_NONE,     /* more bytes are needed */
    BOUNDARY_DOCUMENT, /* a document, up to its root's end tag */
    BOUNDARY_GAP       /* white space, a comment, an instruction or junk between documents */
} BoundaryKind;

typedef enum { IN_NO_TAG, IN_START_TAG, IN_END_TAG, IN_DECLARATION } InTag;

/* The state of a search. A zeroed Boundary starts a new one, as is needed after each find. */
typedef struct {
    size_t at; /* how many bytes are read; after a find, the size of what was found */
    size_t depth;
    InTag tag;
    const char *closer; /* ends the comment, CDATA section, instruction or quote around `at` */
    bool in_document;
    bool takes_junk; /* the caller sets it if text, scripts and line breaks may come first */
} Boundary;

/* Reads on in `text`, which starts with the bytes of the last call unless that found something. */
BoundaryKind boundary_find(Boundary *boundary, const char *text, size_t size);

/* Whether a malformed document was cut in the right place: it starts with markup, has as many end
 * tags as start tags, and the last has the root's name. */
bool boundary_is_certain(const char *text, size_t size);

/* For a document too large to hold: forgets what has been read of it, but for a few bytes. Returns
 * how many bytes at the start of the text the next call must be without. */
size_t boundary_forget(Boundary *boundary);

/* How many bytes at the start of `text` are XML's white space. */
size_t boundary_count_space(const char *text, size_t size);
