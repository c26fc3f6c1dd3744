#include "cli/table_flags.h"

#include "cli/key_flag.h"
#include "cli/messages.h"
#include "cli/table_source.h"
#include "cli/value_flags.h"
#include "source/sql/connection_string.h"

#include <ctype.h>

/* What the lookups of one command line share while they are translated. */
typedef struct {
    const Arguments *arguments;
    const Options *options; /* for the limits and namespaces under which labels are read */
    Arena strings;
    VECTOR(const char *) paths; /* from which each table so far is read */
    Slices names;               /* of the lookups so far */
} Translation;

/* One lookup that is being translated. */
typedef struct {
    ConfigWriter *writer;
    const LookupFlags *flags;
    const char *path;
    Header header; /* has no columns unless a -k needed the labels */
    Arena *strings;
} LookupTranslation;

static bool is_name(Slice name) {
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum((unsigned char)name.data[i]) && !strchr("_-", name.data[i]))
            return false;
    return name.size > 0 && isalpha((unsigned char)name.data[0]);
}

/* Sets an attribute of the latest element called `name`. A second value for an attribute starts
 * another element, unless that would silently add a part to the key. */
static bool write_attribute(ConfigWriter *writer, Slice name, Slice attribute, Slice value) {
    ConfigElement *element = config_writer_latest(writer, name);
    bool is_taken = element && config_element_attribute(element, attribute).data;
    if (is_taken && slice_is(name, "keyColumn"))
        return FAIL_USAGE("one key is given its %.*s twice", SHOWN(attribute));
    if (!element || is_taken)
        element = config_writer_add(writer, NULL, name);
    config_writer_set_attribute(writer, element, attribute, value);
    return true;
}

static bool write_setting(const LookupTranslation *lookup, const char *setting) {
    const char *equals = strchrnul(setting, '='), *value = equals + 1;
    const char *dot = memchr(setting, '.', (size_t)(equals - setting));
    Slice name = slice_between(setting, dot ? dot : equals);
    if (!*equals || !is_name(name) || (dot && !is_name(slice_between(dot + 1, equals))))
        return FAIL_USAGE("--set takes NAME=VALUE, where NAME is a configuration element such as "
                          "separator or an attribute such as writeAs.indent, not '%.*s'",
                          (int)(equals - setting), setting);
    if (dot)
        return write_attribute(lookup->writer, name, slice_between(dot + 1, equals),
                               slice_of(value));
    if (slice_is(name, "tableFile") && *value &&
        !(value = table_source_locate(lookup->writer, value, lookup->strings)))
        return false;
    config_writer_set_text(lookup->writer, name, slice_of(value))->is_markup =
        slice_is(name, "fragment");
    return true;
}

static bool write_key(const LookupTranslation *lookup, const char *value) {
    KeyFlag key;
    if (!key_flag_parse(&key, value, &lookup->header))
        return FAIL_NO_MEMORY();
    Slice name = SLICE("keyColumn");
    config_writer_set_text(lookup->writer, name, key.column);
    return (!key.type.data || write_attribute(lookup->writer, name, SLICE("type"), key.type)) &&
           (!key.from.data || write_attribute(lookup->writer, name, SLICE("from"), key.from));
}

static bool write_condition(ConfigWriter *writer, const char *condition) {
    if (!*condition || *condition == '=' || !strpbrk(condition + 1, "=<>"))
        return FAIL_USAGE("--where takes COLUMN=VALUE, or !=, <, <=, > or >= for the =, not '%s'",
                          condition);
    config_writer_add(writer, NULL, SLICE("where"))->text = slice_of(condition);
    return true;
}

static bool write_option(const LookupTranslation *lookup, const GivenOption *given) {
    ConfigWriter *writer = lookup->writer;
    Slice value = slice_of(given->value);
    if (given->id == OPTION_SET)
        return write_setting(lookup, given->value);
    if (given->id == OPTION_KEY)
        return write_key(lookup, given->value);
    if (given->id == OPTION_KEY_PATTERN)
        return write_attribute(writer, SLICE("keyColumn"), SLICE("pattern"), value);
    if (given->id == OPTION_WHERE)
        return write_condition(writer, given->value);
    if (given->id == OPTION_ELEMENT)
        config_writer_set_text(writer, SLICE("targetElement"), value);
    return true;
}

