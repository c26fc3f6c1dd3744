#include "enrich/write/likeness.h"

#include "base/name.h"
#include "base/text.h"
#include "enrich/write/outline.h"

#include <unicode/uchar.h>

static bool has_word(Slice text) {
    for (size_t at = 0; at < text.size;)
        if (u_isalnum(text_next(text, &at)))
            return true;
    return false;
}

static bool has_lead(Slice value, const Template *template) {
    Slice lead = text_trim(template->text);
    value = text_trim(value);
    return value.size == 0 || slice_starts(value, lead) || !has_word(lead);
}

/* Whether `content` has no child with the name of `node`, or one that has its leads. */
static bool child_has_leads(Slice content, const FragmentNode *node) {
    bool has_name = false;
    for (Slice child; outline_next_child(&content, &child);) {
        if (!slice_equal_caseless(outline_name(child), name_local(node->name)))
            continue;
        if (likeness_has_leads(child, node))
            return true;
        has_name = true;
    }
    return !has_name;
}

bool likeness_has_leads(Slice outline, const FragmentNode *node) {
    for (const FragmentNode *own = node->attributes; own; own = own->next)
        if (!own->is_fixed &&
            !has_lead(outline_attribute_value(outline, name_local(own->name)), own->text))
            return false;
    Slice content = outline_content(outline);
    const FragmentNode *first = node->children;
    bool is_constant = first && !first->next && first->is_fixed;
    if (first && first->name.size == 0 && !is_constant && !has_lead(content, first->text))
        return false;
    for (const FragmentNode *child = first; child; child = child->next)
        if (child->name.size && !child->is_fixed && !child_has_leads(content, child))
            return false;
    return true;
}

static bool is_naming(const FragmentNode *element, const FragmentNode *attribute) {
    Slice name = name_local(attribute->name);
    if (slice_is_among(name, "name "))
        return slice_is_among(name_local(element->name),
                              "field meta param parameter property attr attribute ");
    return slice_is_among(name, "k key property itemprop lang hreflang ");
}

const FragmentNode *likeness_naming_attribute(const FragmentNode *element) {
    const FragmentNode *naming = NULL;
    bool has_value = false;
    for (const FragmentNode *own = element->attributes; own; own = own->next) {
        if (!own->is_fixed && !naming && is_naming(element, own))
            naming = own;
        else
            has_value |= !own->is_fixed;
    }
    for (const FragmentNode *child = element->children; child; child = child->next)
        has_value |= !child->is_fixed;
    return has_value ? naming : NULL;
}
