#include "cli/table_flags.h"

#include "cli/messages.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *data;
    int size;
} Text;

typedef struct {
    FILE *xml;
    xmlenrich_options *options;
    unsigned properties;
    bool failed; /* memory ran out */
} Writer;

static Text between(const char *start, const char *end) {
    return (Text){start, (int)(end - start)};
}

static Text whole(const char *text) {
    return between(text, strchr(text, '\0'));
}

/* A value goes in as a property, whose text is taken as it is: no value needs escaping, not even
 * one that holds "${" or a file name that is not UTF-8. */
static void write_value(Writer *writer, const char *before, Text value, const char *after) {
    unsigned number = ++writer->properties;
    fprintf(writer->xml, "%s${arg.%u}%s", before, number, after);
    char *property;
    if (asprintf(&property, "arg.%u=%.*s", number, value.size, value.data) < 0) {
        writer->failed = true;
        return;
    }
    writer->failed |= !xmlenrich_options_set(writer->options, "property", property, NULL);
    free(property);
}

static void write_element(Writer *writer, Text name, const char *value) {
    fprintf(writer->xml, "<%.*s>", name.size, name.data);
    write_value(writer, "", whole(value), "");
    fprintf(writer->xml, "</%.*s>", name.size, name.data);
}

/* A file's name, without its folder and extension. */
static Text stem_of(const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? between(name, dot) : whole(name);
}

static bool is_element_name(Text name) {
    for (int i = 0; i < name.size; i++)
        if (!isalnum((unsigned char)name.data[i]) && !strchr("_-.", name.data[i]))
            return false;
    return name.size > 0 && isalpha((unsigned char)name.data[0]);
}

static bool write_setting(Writer *writer, const char *setting) {
    const char *equals = strchr(setting, '=');
    if (!equals || !is_element_name(between(setting, equals)))
        return FAIL_USAGE("--set takes NAME=VALUE, where NAME is a configuration element such as "
                          "separator, not '%.*s'",
                          (int)strcspn(setting, "="), setting);
    write_element(writer, between(setting, equals), equals + 1);
    return true;
}

static bool is_set(const Arguments *arguments, const char *name) {
    size_t size = strlen(name);
    for (size_t i = 0; i < arguments->given_count; i++) {
        const Given *given = &arguments->given[i];
        if (given->id == OPTION_SET && strncmp(given->value, name, size) == 0 &&
            given->value[size] == '=')
            return true;
    }
    return false;
}

static bool write_labels(Writer *writer, const Arguments *arguments) {
    bool no_header = arguments->value[OPTION_NO_HEADER] != NULL;
    if (is_set(arguments, "hasColumnLabels"))
        return !no_header ||
               FAIL_USAGE("give either --no-header or --set hasColumnLabels, not both");
    write_element(writer, whole("hasColumnLabels"), no_header ? "false" : "true");
    return true;
}

static bool write_condition(Writer *writer, const char *condition) {
    const char *equals = strchr(condition, '=');
    if (!equals || equals == condition)
        return FAIL_USAGE("--where takes COLUMN=VALUE, not '%s'", condition);
    write_value(writer, "<where column='", between(condition, equals), "'");
    write_value(writer, " equals='", whole(equals + 1), "'/>");
    return true;
}

static bool write_option(Writer *writer, const Given *given) {
    if (given->id == OPTION_TABLE || given->id == OPTION_ELEMENT)
        write_element(writer, whole(given->id == OPTION_TABLE ? "fileName" : "targetElement"),
                      given->value);
    return given->id == OPTION_WHERE
               ? write_condition(writer, given->value)
               : given->id != OPTION_SET || write_setting(writer, given->value);
}

static void write_key(Writer *writer, const char *column, const char *pattern) {
    if (!column && !pattern)
        return;
    fputs("<keyColumn", writer->xml);
    if (pattern)
        write_value(writer, " pattern='", whole(pattern), "'");
    write_value(writer, ">", whole(column ? column : ""), "</keyColumn>");
}

/* Writes one item of --values. `name` is empty if the column keeps its label. */
typedef void ItemWriter(Writer *writer, Text label, Text name);

static void write_column(Writer *writer, Text label, Text name) {
    (void)name;
    write_value(writer, "<column label='", label, "'/>");
}

static void write_rename(Writer *writer, Text label, Text name) {
    if (name.size == 0)
        return;
    write_value(writer, "<map from='", label, "'");
    write_value(writer, " to='", name, "'/>");
}

static bool write_items(Writer *writer, const char *list, ItemWriter *write_item) {
    for (const char *item = list;;) {
        const char *end = strchrnul(item, ',');
        /* The last one, because a label may hold '=' and a name may not. */
        const char *equals = memrchr(item, '=', (size_t)(end - item));
        Text label = between(item, equals ? equals : end);
        Text name = between(equals ? equals + 1 : end, end);
        if (label.size == 0 || (equals && name.size == 0))
            return FAIL_USAGE("--values takes COLUMN or COLUMN=NAME between commas, not '%s'",
                              list);
        write_item(writer, label, name);
        if (!*end)
            return true;
        item = end + 1;
    }
}

static bool write_map(Writer *writer, const Arguments *arguments, const char *element,
                      ItemWriter *write_item) {
    fprintf(writer->xml, "<%s>", element);
    for (size_t i = 0; i < arguments->given_count; i++)
        if (arguments->given[i].id == OPTION_VALUES &&
            !write_items(writer, arguments->given[i].value, write_item))
            return false;
    fprintf(writer->xml, "</%s>", element);
    return true;
}

static bool write_component(Writer *writer, const Arguments *arguments) {
    write_value(writer, "<component name='", stem_of(arguments->value[OPTION_TABLE]), "'>");
    for (size_t i = 0; i < arguments->given_count; i++)
        if (!write_option(writer, &arguments->given[i]))
            return false;
    write_key(writer, arguments->value[OPTION_KEY], arguments->value[OPTION_KEY_PATTERN]);
    /* `get` and `compile` read no document, but every lookup must have a target. */
    if (!arguments->value[OPTION_ELEMENT])
        write_element(writer, whole("targetElement"), "/*");
    bool ok = write_labels(writer, arguments);
    if (ok && arguments->value[OPTION_VALUES])
        ok = write_map(writer, arguments, "valueMap", write_column) &&
             write_map(writer, arguments, "metadataMap", write_rename);
    fputs("</component>", writer->xml);
    return ok;
}

bool table_flags_add(const Arguments *arguments, xmlenrich_options *options) {
    char *text = NULL;
    size_t size;
    Writer writer = {.xml = open_memstream(&text, &size), .options = options};
    if (!writer.xml)
        return FAIL_COMMAND(NULL, "out of memory");
    bool ok = write_component(&writer, arguments);
    writer.failed |= ferror(writer.xml) != 0;
    writer.failed |= fclose(writer.xml) != 0 || !text;
    if (ok && (writer.failed || !xmlenrich_options_add_text(options, text, NULL, NULL)))
        ok = FAIL_COMMAND(NULL, "out of memory");
    free(text);
    return ok;
}
