/* A start tag as the parsers report it. Its texts are borrowed for the length of one call. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

typedef struct {
    Slice name;  /* as written */
    Slice value; /* with references replaced and white space normalised */
    bool is_id;  /* by the document's DTD */
} Attribute;

typedef struct {
    Slice name;                  /* as written */
    const Attribute *attributes; /* namespace declarations and the DTD's defaults among them */
    size_t count;
    size_t start, end; /* offsets of its < and past its > */
    /* The document has no bytes for this tag: it comes from an entity, or HTML only implies it.
     * `start` and `end` are then both where it would stand. */
    bool is_untagged;
    bool is_html; /* its names are then as HTML's parser gives them, mostly in lower case */
} Tag;

/* Two names that have different bits differ. */
static inline uint32_t attribute_name_bit(Slice name) {
    return name.size ? 1U << (name.size * 5 + (unsigned char)name.data[name.size - 1]) % 32 : 0;
}

/* Whether this is the name of a namespace declaration, which XPath does not see as an attribute. */
static inline bool is_declaration(Slice name) {
    return slice_starts(name, SLICE("xmlns")) && (name.size == 5 || name.data[5] == ':');
}

/* The prefix that a declaration binds; empty for the default namespace. */
static inline Slice declared_prefix(Slice name) {
    return slice_from(name, smaller(name.size, sizeof "xmlns"));
}
