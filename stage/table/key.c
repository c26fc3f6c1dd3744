#include "table/key.h"

Slice key_of(Slice text, size_t longest, Buffer *scratch) {
    text = text_trim(text);
    /* NFC shrinks text to no less than a quarter. This spares the work on a whole page of text. */
    if (text.size / 4 > longest)
        return SLICE("");
    if (key_is_composed(text))
        return text;
    scratch->size = 0;
    text_add_normalised(scratch, text, FORM_NFC);
    return buffer_slice(scratch);
}
