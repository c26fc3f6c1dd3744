/* Keeps the removal of a page's <meta charset> from changing how the page reads. */
#pragma once

#include "document/edits.h"

/* Zeroed, a LostCharset says that the page declares what it did. */
typedef struct {
    bool is_lost;
    Place place; /* of the removal */
} LostCharset;

/* Notes whether the removals in `list` change the encoding that decides how the page is read. Fails
 * if they do, unless the page is all ASCII. The transcoder's window holds the whole page. */
bool page_charset_check_removals(LostCharset *lost, const Transcoder *transcoder,
                                 const EditList *list);

/* Fails if the declaration is lost, and `list` has new text that is not ASCII. */
bool page_charset_check_text(const LostCharset *lost, const EditList *list, Error *error);
