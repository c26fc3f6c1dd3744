#include "import/clover/clover_table.h"

#include "base/name.h"
#include "config/sql_text.h"
#include "import/clover/clover_feed.h"
#include "import/job_files.h"
#include "key/java_order.h"

/* A <LookupTable>, and the lookup that is being made from it. */
typedef struct {
    const Project *project;
    JobLookup *lookup;
    const ProjectSettings *settings;
    KeyArguments arguments;
} Table;

static JobColumn *input_column(const Table *table, Names fields, size_t index) {
    KeyArguments arguments = table->arguments;
    if (arguments.count && arguments.count != fields.count)
        REFUSE(table->project->import, table->lookup->place,
               "the join key has %zu fields, but the table's key has %zu", arguments.count,
               fields.count);
    JobColumn *chosen = arguments.count ? arguments.items[index].column : NULL;
    FOR_EACH (argument, arguments)
        if (same(argument->field, fields.items[index]))
            chosen = argument->column;
    return chosen ? chosen : job_column(table->project->job, fields.items[index]);
}

static Field field_named(const Table *table, const char *name) {
    return feed_field(table->project->import, &table->lookup->feed, name, table->settings->place);
}

static JobKey *add_key(const Table *table, Names fields, size_t index, Field field) {
    return job_add_key(table->project->job, table->lookup, input_column(table, fields, index),
                       field);
}

static void add_keys(const Table *table, const char *setting) {
    project_require(table->project, table->settings, setting);
    Names fields = project_list(table->project, table->settings, setting);
    for (size_t i = 0; i < fields.count; i++)
        add_key(table, fields, i, field_named(table, fields.items[i]));
}

/* Copies a setting that has the same name in a configuration. `otherwise` is CloverETL's default.
 */
static void copy_setting(const Table *table, const char *name, const char *otherwise) {
    ADD(table->project->import, table->lookup->settings,
        (Pair){name,
               .value = or_else(project_get(table->project, table->settings, name), otherwise)});
}

static void describe_simple(const Table *table) {
    add_keys(table, "key");
    copy_setting(table, "initialSize", "512");
    table->lookup->matches_empty = true;
    if (project_is_set(table->project, table->settings, "keyDuplicates"))
        table->lookup->on_multiple = MULTIPLE_ALL;
}

static void describe_persistent(const Table *table) {
    add_keys(table, "key");
    if (project_is_set(table->project, table->settings, "keyDuplicates"))
        table->lookup->on_multiple = MULTIPLE_ALL;
    else if (is_one_of(project_known(table->project, table->settings, "replace"), "false"))
        table->lookup->on_multiple = MULTIPLE_FIRST;
}

/* The `id` of "id = ?", for each ? that has such a name before it. */
static Names compared_columns(ImportContext *import, const char *query) {
    Names columns = {0};
    for (const char *mark = query; (mark = strchr(mark, '?')); mark++) {
        const char *end = mark, *start;
        while (end > query && strchr(" \t\n=\"", end[-1]))
            end--;
        for (start = end; start > query && name_continues_ascii(start[-1]) && start[-1] != '.';)
            start--;
        if (start < end && memchr(end, '=', (size_t)(mark - end)))
            ADD(import, columns, import_copy(import, slice_between(start, end)));
    }
    return columns;
}

static void describe_database(const Table *table) {
    ImportContext *import = table->project->import;
    if (table->lookup->feed.kind != FEED_SQL)
        project_require(table->project, table->settings, "sqlQuery");
    const char *query = or_else(table->lookup->feed.text, "");
    size_t count = sql_count_parameters(query);
    Names columns = compared_columns(import, query);
    if (count == 0)
        REFUSE(import, table->settings->place, "the query has no ?, so it has no key");
    if (columns.count != count) {
        columns = (Names){0};
        for (size_t i = 0; i < count; i++)
            ADD(import, columns, import_format(import, "key%zu", i + 1));
    }
    for (size_t i = 0; i < count; i++) {
        const Field *field = fields_find(table->lookup->feed.fields, columns.items[i]);
        JobKey *key =
            add_key(table, columns, i, field ? *field : (Field){.name = columns.items[i]});
        /* The query is given the input's value, so the input's type and format count. */
        if (key->from->field.type) {
            key->field = key->from->field;
            key->field.name = field ? field->name : columns.items[i];
        }
    }
    bool is_join = is_one_of(project_get(table->project, table->settings, "type"), "DBJOIN");
    copy_setting(table, "maxCached", is_join ? "100" : "0");
    copy_setting(table, "storeNulls", "false");
    table->lookup->on_multiple = MULTIPLE_ALL;
    table->lookup->not_sql = "its query for each key";
}

