/* Writes a Job as a configuration. A row of the main input is a record in a document, its fields
 * are the record's children, and what the lookups add becomes the record's attributes. */
#include "base/name.h"
#include "document/markup.h"
#include "import/feed_schema.h"
#include "import/readers.h"
#include "import/variables.h"
#include "import/write/run_order.h"
#include "key/date_pattern.h"
#include "xpath/parse.h"

/* The output, with one element to a line. In values, ${NAME} is a property. */
typedef struct {
    ImportContext *import;
    Buffer *out;
    size_t depth;
    const Job *job;
    Names properties; /* the properties that the values have used */
} ConfigMarkup;

/* An attribute whose value is NULL is left out. */
typedef struct {
    const char *name, *value;
} MarkupAttribute;

#define ATTRIBUTES(...) ((const MarkupAttribute[]){__VA_ARGS__, {0}})

typedef struct {
    Job *job;
    ConfigMarkup markup;
    const char *record;
    JobStream written; /* the columns that become attributes */
} Writer;

static void use_property(ConfigMarkup *markup, Slice name) {
    const char *copy = import_copy(markup->import, name);
    if (!names_have(markup->properties, copy))
        ADD(markup->import, markup->properties, copy);
}

/* A ${ that nothing closes is text in a job, but an error in a configuration. */
static const char *take_properties(ConfigMarkup *markup, const char *text) {
    text = job_unnest(markup->job, text);
    for (const char *open = text; (open = strstr(open, "${"));) {
        const char *close = strchr(open, '}');
        if (!close) {
            use_property(markup, SLICE("$"));
            return import_format(markup->import, "%s%s",
                                 import_copy(markup->import, slice_between(text, open)),
                                 template_quote(markup->import, open));
        }
        use_property(markup, slice_between(open + 2, close));
        open = close;
    }
    return text;
}

/* Line ends in text stay as they are, so that rows and queries can be read. */
static void put_text(ConfigMarkup *markup, const char *text) {
    for (text = take_properties(markup, text); *text;) {
        Slice line = {text, strcspn(text, "\n")};
        markup_escape(markup->out, line, IN_TEXT, NULL);
        text += line.size;
        if (*text)
            buffer_add_byte(markup->out, *text++);
    }
}

static void put_tag(ConfigMarkup *markup, const char *name, const MarkupAttribute *attributes) {
    buffer_format(markup->out, "%*s<%s", 2 * (int)markup->depth, "", name);
    for (; attributes && attributes->name; attributes++) {
        if (!attributes->value)
            continue;
        buffer_format(markup->out, " %s=\"", attributes->name);
        markup_escape(markup->out, slice_of(take_properties(markup, attributes->value)),
                      IN_ATTRIBUTE, NULL);
        buffer_add_byte(markup->out, '"');
    }
}

/* `attributes` may be NULL; so may `text`, for an empty element. */
static void put_element(ConfigMarkup *markup, const char *name, const MarkupAttribute *attributes,
                        const char *text) {
    put_tag(markup, name, attributes);
    if (!text) {
        buffer_add_text(markup->out, "/>\n");
        return;
    }
    buffer_add_byte(markup->out, '>');
    put_text(markup, text);
    buffer_format(markup->out, "</%s>\n", name);
}

static void put_start(ConfigMarkup *markup, const char *name, const MarkupAttribute *attributes) {
    put_tag(markup, name, attributes);
    buffer_add_text(markup->out, ">\n");
    markup->depth++;
}

static void put_end(ConfigMarkup *markup, const char *name) {
    buffer_format(markup->out, "%*s</%s>\n", 2 * (int)--markup->depth, "", name);
}

static void put_setting(ConfigMarkup *markup, const char *name, const char *text) {
    put_element(markup, name, NULL, text);
}

static const char *bool_word(bool flag) {
    return flag ? "true" : "false";
}

static bool is_labelled(const Feed *feed) {
    return feed->kind == FEED_ABSENT || feed->kind == FEED_SQL || feed->header == HEADER_LABELS;
}

/* What the configuration calls `field` of `feed`, as a template. */
static const char *source_label(ImportContext *import, const Feed *feed, const Field *field) {
    if (feed->kind == FEED_ABSENT)
        return template_quote(import, field->name);
    return is_labelled(feed) ? template_quote(import, field_label(field))
                             : import_format(import, "column%zu", field->position);
}

