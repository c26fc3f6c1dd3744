#include "import/clover/clover_feed.h"

#include "base/text.h"
#include "import/clover/properties.h"
#include "import/job_files.h"

#include <stdio.h>

static void add_caveat(ImportContext *import, Field *field, const char *text, unsigned cells) {
    bool only_cells = cells && (!field->caveat || field->caveat_cells);
    field->caveat = field->caveat ? import_format(import, "%s, and %s", field->caveat, text) : text;
    field->caveat_cells = only_cells ? field->caveat_cells | cells : 0;
}

static void read_caveats(const Project *project, const ProjectSettings *own,
                         const ProjectSettings *record, Field *field) {
    ImportContext *import = project->import;
    field->null_text =
        or_else(project_get(project, own, "nullValue"), project_get(project, record, "nullValue"));
    if (project_get(project, own, "default"))
        add_caveat(import, field, "the default for an empty cell", CELLS_EMPTY);
    /* A backslash starts an escape, or stands between several such texts. */
    if (field->null_text)
        add_caveat(import, field, "the text that stands for null",
                   strchr(field->null_text, '\\') ? 0 : CELLS_NULL_TEXT);
    if (is_one_of(project_get(project, own, "type"), "boolean"))
        add_caveat(import, field, "the type boolean, whose text is taken as it is", 0);
    if (project_get(project, own, "collator_sensitivity"))
        add_caveat(import, field, "its collator's sensitivity", 0);
}

/* Java reads a number with its locale's marks, whatever digits its pattern has. */
static void read_number_format(ImportContext *import, Field *field, const char *format) {
    if (!field->locale && strchr(format, ','))
        field->locale = "en";
    if (format[strspn(format, "#0,.E")])
        add_caveat(import, field, "the text around the digits in its number format", 0);
}

static Field read_field(const Project *project, const ProjectSettings *own,
                        const ProjectSettings *record) {
    const char *locale =
        or_else(project_known(project, own, "locale"), project_known(project, record, "locale"));
    const char *format = project_known(project, own, "format");
    if (format && (starts(format, "joda:") || starts(format, "java:")))
        format += strlen("joda:");
    Field field = {or_else(project_known(project, own, "name"), ""),
                   .type = type_named(project_known(project, own, "type")),
                   .locale = locale ? import_replace(project->import, locale, ".", "_") : NULL,
                   .trimmed = project_is_set(project, own, "trim")};
    read_caveats(project, own, record, &field);
    if (field_type(&field) == KEY_DATE && format && !starts(format, "iso-8601:"))
        field.format = format;
    if (field_type(&field) == KEY_NUMBER && format)
        read_number_format(project->import, &field, format);
    return field;
}

Fields clover_fields(const Project *project, xmlNode *record) {
    Fields fields = {0};
    size_t position = 0;
    ProjectSettings shared =
        record ? project_settings(project, record, NULL) : (ProjectSettings){0};
    FOR_NAMED (node, record, "Field") {
        ProjectSettings own = project_settings(project, node, NULL);
        Field field = read_field(project, &own, &shared);
        field.position = project_get(project, &own, "auto_filling") ? 0 : ++position;
        ADD(project->import, fields, field);
    }
    return fields;
}

static const char *delimiter(const Project *project, const ProjectSettings *settings,
                             const char *name) {
    const char *text = project_get(project, settings, name);
    return text ? properties_unescape(project->import, text, true) : NULL;
}

/* A row ends with its last field's delimiter and then the record's. A separator there only adds an
 * empty cell, and \\| stands between alternatives. */
static bool ends_with_line(ImportContext *import, const char *last, const char *record,
                           const char *separator) {
    const char *end =
        import_format(import, "%s%s", or_else(last, ""), or_else(record, last ? "" : "\n"));
    end = import_replace(import, end + (starts(end, separator) ? strlen(separator) : 0), "\\|", "");
    return *end && !end[strspn(end, "\r\n")];
}

/* Sets `feed->separator` and returns NULL, or returns why the file cannot be read as CSV. */
static const char *read_delimiters(const Project *project, xmlNode *record, Feed *feed) {
    ProjectSettings shared = project_settings(project, record, NULL);
    const char *between = delimiter(project, &shared, "fieldDelimiter"), *last = NULL;
    size_t count = 0;
    FOR_NAMED (node, record, "Field") {
        ProjectSettings own = project_settings(project, node, NULL);
        if (project_get(project, &own, "auto_filling"))
            continue;
        const char *separator = count++ ? or_else(last, between) : NULL;
        if (count > 1 && (!separator || (feed->separator && !same(separator, feed->separator))))
            return "does not have one separator for all its fields";
        feed->separator = separator;
        last = delimiter(project, &own, "delimiter");
    }
    feed->separator = or_else(feed->separator, or_else(between, "\x1F"));
    if (is_one_of(project_get(project, &shared, "type"), "fixed mixed"))
        return "has fields of fixed width";
    return ends_with_line(project->import, last, delimiter(project, &shared, "recordDelimiter"),
                          feed->separator)
               ? NULL
               : "ends its rows with something other than a line end";
}

