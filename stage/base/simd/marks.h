/* The scanner's first step: checking characters, and marking the bytes at which it must stop. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

enum { BLOCK = 64, MAX_BLOCKS = 64, LOOK_BEHIND = 3 };

/* A bit for each byte of a block, the lowest for the first. */
typedef struct {
    uint64_t in_text;  /* <, & and ] */
    uint64_t in_value; /* < and &, both quotes, and tab, LF and CR */
} Marks;

/* Marks up to MAX_BLOCKS blocks, and may read the LOOK_BEHIND bytes before them. False, though
 * the marks are right, unless they continue a text of characters that XML allows, in UTF-8. */
typedef bool Marker(const char *bytes, size_t count, Marks *marks);

Marker mark_portably;
#ifdef __x86_64__
Marker mark_with_avx2;
#endif

typedef struct {
    const char *name;
    Marker *mark;
} NamedMarker;

/* Fills `markers` with those that this processor can run, the fastest last; returns how many. */
enum { MAX_MARKERS = 2 };
size_t markers_available(NamedMarker *markers);

/* The fastest, unless the environment's XMLENRICH_SCANNER names another; NULL if that is "off". */
Marker *marker_choose(void);

/* Marks all of `text`, which must be whole characters, and the position just past it.
 * `marks` has room for text.size / BLOCK + 1. The result is as a Marker's. */
bool marks_make(Marker *mark, Slice text, Marks *marks);
