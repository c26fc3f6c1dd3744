/* A job as a configuration. A row is a record, its fields are the record's children, and what the
 * lookups add becomes its attributes. */
#include "base/name.h"
#include "import/feed_schema.h"
#include "import/readers.h"
#include "import/write/config_source.h"
#include "key/date_pattern.h"
#include "xpath/parse.h"

typedef struct {
    Job *job;
    ConfigMarkup markup;
    const char *record;
    JobStream written; /* the columns that become attributes */
} Writer;

static const char *xml_name(ImportContext *import, const char *name, Place place) {
    Buffer *out = import_buffer(import);
    name_add_from_label(out, slice_of(name));
    const char *valid = import_text(import, out);
    if (!same(valid, name))
        NOTE(import, place, "'%s' cannot be a name in XML, so it is '%s' there", name, valid);
    return valid;
}

static void name_attribute(Writer *writer, JobColumn *column, Names *taken) {
    ImportContext *import = writer->job->import;
    if (column->attribute || column->table == MAIN || column->table == UNPLACED)
        return;
    Place place = writer->job->lookups.items[column->table - 1]->place;
    column->attribute =
        name_apart(import, taken, xml_name(import, column->name, place), column->table, false);
    ADD(import, writer->written.columns, column);
}

static void name_attributes(Writer *writer) {
    Job *job = writer->job;
    Names taken = {0};
    FOR_EACH (each, job->stream.columns) {
        JobColumn *column = *each;
        if (column->table == MAIN && !same(column->name, column->field.name))
            NOTE(job->import, VECTOR_LAST(job->lookups)->place,
                 "the job renames the input's '%s' to '%s'; in a document it stays as it is",
                 column->field.name, column->name);
        if (!column->is_key)
            name_attribute(writer, column, &taken);
    }
    FOR_EACH (column, job->columns)
        if ((*column)->needed)
            name_attribute(writer, *column, &taken);
}

static const char *path_to(ImportContext *import, const JobColumn *column, Place place) {
    if (column->attribute)
        return import_format(import, "@%s", column->attribute);
    const char *name = xml_name(import, column->field.name, place);
    return column->table == UNPLACED ? import_format(import, "@%s | %s", name, name) : name;
}

static void note_caveat(ImportContext *import, const JobLookup *lookup, const Field *field) {
    if (field->caveat)
        NOTE(import, lookup->place, "for '%s', this is not carried over: %s", field->name,
             field->caveat);
}

static const char *quoted_if(ImportContext *import, bool wanted, const char *text) {
    return wanted && filled(text) ? template_quote(import, text) : NULL;
}

/* The input's locale, where the table's alone would not say how to read a document's key. */
static const char *document_locale(const JobKey *key) {
    const Field *table = &key->field, *input = &key->from->field;
    if (field_type(table) == KEY_DATE)
        return input->format && !same(input->locale, table->locale) ? input->locale : NULL;
    if (field_type(table) != KEY_NUMBER || !filled(table->locale))
        return NULL;
    if (filled(input->locale))
        return input->locale;
    /* The job reads such an input in no local form, so the table's must not be forced on it. */
    return field_type(input) == KEY_NUMBER ? NULL : table->locale;
}

/* Java takes hh with no am or pm, which is a slip for HH. */
static const char *with_whole_day(ImportContext *import, const char *format, Place place) {
    if (!format || !date_pattern_lacks_period(format))
        return format;
    char *mended = (char *)import_copy(import, slice_of(format));
    bool quoted = false;
    for (char *at = mended; *at; at++) {
        quoted ^= *at == '\'';
        if (!quoted && (*at == 'h' || *at == 'K'))
            *at = 'H';
    }
    NOTE(import, place,
         "the date pattern '%s' has no am or pm, so it is '%s' here, where 12 is noon", format,
         mended);
    return mended;
}