/* A list of one flag serves every range. */
static bool flag_at(const Table *table, const char *name, size_t index, bool otherwise) {
    Names flags = project_list(table->project, table->settings, name);
    return flags.count ? is_one_of(flags.items[smaller(index, flags.count - 1)], "true")
                       : otherwise;
}

static bool has_time(const Field *field) {
    return field->format && strpbrk(field->format, "HhKk");
}

void table_set_range(Job *job, JobLookup *lookup, JobKey *key, Field end, bool start_included,
                     bool end_included) {
    key->end = end;
    key->start_included = start_included;
    key->end_included = end_included;
    if (field_type(&key->field) != KEY_DATE)
        return;
    if (has_time(&key->from->field) &&
        ((end_included && !has_time(&end)) || (!start_included && !has_time(&key->field))))
        job_unsettle(job, lookup,
                     "in the job a bound of '%s' with no time is midnight, but here it is the "
                     "whole day; give the bounds a time",
                     key->from->name);
    if (!same(or_else(key->field.format, ""), or_else(end.format, "")))
        job_unsettle(job, lookup, "'%s' and '%s' have different formats; write them in one",
                     key->field.name, end.name);
}

/* Text is collated under useI18N, or if its field has a locale. */
static void set_order(const Table *table, JobKey *key) {
    static const char with_own_rules[] = "ar be bg ca cs da el es et fi fr he hi hr hu is iw ja ko "
                                         "lt lv mk nb nn no pl ro ru sk sl sq sr sv th tr uk vi zh";
    const Project *project = table->project;
    const char *locale = key->field.locale;
    if (project_is_set(project, table->settings, "useI18N"))
        locale = or_else(project_known(project, table->settings, "locale"), "en");
    if (!locale)
        return;
    table->lookup->not_sql = "its collation";
    key->field.locale = JAVA_LOCALE;
    if (!is_one_of(import_copy(project->import, (Slice){locale, strcspn(locale, "._")}),
                   with_own_rules))
        return;
    key->field.locale = import_replace(project->import, locale, ".", "_");
    job_unsettle(project->job, table->lookup,
                 "'%s' is ordered by Java's rules for '%s', but here by ICU's, in which spaces "
                 "and hyphens count; check the bounds",
                 key->field.name, locale);
}

static void describe_ranges(const Table *table) {
    const Project *project = table->project;
    Fields fields = table->lookup->feed.fields;
    Names starts = project_list(project, table->settings, "startFields");
    Names ends = project_list(project, table->settings, "endFields");
    for (size_t i = starts.count ? fields.count : 1; i + 1 < fields.count; i += 2) {
        ADD(project->import, starts, fields.items[i].name);
        ADD(project->import, ends, fields.items[i + 1].name);
    }
    if (starts.count == 0 || starts.count != ends.count)
        REFUSE(project->import, table->settings->place,
               "a range table needs as many endFields as startFields, and at least one");
    for (size_t i = 0; i < starts.count; i++) {
        JobKey *key = add_key(table, starts, i, field_named(table, starts.items[i]));
        table_set_range(project->job, table->lookup, key, field_named(table, ends.items[i]),
                        flag_at(table, "startInclude", i, true),
                        flag_at(table, "endInclude", i, false));
        if (field_type(&key->field) == KEY_TEXT)
            set_order(table, key);
    }
    table->lookup->has_unique_ranges = true;
    table->lookup->on_multiple = MULTIPLE_ALL;
}

