/* Enriching a libxml2 tree. The tree is serialised and enriched like any other document, and the
 * edits to that text are then replayed on the tree, so that both forms get the same edits. */
#pragma once

#include "base/libxml.h"
#include "document/edits.h"

typedef struct {
    xmlDoc *document;
    Buffer text; /* the tree as it stands, in UTF-8 */
    size_t root; /* the offset of the root element in `text` */
} DomEditor;

/* Serialises `document` into `text`. Free the editor even if this fails. */
bool dom_editor_init(DomEditor *editor, xmlDoc *document, Error *error);
void dom_editor_free(DomEditor *editor);

/* Applies `edits`, whose offsets are in `text`, both to `text` and to the tree. */
bool dom_editor_apply(DomEditor *editor, const EditList *edits, Error *error);
