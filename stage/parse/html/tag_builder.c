#include "parse/html/tag_builder.h"

#include "document/html/tokens.h"

void tag_builder_clear(TagBuilder *builder) {
    builder->attributes.count = 0;
    builder->failed = false;
    if (builder->texts.used)
        arena_empty(&builder->texts);
}

void tag_builder_free(TagBuilder *builder) {
    free(builder->attributes.items);
    arena_free(&builder->texts);
    buffer_free(&builder->scratch);
}

static Slice keep_scratch(TagBuilder *builder) {
    Slice text = buffer_slice(&builder->scratch);
    text.data = builder->scratch.failed ? NULL : arena_copy(&builder->texts, text);
    builder->failed |= !text.data;
    buffer_clear(&builder->scratch);
    return text.data ? text : SLICE("");
}

static bool is_plain_name(Slice raw) {
    for (size_t i = 0; i < raw.size; i++)
        if ((raw.data[i] < 'a' || raw.data[i] > 'z') && (raw.data[i] < '-' || raw.data[i] > ':'))
            return false;
    return true;
}

Slice tag_builder_decode(TagBuilder *builder, Slice raw, HtmlPlace place) {
    if (place == HTML_IN_NAME ? is_plain_name(raw) : html_is_plain_value(raw))
        return raw;
    html_decode(&builder->scratch, raw, place);
    return keep_scratch(builder);
}

Slice tag_builder_join(TagBuilder *builder, Slice prefix, Slice local) {
    buffer_add(&builder->scratch, prefix);
    buffer_add(&builder->scratch, local);
    return keep_scratch(builder);
}

void tag_builder_add(TagBuilder *builder, Slice name, Slice value) {
    /* In HTML an element's namespace follows from its place, whatever xmlns says. */
    if (is_declaration(name) && declared_prefix(name).size == 0)
        return;
    Attribute attribute = {name, value, .is_id = slice_equal(name, SLICE("id")) && value.size};
    builder->failed |= !VECTOR_ADD(builder->attributes, attribute);
}

static bool has_attribute(const TagBuilder *builder, Slice name) {
    FOR_EACH (attribute, builder->attributes)
        if (slice_equal(attribute->name, name))
            return true;
    return false;
}

void tag_builder_add_written(TagBuilder *builder, Slice rest) {
    for (RawAttribute raw; html_next_attribute(&rest, &raw);) {
        Slice name = tag_builder_decode(builder, raw.name, HTML_IN_NAME);
        if (!has_attribute(builder, name))
            tag_builder_add(builder, name,
                            tag_builder_decode(builder, html_unquoted(&raw), HTML_IN_VALUE));
    }
}
