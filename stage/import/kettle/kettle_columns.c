/* Follows the columns of a job's rows through the steps that are not imported, and adds those of
 * the lookups. */
#include "base/text.h"
#include "import/kettle/kettle.h"

/* Steps that leave each row as it is, but pass on only some of the rows. */
static const char chooses_rows[] =
    "BlockingStep BlockingTransform DetectEmptyStream FilterRows JavaFilter ReservoirSampling "
    "SampleRows SwitchCase Unique UniqueRowsByHashSet Validator";

/* Steps that pass on each row as it is, though they may order or store the rows. */
static const char keeps_rows[] =
    "Abort Append BlockUntilStepsFinish BlockUntilTransformsFinish Delay Delete Dummy ExcelOutput "
    "InsertUpdate PrioritizeStreams RowsToResult SetVariable SortedMerge SortRows "
    "SynchronizeAfterMerge TextFileOutput TypeExitExcelWriterStep TypeExitExcelWriterTransform "
    "Update WriteToLog XMLOutput";

static bool keeps_columns(const char *type) {
    return is_one_of(type, keeps_rows) || is_one_of(type, chooses_rows);
}

/* Steps that alter no value, but make rows that no record of a document stands for. */
static const char makes_rows[] = "Denormaliser Flattener getXMLData GroupBy JoinRows JsonInput "
                                 "MemoryGroupBy MergeJoin MergeRows "
                                 "MultiwayMergeJoin Normaliser TableInput";

/* Steps that may change columns which their settings do not name. */
static const char changes_any[] =
    "IfNull JobExecutor Mapping MetaInject PipelineExecutor SimpleMapping SingleThreader "
    "TransExecutor UserDefinedJavaClass WorkflowExecutor";

/* Steps with an element for each column that they make. */
typedef struct {
    const char *types;
    const char *list, *item; /* the path of those elements' parent, and their name */
    const char *added;       /* in an item, the name of a new column */
    const char *altered;     /* in an item that adds none, the name of the column; may be NULL */
} ColumnMaker;

static const ColumnMaker makers[] = {{"Calculator", "", "calculation", .added = "field_name"},
                                     {"Constant FieldSplitter GetVariable RandomValue SystemInfo",
                                      "fields", "field", .added = "name"},
                                     {"ReplaceString StringCut StringOperations", "fields", "field",
                                      "out_stream_name", "in_stream_name"},
                                     {"Formula Janino", "", "formula", .added = "field_name"},
                                     {"ScriptValueMod", "fields", "field", .added = "rename"}};

static const ColumnMaker *maker_of(const char *type) {
    for (size_t i = 0; i < COUNT_OF(makers); i++)
        if (is_one_of(type, makers[i].types))
            return &makers[i];
    return NULL;
}

/* For a step that may make one column and alters none, the path of that column's name; or NULL. */
static const char *one_column_of(const char *type) {
    static const char *const paths[][2] = {{"AddXML Sequence", "valuename"},
                                           {"CheckSum", "resultfieldName"},
                                           {"ConcatFields", "ConcatFields/targetFieldName"},
                                           {"SplitFieldToRows3", "newfield"},
                                           {"TableOutput", "return_field"}};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (is_one_of(type, paths[i][0]))
            return paths[i][1];
    return NULL;
}

static void read_made_columns(ImportContext *import, FlowStep *step, const ColumnMaker *maker) {
    FOR_NAMED (item, xml_find(step->source, maker->list), maker->item) {
        const char *made = kettle_text(import, item, maker->added);
        const char *altered = kettle_text(import, item, "replace_field");
        if (!*made && maker->altered)
            altered = kettle_text(import, item, maker->altered);
        /* A script replaces the column that has its variable's name, or else the new name. */
        if (kettle_flag(import, item, "replace")) {
            altered = kettle_text(import, item, "name");
            ADD(import, step->changes, made);
        }
        if (*altered)
            ADD(import, step->changes, altered);
        else if (!kettle_flag(import, item, "remove"))
            ADD(import, step->adds, or_else(made, kettle_text(import, item, "name")));
    }
}

/* Any setting of an unknown step may be the name of a column that the step changes. */
static void add_settings(ImportContext *import, Names *names, xmlNode *parent, bool is_step) {
    for (xmlNode *node = xmlFirstElementChild(parent); node; node = xmlNextElementSibling(node))
        if (xmlFirstElementChild(node))
            add_settings(import, names, node, false);
        else if (!is_step || !is_one_of(node_name(node), "name type description"))
            ADD(import, *names, kettle_text(import, node, ""));
}

