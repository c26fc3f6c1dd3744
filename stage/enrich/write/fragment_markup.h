/* Turns the nodes of a fragment, and one row's values, into markup in the edits' text. */
#pragma once

#include "enrich/write/insertion.h"

typedef struct {
    Writer *writer;
    const Element *target;
    const Slice *values; /* one for each output */
    bool is_draft;       /* the markup is only compared, so it need not suit a browser */
} FragmentRow;

/* Appends a text or an element. `scope` has the namespace bindings around it, and `indent` is that
 * of its line. Strings go in the writer's arena. */
bool fragment_add_node(const FragmentRow *row, const FragmentNode *node, Slice scope,
                       Indent indent);