static const char *spell_separator(ImportContext *import, const char *separator) {
    if (same(separator, "\t"))
        return "tab";
    return (unsigned char)*separator < ' ' ? import_format(import, "U+%04X", *separator)
                                           : separator;
}

static void put_dialect(ConfigMarkup *markup, const Feed *feed) {
    size_t skipped = feed->skip_rows - (is_labelled(feed) && feed->skip_rows);
    if (!feed->is_workbook) {
        put_setting(markup, "separator", spell_separator(markup->import, feed->separator));
        put_setting(markup, "quote", or_else(feed->quote, "none"));
    }
    put_setting(markup, "hasColumnLabels", bool_word(is_labelled(feed)));
    /* The ETL tools take each line as it stands, and look for no title, comment or footer. */
    put_setting(markup, "skipRows", import_format(markup->import, "%zu", skipped));
    put_setting(markup, "comment", "none");
    if (!feed->is_workbook)
        put_setting(markup, "escape", "none");
}

static void put_files(ConfigMarkup *markup, const Feed *feed) {
    size_t sheets = larger(feed->sheets.count, 1), count = feed->files.count * sheets;
    for (size_t i = 0; i < count; i++) {
        if (count > 1)
            put_start(markup, "file", NULL);
        put_setting(markup, "fileName", feed->files.items[i / sheets]);
        if (feed->sheets.count)
            put_setting(markup, "sheet", feed->sheets.items[i % sheets]);
        if (count > 1)
            put_end(markup, "file");
    }
    if (!feed->is_workbook)
        put_setting(markup, "encoding", feed->encoding);
    put_dialect(markup, feed);
}

static void put_absent(ConfigMarkup *markup, const Feed *feed, Place place) {
    ImportContext *import = markup->import;
    const char *property = feed_property(import, feed);
    put_element(markup, "fileName", NULL, import_format(import, "${%s}", property));
    put_setting(markup, "hasColumnLabels", "true");
    if (!pairs_find(&import->options->properties, slice_of(property)))
        NOTE(import, place,
             "the job does not hold the rows of '%s'; export them as CSV with a header, and run "
             "with -D '%s=FILE'",
             feed->name, property);
}

/* Writes where the rows of `feed` come from, and warns at `place` of what is not carried over. */
static void put_source(ConfigMarkup *markup, const Feed *feed, Place place) {
    ImportContext *import = markup->import;
    FOR_EACH (note, feed->notes)
        NOTE(import, place, "%s", *note);
    switch (feed->kind) {
    case FEED_ABSENT:
        put_absent(markup, feed, place);
        break;
    case FEED_FILE:
        put_files(markup, feed);
        break;
    case FEED_ROWS:
        put_setting(markup, "rows", import_format(import, "\n%s", feed->text));
        put_dialect(markup, feed);
        break;
    case FEED_SQL:
        put_setting(markup, "connectionPoolName", template_quote(import, feed->connection));
        put_setting(markup, "sqlQuery", feed->text);
        break;
    }
}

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
    if (column->attribute || column->table == MAIN || column->table == UNKNOWN_TABLE)
        return;
    Place place = writer->job->lookups.items[column->table - 1]->place;
    const JobColumn *replaced = column->replaces;
    if (replaced)
        column->attribute =
            or_else(replaced->attribute, xml_name(import, replaced->field.name, place));
    else
        column->attribute = unique_name(
            import, taken, xml_name(import, or_else(column->first_name, column->name), place),
            column->table, false);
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
    if (column->constant)
        return column->constant;
    if (column->attribute)
        return import_format(import, "@%s", column->attribute);
    const char *name = xml_name(import, column->field.name, place);
    return column->table == UNKNOWN_TABLE ? import_format(import, "@%s | %s", name, name) : name;
}

/* An export of the rows has had the tool's treatment already. */
static void check_caveat(const Job *job, JobLookup *lookup, const Field *field) {
    if (!field->caveat || lookup->feed.kind == FEED_ABSENT)
        return;
    const char *text = import_format(job->import, "for '%s', this is not carried over: %s",
                                     field->name, field->caveat);
    if (field->caveat_cells && schema_lacks_cells(job, &lookup->feed, field, field->caveat_cells))
        NOTE(job->import, lookup->place, "%s; the table has no such cell now", text);
    else
        job_unsettle(job, lookup, "%s", text);
}

