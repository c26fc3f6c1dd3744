#include "import/kettle/kettle_feed.h"

#include "base/text.h"
#include "import/job_files.h"

static bool is_set(Work *work, xmlNode *node, const char *path) {
    return is_one_of(xml_text(work, node, path), "Y yes true");
}

static size_t count_at(Work *work, xmlNode *node, const char *path, size_t otherwise) {
    size_t count;
    return text_to_count(slice_of(or_else(xml_text(work, node, path), "")), &count) ? count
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

const char *kettle_template(Work *work, const char *text) {
    static const char *const folders[] = {
        "${Internal.Transformation.Filename.Directory}", "${Internal.Entry.Current.Directory}",
        "${Internal.Pipeline.Filename.Directory}", "${Internal.Pipeline.Filename.Folder}",
        "${Internal.Entry.Current.Folder}"};
    Buffer *out = work_buffer(work);
    for (text = or_else(text, ""); *text;) {
        const char *end = starts(text, "$[")   ? add_by_number(out, text + 2)
                          : starts(text, "%%") ? add_windows_variable(out, text + 2)
                                               : NULL;
        if (!end)
            buffer_add_byte(out, *text);
        text = end ? end : text + 1;
    }
    text = work_text(work, out);
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        text = work_replace(work, text, folders[i], ".");
    return text;
}

static const char *caveat_of(Work *work, xmlNode *node) {
    return filled(xml_text(work, node, "nullif"))   ? "the text that stands for null"
           : filled(xml_text(work, node, "ifnull")) ? "the default for an empty cell"
           : is_set(work, node, "repeat")           ? "repeating the last value in an empty cell"
           : is_one_of(xml_text(work, node, "trim_type"), "left right")
               ? "trimming at one end; both are trimmed"
           : is_one_of(xml_text(work, node, "type"), "Boolean")
               ? "the type Boolean; its text is taken as it is"
               : NULL;
}

static Field read_field(Work *work, xmlNode *node, size_t position) {
    const char *type = xml_text(work, node, "type");
    Field field = {or_else(xml_text(work, node, "name"), ""), .position = position,
                   .type = type_named(type), .caveat = caveat_of(work, node),
                   .trimmed = is_one_of(xml_text(work, node, "trim_type"), "both left right")};
    const char *format = or_else(xml_text(work, node, "format"), "");
    if (field_type(&field) == KEY_DATE)
        field.format = or_else(format, "yyyy/MM/dd HH:mm:ss.SSS");
    else if (same(xml_text(work, node, "decimal"), ",") && !same(type, "Integer"))
        field.locale = "de";
    else if (strchr(format, ','))
        field.locale = "en";
    return field;
}

static void read_fields(Work *work, Feed *feed, xmlNode *step) {
    FOR_NAMED (node, xml_find(step, "fields"), "field")
        ADD(work, feed->fields, read_field(work, node, feed->fields.count + 1));
    /* It matters only to names of months and days. */
    FOR_EACH (field, feed->fields)
        if (field->format && (strstr(field->format, "MMM") || strchr(field->format, 'E')))
            field->locale = xml_text(work, step, "date_format_locale");
}

static void read_dialect(Work *work, Feed *feed, xmlNode *step) {
    feed->kind = FEED_FILE;
    feed->separator = kettle_template(work, xml_text(work, step, "separator"));
    feed->quote = kettle_template(work, xml_text(work, step, "enclosure"));
    feed->encoding = or_else(kettle_template(work, xml_text(work, step, "encoding")), "UTF-8");
    feed->skip_rows = is_set(work, step, "header") ? count_at(work, step, "nr_headerlines", 1) : 0;
    read_fields(work, feed, step);
    if (feed->fields.count == 0 && feed->skip_rows)
        feed->header = HEADER_LABELS;
    else if (feed->fields.count == 0)
        feed_give_up(work, feed, "has neither fields nor a header");
}

static void read_csv(Work *work, Feed *feed, xmlNode *step) {
    feed->header = HEADER_PLACES;
    read_dialect(work, feed, step);
    feed_add_file(work, feed, kettle_template(work, xml_text(work, step, "filename")));
    if (filled(xml_text(work, step, "filename_field")))
        feed_give_up(work, feed, "takes its file names from another step");
    feed_check_dialect(work, feed);
}

static const char *find_obstacle(Work *work, xmlNode *step) {
    const char *compression =
        or_else(xml_text(work, step, "file/compression"), xml_text(work, step, "compression"));
    return is_set(work, step, "accept_filenames") ? "takes its file names from another step"
           : is_one_of(xml_text(work, step, "file/type"), "Fixed") ? "has fields of fixed width"
           : filled(compression) && !is_one_of(compression, "None GZip") ? "unpacks an archive"
           : is_set(work, step, "footer")                                ? "skips a footer"
           : is_set(work, step, "line_wrapped") || is_set(work, step, "layout_paged")
               ? "has wrapped or paged lines"
           : filled(xml_text(work, step, "escapechar")) ? "has an escape character"
           : xml_find(step, "filters/filter")           ? "filters its lines"
           : count_at(work, step, "limit", 0)           ? "reads only some of the rows"
                                                        : NULL;
}

static void read_file_list(Work *work, Feed *feed, xmlNode *list) {
    FOR_CHILDREN (node, list)
        if (node_is(node, "file"))
            read_file_list(work, feed, node);
        else if (node_is(node, "name"))
            feed_add_file(work, feed, kettle_template(work, xml_text(work, node, "")));
        else if (node_is(node, "filemask") && filled(xml_text(work, node, "")))
            feed_give_up(work, feed, "reads all the files that match a pattern");
}

static void read_text_file(Work *work, Feed *feed, xmlNode *step) {
    read_dialect(work, feed, step);
    read_file_list(work, feed, xml_find(step, "file"));
    read_file_list(work, feed, xml_find(step, "files"));
    const char *obstacle = find_obstacle(work, step);
    if (obstacle)
        feed_give_up(work, feed, obstacle);
    feed_check_dialect(work, feed);
}

static void add_cell(Work *work, Buffer *out, const char *text, bool first) {
    bool quoted = strpbrk(text, ",\"\r\n") || text_trim(slice_of(text)).size != strlen(text) ||
                  (first && starts(text, "sep="));
    buffer_format(out, quoted ? "%s\"%s\"" : "%s%s", first ? "" : ",",
                  work_replace(work, text, "\"", "\"\""));
}

static void read_grid(Work *work, Feed *feed, xmlNode *step) {
    Buffer *out = work_buffer(work);
    read_fields(work, feed, step);
    FOR_EACH (field, feed->fields)
        add_cell(work, out, field->name, field->position == 1);
    FOR_NAMED (line, xml_find(step, "data"), "line") {
        xmlNode *item = xmlFirstElementChild(line);
        buffer_add_byte(out, '\n');
        for (size_t i = 0; i < feed->fields.count; i++, item = xmlNextElementSibling(item))
            add_cell(work, out, or_else(xml_text(work, item, ""), ""), i == 0);
    }
    buffer_add_byte(out, '\n');
    feed->kind = feed->fields.count ? FEED_ROWS : FEED_ABSENT;
    feed->text = template_quote(work, work_text(work, out));
    feed->separator = ",";
    feed->quote = "\"";
    feed->header = HEADER_LABELS;
}

static void read_table(Work *work, Feed *feed, xmlNode *step) {
    const char *name = xml_text(work, step, "connection"), *query = xml_text(work, step, "sql");
    xmlNode *connection = NULL;
    FOR_NAMED (node, step->parent, "connection")
        connection = same(xml_text(work, node, "name"), name) ? node : connection;
    if (filled(xml_text(work, step, "lookup")) || count_at(work, step, "limit", 0)) {
        feed_give_up(work, feed, "takes parameters from another step, or limits its rows");
        return;
    }
    const char *type = xml_text(work, connection, "type");
    feed_use_query(work, feed,
                   is_set(work, step, "variables_active")
                       ? kettle_template(work, query)
                       : template_quote(work, or_else(query, "")),
                   name, filled(type) ? work_format(work, "%s through JDBC", type) : "JDBC",
                   starts(or_else(xml_text(work, connection, "password"), ""), "Encrypted"));
    FOR_NAMED (node, xml_find(step, "row-meta"), "value-meta")
        ADD(work, feed->fields,
            (Field){or_else(xml_text(work, node, "name"), ""),
                    .type = type_named(xml_text(work, node, "type"))});
}

Feed kettle_feed(Work *work, const char *name, xmlNode *step) {
    Feed feed = {.name = name};
    const char *type = xml_text(work, step, "type");
    if (is_one_of(type, "CsvInput"))
        read_csv(work, &feed, step);
    else if (is_one_of(type, "TextFileInput TextFileInput2 OldTextFileInput"))
        read_text_file(work, &feed, step);
    else if (is_one_of(type, "DataGrid"))
        read_grid(work, &feed, step);
    else if (is_one_of(type, "TableInput"))
        read_table(work, &feed, step);
    else if (type)
        feed_give_up(work, &feed, work_format(work, "is a step of the type %s", type));
    return feed;
}
