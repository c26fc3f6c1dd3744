/* The named characters of HTML, for documents whose DTD is not read. */
#pragma once

#include "base/slice.h"

typedef struct {
    char name[sizeof "CounterClockwiseContourIntegral"];
    char text[8]; /* one or two characters in UTF-8, never longer than its reference */
} HtmlEntity;

/* NULL if HTML has no such name, and for the five that XML itself has. */
const HtmlEntity *html_entity_find(Slice name);

/* The entity's text, which lasts; or UNKNOWN_TEXT. */
Slice html_entity_text(Slice name);
