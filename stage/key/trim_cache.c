#include "key/trim_cache.h"

#include <stdint.h>

/* Addresses are compared as numbers, since a run may lie in another buffer. */
static bool touches(Slice run, const char *at) {
    return run.size && (uintptr_t)at - (uintptr_t)run.data <= run.size;
}

Slice blanks_trim_long(Blanks *blanks, Slice text) {
    const char *start = text.data, *end = slice_end(text);
    if (touches(blanks->leading, start))
        start += smaller((size_t)(slice_end(blanks->leading) - start), text.size);
    if (touches(blanks->trailing, end))
        end -= smaller((size_t)(end - blanks->trailing.data), (size_t)(end - start));
    Slice bare = text_trim(slice_between(start, end));
    Slice leading = slice_between(text.data, bare.size ? bare.data : slice_end(text));
    Slice trailing = slice_between(slice_end(bare), slice_end(text));
    if (!touches(blanks->leading, slice_end(leading)))
        blanks->leading = leading;
    /* The short ends of elements that come between two levels must not displace theirs. */
    if (blanks->trailing.size == 0 || trailing.size > blanks->trailing.size ||
        (uintptr_t)slice_end(blanks->trailing) < (uintptr_t)text.data)
        blanks->trailing = trailing;
    return bare;
}
