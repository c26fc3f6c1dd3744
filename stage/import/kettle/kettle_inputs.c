/* Reads the steps that rows start from: files, workbooks, grids and queries. */
#include "import/kettle/kettle.h"
#include "import/variables.h"

/* A locale with the field's decimal and grouping marks; NULL if it writes numbers as XML does. */
static const char *number_locale(ImportContext *import, xmlNode *node, bool is_grouped) {
    const char *decimal =
        or_else(xml_text(import, node, "decimal"), xml_text(import, node, "decimal_symbol"));
    const char *group =
        or_else(xml_text(import, node, "group"), xml_text(import, node, "grouping_symbol"));
    if (same(decimal, ",") || (!filled(decimal) && same(group, ".")))
        return same(group, " ") || same(group, "\u00A0") ? "fr" : "de";
    if (!is_grouped)
        return NULL;
    return same(group, "'") ? "de_CH" : "en";
}

static bool has_fraction(ImportContext *import, xmlNode *node) {
    return is_one_of(xml_text(import, node, "type"), "Number BigNumber") &&
           !same(xml_text(import, node, "precision"), "0");
}

void kettle_read_type(ImportContext *import, Field *field, xmlNode *node, const char *mask) {
    const char *format = kettle_text(import, node, mask);
    field->own_type = xml_text(import, node, "type");
    field->type = type_named(field->own_type);
    bool is_date = field_type(field) == KEY_DATE;
    field->format = is_date ? or_else(format, "yyyy/MM/dd HH:mm:ss.SSS") : NULL;
    field->has_fraction = has_fraction(import, node);
    field->is_grouped = strchr(format, ',') != NULL;
    field->locale = is_date ? NULL : number_locale(import, node, field->is_grouped);
}

static void read_caveat(ImportContext *import, Field *field, xmlNode *node) {
    field->null_text = or_else(xml_text(import, node, "nullif"), NULL);
    if (field->null_text) {
        field->caveat = import_format(import, "that '%s' stands for null", field->null_text);
        field->caveat_cells |= CELLS_NULL_TEXT;
    }
    if (is_one_of(xml_text(import, node, "trim_type"), "left right")) {
        field->caveat = "trimming at one end; both are trimmed";
        field->caveat_cells |= CELLS_PADDED;
    }
    bool repeats = kettle_flag(import, node, "repeat");
    if (repeats || filled(xml_text(import, node, "ifnull"))) {
        field->caveat =
            repeats ? "repeating the last value in an empty cell" : "the default for an empty cell";
        field->caveat_cells |= CELLS_EMPTY;
    }
}

static void read_fields(ImportContext *import, Feed *feed, xmlNode *step) {
    FOR_NAMED (node, xml_find(step, "fields"), "field") {
        Field field = {kettle_text(import, node, "name"), .position = feed->fields.count + 1,
                       .trimmed =
                           is_one_of(xml_text(import, node, "trim_type"), "both left right")};
        kettle_read_type(import, &field, node, "format");
        if (feed->kind == FEED_FILE)
            read_caveat(import, &field, node);
        /* The step's locale matters only to names of months and days. */
        if (field.format && (strstr(field.format, "MMM") || strchr(field.format, 'E')))
            field.locale = xml_text(import, step, "date_format_locale");
        ADD(import, feed->fields, field);
    }
}

static bool limits_rows(const Job *job, xmlNode *step) {
    const char *limit = job_fill(job, kettle_template(job->import, step, "limit"));
    return *limit && !same(limit, "0") && !same(limit, "-1");
}

static void read_dialect(ImportContext *import, Feed *feed, xmlNode *step) {
    feed->kind = FEED_FILE;
    feed->separator = kettle_template(import, step, "separator");
    feed->quote = kettle_template(import, step, "enclosure");
    feed->encoding = or_else(kettle_template(import, step, "encoding"), "UTF-8");
    feed->skip_rows =
        kettle_flag(import, step, "header") ? kettle_count(import, step, "nr_headerlines", 1) : 0;
    read_fields(import, feed, step);
    if (feed->fields.count == 0 && feed->skip_rows)
        feed->header = HEADER_LABELS;
    else if (feed->fields.count == 0)
        feed_give_up(import, feed, "has neither fields nor a header");
}