static void put_key(Writer *writer, const JobLookup *lookup, const JobKey *key, bool trim) {
    static const char *const types[] = {"text", "number", "date"};
    ImportContext *import = writer->job->import;
    const Field *field = &key->field;
    KeyType type = field_type(field);
    const char *label = source_label(import, &lookup->feed, field);
    const char *theirs = key->from->field.format;
    if (!theirs && field->format && field_type(&key->from->field) == KEY_DATE)
        theirs = "yyyy-MM-dd";
    if (type != KEY_DATE || same(theirs, field->format))
        theirs = NULL;
    theirs = with_whole_day(import, theirs, lookup->place);
    const char *ours =
        with_whole_day(import, type == KEY_DATE ? field->format : NULL, lookup->place);
    bool range = key->end.name != NULL, own_trim = type != KEY_TEXT || field->trimmed;
    note_caveat(import, lookup, field);
    put_element(&writer->markup, range ? "rangeKey" : "keyColumn",
                ATTRIBUTES({"from", path_to(import, key->from, lookup->place)},
                           {"start", range ? label : NULL},
                           {"end", range ? source_label(import, &lookup->feed, &key->end) : NULL},
                           {"startInclude", range ? truth(key->start_included) : NULL},
                           {"endInclude", range ? truth(key->end_included) : NULL},
                           {"type", types[type]}, {"format", quoted_if(import, true, ours)},
                           {"documentFormat", quoted_if(import, true, theirs)},
                           {"locale", quoted_if(import, type != KEY_TEXT || range, field->locale)},
                           {"documentLocale", quoted_if(import, true, document_locale(key))},
                           {"ignoreCase", key->caseless ? "true" : NULL},
                           {"trim", own_trim == trim ? NULL : truth(own_trim)}),
                range ? NULL : label);
}

static JobStream values_of(const Writer *writer, const JobLookup *lookup) {
    JobStream values = {0};
    FOR_EACH (column, writer->written.columns)
        if ((*column)->table == lookup->number && !(*column)->field.is_distance)
            ADD(writer->job->import, values.columns, *column);
    return values;
}

/* One setting serves all the values. Numbers and dates do not care. */
static bool choose_trim(ImportContext *import, const JobLookup *lookup, const JobStream *values) {
    Names trimmed = {0}, untouched = {0};
    FOR_EACH (column, values->columns) {
        const Field *field = &(*column)->field;
        if (field->trimmed)
            ADD(import, trimmed, field->name);
        else if (field_type(field) == KEY_TEXT)
            ADD(import, untouched, field->name);
    }
    if (trimmed.count && untouched.count)
        NOTE(import, lookup->place,
             "the job trims %s but not %s; here no value is trimmed, unless you set trim",
             import_list(import, trimmed), import_list(import, untouched));
    return untouched.count == 0 && !lookup->takes_all;
}

static const JobColumn *first_of_field(const JobStream *values, const JobColumn *column) {
    FOR_EACH (earlier, values->columns)
        if (same((*earlier)->field.name, column->field.name))
            return *earlier;
    return column;
}

static void put_value_map(Writer *writer, const JobLookup *lookup, const JobStream *values) {
    ImportContext *import = writer->job->import;
    if (values->columns.count == 0) {
        put_element(&writer->markup, "valueMap", ATTRIBUTES({"columns", "none"}), NULL);
        return;
    }
    put_start(&writer->markup, "valueMap", NULL);
    FOR_EACH (each, values->columns) {
        const JobColumn *column = *each, *first = first_of_field(values, column);
        if (!same(or_else(first->fallback, ""), or_else(column->fallback, "")))
            NOTE(import, lookup->place, "'%s' has the default of '%s', as they are one column",
                 column->name, first->name);
        if (first != column)
            continue;
        note_caveat(import, lookup, &column->field);
        put_element(&writer->markup, "column",
                    ATTRIBUTES({"label", source_label(import, &lookup->feed, &column->field)},
                               {"default", quoted_if(import, true, column->fallback)}),
                    NULL);
    }
    put_end(&writer->markup, "valueMap");
}

static void put_renames(Writer *writer, const JobLookup *lookup, const JobStream *values) {
    ImportContext *import = writer->job->import;
    bool any = false;
    FOR_EACH (column, values->columns)
        any |= !same(source_label(import, &lookup->feed, &(*column)->field), (*column)->attribute);
    if (!any)
        return;
    put_start(&writer->markup, "metadataMap", NULL);
    FOR_EACH (column, values->columns)
        put_element(&writer->markup, "map",
                    ATTRIBUTES({"from", source_label(import, &lookup->feed, &(*column)->field)},
                               {"to", (*column)->attribute}),
                    NULL);
    put_end(&writer->markup, "metadataMap");
}