static bool write_labels(ConfigWriter *writer, const char *const *value) {
    Slice name = SLICE("hasColumnLabels");
    if (config_writer_latest(writer, name))
        return !value[OPTION_NO_HEADER] ||
               FAIL_USAGE("give either --no-header or --set hasColumnLabels, not both");
    if (!value[OPTION_ROWS] && !value[OPTION_QUERY])
        config_writer_set_text(writer, name, slice_of(value[OPTION_NO_HEADER] ? "false" : "true"));
    return true;
}

static bool write_elements(const LookupTranslation *lookup) {
    const LookupFlags *flags = lookup->flags;
    if (!table_source_write(lookup->writer, flags, lookup->path, lookup->strings))
        return false;
    FOR_EACH (given, flags->given)
        if (!write_option(lookup, given))
            return false;
    /* `get` and `compile` read no document, but every lookup must have a target. */
    if (!flags->value[OPTION_ELEMENT])
        config_writer_add(lookup->writer, NULL, SLICE("targetElement"))->text = SLICE("/*");
    return write_labels(lookup->writer, flags->value) && value_flags_write(lookup->writer, flags);
}

static bool add_configuration(const ConfigWriter *writer) {
    Buffer xml = {0};
    config_writer_finish(writer, &xml);
    const char *text = buffer_text(&xml);
    bool added = !xml.failed && xmlenrich_options_add_text(writer->options, text, NULL, NULL);
    buffer_free(&xml);
    return added || FAIL_NO_MEMORY();
}

/* Fills the lookup's header, from a configuration of its own in which every key is plain text. */
static bool read_labels(LookupTranslation *lookup, const Options *given) {
    Options *options = xmlenrich_options_new();
    if (!options)
        return FAIL_NO_MEMORY();
    options->limits = given->limits;
    options->namespaces = given->namespaces;
    ConfigWriter writer = {.options = options};
    LookupTranslation trial = *lookup;
    trial.writer = &writer;
    bool ok = write_elements(&trial);
    FOR_EACH (element, writer.elements)
        if (slice_is(element->name, "keyColumn")) {
            element->text = SLICE("key");
            element->attributes.count = 0;
        }
    config_writer_end_lookup(&writer, SLICE("labels"));
    ok = ok && add_configuration(&writer) &&
         (key_flag_read_labels(&lookup->header, options, lookup->strings) || FAIL_NO_MEMORY());
    config_writer_free(&writer);
    options->namespaces = (Pairs){0};
    xmlenrich_options_free(options);
    return ok;
}

static bool needs_labels(const LookupFlags *flags) {
    FOR_EACH (given, flags->given)
        if (given->id == OPTION_KEY && key_flag_is_ambiguous(given->value))
            return true;
    return false;
}

/* The path from which the next lookup reads its table; NULL on failure. */
static const char *next_path(Translation *translation, const char *table) {
    const Arguments *arguments = translation->arguments;
    size_t reads = 0;
    for (size_t i = 0; i < arguments->lookups.count; i++) {
        const LookupFlags *other = &arguments->lookups.items[i];
        if (strcmp(other->value[OPTION_TABLE], table) != 0)
            continue;
        if (i < translation->paths.count)
            return translation->paths.items[i];
        reads += needs_labels(other) ? 2 : 1;
    }
    return table_source_path(table, reads > 1, &translation->strings);
}

static bool is_name_taken(const Translation *translation, Slice name) {
    FOR_EACH (other, translation->names)
        if (slice_equal(*other, name))
            return true;
    return false;
}

/* Adds `stem` to the lookups' names, with -2, -3 and so on after it if that is taken. */
static bool add_name(Translation *translation, Slice stem) {
    Buffer name = {0};
    buffer_add(&name, stem);
    for (unsigned number = 2; !name.failed && is_name_taken(translation, buffer_slice(&name));
         number++) {
        name.size = stem.size;
        buffer_format(&name, "-%u", number);
    }
    const char *kept = name.failed ? NULL : arena_copy(&translation->strings, buffer_slice(&name));
    buffer_free(&name);
    return (kept && VECTOR_ADD(translation->names, slice_of(kept))) || FAIL_NO_MEMORY();
}

