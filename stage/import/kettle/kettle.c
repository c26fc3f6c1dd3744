/* Reads the Stream Lookup steps of a Kettle transformation or an Apache Hop pipeline. Both tools
 * call a link between two steps a hop. */
#include "base/text.h"
#include "import/flow.h"
#include "import/job_files.h"
#include "import/readers.h"

static bool is_set(ImportContext *import, xmlNode *node, const char *path) {
    return is_one_of(xml_text(import, node, path), "Y yes true");
}

static size_t count_at(ImportContext *import, xmlNode *node, const char *path, size_t otherwise) {
    size_t count;
    return text_to_count(slice_of(or_else(xml_text(import, node, path), "")), &count) ? count
                                                                                      : otherwise;
}

/* Decodes the "01,1F]" of $[01,1F] and returns its end; NULL if `text` is not of that form. */
static const char *add_hex_characters(Buffer *out, const char *text) {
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

/* Converts a setting, which may be NULL, to a template. The job's own folder becomes ".". */
static const char *kettle_template(ImportContext *import, const char *text) {
    static const char *const folders[] = {
        "${Internal.Transformation.Filename.Directory}", "${Internal.Entry.Current.Directory}",
        "${Internal.Pipeline.Filename.Directory}", "${Internal.Pipeline.Filename.Folder}",
        "${Internal.Entry.Current.Folder}"};
    Buffer *out = import_buffer(import);
    for (text = or_else(text, ""); *text;) {
        const char *end = NULL;
        if (starts(text, "$["))
            end = add_hex_characters(out, text + 2);
        else if (starts(text, "%%"))
            end = add_windows_variable(out, text + 2);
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
    if (filled(xml_text(import, node, "nullif")))
        return "the text that stands for null";
    if (filled(xml_text(import, node, "ifnull")))
        return "the default for an empty cell";
    if (is_set(import, node, "repeat"))
        return "repeating the last value in an empty cell";
    if (is_one_of(xml_text(import, node, "trim_type"), "left right"))
        return "trimming at one end; both are trimmed";
    if (is_one_of(xml_text(import, node, "type"), "Boolean"))
        return "the type Boolean; its text is taken as it is";
    return NULL;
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
    /* The step's locale matters only to names of months and days. */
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
    feed->header = HEADER_REORDERS;
    read_dialect(import, feed, step);
    feed_add_file(import, feed, kettle_template(import, xml_text(import, step, "filename")));
    if (filled(xml_text(import, step, "filename_field")))
        feed_give_up(import, feed, "takes its file names from another step");
    feed_check_dialect(import, feed);
}

static const char *find_obstacle(ImportContext *import, xmlNode *step) {
    const char *compression =
        or_else(xml_text(import, step, "file/compression"), xml_text(import, step, "compression"));
    if (is_set(import, step, "accept_filenames"))
        return "takes its file names from another step";
    if (is_one_of(xml_text(import, step, "file/type"), "Fixed"))
        return "has fields of fixed width";
    if (filled(compression) && !is_one_of(compression, "None GZip"))
        return "unpacks an archive";
    if (is_set(import, step, "footer"))
        return "skips a footer";
    if (is_set(import, step, "line_wrapped") || is_set(import, step, "layout_paged"))
        return "has wrapped or paged lines";
    if (filled(xml_text(import, step, "escapechar")))
        return "has an escape character";
    if (xml_find(step, "filters/filter"))
        return "filters its lines";
    return count_at(import, step, "limit", 0) ? "reads only some of the rows" : NULL;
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

/* The fields and the source of a step's rows. `step` is NULL if the job does not hold it. */
static Feed kettle_feed(ImportContext *import, const char *name, xmlNode *step) {
    Feed feed = {.name = name};
    if (!step)
        return feed;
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

static StepRole role_of(const char *type) {
    if (is_one_of(type, "StreamLookup"))
        return STEP_LOOKUP;
    if (is_one_of(type, "DBLookup DBJoin DimensionLookup CombinationLookup FuzzyMatch"))
        return STEP_UNSUPPORTED;
    return is_one_of(type, "Dummy") ? STEP_PASSES : STEP_OTHER;
}

static void read_hops(ImportContext *import, const Flow *flow, xmlNode *root) {
    FOR_NAMED (hop, xml_find(root, "order"), "hop") {
        FlowStep *from = flow_find(flow, xml_text(import, hop, "from"));
        FlowStep *to = flow_find(flow, xml_text(import, hop, "to"));
        if (!from || !to || is_one_of(xml_text(import, hop, "enabled"), "N") ||
            (to->role == STEP_LOOKUP && same(from->name, xml_text(import, to->source, "from"))))
            continue;
        /* A step with several inputs merges them, and that is more than passing rows on. */
        if (to->input && to->role == STEP_PASSES)
            to->role = STEP_OTHER;
        to->input = to->input ? to->input : from;
    }
}

static bool is_switched_off(ImportContext *import, xmlNode *root, const char *name) {
    bool linked = false;
    FOR_NAMED (hop, xml_find(root, "order"), "hop")
        if (same(xml_text(import, hop, "to"), name)) {
            if (!is_one_of(xml_text(import, hop, "enabled"), "N"))
                return false;
            linked = true;
        }
    return linked;
}

static Feed feed_of(ImportContext *import, const Flow *flow, const char *name) {
    const FlowStep *step = flow_find(flow, name);
    for (size_t i = 0; step && step->role == STEP_PASSES && step->input && i < flow->count; i++)
        step = step->input;
    return kettle_feed(import, name, step ? step->source : NULL);
}

static const char *required(ImportContext *import, xmlNode *node, const char *name) {
    const char *text = xml_text(import, node, name);
    if (!filled(text))
        REFUSE(import, xml_place(node), "this <%s> of a lookup has no <%s>", node_name(node), name);
    return text;
}

static void add_key(Job *job, JobLookup *lookup, xmlNode *node) {
    ImportContext *import = job->import;
    Field field =
        feed_field(import, &lookup->feed, required(import, node, "field"), xml_place(node));
    JobKey *key = job_add_key(job, lookup, job_column(job, required(import, node, "name")), field);
    key->converted =
        field_type(&field) == KEY_NUMBER && field_type(&key->from->field) != KEY_NUMBER;
    if (!key->field.type && lookup->feed.kind == FEED_SQL)
        ADD(import, lookup->feed.notes,
            import_format(import,
                          "the job does not give the type of '%s', so it is compared as text; "
                          "--schema '%s=FILE' can say otherwise",
                          field.name, feed_property(import, &lookup->feed)));
}

static void add_value(Job *job, const JobLookup *lookup, xmlNode *node) {
    ImportContext *import = job->import;
    const char *name = required(import, node, "name");
    JobColumn *column = job_new_column(job, lookup->number,
                                       feed_field(import, &lookup->feed, name, xml_place(node)));
    column->name = or_else(xml_text(import, node, "rename"), name);
    column->fallback = xml_text(import, node, "default");
    column->field.type = or_else(column->field.type, type_named(xml_text(import, node, "type")));
    ADD(import, job->stream.columns, column);
}

static void add_lookup(Job *job, const FlowStep *step, void *context) {
    ImportContext *import = job->import;
    job_use_input(job,
                  step->input ? feed_of(import, context, step->input->name) : (Feed){.name = "a"});
    JobLookup *lookup =
        job_add_lookup(job, step->name, step->place,
                       feed_of(import, context, required(import, step->source, "from")));
    lookup->on_multiple = MULTIPLE_LAST;
    lookup->on_miss = MISS_KEEP;
    FOR_NAMED (node, xml_find(step->source, "lookup"), "key")
        add_key(job, lookup, node);
    if (lookup->keys.count == 0)
        REFUSE(import, step->place, "the lookup '%s' has no key", step->name);
    FOR_NAMED (node, xml_find(step->source, "lookup"), "value")
        add_value(job, lookup, node);
}

void kettle_read(Job *job, xmlNode *root) {
    ImportContext *import = job->import;
    FOR_NAMED (node, xml_find(root, "info/parameters"), "parameter") {
        Pair parameter = {xml_text(import, node, "name"),
                          .value =
                              kettle_template(import, xml_text(import, node, "default_value"))};
        if (parameter.name && *parameter.value)
            ADD(import, job->defaults, parameter);
    }
    Flow flow = {0};
    FOR_NAMED (node, root, node_is(root, "pipeline") ? "transform" : "step") {
        FlowStep *step = flow_add(
            import, &flow,
            (FlowStep){or_else(xml_text(import, node, "name"), "unnamed"), .place = xml_place(node),
                       .role = role_of(xml_text(import, node, "type")), .source = node});
        if (step->role == STEP_LOOKUP && !same(step->name, import->request->step) &&
            is_switched_off(import, root, step->name)) {
            NOTE(import, step->place, "'%s' is left out, as the hops to it are disabled",
                 step->name);
            step->role = STEP_OTHER;
        }
    }
    read_hops(import, &flow, root);
    flow_import(job, &flow, xml_place(root), "Stream Lookup step", add_lookup, &flow);
}