static void describe_spelling(const Table *table) {
    add_keys(table, "lookupKeyField");
    ADD(table->project->import, table->lookup->settings, (Pair){"match", .value = "fuzzy"});
    copy_setting(table, "spellingThreshold", "230");
    copy_setting(table, "editCosts", "CASE=10;TRANSPOSE=90;DELETE=95;INSERT=95;REPLACE=100");
    copy_setting(table, "includeBestGuesses", "false");
    copy_setting(table, "removeDiacriticalMarks", "false");
    const char *distance = project_get(table->project, table->settings, "editDistanceField");
    Field *field = fields_find(table->lookup->feed.fields, distance);
    if (field) {
        field->is_distance = true;
        field->caveat = NULL;
    } else if (distance) {
        ADD(table->project->import, table->lookup->feed.fields,
            (Field){distance, .type = "number", .is_distance = true});
    }
    table->lookup->on_multiple = MULTIPLE_ALL;
    table->lookup->not_sql = "its fuzzy matching";
}

static void describe(const Table *table, const char *type) {
    static const struct {
        const char *name;
        void (*describe)(const Table *);
    } types[] = {{"simpleLookup", describe_simple}, {"persistentLookup", describe_persistent},
                 {"dbLookup", describe_database},   {"DBJOIN", describe_database},
                 {"rangeLookup", describe_ranges},  {"aspellLookup", describe_spelling}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (same_caseless(type, types[i].name)) {
            types[i].describe(table);
            return;
        }
    REFUSE(table->project->import, table->settings->place,
           "unknown type of lookup table '%s'; there are simpleLookup, dbLookup, rangeLookup, "
           "persistentLookup and aspellLookup",
           type);
}

static bool is_called(const Graph *graph, const CloverTable *table, const char *name) {
    return same(table->id, name) ||
           same(project_get(&graph->project, &table->settings, "name"), name);
}

CloverTable table_find(const Graph *graph, const char *name, Place place) {
    const Project *project = &graph->project;
    xmlNode *own = project_find(project, "LookupTable", name);
    FOR_NAMED (node, project->global, "LookupTable") {
        if (own && node != own)
            continue;
        CloverTable table = {or_else(xml_attribute(project->import, node, "id"), name),
                             project_settings(project, node, "lookupConfig")};
        if (is_called(graph, &table, name))
            return table;
    }
    REFUSE(project->import, place, "the graph has no lookup table '%s'", name);
}

Edges table_loaders(const Graph *graph, const CloverTable *table) {
    Edges edges = {0};
    FOR_EACH (edge, graph->edges)
        if (edge->from && edge->to && graph_is(edge->to, "LOOKUP_TABLE_READER_WRITER") &&
            is_called(graph, table, graph_get(graph, edge->to, "lookupTable")))
            ADD(graph->project.import, edges, edge);
    return edges;
}

/* The component whose CTL puts rows into the table; NULL if there is none. */
static const FlowStep *find_writer(const Graph *graph, const CloverTable *table) {
    FOR_EACH (step, graph->flow) {
        CodeTokens tokens = component_of(*step)->code.tokens, name;
        for (size_t at = 0; at < tokens.count; at++)
            if (code_match(code_part(tokens, at, at + 6), "lookup ( @ ) . put", &name) &&
                is_called(graph, table, import_copy(graph->project.import, name.items[0])))
                return *step;
    }
    return NULL;
}

static Feed feed_of(const Graph *graph, const CloverTable *table) {
    ImportContext *import = graph->project.import;
    Edges loaders = table_loaders(graph, table);
    Feed feed = clover_table_feed(graph, table->id, &table->settings,
                                  loaders.count ? loaders.items[0] : NULL);
    const FlowStep *writer = find_writer(graph, table);
    if (feed.kind == FEED_SQL)
        return feed;
    if (loaders.count > 1)
        feed_give_up(import, &feed, "gets rows from more than one source");
    else if (writer)
        feed_give_up(import, &feed,
                     import_format(import, "gets rows from the code of '%s'", writer->name));
    return feed;
}

JobLookup *table_add_lookup(const Graph *graph, const CloverTable *table, const char *name,
                            Place place, KeyArguments arguments) {
    const Project *project = &graph->project;
    JobLookup *lookup = job_add_lookup(project->job, name, place, feed_of(graph, table));
    describe(&(Table){project, lookup, &table->settings, arguments},
             project_require(project, &table->settings, "type"));
    if (lookup->keys.count == 0)
        REFUSE(project->import, table->settings.place, "the lookup table has no key");
    return lookup;
}