static const char *quoted_if(ImportContext *import, bool wanted, const char *text) {
    return wanted && filled(text) ? template_quote(import, text) : NULL;
}

/* The input's locale, where the table's alone would not say how to read a document's key. */
static const char *document_locale(const JobKey *key) {
    const Field *table = &key->field, *input = &key->from->field;
    if (field_type(table) == KEY_DATE)
        return input->format && !same(input->locale, table->locale) ? input->locale : NULL;
    if (field_type(table) != KEY_NUMBER)
        return NULL;
    if (filled(input->locale))
        return input->locale;
    /* The job reads such an input in no local form, so the table's must not be forced on it. */
    return field_type(input) == KEY_NUMBER ? NULL : table->locale;
}

/* Java accepts hh with no am or pm, which is a mistake for HH. */
static const char *with_24_hours(const Job *job, JobLookup *lookup, const char *format) {
    if (!format || !date_pattern_lacks_period(format))
        return format;
    char *corrected = (char *)import_copy(job->import, slice_of(format));
    bool quoted = false;
    for (char *at = corrected; *at; at++) {
        quoted ^= *at == '\'';
        if (!quoted && (*at == 'h' || *at == 'K'))
            *at = 'H';
    }
    job_unsettle(job, lookup,
                 "the date pattern '%s' has no am or pm, so it is '%s' here, where 12 is noon",
                 format, corrected);
    return corrected;
}

static void put_key(Writer *writer, JobLookup *lookup, const JobKey *key, bool trim) {
    static const char *const types[] = {"text", "number", "date"};
    ImportContext *import = writer->job->import;
    const Field *field = &key->field;
    KeyType type = field_type(field);
    const char *label = source_label(import, &lookup->feed, field);
    const char *input_format = key->from->field.format;
    if (!input_format && field->format && field_type(&key->from->field) == KEY_DATE)
        input_format = "yyyy-MM-dd";
    if (type != KEY_DATE || same(input_format, field->format))
        input_format = NULL;
    input_format = with_24_hours(writer->job, lookup, input_format);
    const char *table_format =
        with_24_hours(writer->job, lookup, type == KEY_DATE ? field->format : NULL);
    bool range = key->end.name != NULL, own_trim = type != KEY_TEXT || field->trimmed;
    check_caveat(writer->job, lookup, field);
    put_element(&writer->markup, range ? "rangeKey" : "keyColumn",
                ATTRIBUTES({"from", path_to(import, key->from, lookup->place)},
                           {"start", range ? label : NULL},
                           {"end", range ? source_label(import, &lookup->feed, &key->end) : NULL},
                           {"startInclude", range ? bool_word(key->start_included) : NULL},
                           {"endInclude", range ? bool_word(key->end_included) : NULL},
                           {"type", types[type]}, {"format", quoted_if(import, true, table_format)},
                           {"documentFormat", quoted_if(import, true, input_format)},
                           {"locale", quoted_if(import, type != KEY_TEXT || range, field->locale)},
                           {"documentLocale", quoted_if(import, true, document_locale(key))},
                           {"pattern", key->pattern}, {"ignoreCase", key->caseless ? "true" : NULL},
                           {"trim", own_trim == trim ? NULL : bool_word(own_trim)}),
                range ? NULL : label);
}

static JobStream values_of(const Writer *writer, const JobLookup *lookup) {
    JobStream values = {0};
    FOR_EACH (column, writer->written.columns)
        if ((*column)->table == lookup->number && !(*column)->field.is_distance)
            ADD(writer->job->import, values.columns, *column);
    return values;
}

/* Whether the file has no white space around any of the texts that the job does, or does not, trim.
 */
static bool lacks_padding(const Job *job, const JobLookup *lookup, const JobStream *values,
                          bool trimmed) {
    FOR_EACH (column, values->columns) {
        const Field *field = &(*column)->field;
        if (field->trimmed == trimmed && (trimmed || field_type(field) == KEY_TEXT) &&
            !schema_lacks_cells(job, &lookup->feed, field, CELLS_PADDED))
            return false;
    }
    return true;
}

