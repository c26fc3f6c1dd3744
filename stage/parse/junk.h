/* What lenient reading passes over before the XML and after its root element. */
#pragma once

#include "match/selector.h"

/* A zeroed Junk is ready for a document. */
typedef struct {
    bool start_is_known;
    size_t start;    /* of the XML; 0 if no junk comes before it */
    size_t retry_at; /* where the window must reach before it is searched again */
} Junk;

/* Sets `start_is_known` once the window tells, which it does if it `is_full` or all there is. */
void junk_find_start(Junk *junk, const Window *window, bool is_full, Forgiven *forgiven);

/* Reads what follows the root, from `offset` on. It fails at markup that may hold targets, such as
 * a second feed. The window must keep the root's end tag. Nothing is counted or given to `selector`
 * until the document `has_ended`. */
bool junk_read_end(Junk *junk, Selector *selector, size_t offset, bool has_ended,
                   Forgiven *forgiven);

/* Whether `rest`, which follows the root, looks like junk as far as it goes, not like more XML. */
bool junk_is_all(Slice rest, Slice root);

/* The name of a root that has ended. */
Slice junk_root_name(const Selector *selector);