static void read_csv(ImportContext *import, Feed *feed, xmlNode *step) {
    feed->header = HEADER_REORDERS;
    read_dialect(import, feed, step);
    feed_add_file(import, feed, kettle_template(import, step, "filename"));
    if (filled(xml_text(import, step, "filename_field")))
        feed_give_up(import, feed, "takes its file names from another step");
    feed_check_dialect(import, feed);
}

static const char *find_obstacle(ImportContext *import, xmlNode *step) {
    const char *compression =
        or_else(xml_text(import, step, "file/compression"), xml_text(import, step, "compression"));
    if (kettle_flag(import, step, "accept_filenames"))
        return "takes its file names from another step";
    if (is_one_of(xml_text(import, step, "file/type"), "Fixed"))
        return "has fields of fixed width";
    if (filled(compression) && !is_one_of(compression, "None GZip"))
        return "unpacks an archive";
    if (kettle_flag(import, step, "footer"))
        return "skips a footer";
    if (kettle_flag(import, step, "line_wrapped") || kettle_flag(import, step, "layout_paged"))
        return "has wrapped or paged lines";
    if (filled(xml_text(import, step, "escapechar")))
        return "has an escape character";
    if (xml_find(step, "filters/filter"))
        return "filters its lines";
    return NULL;
}