static size_t rows_skipped(const Project *project, const ProjectSettings *settings) {
    size_t count = 0;
    text_to_count(slice_of(or_else(project_known(project, settings, "skipSourceRows"),
                                   or_else(project_known(project, settings, "skipRows"), "0"))),
                  &count);
    return count ? count : project_is_set(project, settings, "skipFirstLine");
}

/* A reader may trim fields that its metadata does not. */
static void read_trimming(const Project *project, const ProjectSettings *source, Feed *feed) {
    bool leading = project_is_set(project, source, "skipLeadingBlanks"),
         trailing = project_is_set(project, source, "skipTrailingBlanks"),
         both = project_is_set(project, source, "trim") || (leading && trailing);
    FOR_EACH (field, feed->fields) {
        field->trimmed |= both || leading || trailing;
        if (!both && leading != trailing)
            add_caveat(project->import, field, "trimming at only one end", CELLS_PADDED);
    }
}

static bool opens_with_apostrophe(FILE *rows, char separator) {
    int before = '\n', next = EOF;
    for (; rows && (next = getc(rows)) != EOF; before = next)
        if (next == '\'' && (before == '\n' || before == (unsigned char)separator))
            break;
    if (rows)
        fclose(rows);
    return next != EOF;
}

/* Unless it is given one quote, CloverETL takes both " and ', while a configuration has one. */
static void check_apostrophes(ImportContext *import, Feed *feed) {
    char separator = feed->separator[strlen(feed->separator) - 1];
    bool found =
        feed->kind == FEED_ROWS &&
        opens_with_apostrophe(fmemopen((void *)feed->text, strlen(feed->text), "r"), separator);
    FOR_EACH (file, feed->files) {
        const char *path = files_beside_job(import, *file);
        found |= files_exists(path) && opens_with_apostrophe(fopen(path, "re"), separator);
    }
    if (found)
        ADD(import, feed->unsettled,
            import_format(import,
                          "a cell of '%s' starts with ', which is a quote in the job but not here; "
                          "set quote, or export the rows",
                          feed->name));
}

static void read_dialect(const Project *project, xmlNode *record, const ProjectSettings *source,
                         Feed *feed) {
    ProjectSettings shared = project_settings(project, record, NULL);
    const ProjectSettings *quoting =
        project_get(project, source, "quotedStrings") ? source : &shared;
    const char *quote = or_else(project_get(project, source, "quoteCharacter"),
                                project_get(project, &shared, "quoteChar"));
    feed->quote = quote && !same(quote, "both") ? quote : "\"";
    if (!project_is_set(project, quoting, "quotedStrings"))
        feed->quote = "";
    feed->encoding =
        or_else(project_get(project, source, "charset"),
                or_else(project_get(project, source, "dataFileCharset"), project->charset));
    feed->skip_rows = larger(rows_skipped(project, &shared), rows_skipped(project, source));
    const char *obstacle;
    if (is_one_of(project_get(project, source, "dataType"), "fixed"))
        obstacle = "has fields of fixed width";
    else if (project_get(project, source, "numRecords") ||
             project_get(project, source, "numSourceRecords"))
        obstacle = "reads only some of the rows";
    else
        obstacle = read_delimiters(project, record, feed);
    if (obstacle)
        feed_give_up(project->import, feed, obstacle);
    read_trimming(project, source, feed);
    feed_check_dialect(project->import, feed);
    if (feed->kind != FEED_ABSENT && *feed->quote && (!quote || same(quote, "both")))
        check_apostrophes(project->import, feed);
}

static void read_query(const Project *project, const ProjectSettings *table, Feed *feed) {
    const char *id = project_get(project, table, "dbConnection");
    xmlNode *node = project_find(project, "Connection", id);
    node = node ? node : project_find(project, "DBConnection", id);
    /* A linked file is not opened: nothing in it could be used. */
    ProjectSettings connection =
        node ? project_settings(project, node, NULL) : (ProjectSettings){0};
    const char *url = project_get(project, &connection, "dbURL");
    const char *query = project_get(project, table, "sqlQuery"),
               *file = project_get(project, table, "url"), *path;
    if (!query && file) {
        Slice bytes = project_read(project, file, table->place, &path);
        const char *charset = or_else(project_get(project, table, "charset"), project->charset);
        query = project_expand(project, files_decode(project->import, bytes, charset, path),
                               table->place);
    }
    /* A database gives values, and so the metadata's formats play no part. */
    FOR_EACH (field, feed->fields) {
        field->format = NULL;
        field->locale = field_type(field) == KEY_TEXT ? field->locale : NULL;
        field->caveat = NULL;
    }
    feed_use_query(project->import, feed, query, id, or_else(url, "JDBC"),
                   project_is_set(project, &connection, "passwordEncrypted"));
}

