/* Shows an edit to people: a short excerpt of the document, before and after. */
#pragma once

#include "document/edits.h"

/* An edit, without the bytes that its text has in common with what it removes, at either end. */
typedef struct {
    size_t start, end; /* offsets of what is removed */
    Slice text;
    bool removes_element; /* the edit takes whole markup out, and puts nothing in */
} EditChange;

EditChange edit_change_at(const EditList *list, size_t index, const Window *window);

static inline bool edit_change_is_empty(EditChange change) {
    return change.start == change.end && change.text.size == 0;
}

/* Appends the JSON members `left`, `removed`, `added` and `right`, each after a comma, for the edit
 * at `index` and those that follow it in the same tag and start before the offset `end`. Returns
 * the index of the next edit. Long texts are cut short, with an ellipsis. */
size_t edit_excerpt_add(Buffer *out, const EditList *list, size_t index, const Window *window,
                        size_t end);
