/* Recognises, by their start tags, the elements of a document that a lookup writes. */
#include "base/name.h"
#include "enrich/write/writer.h"

static bool same_in_tag(const TagContext *tag_context, Slice a, Slice b) {
    return tag_context->tag->is_html ? slice_equal_caseless(a, b) : slice_equal(a, b);
}

static Slice uri_in_tag(const TagContext *tag_context, Slice name) {
    return open_elements_resolve(tag_context->open_elements, tag_context->depth, name_prefix(name));
}

static Slice uri_in_parent(const TagContext *tag_context, Slice name) {
    return open_elements_resolve(tag_context->open_elements, tag_context->depth - 1,
                                 name_prefix(name));
}

/* Whether `found`, a name in the tag at `tag_context`, is the one that is written as `written`. The
 * configuration binds that name to `bound`, unless this is empty. */
static bool is_bound_name(Slice written, Slice bound, Slice found, const TagContext *tag_context) {
    if (name_prefix(written).size == 0 || slice_is(name_prefix(written), "xml"))
        return same_in_tag(tag_context, written, found);
    if (!same_in_tag(tag_context, name_local(written), name_local(found)))
        return false;
    Slice uri = bound.size ? bound : uri_in_parent(tag_context, written);
    return uri.size && slice_equal(uri, uri_in_tag(tag_context, found));
}

static bool is_written_name(const Lookup *lookup, Slice written, Slice found,
                            const TagContext *tag_context) {
    return is_bound_name(written, lookup_bound_uri(lookup, written), found, tag_context);
}

/* The value of the tag's attribute that is written as `name`; its data is NULL if there is none. */
static Slice find_attribute(Slice name, Slice bound, const TagContext *tag_context) {
    for (size_t i = 0; i < tag_context->tag->count; i++)
        if (is_bound_name(name, bound, tag_context->tag->attributes[i].name, tag_context))
            return tag_context->tag->attributes[i].value;
    return (Slice){NULL, 0};
}

/* ---- The elements of a fragment ---- */

static bool has_name_of(const Lookup *lookup, const FragmentNode *node,
                        const TagContext *tag_context) {
    Slice found = tag_context->tag->name;
    if (name_prefix(node->name).size || tag_context->tag->is_html)
        return is_bound_name(node->name, lookup_node_uri(lookup, node), found, tag_context);
    return slice_equal(node->name, name_local(found)) &&
           (name_prefix(found).size == 0 || uri_in_tag(tag_context, found).size) &&
           slice_equal(node->uri ? slice_of(node->uri) : uri_in_parent(tag_context, node->name),
                       uri_in_tag(tag_context, found));
}

static bool has_fixed_attributes(const Lookup *lookup, const FragmentNode *node,
                                 const TagContext *tag_context) {
    for (const FragmentNode *wanted = node->attributes; wanted; wanted = wanted->next) {
        if (!wanted->is_fixed)
            continue;
        Slice value = find_attribute(wanted->name, lookup_node_uri(lookup, wanted), tag_context);
        if (!value.data || !slice_equal(value, wanted->text->text))
            return false;
    }
    return true;
}

static bool key_mentions(const Lookup *lookup, const FragmentNode *node) {
    for (const FragmentNode *child = node->children; child; child = child->next)
        if (child->name.size && key_mentions(lookup, child))
            return true;
    return query_parts_mention(&lookup->targets, name_local(node->name));
}

/* `output` becomes the index of the fragment's first node that has the element's name. */
static bool is_in_fragment(const Lookup *lookup, const TagContext *tag_context,
                           ExistingElement *existing) {
    size_t index = 0, first = SIZE_MAX;
    for (const FragmentNode *node = lookup->spec->fragment.nodes; node;
         node = node->next, index++) {
        if (!has_name_of(lookup, node, tag_context))
            continue;
        first = smaller(first, index);
        if (!has_fixed_attributes(lookup, node, tag_context))
            continue;
        existing->output = first;
        if (lookup->spec->write.form.value == WRITE_CHILDREN && !key_mentions(lookup, node))
            existing->outside_key = node->has_elements ? OUTSIDE_ALWAYS : OUTSIDE_IF_LEAF;
        return true;
    }
    return false;
}

/* ---- An element for each value ---- */

bool bound_lookup_writes_element(const void *context, const TagContext *tag_context,
                                 ExistingElement *existing) {
    const BoundLookup *bound = context;
    const Lookup *lookup = bound->lookup;
    if (lookup->spec->fragment.nodes)
        return is_in_fragment(lookup, tag_context, existing);
    const WriteSpec *spec = &lookup->spec->write;
    Slice name = tag_context->tag->name;
    if (!spec->element.text && !spec->name_attribute.text &&
        !(bound->last_letters & last_letter_bit(name)))
        return false;
    Slice label = name_local(name);
    if (spec->element.text &&
        !is_written_name(lookup, slice_of(spec->element.text), name, tag_context))
        return false;
    if (spec->name_attribute.text) {
        Slice attribute = slice_of(spec->name_attribute.text);
        label = find_attribute(attribute, lookup_bound_uri(lookup, attribute), tag_context);
    }
    if (!label.data || bound->outputs.count == 0)
        return false;
    /* With nothing to tell the outputs apart, the element counts as the first one's. */
    bool is_any = spec->element.text && !spec->name_attribute.text;
    Slice like = spec->name_attribute.text ? label : is_any ? bound->outputs.items->name : name;
    FOR_OUTPUTS_LIKE (output, bound, like) {
        if (spec->name_attribute.text
                ? !slice_equal(output->name, label)
                : !is_any && !is_written_name(lookup, output->name, name, tag_context))
            continue;
        existing->output = (size_t)(output - bound->outputs.items);
        /* A key that asks for this child by name is meant to read it. */
        if (spec->form.value == WRITE_CHILDREN && !query_parts_mention(&lookup->targets, label))
            existing->outside_key = OUTSIDE_IF_LEAF;
        return true;
    }
    return false;
}
