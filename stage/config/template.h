/* Reading a text that has {label} in it, and filling it with a row's cells. */
#pragma once

#include "config/node.h"

/* Adds the labels that `text` names to `labels`, unless they are there. NULL on failure. */
const Template *template_read(Reading *reading, Setting text, SettingList *labels);

static inline bool template_is_fixed(const Template *template) {
    return template->label == NO_LABEL;
}

/* Appends the text, with `cells[positions[N]]` for the Nth label. Returns false if the template
 * names cells and all of them are empty. */
bool template_fill(const Template *template, const Slice *cells, const size_t *positions,
                   Buffer *out);
