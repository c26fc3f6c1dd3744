#include "parse/scanner/subset.h"

#include "base/libxml.h"
#include "base/name.h"
#include "document/markup.h"

#include <libxml/entities.h>

/* Each start tag is compared with all of its element's declarations. */
enum { MAX_DECLARATIONS = 128 };

/* ---- Reading the DTD ---- */

static bool is_plain_text(Slice text) {
    if (slice_find(text, SLICE("<")) || slice_find(text, SLICE("]]>")) ||
        slice_find(text, SLICE("\r")))
        return false;
    for (const char *at; (at = memchr(text.data, '&', text.size));) {
        const char *end = memchr(at, ';', (size_t)(slice_end(text) - at));
        if (!end || markup_character(slice_between(at + 1, end)) < 0)
            return false;
        text = slice_between(end, slice_end(text));
    }
    return true;
}

static bool add_entity(Subset *subset, const xmlEntity *declared) {
    if (declared->etype == XML_INTERNAL_PARAMETER_ENTITY ||
        declared->etype == XML_EXTERNAL_PARAMETER_ENTITY)
        return true;
    SubsetEntity entity = {slice_of_xml(declared->name), .text = slice_of_xml(declared->content)};
    entity.is_plain = declared->etype == XML_INTERNAL_GENERAL_ENTITY && is_plain_text(entity.text);
    return VECTOR_ADD(subset->entities, entity);
}

/* Empty if memory ran out. */
static Slice qualified_name(Subset *subset, const xmlAttribute *declared) {
    Slice prefix = slice_of_xml(declared->prefix), local = slice_of_xml(declared->name);
    size_t size = prefix.size + (prefix.size > 0) + local.size;
    char *name = arena_take(&subset->names, size);
    if (!name)
        return SLICE("");
    *(char *)mempcpy(name, prefix.data, prefix.size) = ':';
    memcpy(name + size - local.size, local.data, local.size);
    return (Slice){name, size};
}

static bool add_attribute(Subset *subset, const xmlAttribute *declared) {
    SubsetAttribute attribute = {.element = slice_of_xml(declared->elem),
                                 .position = subset->attributes.count,
                                 .value = slice_of_xml(declared->defaultValue),
                                 .has_default = declared->def == XML_ATTRIBUTE_NONE ||
                                                declared->def == XML_ATTRIBUTE_FIXED,
                                 .is_tokenized = declared->atype != XML_ATTRIBUTE_CDATA,
                                 .is_id = declared->atype == XML_ATTRIBUTE_ID};
    if (!attribute.has_default && !attribute.is_tokenized)
        return true;
    attribute.name = qualified_name(subset, declared);
    /* The DTD loses a default that does not suit its type, but the parser still adds it. */
    attribute.is_plain = declared->defaultValue && !slice_find(attribute.value, SLICE("&")) &&
                         name_is_qualified(attribute.name) && !is_declaration(attribute.name);
    return attribute.name.size && VECTOR_ADD(subset->attributes, attribute);
}

static int by_name(const void *left, const void *right) {
    return slice_compare(((const SubsetEntity *)left)->name, ((const SubsetEntity *)right)->name);
}

static int by_element(const void *left, const void *right) {
    const SubsetAttribute *a = left, *b = right;
    int order = slice_compare(a->element, b->element);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

bool subset_fill(Subset *subset, const xmlDtd *dtd) {
    for (const xmlNode *node = dtd->children; node; node = node->next) {
        if (node->type == XML_ENTITY_DECL && !add_entity(subset, (const xmlEntity *)node))
            return false;
        if (node->type == XML_ATTRIBUTE_DECL && !add_attribute(subset, (const xmlAttribute *)node))
            return false;
    }
    if (subset->entities.count)
        qsort(subset->entities.items, subset->entities.count, sizeof(SubsetEntity), by_name);
    if (subset->attributes.count)
        qsort(subset->attributes.items, subset->attributes.count, sizeof(SubsetAttribute),
              by_element);
    return true;
}

void subset_free(Subset *subset) {
    free(subset->entities.items);
    free(subset->attributes.items);
    arena_free(&subset->names);
    *subset = (Subset){0};
}

/* ---- Reading the body ---- */

const SubsetEntity *subset_find_entity(const Subset *subset, Slice name) {
    if (subset->entities.count == 0)
        return NULL;
    return bsearch(&(SubsetEntity){.name = name}, subset->entities.items, subset->entities.count,
                   sizeof(SubsetEntity), by_name);
}

/* The index of the first declaration for `element`, or else for a later one. */
static size_t first_declaration(const Subset *subset, Slice element) {
    size_t low = 0, high = subset->attributes.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (slice_compare(subset->attributes.items[middle].element, element) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Whether collapsing its spaces is certain to leave the value as it is. */
static bool is_collapsed(Slice value) {
    for (size_t i = 0; i < value.size; i++) {
        unsigned char byte = (unsigned char)value.data[i];
        if (byte < ' ' || byte == '&' ||
            (byte == ' ' && (i == 0 || i + 1 == value.size || value.data[i + 1] == ' ')))
            return false;
    }
    return true;
}

static bool apply_declaration(const SubsetAttribute *declared, Tag *tag, Attribute *attributes,
                              size_t room) {
    for (size_t i = 0; i < tag->count; i++)
        if (slice_equal(attributes[i].name, declared->name)) {
            attributes[i].is_id = declared->is_id;
            return !declared->is_tokenized || is_collapsed(attributes[i].value);
        }
    if (!declared->has_default)
        return true;
    if (!declared->is_plain || tag->count == room)
        return false;
    attributes[tag->count++] = (Attribute){declared->name, declared->value, declared->is_id};
    return true;
}

bool subset_apply(const Subset *subset, Tag *tag, Attribute *attributes, size_t room,
                  size_t *cost) {
    size_t written = tag->count, first = first_declaration(subset, tag->name);
    const SubsetAttribute *declared = subset->attributes.items;
    for (size_t i = first;
         i < subset->attributes.count && slice_equal(declared[i].element, tag->name); i++)
        if (i - first == MAX_DECLARATIONS ||
            !apply_declaration(&declared[i], tag, attributes, room))
            return false;
    size_t count = tag->count;
    for (size_t i = 0; i < written; i++)
        count -= is_declaration(attributes[i].name);
    for (size_t i = written; i < tag->count; i++)
        *cost += default_size(attributes[i].value, count) + REFERENCE_COST;
    return true;
}
