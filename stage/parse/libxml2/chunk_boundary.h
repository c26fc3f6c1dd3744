/* Finds where a document can be cut for libxml2's push parser.
 *
 * Given part of a tag, comment, CDATA section or DOCTYPE, that parser may search it again for
 * each piece, and its verdict can depend on the cut. Given only whole ones, it is linear and
 * repeatable. This code judges nothing: broken markup is passed on for libxml2 to refuse. */
#pragma once

#include "base/vector.h"
#include "document/window.h"

typedef enum { WITHIN_CONTENT, WITHIN_TAG, WITHIN_DOCTYPE, WITHIN_SUBSET } BoundaryMode;

typedef struct {
    size_t whole;       /* all before this offset may be passed on */
    size_t at;          /* all before this offset has been read */
    size_t doctype_end; /* the offset past the first DOCTYPE; 0 until that has ended */
    bool stops_after_doctype;
    BoundaryMode mode;
    const char *closer; /* what ends the comment, quoted text or the like that is open; or NULL */
    size_t attributes;  /* so far in the open tag; or choices in the open declaration */
    /* Characters in the internal subset's processing instructions that libxml2, looking ahead for
     * the subset's end, would take for markup. */
    VECTOR(size_t) misleading;
} ChunkBoundary;

/* `start` is the offset where reading starts. Free `misleading.items` afterwards. */
static inline void chunk_boundary_init(ChunkBoundary *boundary, BoundaryMode mode, size_t start) {
    *boundary = (ChunkBoundary){.whole = start, .at = start, .mode = mode};
}

/* Moves `whole` on as far as the window allows. Fails past the limit on attributes, which also
 * bounds a declaration's choices: libxml2 checks either for duplicates in quadratic time. */
bool chunk_boundary_advance(ChunkBoundary *boundary, Window *window);

/* What has started at `whole` and not yet ended, for people; NULL if nothing has. */
const char *chunk_boundary_unfinished(const ChunkBoundary *boundary);