static bool converts(ImportContext *import, xmlNode *meta) {
    return !is_one_of(or_else(xml_text(import, meta, "type"), "-"), "- None");
}

void kettle_read_changes(ImportContext *import, FlowStep *step, bool follows_lookup) {
    xmlNode *node = step->source;
    const char *type = xml_text(import, node, "type");
    const ColumnMaker *maker = maker_of(type);
    step->changes_are_known = type && !is_one_of(type, changes_any);
    step->chooses_rows =
        (is_one_of(type, chooses_rows) && !kettle_flag(import, node, "pass_all_rows")) ||
        (follows_lookup && kettle_error_target(import, node));
    if (is_one_of(type, makes_rows)) {
        step->changes_are_known = !follows_lookup;
    } else if (is_one_of(type, "SelectValues")) {
        FOR_NAMED (meta, xml_find(node, "fields"), "meta")
            if (follows_lookup && converts(import, meta))
                ADD(import, step->changes,
                    or_else(xml_text(import, meta, "rename"), kettle_text(import, meta, "name")));
    } else if (one_column_of(type)) {
        if (*kettle_text(import, node, one_column_of(type)))
            ADD(import, step->adds, kettle_text(import, node, one_column_of(type)));
    } else if (maker) {
        read_made_columns(import, step, maker);
        /* A script in this mode can set any column's value. */
        step->changes_are_known = !kettle_flag(import, node, "compatible");
    } else if (!keeps_columns(type)) {
        add_settings(import, &step->changes, node, true);
    }
}

const char *kettle_free_name(Job *job, const char *name) {
    if (!stream_find(&job->stream, name))
        return name;
    size_t size = strlen(name), count = job->stream.columns.count, number;
    bool *is_taken = import_alloc(job->import, count + 2);
    FOR_EACH (column, job->stream.columns) {
        Slice other = slice_of((*column)->name);
        if (other.size > size + 1 && other.data[size] == '_' && other.data[size + 1] != '0' &&
            slice_equal_caseless(slice_head(other, size), slice_of(name)) &&
            text_to_count(slice_from(other, size + 1), &number) && number <= count)
            is_taken[number] = true;
    }
    for (number = 1; is_taken[number];)
        number++;
    return import_format(job->import, "%s_%zu", name, number);
}

JobColumn *kettle_add_column(Job *job, const JobLookup *lookup, Field field, const char *name) {
    JobColumn *column = job_new_column(job, lookup->number, field);
    column->name = kettle_free_name(job, name);
    ADD(job->import, job->stream.columns, column);
    return column;
}

static void add_input_column(Job *job, const char *name) {
    Field field = {.name = kettle_free_name(job, name)};
    ADD(job->import, job->stream.columns, job_new_column(job, MAIN, field));
}

static void rename_column(ImportContext *import, JobColumn *column, xmlNode *node) {
    column->first_name = or_else(column->first_name, column->name);
    column->name = or_else(xml_text(import, node, "rename"), column->name);
}

/* Applies the list of columns that a Select Values step keeps. */
static void select_columns(Job *job, xmlNode *fields) {
    ImportContext *import = job->import;
    JobStream selected = {0};
    FOR_NAMED (node, fields, "field") {
        JobColumn *column = job_column(job, kettle_text(import, node, "name"));
        if (stream_has(&selected, column)) {
            JobColumn *copy = job_new_column(job, column->table, column->field);
            *copy = *column;
            column = copy;
        }
        ADD(import, selected.columns, column);
    }
    if (!selected.columns.items)
        return;
    size_t at = 0;
    FOR_NAMED (node, fields, "field")
        rename_column(import, selected.columns.items[at++], node);
    if (kettle_flag(import, fields, "select_unspecified")) {
        selected.open = job->stream.open;
        FOR_EACH (column, job->stream.columns)
            if (!stream_has(&selected, *column))
                ADD(import, selected.columns, *column);
    }
    job->stream = selected;
}

static void remove_column(JobStream *stream, const char *name) {
    const JobColumn *removed = stream_find(stream, name);
    size_t kept = 0;
    FOR_EACH (column, stream->columns)
        if (*column != removed)
            stream->columns.items[kept++] = *column;
    stream->columns.count = kept;
}

static void follow_select_values(Job *job, xmlNode *fields) {
    ImportContext *import = job->import;
    select_columns(job, fields);
    FOR_NAMED (node, fields, "remove")
        remove_column(&job->stream, kettle_text(import, node, "name"));
    FOR_NAMED (node, fields, "meta") {
        JobColumn *column = job_column(job, kettle_text(import, node, "name"));
        rename_column(import, column, node);
        if (job->lookups.count == 0 && converts(import, node))
            kettle_read_type(import, &column->field, node, "conversion_mask");
    }
}

