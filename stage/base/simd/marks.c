#include "base/simd/marks.h"

#include <stdlib.h>

size_t markers_available(NamedMarker *markers) {
    size_t count = 0;
    markers[count++] = (NamedMarker){"portable", mark_portably};
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        markers[count++] = (NamedMarker){"avx2", mark_with_avx2};
#endif
    return count;
}

Marker *marker_choose(void) {
    const char *wanted = getenv("XMLENRICH_SCANNER");
    NamedMarker markers[MAX_MARKERS];
    size_t count = markers_available(markers);
    for (size_t i = 0; wanted && i < count; i++)
        if (strcmp(wanted, markers[i].name) == 0)
            return markers[i].mark;
    return wanted && strcmp(wanted, "off") == 0 ? NULL : markers[count - 1].mark;
}

/* The first and the last block are marked on a copy, with plain letters where the text is not. */
static bool mark_copy(Marker *mark, Slice text, size_t block, Marks *marks) {
    char copy[LOOK_BEHIND + BLOCK];
    size_t start = block * BLOCK, behind = smaller(start, LOOK_BEHIND);
    memset(copy, 'x', sizeof copy);
    memcpy(copy + LOOK_BEHIND - behind, text.data + start - behind,
           behind + smaller(BLOCK, text.size - start));
    return mark(copy + LOOK_BEHIND, 1, &marks[block]);
}

bool marks_make(Marker *mark, Slice text, Marks *marks) {
    size_t last = text.size / BLOCK;
    bool valid = last == 0 || mark_copy(mark, text, 0, marks);
    for (size_t block = 1; block < last; block += MAX_BLOCKS)
        valid &= mark(text.data + block * BLOCK, smaller(MAX_BLOCKS, last - block), marks + block);
    valid &= mark_copy(mark, text, last, marks);
    marks[last].in_text |= (uint64_t)1 << text.size % BLOCK;
    marks[last].in_value |= (uint64_t)1 << text.size % BLOCK;
    return valid;
}
