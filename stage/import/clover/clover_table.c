#include "import/clover/clover_table.h"

#include "base/name.h"
#include "base/text.h"
#include "config/sql_text.h"

typedef struct {
    const Project *project;
    JobLookup *lookup;
    const ProjectSettings *settings;
    Names join_key;
} Table;

static const char *bare(ImportContext *import, Slice name) {
    name = text_trim(name);
    return import_copy(import, slice_from(name, slice_starts(name, SLICE("$"))));
}

/* A join key lists the input's fields in the order of the table's, or as $table=$input. */
static const char *input_field(const Table *table, Names fields, size_t index) {
    ImportContext *import = table->project->import;
    if (table->join_key.count == 0)
        return fields.items[index];
    if (table->join_key.count != fields.count)
        REFUSE(import, table->lookup->place,
               "the join key has %zu fields, but the table's key has %zu", table->join_key.count,
               fields.count);
    const char *chosen = table->join_key.items[index];
    FOR_EACH (item, table->join_key) {
        const char *equals = strchr(*item, '=');
        if (equals && same(bare(import, slice_between(*item, equals)), fields.items[index]))
            chosen = *item;
    }
    return bare(import, slice_of(strchr(chosen, '=') ? strchr(chosen, '=') + 1 : chosen));
}

static Field field_named(const Table *table, const char *name) {
    return feed_field(table->project->import, &table->lookup->feed, name, table->settings->place);
}

static JobKey *add_key(const Table *table, Names fields, size_t index, Field field) {
    Job *job = table->project->job;
    return job_add_key(job, table->lookup, job_column(job, input_field(table, fields, index)),
                       field);
}

static void add_keys(const Table *table, const char *setting) {
    project_require(table->project, table->settings, setting);
    Names fields = project_list(table->project, table->settings, setting);
    for (size_t i = 0; i < fields.count; i++)
        add_key(table, fields, i, field_named(table, fields.items[i]));
}

/* Writes a setting that has the same name here, or else CloverETL's default. */
static void carry(const Table *table, const char *name, const char *otherwise) {
    ADD(table->project->import, table->lookup->settings,
        (Pair){name,
               .value = or_else(project_get(table->project, table->settings, name), otherwise)});
}

static void describe_simple(const Table *table) {
    add_keys(table, "key");
    carry(table, "initialSize", "512");
    if (project_is_set(table->project, table->settings, "keyDuplicates"))
        table->lookup->on_multiple = MULTIPLE_ALL;
}

static void describe_persistent(const Table *table) {
    add_keys(table, "key");
    if (project_is_set(table->project, table->settings, "keyDuplicates"))
        table->lookup->on_multiple = MULTIPLE_ALL;
    else if (is_one_of(project_get(table->project, table->settings, "replace"), "false"))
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
    const char *query = project_require(table->project, table->settings, "sqlQuery");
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
        add_key(table, columns, i, field ? *field : (Field){.name = columns.items[i]});
    }
    carry(table, "maxCached", "0");
    carry(table, "storeNulls", "false");
    table->lookup->on_multiple = MULTIPLE_ALL;
    table->lookup->not_sql = "its query for each key";
}

/* A list of one flag serves every range. */
static bool flag_at(const Table *table, const char *name, size_t index, bool otherwise) {
    Names flags = project_list(table->project, table->settings, name);
    return flags.count ? is_one_of(flags.items[smaller(index, flags.count - 1)], "true")
                       : otherwise;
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
        key->end = field_named(table, ends.items[i]);
        key->start_included = flag_at(table, "startInclude", i, true);
        key->end_included = flag_at(table, "endInclude", i, false);
        if (field_type(&key->field) != KEY_TEXT)
            continue;
        const char *locale = project_get(project, table->settings, "locale");
        bool collates = locale || project_is_set(project, table->settings, "useI18N");
        key->field.locale =
            collates ? import_replace(project->import, or_else(locale, "en"), ".", "_") : NULL;
        table->lookup->not_sql = collates ? "its collation" : table->lookup->not_sql;
    }
    table->lookup->on_multiple = MULTIPLE_ALL;
}

static void describe_spelling(const Table *table) {
    add_keys(table, "lookupKeyField");
    ADD(table->project->import, table->lookup->settings, (Pair){"match", .value = "fuzzy"});
    carry(table, "spellingThreshold", "230");
    carry(table, "editCosts", "CASE=10;TRANSPOSE=90;DELETE=95;INSERT=95;REPLACE=100");
    carry(table, "includeBestGuesses", "false");
    carry(table, "removeDiacriticalMarks", "false");
    const char *distance = project_get(table->project, table->settings, "editDistanceField");
    Field *field = fields_find(table->lookup->feed.fields, distance);
    if (field)
        field->is_distance = true;
    else if (distance)
        ADD(table->project->import, table->lookup->feed.fields,
            (Field){distance, .type = "number", .is_distance = true});
    table->lookup->on_multiple = MULTIPLE_ALL;
    table->lookup->not_sql = "its fuzzy matching";
}

/* A field that CloverETL fills by itself is in no file. */
static void drop_automatic_fields(ImportContext *import, Feed *feed) {
    Fields kept = {0};
    FOR_EACH (field, feed->fields)
        if (field->position || field->is_distance || feed->kind == FEED_ABSENT)
            ADD(import, kept, *field);
        else
            ADD(import, feed->notes,
                import_format(import, "the auto-filled field '%s' is not carried over",
                              field->name));
    feed->fields = kept;
}

void clover_describe_table(const Project *project, JobLookup *lookup, const ProjectSettings *table,
                           Names join_key) {
    static const struct {
        const char *name;
        void (*describe)(const Table *);
    } types[] = {{"simpleLookup", describe_simple},
                 {"persistentLookup", describe_persistent},
                 {"dbLookup", describe_database},
                 {"rangeLookup", describe_ranges},
                 {"aspellLookup", describe_spelling}};
    const char *type = project_require(project, table, "type");
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (same_caseless(type, types[i].name)) {
            types[i].describe(&(Table){project, lookup, table, join_key});
            if (lookup->keys.count == 0)
                REFUSE(project->import, table->place, "the lookup table has no key");
            if (lookup->feed.kind != FEED_SQL)
                drop_automatic_fields(project->import, &lookup->feed);
            return;
        }
    REFUSE(project->import, table->place,
           "unknown type of lookup table '%s'; there are simpleLookup, dbLookup, rangeLookup, "
           "persistentLookup and aspellLookup",
           type);
}
