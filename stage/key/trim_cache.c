#include "key/trim_cache.h"

#include <stdint.h>

/* Addresses are compared as numbers, since a run may lie in another buffer. */
static bool touches(Slice run, const char *at) {
    return run.size && (uintptr_t)at - (uintptr_t)run.data <= run.size;
}

Slice trim_cache_trim_long(TrimCache *trim_cache, Slice text) {
    const char *start = text.data, *end = slice_end(text);
    if (touches(trim_cache->leading, start))
        start += smaller((size_t)(slice_end(trim_cache->leading) - start), text.size);
    if (touches(trim_cache->trailing, end))
        end -= smaller((size_t)(end - trim_cache->trailing.data), (size_t)(end - start));
    Slice bare = text_trim(slice_between(start, end));
    Slice leading = slice_between(text.data, bare.size ? bare.data : slice_end(text));
    Slice trailing = slice_between(slice_end(bare), slice_end(text));
    if (!touches(trim_cache->leading, slice_end(leading)))
        trim_cache->leading = leading;
    /* Keep an outer element's long run rather than the short run of an element inside it. */
    if (trim_cache->trailing.size == 0 || trailing.size > trim_cache->trailing.size ||
        (uintptr_t)slice_end(trim_cache->trailing) < (uintptr_t)text.data)
        trim_cache->trailing = trailing;
    return bare;
}
