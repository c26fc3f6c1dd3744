#include "cli/table_flags.h"

#include "base/buffer.h"
#include "cli/messages.h"
#include "io/path.h"

#include <ctype.h>

typedef struct {
    Buffer xml; /* `xml.failed` is set whenever memory runs out */
    xmlenrich_options *options;
    unsigned property_count;
} FlagWriter;

/* A value goes in as a property, whose text is taken as it is: no value needs escaping, not even
 * one that holds "${" or a file name that is not UTF-8. */
static void write_value(FlagWriter *writer, const char *before, Slice value, const char *after) {
    unsigned number = ++writer->property_count;
    buffer_format(&writer->xml, "%s${arg.%u}%s", before, number, after);
    Buffer property = {0};
    buffer_format(&property, "arg.%u=", number);
    buffer_add(&property, value);
    const char *text = buffer_text(&property);
    if (property.failed || !xmlenrich_options_set(writer->options, "property", text, NULL))
        writer->xml.failed = true;
    buffer_free(&property);
}

static void write_element(FlagWriter *writer, Slice name, const char *value) {
    buffer_format(&writer->xml, "<%.*s>", (int)name.size, name.data);
    write_value(writer, "", slice_of(value), "");
    buffer_format(&writer->xml, "</%.*s>", (int)name.size, name.data);
}

/* A file's name, without its folder and extension. */
static Slice stem_of(const char *path) {
    const char *name = path_name(path);
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? slice_between(name, dot) : slice_of(name);
}

static bool is_element_name(Slice name) {
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum((unsigned char)name.data[i]) && !strchr("_-.", name.data[i]))
            return false;
    return name.size > 0 && isalpha((unsigned char)name.data[0]);
}

static bool write_setting(FlagWriter *writer, const char *setting) {
    const char *equals = strchr(setting, '=');
    if (!equals || !is_element_name(slice_between(setting, equals)))
        return FAIL_USAGE("--set takes NAME=VALUE, where NAME is a configuration element such as "
                          "separator, not '%.*s'",
                          (int)strcspn(setting, "="), setting);
    write_element(writer, slice_between(setting, equals), equals + 1);
    return true;
}

static bool sets_column_labels(const Arguments *arguments) {
    FOR_EACH (given, arguments->given)
        if (given->id == OPTION_SET &&
            slice_starts(slice_of(given->value), SLICE("hasColumnLabels=")))
            return true;
    return false;
}

static bool write_labels(FlagWriter *writer, const Arguments *arguments) {
    bool no_header = arguments->value[OPTION_NO_HEADER] != NULL;
    if (!sets_column_labels(arguments))
        write_element(writer, slice_of("hasColumnLabels"), no_header ? "false" : "true");
    else if (no_header)
        return FAIL_USAGE("give either --no-header or --set hasColumnLabels, not both");
    return true;
}

static bool write_condition(FlagWriter *writer, const char *condition) {
    const char *equals = strchr(condition, '=');
    if (!equals || equals == condition)
        return FAIL_USAGE("--where takes COLUMN=VALUE, not '%s'", condition);
    write_value(writer, "<where column='", slice_between(condition, equals), "'");
    write_value(writer, " equals='", slice_of(equals + 1), "'/>");
    return true;
}

static bool write_option(FlagWriter *writer, const GivenOption *given) {
    if (given->id == OPTION_WHERE)
        return write_condition(writer, given->value);
    if (given->id == OPTION_SET)
        return write_setting(writer, given->value);
    if (given->id == OPTION_TABLE)
        write_element(writer, slice_of("fileName"), given->value);
    if (given->id == OPTION_ELEMENT)
        write_element(writer, slice_of("targetElement"), given->value);
    return true;
}

static void write_key(FlagWriter *writer, const char *column, const char *pattern) {
    if (!column && !pattern)
        return;
    buffer_add_text(&writer->xml, "<keyColumn");
    if (pattern)
        write_value(writer, " pattern='", slice_of(pattern), "'");
    write_value(writer, ">", slice_of(column ? column : ""), "</keyColumn>");
}

/* Writes one item of --values. `name` is empty if the column keeps its label. */
typedef void ItemWriter(FlagWriter *writer, Slice label, Slice name);

static void write_column(FlagWriter *writer, Slice label, Slice name) {
    (void)name;
    write_value(writer, "<column label='", label, "'/>");
}

static void write_rename(FlagWriter *writer, Slice label, Slice name) {
    if (name.size == 0)
        return;
    write_value(writer, "<map from='", label, "'");
    write_value(writer, " to='", name, "'/>");
}

static bool write_items(FlagWriter *writer, const char *list, ItemWriter *write_item) {
    for (const char *item = list;;) {
        const char *end = strchrnul(item, ',');
        /* The last '=', because a label may hold '=' and a name may not. */
        const char *equals = memrchr(item, '=', (size_t)(end - item));
        Slice label = slice_between(item, equals ? equals : end);
        Slice name = slice_between(equals ? equals + 1 : end, end);
        if (label.size == 0 || (equals && name.size == 0))
            return FAIL_USAGE("--values takes COLUMN or COLUMN=NAME between commas, not '%s'",
                              list);
        write_item(writer, label, name);
        if (!*end)
            return true;
        item = end + 1;
    }
}

static bool write_map(FlagWriter *writer, const Arguments *arguments, const char *element,
                      ItemWriter *write_item) {
    buffer_format(&writer->xml, "<%s>", element);
    FOR_EACH (given, arguments->given)
        if (given->id == OPTION_VALUES && !write_items(writer, given->value, write_item))
            return false;
    buffer_format(&writer->xml, "</%s>", element);
    return true;
}

static bool write_component(FlagWriter *writer, const Arguments *arguments) {
    write_value(writer, "<component name='", stem_of(arguments->value[OPTION_TABLE]), "'>");
    FOR_EACH (given, arguments->given)
        if (!write_option(writer, given))
            return false;
    write_key(writer, arguments->value[OPTION_KEY], arguments->value[OPTION_KEY_PATTERN]);
    /* `get` and `compile` read no document, but every lookup must have a target. */
    if (!arguments->value[OPTION_ELEMENT])
        write_element(writer, slice_of("targetElement"), "/*");
    bool ok = write_labels(writer, arguments);
    if (ok && arguments->value[OPTION_VALUES])
        ok = write_map(writer, arguments, "valueMap", write_column) &&
             write_map(writer, arguments, "metadataMap", write_rename);
    buffer_add_text(&writer->xml, "</component>");
    return ok;
}

bool table_flags_add(const Arguments *arguments, xmlenrich_options *options) {
    FlagWriter writer = {.options = options};
    bool ok = write_component(&writer, arguments);
    const char *text = buffer_text(&writer.xml);
    if (ok && (writer.xml.failed || !xmlenrich_options_add_text(options, text, NULL, NULL)))
        ok = FAIL_NO_MEMORY();
    buffer_free(&writer.xml);
    return ok;
}
