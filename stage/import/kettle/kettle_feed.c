#include "import/kettle/kettle_feed.h"

#include "base/text.h"
#include "import/job_files.h"

static bool is_set(ImportContext *import, xmlNode *node, const char *path) {
    return is_one_of(xml_text(import, node, path), "Y yes true");
}

static size_t count_at(ImportContext *import, xmlNode *node, const char *path, size_t otherwise) {
    size_t count;
    return text_to_count(slice_of(or_else(xml_text(import, node, path), "")), &count) ? count
                                                                                      : otherwise;
}

/* Appends the characters of "01,1F]" and returns where it ends; or NULL if it is not of that form.
 */
static const char *add_by_number(Buffer *out, const char *text) {
    for (size_t size = out->size;; text += 3) {
        bool fits =
            strspn(text, "0123456789ABCDEFabcdef") == 2 && (text[2] == ',' || text[2] == ']');
        long character = fits ? strtol(text, NULL, 16) : 0;
        if (character == 0) {
            out->size = size;
            return NULL;
        }
        text_add_character(out, (int32_t)character);
        if (text[2] == ']')
            return text + 3;
    }
}

/* Appends "NAME%%" as a property and returns where it ends; or NULL, as for LIKE '%%'. */
static const char *add_windows_variable(Buffer *out, const char *text) {
    Slice name = {text, strcspn(text, "%' \n")};
    if (name.size == 0 || !starts(slice_end(name), "%%"))
        return NULL;
    buffer_format(out, "${%.*s}", (int)name.size, name.data);
    return slice_end(name) + 2;
}

const char *kettle_template(ImportContext *import, const char *text) {
    static const char *const folders[] = {
        "${Internal.Transformation.Filename.Directory}", "${Internal.Entry.Current.Directory}",
        "${Internal.Pipeline.Filename.Directory}", "${Internal.Pipeline.Filename.Folder}",
        "${Internal.Entry.Current.Folder}"};
    Buffer *out = import_buffer(import);
    for (text = or_else(text, ""); *text;) {
        const char *end = starts(text, "$[")   ? add_by_number(out, text + 2)
                          : starts(text, "%%") ? add_windows_variable(out, text + 2)
                                               : NULL;
        if (!end)
            buffer_add_byte(out, *text);
        text = end ? end : text + 1;
    }
    text = import_text(import, out);
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        text = import_replace(import, text, folders[i], ".");
    return text;
}

static const char *caveat_of(ImportContext *import, xmlNode *node) {
    return filled(xml_text(import, node, "nullif"))   ? "the text that stands for null"
           : filled(xml_text(import, node, "ifnull")) ? "the default for an empty cell"
           : is_set(import, node, "repeat")           ? "repeating the last value in an empty cell"
           : is_one_of(xml_text(import, node, "trim_type"), "left right")
               ? "trimming at one end; both are trimmed"
           : is_one_of(xml_text(import, node, "type"), "Boolean")
               ? "the type Boolean; its text is taken as it is"
               : NULL;
}

static Field read_field(ImportContext *import, xmlNode *node, size_t position) {
    const char *type = xml_text(import, node, "type");
    Field field = {or_else(xml_text(import, node, "name"), ""), .position = position,
                   .type = type_named(type), .caveat = caveat_of(import, node),
                   .trimmed = is_one_of(xml_text(import, node, "trim_type"), "both left right")};
    const char *format = or_else(xml_text(import, node, "format"), "");
    if (field_type(&field) == KEY_DATE)
        field.format = or_else(format, "yyyy/MM/dd HH:mm:ss.SSS");
    else if (same(xml_text(import, node, "decimal"), ",") && !same(type, "Integer"))
        field.locale = "de";
    else if (strchr(format, ','))
        field.locale = "en";
    return field;
}

static void read_fields(ImportContext *import, Feed *feed, xmlNode *step) {
    FOR_NAMED (node, xml_find(step, "fields"), "field")
        ADD(import, feed->fields, read_field(import, node, feed->fields.count + 1));
    /* It matters only to names of months and days. */
    FOR_EACH (field, feed->fields)
        if (field->format && (strstr(field->format, "MMM") || strchr(field->format, 'E')))
            field->locale = xml_text(import, step, "date_format_locale");
}

static void read_dialect(ImportContext *import, Feed *feed, xmlNode *step) {
    feed->kind = FEED_FILE;
    feed->separator = kettle_template(import, xml_text(import, step, "separator"));
    feed->quote = kettle_template(import, xml_text(import, step, "enclosure"));
    feed->encoding = or_else(kettle_template(import, xml_text(import, step, "encoding")), "UTF-8");
    feed->skip_rows =
        is_set(import, step, "header") ? count_at(import, step, "nr_headerlines", 1) : 0;
    read_fields(import, feed, step);
    if (feed->fields.count == 0 && feed->skip_rows)
        feed->header = HEADER_LABELS;
    else if (feed->fields.count == 0)
        feed_give_up(import, feed, "has neither fields nor a header");
}

