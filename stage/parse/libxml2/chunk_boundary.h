/* Finds where a document can be cut for libxml2's push parser.
 *
 * Given part of a tag, comment, CDATA section or DOCTYPE, that parser may search it again for
 * each piece, and its verdict can depend on the cut. Given only whole ones, it is linear and
 * repeatable. The framer judges nothing: where markup is broken, it lets libxml2 see it. */
#pragma once

#include "base/vector.h"
#include "document/window.h"

typedef enum { WITHIN_CONTENT, WITHIN_TAG, WITHIN_DOCTYPE, WITHIN_SUBSET } BoundaryMode;

/* Zero it, and set `at` and `whole` to where reading starts. */
typedef struct {
    size_t whole; /* all before this offset may be passed on */
    size_t at;
    BoundaryMode mode;
    const char *closer; /* what ends the comment, quoted text or the like that is open; or NULL */
    size_t attributes;
    /* Characters in the internal subset's processing instructions that libxml2, looking ahead for
     * the subset's end, would take for markup. */
    VECTOR(size_t) misleading;
} ChunkBoundary;

/* Moves `whole` on as far as the window allows. Fails past the limit on attributes, which also
 * bounds the choices in a declaration: checking either for duplicates takes libxml2 quadratic time.
 */
bool chunk_boundary_advance(ChunkBoundary *boundary, Window *window);

/* What has started at `whole` and not yet ended, for people; NULL if nothing has. */
const char *chunk_boundary_unfinished(const ChunkBoundary *boundary);