/* What only a printed lookup needs: the bindings of -N, and a property in place of a password. */
static bool prepare_for_printing(Translation *translation, ConfigWriter *writer) {
    FOR_EACH (binding, translation->options->namespaces) {
        if (pairs_find(&translation->options->namespaces, slice_of(binding->name)) !=
            binding->value)
            continue;
        ConfigElement *element = config_writer_add(writer, NULL, SLICE("namespace"));
        config_writer_set_attribute(writer, element, SLICE("prefix"), slice_of(binding->name));
        config_writer_set_attribute(writer, element, SLICE("uri"), slice_of(binding->value));
    }
    FOR_EACH (element, writer->elements) {
        if (!slice_is(element->name, "connectionString") || !element->text.data ||
            !connection_string_has_secret(element->text))
            continue;
        char name[32];
        snprintf(name, sizeof name, "CONNECTION%zu", translation->paths.count);
        element->property = arena_copy(&translation->strings, slice_of(name));
        if (!element->property)
            return FAIL_NO_MEMORY();
        if (!translation->arguments->value[OPTION_QUIET])
            log_message(NULL,
                        "warning: a connection string holds a password, so it is printed as ${%s}; "
                        "give that its value in the environment or with -D",
                        name);
    }
    return true;
}

static bool write_lookup(Translation *translation, ConfigWriter *writer, const LookupFlags *flags) {
    const char *table = flags->value[OPTION_TABLE];
    LookupTranslation lookup = {writer, flags, next_path(translation, table),
                                .strings = &translation->strings};
    if (!lookup.path || !(VECTOR_ADD(translation->paths, lookup.path) || FAIL_NO_MEMORY()))
        return false;
    if (needs_labels(flags) && !read_labels(&lookup, translation->options))
        return false;
    if (!write_elements(&lookup) || !add_name(translation, table_source_name(table)) ||
        (!writer->options && !prepare_for_printing(translation, writer)))
        return false;
    config_writer_end_lookup(writer, VECTOR_LAST(translation->names));
    return true;
}

static bool write_lookups(ConfigWriter *writer, const Arguments *arguments,
                          const Options *options) {
    Translation translation = {.arguments = arguments, .options = options};
    bool ok = true;
    FOR_EACH (flags, arguments->lookups)
        ok = ok && write_lookup(&translation, writer, flags);
    free(translation.paths.items);
    free(translation.names.items);
    arena_free(&translation.strings);
    return ok;
}

bool table_flags_add(const Arguments *arguments, xmlenrich_options *options) {
    ConfigWriter writer = {.options = options};
    bool ok = write_lookups(&writer, arguments, options) && add_configuration(&writer);
    config_writer_free(&writer);
    return ok;
}

/* Reads the configuration as a run would, so that a wrong setting is refused and not printed. */
static bool check_configuration(const char *text, size_t lookup_count) {
    Options *options = xmlenrich_options_new();
    Error error;
    Config config = {0};
    bool ok =
        options ? xmlenrich_options_add_text(options, text, NULL, &error) : FAIL_MEMORY(&error);
    for (size_t i = 1; ok && i <= lookup_count; i++) {
        char property[48];
        snprintf(property, sizeof property, "CONNECTION%zu=hidden", i);
        ok = xmlenrich_options_set(options, "property", property, &error);
    }
    ok = ok && config_read(&config, options, &error);
    if (!ok)
        log_error(&error);
    config_free(&config);
    xmlenrich_options_free(options);
    return ok;
}

bool table_flags_print(const Arguments *arguments, const xmlenrich_options *options) {
    ConfigWriter writer = {0};
    Buffer xml = {0};
    bool ok = write_lookups(&writer, arguments, options);
    config_writer_finish(&writer, &xml);
    const char *text = buffer_text(&xml);
    if (ok && writer.unprintable)
        ok = FAIL_USAGE("a configuration cannot hold a control character, or bytes that are not "
                        "UTF-8, as one of these values or paths does");
    ok = ok && (!xml.failed || FAIL_NO_MEMORY()) &&
         check_configuration(text, arguments->lookups.count);
    if (ok)
        fputs(text, stdout);
    buffer_free(&xml);
    config_writer_free(&writer);
    return ok;
}