static void put_policies(Writer *writer, const JobLookup *lookup) {
    ImportContext *import = writer->job->import;
    ConfigMarkup *markup = &writer->markup;
    FOR_EACH (setting, lookup->settings)
        put_setting(markup, setting->name, setting->value);
    FOR_EACH (column, writer->written.columns)
        if ((*column)->table == lookup->number && (*column)->field.is_distance) {
            put_setting(markup, "editDistanceField", (*column)->attribute);
            break;
        }
    put_setting(markup, "onMultiple", on_multiple_words[lookup->on_multiple]);
    put_setting(markup, "onMiss", on_miss_words[lookup->on_miss]);
    if (lookup->on_miss >= MISS_DROP)
        put_setting(markup, "recordElement", writer->record);
    if (lookup->on_multiple == MULTIPLE_ALL)
        NOTE(import, lookup->place,
             "where several rows match, '%s' repeats the record; here their values are joined "
             "with ';'",
             lookup->name);
    if (lookup->on_miss == MISS_REJECT)
        NOTE(import, lookup->place, "'%s' rejects records, so run with --rejects FILE",
             lookup->name);
}

static void put_lookup(Writer *writer, JobLookup *lookup) {
    ImportContext *import = writer->job->import;
    ConfigMarkup *markup = &writer->markup;
    JobStream values = values_of(writer, lookup);
    bool trim = choose_trim(import, lookup, &values);
    schema_prefer_labels(import, &lookup->feed);
    put_start(markup, "component", ATTRIBUTES({"name", template_quote(import, lookup->name)}));
    put_source(markup, &lookup->feed, lookup->place);
    put_setting(markup, "targetElement", writer->record);
    FOR_EACH (key, lookup->keys)
        put_key(writer, lookup, key, trim);
    put_setting(markup, "trim", truth(trim));
    if (!lookup->takes_all)
        put_value_map(writer, lookup, &values);
    put_renames(writer, lookup, &values);
    put_policies(writer, lookup);
    put_end(markup, "component");
}

static bool stands_for_rows(const Job *job, const char *property) {
    FOR_EACH (lookup, job->lookups)
        if ((*lookup)->feed.kind == FEED_ABSENT &&
            same(feed_property(job->import, &(*lookup)->feed), property))
            return true;
    return false;
}

static void note_undefined(const Job *job, const char *property) {
    ImportContext *import = job->import;
    bool secret = false;
    FOR_EACH (name, job->secrets)
        secret |= same(*name, property);
    if (stands_for_rows(job, property) ||
        pairs_find(&import->options->properties, slice_of(property)))
        return;
    const char *nested = pairs_find(&job->defaults, slice_of(property));
    NOTE(import, (Place){.file = import->request->job}, "%s; run with -D '%s=VALUE'",
         secret ? import_format(import, "the value of ${%s} is encrypted", property)
         : nested
             ? import_format(import,
                             "${%s} has the default '%s', but a property cannot refer to another",
                             property, nested)
             : import_format(import, "${%s} has no value", property),
         property);
}

/* The job's defaults for the properties that its lookups use; "" if there are none. */
static const char *write_defaults(const Writer *writer) {
    ImportContext *import = writer->job->import;
    ConfigMarkup markup = {import, import_buffer(import), .depth = 2};
    FOR_EACH (name, writer->markup.properties) {
        const char *value =
            strcmp(*name, "$") == 0 ? "$" : pairs_find(&writer->job->defaults, slice_of(*name));
        if (value && !strstr(value, "${") && !strstr(*name, "${"))
            put_element(&markup, "property", ATTRIBUTES({"name", *name}), value);
        else
            note_undefined(writer->job, *name);
    }
    return import_text(import, markup.out);
}

const char *configuration_write(Job *job) {
    ImportContext *import = job->import;
    const char *record = or_else(import->request->record, "/*/*");
    if (!xpath_parse(&import->memory, (Setting){.text = record}, &(Pairs){0}, import->error))
        import_stop(import);
    Writer writer = {
        job, {import, import_buffer(import), .depth = 1}, .record = template_quote(import, record)};
    name_attributes(&writer);
    FOR_EACH (lookup, job->lookups)
        put_lookup(&writer, *lookup);
    const char *lookups = import_text(import, writer.markup.out),
               *defaults = write_defaults(&writer);
    if (!*defaults)
        return import_format(import, "<components>\n%s</components>\n", lookups);
    return import_format(import,
                         "<application>\n  <properties>\n%s  </properties>\n%s</application>\n",
                         defaults, lookups);
}