static void read_file_list(ImportContext *import, Feed *feed, xmlNode *list) {
    FOR_CHILDREN (node, list)
        if (node_is(node, "file"))
            read_file_list(import, feed, node);
        else if (node_is(node, "name"))
            feed_add_file(import, feed, kettle_template(import, node, ""));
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

static void read_sheets(ImportContext *import, Feed *feed, xmlNode *step) {
    size_t first_row = kettle_count(import, step, "sheets/sheet/startrow", 0);
    feed->skip_columns = kettle_count(import, step, "sheets/sheet/startcol", 0);
    feed->skip_rows = first_row + kettle_flag(import, step, "header");
    FOR_NAMED (sheet, xml_find(step, "sheets"), "sheet") {
        if (kettle_count(import, sheet, "startrow", 0) != first_row ||
            kettle_count(import, sheet, "startcol", 0) != feed->skip_columns) {
            feed_give_up(import, feed, "reads its sheets from different cells on");
            return;
        }
        if (*kettle_text(import, sheet, "name"))
            ADD(import, feed->sheets, template_quote(import, kettle_text(import, sheet, "name")));
    }
}

/* What keeps a workbook from being read in place of an export of it; or NULL. */
static const char *workbook_obstacle(const Job *job, const Feed *feed, xmlNode *step) {
    ImportContext *import = job->import;
    if (kettle_flag(import, step, "accept_filenames"))
        return "takes its file names from another step";
    FOR_EACH (file, feed->files) {
        const char *path = job_fill(job, *file);
        if (strstr(path, "${"))
            return import_format(
                import, "reads the workbook '%s', whose variables import needs with -D", path);
        if (is_one_of(strrchr(path, '.'), ".xls .xlsb .ods"))
            return "reads a workbook that is not an .xlsx";
    }
    if (feed->fields.count == 0)
        return "has no fields";
    return feed->files.count ? NULL : "names no file";
}

static void read_workbook(const Job *job, Feed *feed, xmlNode *step) {
    ImportContext *import = job->import;
    feed->kind = FEED_FILE;
    feed->is_workbook = true;
    read_fields(import, feed, step);
    /* A workbook's numbers and dates are read by their values, however they are shown. */
    FOR_EACH (field, feed->fields)
        field->format = field->locale = NULL;
    read_sheets(import, feed, step);
    read_file_list(import, feed, xml_find(step, "file"));
    read_file_list(import, feed, xml_find(step, "files"));
    const char *obstacle = feed->kind == FEED_FILE ? workbook_obstacle(job, feed, step) : NULL;
    if (obstacle)
        feed_give_up(import, feed, obstacle);
    if (feed->kind == FEED_ABSENT)
        return;
    if (feed->sheets.count == 0)
        ADD(import, feed->unsettled,
            import_format(import,
                          "'%s' reads every sheet, but here only the first is read; add a file "
                          "with a sheet for each other one",
                          feed->name));
    if (kettle_flag(import, step, "stoponempty"))
        ADD(import, feed->unsettled,
            import_format(import,
                          "'%s' stops at the first empty row, but here the whole sheet is read; "
                          "check that nothing stands below the table",
                          feed->name));
}

static Names cells_of_line(ImportContext *import, xmlNode *step, xmlNode *line) {
    Names cells = {0};
    xmlNode *item = xmlFirstElementChild(line);
    FOR_NAMED (field, xml_find(step, "fields"), "field") {
        const char *text = kettle_text(import, item, "");
        bool is_null = kettle_flag(import, field, "set_empty_string") ||
                       same(text, xml_text(import, field, "field_null_if"));
        ADD(import, cells, is_null ? "" : template_quote(import, text));
        item = xmlNextElementSibling(item);
    }
    return cells;
}

static void read_grid(ImportContext *import, Feed *feed, xmlNode *step) {
    read_fields(import, feed, step);
    if (feed->fields.count == 0)
        return;
    Buffer *rows = feed_start_rows(import, feed);
    FOR_NAMED (line, xml_find(step, "data"), "line")
        feed_add_row(import, rows, cells_of_line(import, step, line).items, feed->fields.count);
    feed->text = import_text(import, rows);
}

/* Generate Rows repeats one row, whose values it keeps in elements named nullif. */
static void read_generator(ImportContext *import, Feed *feed, xmlNode *step) {
    read_fields(import, feed, step);
    if (feed->fields.count == 0 || kettle_count(import, step, "limit", 0) != 1) {
        feed_give_up(import, feed, "generates something other than one row of values");
        return;
    }
    Names cells = {0};
    FOR_NAMED (field, xml_find(step, "fields"), "field")
        ADD(import, cells, template_quote(import, kettle_text(import, field, "nullif")));
    Buffer *rows = feed_start_rows(import, feed);
    feed_add_row(import, rows, cells.items, cells.count);
    feed->text = import_text(import, rows);
}

static xmlNode *connection_of(ImportContext *import, xmlNode *step) {
    const char *name = xml_text(import, step, "connection");
    xmlNode *connection = NULL;
    FOR_NAMED (node, step->parent, "connection")
        connection = same(xml_text(import, node, "name"), name) ? node : connection;
    return connection;
}

const char *kettle_database_type(ImportContext *import, xmlNode *step) {
    return kettle_text(import, connection_of(import, step), "type");
}

void kettle_use_query(Job *job, Feed *feed, xmlNode *step, const char *query) {
    ImportContext *import = job->import;
    const char *type = kettle_database_type(import, step);
    feed_use_query(
        import, feed, query, job_fill(job, kettle_template(import, step, "connection")),
        *type ? import_format(import, "%s through JDBC", type) : "JDBC",
        starts(kettle_text(import, connection_of(import, step), "password"), "Encrypted"));
}

static void read_query(Job *job, Feed *feed, xmlNode *step) {
    ImportContext *import = job->import;
    FOR_NAMED (node, xml_find(step, "row-meta"), "value-meta") {
        const char *type = xml_text(import, node, "type");
        ADD(import, feed->fields,
            (Field){kettle_text(import, node, "name"), .type = type_named(type), .own_type = type,
                    .has_fraction = has_fraction(import, node)});
    }
    if (*kettle_text(import, step, "lookup"))
        feed_give_up(import, feed, "takes parameters from another step");
    else
        kettle_use_query(job, feed, step,
                         kettle_flag(import, step, "variables_active")
                             ? kettle_template(import, step, "sql")
                             : template_quote(import, kettle_text(import, step, "sql")));
}

Feed kettle_input(Job *job, const char *name, xmlNode *step) {
    ImportContext *import = job->import;
    Feed feed = {.name = name};
    if (!step)
        return feed;
    const char *type = xml_text(import, step, "type");
    if (is_one_of(type, "RowGenerator")) {
        read_generator(import, &feed, step);
        return feed;
    }
    if (is_one_of(type, "CsvInput"))
        read_csv(import, &feed, step);
    else if (is_one_of(type, "TextFileInput TextFileInput2 OldTextFileInput"))
        read_text_file(import, &feed, step);
    else if (is_one_of(type, "ExcelInput"))
        read_workbook(job, &feed, step);
    else if (is_one_of(type, "DataGrid"))
        read_grid(import, &feed, step);
    else if (is_one_of(type, "TableInput"))
        read_query(job, &feed, step);
    else if (type)
        feed_give_up(import, &feed, import_format(import, "is a step of the type %s", type));
    if (feed.kind != FEED_ABSENT && limits_rows(job, step))
        feed_give_up(import, &feed, "reads only some of the rows");
    return feed;
}

static bool only_selects(ImportContext *import, const FlowStep *step) {
    return is_one_of(xml_text(import, step->source, "type"), "SelectValues") &&
           !xml_find(step->source, "fields/meta") && step->more_inputs.count == 0;
}

/* Gives the feed's fields the names that they have after a Select Values step. */
static void select_fields(ImportContext *import, Feed *feed, xmlNode *step) {
    Fields selected = {0};
    FOR_NAMED (node, xml_find(step, "fields"), "field") {
        Field field = feed_field(import, feed, kettle_text(import, node, "name"), xml_place(node));
        field.label = field_label(&field);
        field.name = or_else(xml_text(import, node, "rename"), field.name);
        ADD(import, selected, field);
    }
    if (selected.count == 0)
        return;
    if (kettle_flag(import, step, "fields/select_unspecified"))
        FOR_EACH (field, feed->fields)
            if (!fields_find(selected, field->name))
                ADD(import, selected, *field);
    feed->fields = selected;
}

/* Says which steps' work an export of the rows of `last` must hold. */
static void note_steps_above(ImportContext *import, Feed *feed, const FlowStep *last) {
    Names names = {0};
    for (const FlowStep *step = last->input; step && !names_have(names, step->name);
         step = step->input)
        ADD(import, names, step->name);
    if (names.count)
        ADD(import, feed->notes,
            import_format(import, "the steps before '%s' are not carried over either: %s",
                          last->name, import_list(import, names)));
}

Feed kettle_table(Job *job, const FlowStep *lookup) {
    enum { MAX_PASSED = 100 };
    ImportContext *import = job->import;
    const char *name = kettle_text(import, lookup->source, "from");
    Flow selects = {0};
    FlowStep *step = lookup->table;
    for (size_t i = 0; step && step->input && i < MAX_PASSED; step = step->input, i++)
        if (only_selects(import, step))
            ADD(import, selects, step);
        else if (step->role != STEP_PASSES)
            break;
    Feed feed = kettle_input(job, name, step ? step->source : NULL);
    bool keeps_unknown =
        feed.fields.count == 0 && selects.count &&
        kettle_flag(import, VECTOR_LAST(selects)->source, "fields/select_unspecified");
    if (selects.count && (feed.kind == FEED_ABSENT || keeps_unknown)) {
        step = selects.items[0];
        selects.count = 0;
        feed = kettle_input(job, name, step->source);
    }
    while (selects.count)
        select_fields(import, &feed, selects.items[--selects.count]->source);
    if (step && feed.kind == FEED_ABSENT)
        note_steps_above(import, &feed, step);
    return feed;
}