static void follow_step(Job *job, const FlowStep *step) {
    const char *type = xml_text(job->import, step->source, "type");
    if (is_one_of(type, "SelectValues")) {
        follow_select_values(job, xml_find(step->source, "fields"));
        return;
    }
    if (is_one_of(type, makes_rows) && job->lookups.count == 0)
        job->stream = (JobStream){0};
    if (is_one_of(type, "FieldSplitter"))
        remove_column(&job->stream, kettle_text(job->import, step->source, "splitfield"));
    FOR_EACH (name, step->adds)
        add_input_column(job, *name);
    job->stream.open |= !keeps_columns(type) && !one_column_of(type) && !maker_of(type);
}

/* Makes the columns of the job's stream, under their present names, those of its main input. */
static void start_input(Job *job, const char *name) {
    ImportContext *import = job->import;
    JobStream reached = job->stream;
    Feed input = {.name = name};
    FOR_EACH (column, reached.columns) {
        Field field = (*column)->field;
        field.name = (*column)->name;
        field.caveat = NULL;
        ADD(import, input.fields, field);
    }
    job_use_input(job, reached.open ? (Feed){.name = name} : input);
    if (job->stream.open)
        FOR_EACH (field, input.fields)
            ADD(import, job->stream.columns, job_new_column(job, MAIN, *field));
}

void kettle_follow_rows(Job *job, const FlowStep *lookup) {
    Flow way = {0};
    FlowStep *step = lookup->input;
    for (; step && !step->first_lookup && step->input; step = step->input)
        ADD(job->import, way, step);
    if (!step || !step->first_lookup) {
        Feed source = kettle_input(job, "", step ? step->source : NULL);
        if (step || job->lookups.count == 0)
            job->stream = job_new_stream(job, MAIN, source.fields);
    }
    while (way.count)
        follow_step(job, way.items[--way.count]);
    if (job->lookups.count == 0)
        start_input(job, lookup->input ? lookup->input->name : "a");
}

/* The tool makes text of a key that has another type than the table's text. */
static void convert_to_text(Job *job, JobLookup *lookup, JobKey *key) {
    const Field *input = &key->from->field;
    if (is_one_of(input->own_type, "Integer") && !input->is_grouped)
        key->pattern = "^\\s*\\+?0*(.+?)\\s*$";
    else
        job_unsettle(job, lookup,
                     "the job turns '%s' into text in its own way to compare it with '%s'; give "
                     "that key the type that suits both",
                     key->from->name, key->field.name);
}

JobKey *kettle_add_key(Job *job, JobLookup *lookup, const char *name, Field field) {
    JobKey *key = job_add_key(job, lookup, job_column(job, name), field);
    Field *input = &key->from->field;
    KeyType type = field_type(&key->field);
    key->converted = type == KEY_NUMBER && field_type(input) != KEY_NUMBER;
    /* An input whose form is known is not read in the table's. */
    if (type == KEY_NUMBER && field.locale && input->own_type && !input->locale)
        input->locale = "en";
    if (is_one_of(input->own_type, "Boolean") || is_one_of(field.own_type, "Boolean"))
        job_unsettle(job, lookup,
                     "the key '%s' is a Boolean, but here it is compared as text; check that the "
                     "documents spell it as the table does",
                     name);
    else if (type == KEY_TEXT && field_type(input) != KEY_TEXT)
        convert_to_text(job, lookup, key);
    else if (is_one_of(field.own_type, "Integer") && input->has_fraction)
        job_unsettle(job, lookup,
                     "the job makes a whole number of '%s' to compare it with '%s', but here a key "
                     "with a fraction misses; if there are any, set from to round(...) of its path",
                     name, field.name);
    return key;
}

void kettle_add_loaded_key(Job *job, JobLookup *lookup, const char *name, Field field) {
    ImportContext *import = job->import;
    lookup->matches_empty = true;
    const JobKey *key = kettle_add_key(job, lookup, name, field);
    if (!field.type && field_type(&key->field) == KEY_TEXT && lookup->feed.kind == FEED_SQL)
        ADD(import, lookup->feed.notes,
            import_format(import,
                          "the job does not give the type of '%s', so it is compared as text; "
                          "--schema '%s=FILE' can say otherwise",
                          field.name, feed_property(import, &lookup->feed)));
}