static void read_text(const Project *project, xmlNode *record, const ProjectSettings *source,
                      Feed *feed) {
    ImportContext *import = project->import;
    const char *data = project_get(project, source, "data");
    Names urls = import_split(import,
                              or_else(project_get(project, source, "fileURL"),
                                      project_get(project, source, "dataFileUrl")),
                              ";");
    if (urls.count == 0 && !data)
        return;
    feed->kind = urls.count ? FEED_FILE : FEED_ROWS;
    feed->text = data ? properties_unescape(import, data, true) : NULL;
    FOR_EACH (url, urls)
        feed_add_file(import, feed, project_path(project, *url));
    if (feed->kind != FEED_ABSENT)
        read_dialect(project, record, source, feed);
}

/* A table takes a reader's fields by position, and so their formats too. */
static void take_formats(Fields fields, Fields read) {
    for (size_t i = 0; i < smaller(fields.count, read.count); i++) {
        Field field = read.items[i];
        field.name = fields.items[i].name;
        if (field_type(&field) == KEY_TEXT)
            field.locale = fields.items[i].locale;
        fields.items[i] = field;
    }
}

/* Follows `edge` up through copies, to the component that reads its rows. */
static void read_edge(const Graph *graph, const Edge *edge, xmlNode *record, Feed *feed) {
    const Project *project = &graph->project;
    for (size_t i = 0; i < graph->edges.count && edge->from->role == STEP_PASSES; i++) {
        const Edge *above = graph_input(graph, edge->from, 0);
        edge = above && above->from ? above : edge;
    }
    const Component *reader = component_of(edge->from);
    bool is_text = graph_is(edge->from, "DATA_READER FLAT_FILE_READER DELIMITED_DATA_READER "
                                        "DELIMITED_DATA_READER_NIO PARALLEL_READER");
    bool is_query = graph_is(edge->from, "DB_INPUT_TABLE") && !graph_input(graph, edge->from, 0);
    xmlNode *own = graph_record(graph, edge);
    if (is_query) {
        read_query(project, &reader->settings, feed);
    } else if (!is_text || edge->from_port) {
        feed_give_up(
            project->import, feed,
            import_format(project->import, "gets rows from a component of type %s", reader->type));
    } else if (feed->fields.count == 0) {
        feed_give_up(project->import, feed, "has no metadata with fields");
    } else {
        take_formats(feed->fields, clover_fields(project, own));
        read_text(project, own ? own : record, &reader->settings, feed);
    }
}

Feed clover_edge_feed(const Graph *graph, const Edge *edge) {
    xmlNode *record = graph_record(graph, edge);
    Feed feed = {edge->from->name, .fields = clover_fields(&graph->project, record)};
    read_edge(graph, edge, record, &feed);
    return feed;
}

Feed clover_table_feed(const Graph *graph, const char *name, const ProjectSettings *table,
                       const Edge *loader) {
    const Project *project = &graph->project;
    ImportContext *import = project->import;
    const char *type = project_get(project, table, "type");
    xmlNode *record =
        project_record(project, project_get(project, table, "metadata"), table->place);
    Feed feed = {name, .fields = clover_fields(project, record)};
    bool has_own = project_get(project, table, "fileURL") || project_get(project, table, "data") ||
                   project_get(project, table, "dataFileUrl");
    if (is_one_of(type, "dbLookup DBJOIN"))
        read_query(project, table, &feed);
    else if (is_one_of(type, "persistentLookup"))
        feed_give_up(import, &feed, "is a JDBM file, which only CloverETL can read");
    else if (feed.fields.count == 0)
        feed_give_up(import, &feed, "has no metadata with fields");
    else if (!loader)
        read_text(project, record, table, &feed);
    else if (has_own)
        feed_give_up(import, &feed, "gets rows from more than one source");
    else
        read_edge(graph, loader, record, &feed);
    return feed;
}

bool clover_is_automatic(const Feed *feed, const Field *field) {
    return (feed->kind == FEED_FILE || feed->kind == FEED_ROWS) && field->position == 0 &&
           !field->is_distance;
}
