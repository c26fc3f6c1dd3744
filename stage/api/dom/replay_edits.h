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
} DomEditor;

bool dom_editor_write_out(DomEditor *editor, Error *error);

/* Makes edits to `text`, both in it and in the tree. */
bool dom_editor_apply(DomEditor *editor, const EditList *edits, Error *error);
