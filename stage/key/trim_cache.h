/* Trimming the texts of nested elements, which lie inside each other and so share their white
 * space. Without this, each level would read all of it again. */
#pragma once

#include "base/text.h"

/* Runs of white space that are known. Empty when zeroed; zero it when the texts move or change. */
typedef struct {
    Slice leading, trailing;
} TrimCache;

__attribute__((noinline)) Slice trim_cache_trim_long(TrimCache *trim_cache, Slice text);

/* Trims `text`, unless it is short. Pass texts in the order in which they start. */
static inline Slice trim_cache_trim(TrimCache *trim_cache, Slice text) {
    enum { LONG = 256 };
    return text.size < LONG ? text : trim_cache_trim_long(trim_cache, text);
}