/* The value of <trim>, which applies to all columns. Numbers and dates are the same either way. */
static bool choose_trim(const Job *job, JobLookup *lookup, const JobStream *values) {
    ImportContext *import = job->import;
    Names trimmed = {0}, untouched = {0};
    FOR_EACH (column, values->columns) {
        const Field *field = &(*column)->field;
        if (field->trimmed)
            ADD(import, trimmed, field->name);
        else if (field_type(field) == KEY_TEXT)
            ADD(import, untouched, field->name);
    }
    if (trimmed.count == 0 || untouched.count == 0 || lookup->feed.kind == FEED_ABSENT)
        return untouched.count == 0 && !lookup->takes_all;
    bool trims_all = lacks_padding(job, lookup, values, false);
    const char *text = import_format(
        import, "the job trims %s but not %s; here %s value is trimmed",
        import_list(import, trimmed), import_list(import, untouched), trims_all ? "every" : "no");
    if (trims_all || lacks_padding(job, lookup, values, true))
        NOTE(import, lookup->place, "%s, which comes to the same for the table as it is now", text);
    else
        job_unsettle(job, lookup, "%s, unless you set trim", text);
    return trims_all;
}

static const JobColumn *first_of_field(const JobStream *values, const JobColumn *column) {
    FOR_EACH (earlier, values->columns)
        if (same(field_label(&(*earlier)->field), field_label(&column->field)))
            return *earlier;
    return column;
}

static const char *default_of(ImportContext *import, const JobColumn *column) {
    /* An empty default does something only to a value that is there already. */
    return filled(column->fallback_template) || (column->replaces && column->fallback_template)
               ? column->fallback_template
               : quoted_if(import, true, column->fallback);
}

/* A label has one default, so a column that needs another is written as a template. */
static bool needs_template(ImportContext *import, const JobStream *values,
                           const JobColumn *column) {
    return !same(or_else(default_of(import, first_of_field(values, column)), ""),
                 or_else(default_of(import, column), ""));
}

static void put_value_map(Writer *writer, JobLookup *lookup, const JobStream *values) {
    ImportContext *import = writer->job->import;
    if (values->columns.count == 0) {
        put_element(&writer->markup, "valueMap", ATTRIBUTES({"columns", "none"}), NULL);
        return;
    }
    put_start(&writer->markup, "valueMap", NULL);
    FOR_EACH (each, values->columns) {
        const JobColumn *column = *each;
        const char *label = source_label(import, &lookup->feed, &column->field);
        check_caveat(writer->job, lookup, &column->field);
        if (needs_template(import, values, column))
            put_element(&writer->markup, "column",
                        ATTRIBUTES({"name", column->attribute},
                                   {"template", import_format(import, "{%s}", label)},
                                   {"default", default_of(import, column)}),
                        NULL);
        else if (first_of_field(values, column) == column)
            put_element(&writer->markup, "column",
                        ATTRIBUTES({"label", label}, {"default", default_of(import, column)}),
                        NULL);
    }
    put_end(&writer->markup, "valueMap");
}

static void put_renames(Writer *writer, const JobLookup *lookup, const JobStream *values) {
    ImportContext *import = writer->job->import;
    Pairs maps = {0};
    bool any = false;
    FOR_EACH (column, values->columns) {
        if (needs_template(import, values, *column))
            continue;
        const char *label = source_label(import, &lookup->feed, &(*column)->field);
        ADD(import, maps, (Pair){label, .value = (*column)->attribute});
        any |= !same(label, (*column)->attribute);
    }
    if (!any)
        return;
    put_start(&writer->markup, "metadataMap", NULL);
    FOR_EACH (map, maps)
        put_element(&writer->markup, "map", ATTRIBUTES({"from", map->name}, {"to", map->value}),
                    NULL);
    put_end(&writer->markup, "metadataMap");
}

