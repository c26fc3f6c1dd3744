#include "api/table_lookup/translation.h"

#include "api/table_lookup/key_setting.h"
#include "api/table_lookup/table_source.h"
#include "api/table_lookup/value_settings.h"
#include "source/sql/connection_string.h"

#include <ctype.h>
#include <stdio.h>

/* What the lookups of one stage share while they are translated. */
typedef struct {
    const Options *options;
    Config *config; /* keeps the copies of piped tables */
    ConfigWriter writer;
    Arena strings;
    VECTOR(const char *) paths; /* from which each table so far is read */
    Slices names;               /* of the lookups so far */
} Translation;

/* One lookup that is being translated. */
typedef struct {
    ConfigWriter *writer;
    const TableLookup *settings;
    const char *path; /* NULL if it has no table */
    Header header;    /* has no columns unless a key needed the labels */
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
        return REFUSE(writer, "one key is given its %.*s twice", SHOWN(attribute));
    if (!element || is_taken)
        element = config_writer_add(writer, NULL, name);
    config_writer_set_attribute(writer, element, attribute, value);
    return true;
}

static bool write_setting(const LookupTranslation *lookup, const char *setting) {
    ConfigWriter *writer = lookup->writer;
    const char *equals = strchrnul(setting, '='), *value = equals + 1;
    const char *dot = memchr(setting, '.', (size_t)(equals - setting));
    Slice name = slice_between(setting, dot ? dot : equals);
    if (!*equals || !is_name(name) || (dot && !is_name(slice_between(dot + 1, equals))))
        return REFUSE(writer,
                      "%s takes NAME=VALUE, where NAME is a configuration element such as "
                      "separator or an attribute such as writeAs.indent, not '%.*s'",
                      SETTING("set"), (int)(equals - setting), setting);
    if (dot)
        return write_attribute(writer, name, slice_between(dot + 1, equals), slice_of(value));
    if (slice_is(name, "tableFile") && *value &&
        !(value = table_source_locate(writer, value, lookup->strings)))
        return false;
    config_writer_set_text(writer, name, slice_of(value))->is_markup = slice_is(name, "fragment");
    return true;
}

static bool write_key(const LookupTranslation *lookup, const char *value) {
    KeySetting key;
    if (!key_setting_parse(&key, value, &lookup->header))
        return FAIL_MEMORY(lookup->writer->error);
    Slice name = SLICE("keyColumn");
    config_writer_set_text(lookup->writer, name, key.column);
    return (!key.type.data || write_attribute(lookup->writer, name, SLICE("type"), key.type)) &&
           (!key.from.data || write_attribute(lookup->writer, name, SLICE("from"), key.from));
}

static bool write_condition(ConfigWriter *writer, const char *condition) {
    if (!*condition || *condition == '=' || !strpbrk(condition + 1, "=<>"))
        return REFUSE(writer, "%s takes COLUMN=VALUE, or !=, <, <=, > or >= for the =, not '%s'",
                      SETTING("where"), condition);
    config_writer_add(writer, NULL, SLICE("where"))->text = slice_of(condition);
    return true;
}

static bool write_given(const LookupTranslation *lookup, const TableSetting *given) {
    ConfigWriter *writer = lookup->writer;
    Slice value = slice_of(given->value);
    if (given->id == TABLE_SET)
        return write_setting(lookup, given->value);
    if (given->id == TABLE_KEY)
        return write_key(lookup, given->value);
    if (given->id == TABLE_KEY_PATTERN)
        return write_attribute(writer, SLICE("keyColumn"), SLICE("pattern"), value);
    if (given->id == TABLE_WHERE)
        return write_condition(writer, given->value);
    if (given->id == TABLE_ELEMENT)
        config_writer_set_text(writer, SLICE("targetElement"), value);
    return true;
}

static bool write_labels(ConfigWriter *writer, const char *const *value) {
    Slice name = SLICE("hasColumnLabels");
    if (config_writer_latest(writer, name))
        return !value[TABLE_NO_HEADER] ||
               REFUSE(writer, "give either %s or %s hasColumnLabels, not both",
                      SETTING("no-header"), SETTING("set"));
    if (!value[TABLE_ROWS] && !value[TABLE_QUERY])
        config_writer_set_text(writer, name, slice_of(value[TABLE_NO_HEADER] ? "false" : "true"));
    return true;
}

