#include "api/table_lookup/config_writer.h"

#include "base/text.h"
#include "document/markup.h"

ConfigElement *config_writer_add(ConfigWriter *writer, const char *parent, Slice name) {
    if (VECTOR_ADD(writer->elements, (ConfigElement){.parent = parent, .name = name}))
        return &VECTOR_LAST(writer->elements);
    writer->failed = true;
    return &writer->discarded;
}

ConfigElement *config_writer_latest(const ConfigWriter *writer, Slice name) {
    for (size_t i = writer->elements.count; i-- > 0;)
        if (slice_equal(writer->elements.items[i].name, name))
            return &writer->elements.items[i];
    return NULL;
}

ConfigElement *config_writer_set_text(ConfigWriter *writer, Slice name, Slice text) {
    ConfigElement *element = config_writer_latest(writer, name);
    if (!element || element->text.data)
        element = config_writer_add(writer, NULL, name);
    element->text = text;
    return element;
}

void config_writer_set_attribute(ConfigWriter *writer, ConfigElement *element, Slice name,
                                 Slice value) {
    writer->failed |= !VECTOR_ADD(element->attributes, (ConfigAttribute){name, value});
}

Slice config_element_attribute(const ConfigElement *element, Slice name) {
    FOR_EACH (attribute, element->attributes)
        if (slice_equal(attribute->name, name))
            return attribute->value;
    return (Slice){NULL, 0};
}

/* A property's text is neither trimmed nor searched for further properties. One that is given as an
 * option need not even be UTF-8, as a file's name may not be. */
static void write_as_property(ConfigWriter *writer, Slice value) {
    unsigned number = ++writer->property_count;
    buffer_format(&writer->components, "${arg.%u}", number);
    if (!writer->options) {
        buffer_format(&writer->properties, "    <property name=\"arg.%u\">", number);
        markup_escape(&writer->properties, value, IN_TEXT, NULL);
        buffer_add_text(&writer->properties, "</property>\n");
        return;
    }
    Buffer property = {0};
    buffer_format(&property, "arg.%u=", number);
    buffer_add(&property, value);
    const char *text = buffer_text(&property);
    writer->failed |=
        property.failed || !xmlenrich_options_set(writer->options, "property", text, NULL);
    buffer_free(&property);
}

static void write_value(ConfigWriter *writer, Slice value, Quoting where) {
    if (!writer->options && (!text_is_utf8(value) || text_find_non_xml(value) < value.size)) {
        writer->unprintable = true;
        return;
    }
    bool would_be_trimmed =
        where == IN_TEXT && value.size > 1 && text_trim(value).size < value.size;
    if (writer->options || would_be_trimmed || slice_find(value, SLICE("${")))
        write_as_property(writer, value);
    else
        markup_escape(&writer->components, value, where, NULL);
}

static void write_markup(ConfigWriter *writer, Slice markup) {
    for (const char *dollar; (dollar = slice_find(markup, SLICE("${")));) {
        buffer_add(&writer->components, slice_between(markup.data, dollar));
        write_as_property(writer, SLICE("$"));
        markup = slice_between(dollar + 1, slice_end(markup));
    }
    buffer_add(&writer->components, markup);
}

static bool is_child_of(const ConfigElement *element, const ConfigElement *parent) {
    return element->parent && slice_is(parent->name, element->parent);
}

static void write_element(ConfigWriter *writer, const ConfigElement *element, int indent) {
    Buffer *out = &writer->components;
    buffer_format(out, "%*s<%.*s", indent, "", (int)element->name.size, element->name.data);
    FOR_EACH (attribute, element->attributes) {
        buffer_format(out, " %.*s=\"", (int)attribute->name.size, attribute->name.data);
        write_value(writer, attribute->value, IN_ATTRIBUTE);
        buffer_add_byte(out, '"');
    }
    bool has_children = false;
    FOR_EACH (other, writer->elements)
        has_children |= is_child_of(other, element);
    if (!has_children && element->text.size == 0) {
        buffer_add_text(out, "/>\n");
        return;
    }
    buffer_add_text(out, has_children ? ">\n" : ">");
    if (element->property)
        buffer_format(out, "${%s}", element->property);
    else if (element->is_markup)
        write_markup(writer, element->text);
    else if (element->text.size)
        write_value(writer, element->text, IN_TEXT);
    FOR_EACH (other, writer->elements)
        if (is_child_of(other, element))
            write_element(writer, other, indent + 2);
    buffer_format(out, "%*s</%.*s>\n", has_children ? indent : 0, "", (int)element->name.size,
                  element->name.data);
}

static void clear_elements(ConfigWriter *writer) {
    FOR_EACH (element, writer->elements)
        free(element->attributes.items);
    writer->elements.count = 0;
}

void config_writer_end_lookup(ConfigWriter *writer, Slice name) {
    buffer_add_text(&writer->components, "  <component name=\"");
    write_value(writer, name, IN_ATTRIBUTE);
    buffer_add_text(&writer->components, "\">\n");
    FOR_EACH (element, writer->elements)
        if (!element->parent)
            write_element(writer, element, 4);
    buffer_add_text(&writer->components, "  </component>\n");
    clear_elements(writer);
}

void config_writer_finish(const ConfigWriter *writer, Buffer *out) {
    bool has_properties = writer->properties.size > 0;
    if (has_properties) {
        buffer_add_text(out, "<application>\n  <properties>\n");
        buffer_add(out, buffer_slice(&writer->properties));
        buffer_add_text(out, "  </properties>\n");
    }
    buffer_add_text(out, "<components>\n");
    buffer_add(out, buffer_slice(&writer->components));
    buffer_add_text(out, has_properties ? "</components>\n</application>\n" : "</components>\n");
    out->failed |= writer->failed || writer->components.failed || writer->properties.failed;
}

void config_writer_free(ConfigWriter *writer) {
    clear_elements(writer);
    free(writer->elements.items);
    free(writer->discarded.attributes.items);
    buffer_free(&writer->components);
    buffer_free(&writer->properties);
}