static void put_replacement(ConfigMarkup *markup, const JobStream *values) {
    const JobColumn *replaced = values->columns.count ? values->columns.items[0]->replaces : NULL;
    if (replaced && !replaced->attribute)
        put_setting(markup, "writeAs", "children");
    if (replaced)
        put_setting(markup, "onExisting", "replace");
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
    bool repeats = lookup->on_multiple == MULTIPLE_ALL && !lookup->value_separator;
    if (lookup->value_separator)
        put_setting(markup, "valueSeparator", lookup->value_separator);
    if (lookup->matches_empty)
        put_setting(markup, "matchEmpty", "true");
    put_setting(markup, "onMultiple", repeats ? "repeat" : on_multiple_words[lookup->on_multiple]);
    put_setting(markup, "onMiss", on_miss_words[lookup->on_miss]);
    if (repeats || lookup->on_miss == MISS_DROP || lookup->on_miss == MISS_REJECT)
        put_setting(markup, "recordElement", writer->record);
    if (lookup->on_miss == MISS_REJECT)
        NOTE(import, lookup->place, "'%s' rejects records, so run with --rejects FILE",
             lookup->name);
}

static void check_ranges(const Job *job, JobLookup *lookup) {
    if (lookup->has_unique_ranges && schema_repeats_bounds(job, lookup))
        job_unsettle(job, lookup,
                     "'%s' has rows with the very same ranges, of which the job loads only the "
                     "first; delete the others",
                     lookup->feed.name);
}

static void put_lookup(Writer *writer, JobLookup *lookup) {
    ImportContext *import = writer->job->import;
    ConfigMarkup *markup = &writer->markup;
    JobStream values = values_of(writer, lookup);
    /* A default for a record that is removed would be an error. */
    for (size_t i = 0; lookup->on_miss != MISS_KEEP && i < values.columns.count; i++)
        values.columns.items[i]->fallback = values.columns.items[i]->fallback_template = NULL;
    schema_prefer_labels(writer->job, &lookup->feed);
    bool trim = choose_trim(writer->job, lookup, &values);
    if (lookup->feed.skip_columns && !is_labelled(&lookup->feed))
        job_unsettle(writer->job, lookup,
                     "'%s' starts at its sheet's column %zu, but column1 is the first that is "
                     "filled; check the columns' numbers",
                     lookup->feed.name, lookup->feed.skip_columns + 1);
    check_ranges(writer->job, lookup);
    put_start(markup, "component", ATTRIBUTES({"name", template_quote(import, lookup->name)}));
    put_source(markup, &lookup->feed, lookup->place);
    put_setting(markup, "targetElement", writer->record);
    FOR_EACH (key, lookup->keys)
        put_key(writer, lookup, key, trim);
    put_setting(markup, "trim", bool_word(trim));
    if (!lookup->takes_all)
        put_value_map(writer, lookup, &values);
    put_renames(writer, lookup, &values);
    put_replacement(markup, &values);
    put_policies(writer, lookup);
    FOR_EACH (text, lookup->unsettled)
        put_setting(markup, "unsettled", template_quote(import, *text));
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
    if (stands_for_rows(job, property) ||
        pairs_find(&import->options->properties, slice_of(property)))
        return;
    const char *reason = import_format(import, "${%s} has no value", property);
    if (names_have(job->secrets, property))
        reason = import_format(import, "the value of ${%s} is encrypted", property);
    NOTE(import, (Place){.file = import->request->job}, "%s; run with -D '%s=VALUE'", reason,
         property);
}

/* The job's defaults for the properties that its lookups use; "" if there are none. */
static const char *write_defaults(const Writer *writer) {
    ImportContext *import = writer->job->import;
    ConfigMarkup markup = {import, import_buffer(import), .depth = 2, writer->job};
    FOR_EACH (name, writer->markup.properties) {
        const char *value = strcmp(*name, "$") == 0 ? "$" : job_default(writer->job, *name);
        if (value && !strstr(*name, "${"))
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
    Writer writer = {job,
                     {import, import_buffer(import), .depth = 1, job},
                     .record = template_quote(import, record)};
    name_attributes(&writer);
    JobLookups lookups_in_order = run_order(job);
    FOR_EACH (lookup, lookups_in_order)
        put_lookup(&writer, *lookup);
    const char *lookups = import_text(import, writer.markup.out),
               *defaults = write_defaults(&writer);
    if (!*defaults)
        return import_format(import, "<components>\n%s</components>\n", lookups);
    return import_format(import,
                         "<application>\n  <properties>\n%s  </properties>\n%s</application>\n",
                         defaults, lookups);
}