static bool write_elements(const LookupTranslation *lookup) {
    const TableLookup *settings = lookup->settings;
    if (!table_source_write(lookup->writer, settings, lookup->path, lookup->strings))
        return false;
    FOR_EACH (given, settings->given)
        if (!write_given(lookup, given))
            return false;
    /* Every lookup must have a target. One that is only for xmlenrich_get edits nothing. */
    const ConfigElement *target = config_writer_latest(lookup->writer, SLICE("targetElement"));
    if (!target || !target->text.data)
        config_writer_set_text(lookup->writer, SLICE("targetElement"), SLICE("/*[false()]"));
    return (!lookup->path || write_labels(lookup->writer, settings->value)) &&
           value_settings_write(lookup->writer, settings);
}

/* Takes what the writer has written, as a text in `strings`. NULL if memory ran out. */
static const char *take_configuration(ConfigWriter *writer, Arena *strings) {
    Buffer xml = {0};
    config_writer_finish(writer, &xml);
    buffer_clear(&writer->components);
    const char *text = xml.failed ? NULL : arena_copy(strings, buffer_slice(&xml));
    buffer_free(&xml);
    return text;
}

/* Fills the lookup's header, from a configuration of its own in which every key is plain text. */
static bool read_labels(LookupTranslation *lookup, const Options *given) {
    Error *error = lookup->writer->error;
    Options *options = xmlenrich_options_new();
    if (!options)
        return FAIL_MEMORY(error);
    options->limits = given->limits;
    options->namespaces = given->namespaces;
    ConfigWriter writer = {.options = options, .error = error};
    LookupTranslation trial = *lookup;
    trial.writer = &writer;
    bool ok = write_elements(&trial);
    FOR_EACH (element, writer.elements)
        if (slice_is(element->name, "keyColumn")) {
            element->text = SLICE("key");
            element->attributes.count = 0;
        }
    config_writer_end_lookup(&writer, SLICE("labels"));
    Origin origin = {.text = take_configuration(&writer, lookup->strings)};
    if (ok && !(origin.text && VECTOR_ADD(options->origins, origin) &&
                key_setting_read_labels(&lookup->header, options, lookup->strings)))
        ok = FAIL_MEMORY(error);
    config_writer_free(&writer);
    options->namespaces = (Pairs){0};
    xmlenrich_options_free(options);
    return ok;
}

static bool needs_labels(const TableLookup *settings) {
    FOR_EACH (given, settings->given)
        if (given->id == TABLE_KEY && key_setting_is_ambiguous(given->value))
            return true;
    return false;
}

/* The path from which the next lookup reads its table; NULL on failure. */
static const char *next_path(Translation *translation, const char *table) {
    const Options *options = translation->options;
    size_t reads = 0;
    for (size_t i = 0; i < options->tables.count; i++) {
        const TableLookup *other = &options->tables.items[i];
        if (!other->table || strcmp(other->table, table) != 0)
            continue;
        if (i < translation->paths.count)
            return translation->paths.items[i];
        reads += needs_labels(other) ? 2 : 1;
    }
    return table_source_path(table, reads > 1, translation->config, translation->writer.error);
}

static bool is_name_taken(const Translation *translation, Slice name) {
    FOR_EACH (other, translation->options->tables)
        if (other->value[TABLE_NAME] && slice_is(name, other->value[TABLE_NAME]))
            return true;
    FOR_EACH (other, translation->names)
        if (slice_equal(*other, name))
            return true;
    return false;
}

/* Adds to the lookups' names. One that comes from a file gets -2, -3 and so on if it is taken. */
static bool add_name(Translation *translation, const TableLookup *settings) {
    const ConfigWriter *writer = &translation->writer;
    if (settings->value[TABLE_NAME])
        return VECTOR_ADD(translation->names, slice_of(settings->value[TABLE_NAME])) ||
               FAIL_MEMORY(writer->error);
    Slice stem = table_source_name(settings->table);
    Buffer name = {0};
    buffer_add(&name, stem);
    for (unsigned number = 2; !name.failed && is_name_taken(translation, buffer_slice(&name));
         number++) {
        name.size = stem.size;
        buffer_format(&name, "-%u", number);
    }
    const char *kept = name.failed ? NULL : arena_copy(&translation->strings, buffer_slice(&name));
    buffer_free(&name);
    return (kept && VECTOR_ADD(translation->names, slice_of(kept))) || FAIL_MEMORY(writer->error);
}

/* What only a printed lookup needs: the namespaces, and a property in place of a password. */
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
            return FAIL_MEMORY(writer->error);
        send_warning(&translation->options->warnings, NOWHERE,
                     "a connection string holds a password, so it is printed as ${%s}; give that "
                     "its value in the environment or with %s",
                     name, SHORT_SETTING("property"));
    }
    return true;
}

