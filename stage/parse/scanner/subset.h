/* What the scanner must know of an internal DTD subset, once libxml2 has read it: the general
 * entities, and the attribute declarations that can change a start tag. */
#pragma once

#include "base/arena.h"
#include "base/limits.h"
#include "base/vector.h"
#include "document/tag.h"

#include <libxml/tree.h>

/* What a reference costs besides its text, so that empty entities cannot be nested for free. */
enum { REFERENCE_COST = 20 };

/* Before libxml2 adds a default, it compares the name with all `count` attributes of the tag. */
static inline size_t default_size(Slice value, size_t count) {
    return value.size + count / 8;
}

/* What entities and defaults may have cost by `offset` in the document. */
static inline size_t expansion_allowance(const Limits *limits, size_t offset) {
    enum { EXPANSION_RATIO = 100 };
    return limits->of[LIMIT_EXPANSION] + EXPANSION_RATIO * offset;
}

typedef struct {
    Slice name, text;
    bool is_plain; /* it is internal, and its only markup is references to characters */
} SubsetEntity;

typedef struct {
    Slice element;
    size_t position; /* among the declarations */
    Slice name, value;
    bool has_default;
    bool is_plain;     /* `value` can be added to a tag as it is */
    bool is_tokenized; /* its type is not CDATA, so spaces in its values are collapsed */
    bool is_id;
} SubsetAttribute;

/* A zeroed Subset declares nothing. */
typedef struct {
    VECTOR(SubsetEntity) entities;      /* sorted by name */
    VECTOR(SubsetAttribute) attributes; /* sorted by element, and then position */
    Arena names;
    size_t expanded; /* what the document has so far cost, against the expansion limit */
} Subset;

/* Fills an empty Subset, which borrows its texts from `dtd`. False if memory ran out. */
bool subset_fill(Subset *subset, const xmlDtd *dtd);

/* Leaves the Subset empty. */
void subset_free(Subset *subset);

/* NULL if no entity of that name is declared. */
const SubsetEntity *subset_find_entity(const Subset *subset, Slice name);

/* Marks the IDs among `attributes`, which are those of `tag` with their values as written. Then
 * appends the defaults, up to `room` attributes in all, and adds their cost to `cost`. False if
 * the declarations would change the tag in any other way. */
bool subset_apply(const Subset *subset, Tag *tag, Attribute *attributes, size_t room, size_t *cost);