static void read_csv(ImportContext *import, Feed *feed, xmlNode *step) {
    feed->header = HEADER_PLACES;
    read_dialect(import, feed, step);
    feed_add_file(import, feed, kettle_template(import, xml_text(import, step, "filename")));
    if (filled(xml_text(import, step, "filename_field")))
        feed_give_up(import, feed, "takes its file names from another step");
    feed_check_dialect(import, feed);
}

static const char *find_obstacle(ImportContext *import, xmlNode *step) {
    const char *compression =
        or_else(xml_text(import, step, "file/compression"), xml_text(import, step, "compression"));
    return is_set(import, step, "accept_filenames") ? "takes its file names from another step"
           : is_one_of(xml_text(import, step, "file/type"), "Fixed") ? "has fields of fixed width"
           : filled(compression) && !is_one_of(compression, "None GZip") ? "unpacks an archive"
           : is_set(import, step, "footer")                              ? "skips a footer"
           : is_set(import, step, "line_wrapped") || is_set(import, step, "layout_paged")
               ? "has wrapped or paged lines"
           : filled(xml_text(import, step, "escapechar")) ? "has an escape character"
           : xml_find(step, "filters/filter")             ? "filters its lines"
           : count_at(import, step, "limit", 0)           ? "reads only some of the rows"
                                                          : NULL;
}

static void read_file_list(ImportContext *import, Feed *feed, xmlNode *list) {
    FOR_CHILDREN (node, list)
        if (node_is(node, "file"))
            read_file_list(import, feed, node);
        else if (node_is(node, "name"))
            feed_add_file(import, feed, kettle_template(import, xml_text(import, node, "")));
        else if (node_is(node, "filemask") && filled(xml_text(import, node, "")))
            feed_give_up(import, feed, "reads all the files that match a pattern");
}

static void read_text_file(ImportContext *import, Feed *feed, xmlNode *step) {
    read_dialect(import, feed, step);
    read_file_list(import, feed, xml_find(step, "file"));
    read_file_list(import, feed, xml_find(step, "files"));
    const char *obstacle = find_obstacle(import, step);
    if (obstacle)
        feed_give_up(import, feed, obstacle);
    feed_check_dialect(import, feed);
}

static void add_cell(ImportContext *import, Buffer *out, const char *text, bool first) {
    bool quoted = strpbrk(text, ",\"\r\n") || text_trim(slice_of(text)).size != strlen(text) ||
                  (first && starts(text, "sep="));
    buffer_format(out, quoted ? "%s\"%s\"" : "%s%s", first ? "" : ",",
                  import_replace(import, text, "\"", "\"\""));
}

static void read_grid(ImportContext *import, Feed *feed, xmlNode *step) {
    Buffer *out = import_buffer(import);
    read_fields(import, feed, step);
    FOR_EACH (field, feed->fields)
        add_cell(import, out, field->name, field->position == 1);
    FOR_NAMED (line, xml_find(step, "data"), "line") {
        xmlNode *item = xmlFirstElementChild(line);
        buffer_add_byte(out, '\n');
        for (size_t i = 0; i < feed->fields.count; i++, item = xmlNextElementSibling(item))
            add_cell(import, out, or_else(xml_text(import, item, ""), ""), i == 0);
    }
    buffer_add_byte(out, '\n');
    feed->kind = feed->fields.count ? FEED_ROWS : FEED_ABSENT;
    feed->text = template_quote(import, import_text(import, out));
    feed->separator = ",";
    feed->quote = "\"";
    feed->header = HEADER_LABELS;
}

static void read_table(ImportContext *import, Feed *feed, xmlNode *step) {
    const char *name = xml_text(import, step, "connection"), *query = xml_text(import, step, "sql");
    xmlNode *connection = NULL;
    FOR_NAMED (node, step->parent, "connection")
        connection = same(xml_text(import, node, "name"), name) ? node : connection;
    if (filled(xml_text(import, step, "lookup")) || count_at(import, step, "limit", 0)) {
        feed_give_up(import, feed, "takes parameters from another step, or limits its rows");
        return;
    }
    const char *type = xml_text(import, connection, "type");
    feed_use_query(import, feed,
                   is_set(import, step, "variables_active")
                       ? kettle_template(import, query)
                       : template_quote(import, or_else(query, "")),
                   name, filled(type) ? import_format(import, "%s through JDBC", type) : "JDBC",
                   starts(or_else(xml_text(import, connection, "password"), ""), "Encrypted"));
    FOR_NAMED (node, xml_find(step, "row-meta"), "value-meta")
        ADD(import, feed->fields,
            (Field){or_else(xml_text(import, node, "name"), ""),
                    .type = type_named(xml_text(import, node, "type"))});
}

Feed kettle_feed(ImportContext *import, const char *name, xmlNode *step) {
    Feed feed = {.name = name};
    const char *type = xml_text(import, step, "type");
    if (is_one_of(type, "CsvInput"))
        read_csv(import, &feed, step);
    else if (is_one_of(type, "TextFileInput TextFileInput2 OldTextFileInput"))
        read_text_file(import, &feed, step);
    else if (is_one_of(type, "DataGrid"))
        read_grid(import, &feed, step);
    else if (is_one_of(type, "TableInput"))
        read_table(import, &feed, step);
    else if (type)
        feed_give_up(import, &feed, import_format(import, "is a step of the type %s", type));
    return feed;
}
