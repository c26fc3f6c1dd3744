/* Makes a well-formed copy of markup that has the faults of document/untidy.h, for code that reads
 * only XML. A document's own bytes are never repaired. References to entities are left as they are,
 * and so is any fault that lenient reading does not forgive. */
#pragma once

#include "base/vector.h"
#include "document/untidy.h"

/* Where a repair ends, in the copy and in the document. */
typedef struct {
    size_t copy, original;
} RepairEnd;

/* The repairs of one document that is copied in parts. Offsets in the copy count on from part to
 * part, and equal the document's up to the first repair. A zeroed RepairMap has no repair. */
typedef VECTOR(RepairEnd) RepairMap;

size_t repair_map_original(const RepairMap *map, size_t copy_offset);

/* No offset before `copy_offset` will be asked for again. */
void repair_map_release(RepairMap *map, size_t copy_offset);

typedef struct {
    Forgiven *forgiven; /* counts the faults; may be NULL */
    RepairMap *map;     /* may be NULL */
    size_t doctype_end; /* the offset past the DOCTYPE, once that is known */
    size_t depth;       /* of the open elements */
    bool root_ended;
} Repair;

static inline Repair repair_init(Forgiven *forgiven, RepairMap *map, size_t depth) {
    return (Repair){forgiven, map, .depth = depth};
}

/* Appends a copy of `markup`, which stands at `offset` in its document and cuts no tag, comment or
 * the like in two. Returns how much was copied: nothing past the root and, unless `is_last`, no
 * reference that is unfinished. */
size_t repair_markup(Repair *repair, Slice markup, size_t offset, bool is_last, Buffer *out);

/* Appends a copy of an attribute's raw value or, unless `has_references`, of plain characters. */
void repair_text(Repair *repair, Slice text, bool has_references, Buffer *out);