static bool has_host_rows(const Options *options, Slice name) {
    FOR_EACH (rows, options->host_rows)
        if (slice_is(name, rows->lookup))
            return true;
    return false;
}

static bool write_lookup(Translation *translation, const TableLookup *settings) {
    ConfigWriter *writer = &translation->writer;
    LookupTranslation lookup = {writer, settings, .strings = &translation->strings};
    if (!add_name(translation, settings))
        return false;
    Slice name = VECTOR_LAST(translation->names);
    bool is_from_host = has_host_rows(translation->options, name);
    if (!settings->table && !is_from_host)
        return REFUSE(writer, "the lookup '%.*s' has no table, and no rows are given for that name",
                      SHOWN(name));
    if (settings->table && !(lookup.path = next_path(translation, settings->table)))
        return false;
    if (!VECTOR_ADD(translation->paths, lookup.path))
        return FAIL_MEMORY(writer->error);
    if (!is_from_host && needs_labels(settings) && !read_labels(&lookup, translation->options))
        return false;
    /* A printed configuration outlasts a copy of the table. */
    if (!writer->options && settings->table)
        lookup.path = table_source_own_path(settings->table);
    if (!write_elements(&lookup) ||
        (!writer->options && !prepare_for_printing(translation, writer)))
        return false;
    config_writer_end_lookup(writer, name);
    return true;
}

static void translation_free(Translation *translation) {
    config_writer_free(&translation->writer);
    free(translation->paths.items);
    free(translation->names.items);
    arena_free(&translation->strings);
}

/* Gives `translated`, a copy of the options, origins and properties of its own to add to. */
static bool separate(Options *translated, const Options *options, Error *error) {
    translated->strings = (Arena){0};
    translated->properties = (Pairs){0};
    memset(&translated->origins, 0, sizeof translated->origins);
    FOR_EACH (origin, options->origins)
        if (!VECTOR_ADD(translated->origins, *origin))
            return FAIL_MEMORY(error);
    FOR_EACH (property, options->properties)
        if (!VECTOR_ADD(translated->properties, *property))
            return FAIL_MEMORY(error);
    return true;
}

bool translation_read(Config *config, const Options *options, Error *error) {
    Options translated = *options;
    Translation translation = {options, config, .writer = {.options = &translated, .error = error}};
    bool ok = separate(&translated, options, error);
    FOR_EACH (settings, options->tables) {
        if (!(ok = ok && write_lookup(&translation, settings)))
            break;
        Origin *origin = &translated.origins.items[settings->origin];
        origin->text = take_configuration(&translation.writer, &translation.strings);
        ok = origin->text || FAIL_MEMORY(error);
    }
    ok = ok && config_read(config, &translated, error);
    translation_free(&translation);
    free(translated.origins.items);
    free(translated.properties.items);
    arena_free(&translated.strings);
    return ok;
}

/* Reads the configuration as a stage would, so that a wrong setting is refused and not printed. */
static bool check_configuration(const char *text, size_t lookup_count, Error *error) {
    Options *options = xmlenrich_options_new();
    Config config = {0};
    bool ok = options ? xmlenrich_options_add_text(options, text, NULL, error) : FAIL_MEMORY(error);
    for (size_t i = 1; ok && i <= lookup_count; i++) {
        char property[48];
        snprintf(property, sizeof property, "CONNECTION%zu=hidden", i);
        ok = xmlenrich_options_set(options, "property", property, error);
    }
    ok = ok && config_read(&config, options, error);
    config_free(&config);
    xmlenrich_options_free(options);
    return ok;
}

bool translation_print(const Options *options, Buffer *xml, Error *error) {
    Config copies = {0};
    Translation translation = {options, &copies, .writer.error = error};
    ConfigWriter *writer = &translation.writer;
    bool ok = true;
    FOR_EACH (settings, options->tables)
        ok = ok && write_lookup(&translation, settings);
    config_writer_finish(writer, xml);
    const char *text = buffer_text(xml);
    if (ok && writer->unprintable)
        ok =
            REFUSE(writer, "a configuration cannot hold a control character, or bytes that are not "
                           "UTF-8, as one of these values or paths does");
    ok = ok && (!xml->failed || FAIL_MEMORY(error)) &&
         check_configuration(text, options->tables.count, error);
    translation_free(&translation);
    config_free(&copies);
    return ok;
}
