/* Edits to a document's bytes, made in the host's tree of it. The tree is written out and read
 * like any document, so that it gets the very same edits. */
#pragma once

#include "base/libxml.h"
#include "document/edits.h"

/* Zero it and set `document`; free `text` afterwards. */
typedef struct {
    xmlDoc *document;
    Buffer text; /* the tree as it stands, in UTF-8 */
    size_t root; /* where the root element starts in that */
} Graft;

bool graft_write_out(Graft *graft, Error *error);

/* Makes edits to `text`, both in it and in the tree. */
bool graft_apply(Graft *graft, const EditList *edits, Error *error);
