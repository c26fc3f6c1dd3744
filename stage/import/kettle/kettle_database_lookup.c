/* Reads a Database Lookup step, and writes the query that the tool builds from its settings. */
#include "import/kettle/kettle.h"
#include "import/variables.h"

/* A step, and the parts of its query so far. */
typedef struct {
    Job *job;
    JobLookup *lookup;
    const char *table, *quote; /* the table is a template */
    Buffer *columns, *conditions;
} LookupQuery;

static const char *condition_of(ImportContext *import, xmlNode *key) {
    return or_else(xml_text(import, key, "condition"), "=");
}

static bool takes_no_value(const char *condition) {
    return same_caseless(condition, "IS NULL") || same_caseless(condition, "IS NOT NULL");
}

static const char *find_obstacle(ImportContext *import, xmlNode *step) {
    FOR_NAMED (key, xml_find(step, "lookup"), "key") {
        const char *condition = condition_of(import, key);
        if (!takes_no_value(condition) && !is_one_of(condition, "= <> < <= > >= LIKE BETWEEN"))
            return import_format(import, "has the condition '%s'", condition);
    }
    if (!*kettle_text(import, step, "lookup/table"))
        return "names no table";
    return xml_find(step, "lookup/key") ? NULL : "has no key";
}

/* As in the tool, only a name that needs quotes gets them, since they make its case matter. */
static const char *sql_name(const LookupQuery *query, const char *name) {
    static const char plain[] = "0123456789_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    static const char reserved[] = "all and as asc by case check column default desc distinct end "
                                   "from group in index is like limit not null on or order "
                                   "primary references select table to union unique user values "
                                   "when where";
    bool is_plain = *name > '9' && !name[strspn(name, plain)] && !is_one_of(name, reserved) &&
                    !(*query->quote == '`' && is_one_of(name, "condition key range rank"));
    if (is_plain || strpbrk(name, "\"`[(.") || strstr(name, "${"))
        return name;
    return import_format(query->job->import, "%s%s%s", query->quote, name, query->quote);
}

/* A quoted column follows its table's name, so that no database can take it for a string. */
static const char *sql_column(const LookupQuery *query, const char *name) {
    ImportContext *import = query->job->import;
    const char *template = template_quote(import, name), *column = sql_name(query, template);
    return column == template ? column : import_format(import, "%s.%s", query->table, column);
}

static void select_column(LookupQuery *query, const Field *field) {
    buffer_format(query->columns, "%s%s", query->columns->size ? ", " : "",
                  sql_column(query, field->name));
    if (!same(field->name, field_label(field)))
        buffer_format(query->columns, " AS %s",
                      sql_name(query, template_quote(query->job->import, field->label)));
}

static void add_condition(LookupQuery *query, xmlNode *node) {
    Job *job = query->job;
    ImportContext *import = job->import;
    const char *condition = condition_of(import, node);
    Field field = {.name = kettle_required(import, node, "field")};
    buffer_format(query->conditions, "\n%s %s %s", query->conditions->size ? "  AND" : "WHERE",
                  sql_column(query, field.name), condition);
    if (!same(condition, "="))
        query->lookup->not_sql = import_format(import, "its condition %s", condition);
    if (takes_no_value(condition))
        return;
    buffer_add_text(query->conditions, " ?");
    kettle_add_key(job, query->lookup, kettle_required(import, node, "name"), field);
    if (is_one_of(condition, "BETWEEN")) {
        buffer_add_text(query->conditions, " AND ?");
        kettle_add_key(job, query->lookup, kettle_required(import, node, "name2"), field);
    }
}

static void add_loaded_key(LookupQuery *query, xmlNode *node) {
    ImportContext *import = query->job->import;
    Field field = feed_field(import, &query->lookup->feed, kettle_required(import, node, "field"),
                             xml_place(node));
    field.label = import_format(import, "key_%zu", query->lookup->keys.count + 1);
    select_column(query, &field);
    kettle_add_loaded_key(query->job, query->lookup, kettle_required(import, node, "name"), field);
}

static void add_value(LookupQuery *query, xmlNode *node) {
    Job *job = query->job;
    ImportContext *import = job->import;
    const char *type = xml_text(import, node, "type"), *trim = xml_text(import, node, "trim_type");
    Field field = {kettle_required(import, node, "name"), .type = type_named(type),
                   .trimmed = is_one_of(trim, "both left right")};
    if (is_one_of(trim, "left right"))
        field.caveat = "trimming at one end; both are trimmed";
    field.label = kettle_free_name(job, or_else(xml_text(import, node, "rename"), field.name));
    select_column(query, &field);
    job_set_fallback(job, kettle_add_column(job, query->lookup, field, field.label),
                     template_quote(import, kettle_text(import, node, "default")));
}

static size_t count_conditions(ImportContext *import, xmlNode *settings, const char *signs) {
    size_t count = 0;
    FOR_NAMED (key, settings, "key")
        count += !signs || is_one_of(condition_of(import, key), signs);
    return count;
}

static void read_policies(ImportContext *import, JobLookup *lookup, xmlNode *step, bool is_cached) {
    bool fails = !is_cached && kettle_flag(import, step, "lookup/fail_on_multiple");
    lookup->on_multiple = fails ? MULTIPLE_FAIL : MULTIPLE_FIRST;
    if (kettle_flag(import, step, "lookup/eat_row_on_failure"))
        lookup->on_miss = MISS_DROP;
    else
        lookup->on_miss = kettle_error_target(import, step) ? MISS_REJECT : MISS_KEEP;
}

static void add_lookup(Job *job, const FlowStep *step) {
    ImportContext *import = job->import;
    xmlNode *node = step->source, *settings = xml_find(node, "lookup");
    const char *table = kettle_template(import, settings, "table");
    const char *schema = kettle_template(import, settings, "schema");
    JobLookup *lookup = job_add_lookup(job, step->name, step->place,
                                       (Feed){job_fill(job, table), .kind = FEED_SQL});
    bool is_mysql = is_one_of(kettle_database_type(import, node), "MYSQL MARIADB");
    LookupQuery query = {
        job, lookup, NULL, is_mysql ? "`" : "\"", import_buffer(import), import_buffer(import)};
    query.table = import_format(import, "%s%s%s", *schema ? sql_name(&query, schema) : "",
                                *schema ? "." : "", sql_name(&query, table));
    bool is_cached = kettle_flag(import, node, "cache") &&
                     kettle_flag(import, node, "cache_load_all") &&
                     count_conditions(import, settings, "LIKE") == 0;
    bool is_loaded = is_cached && count_conditions(import, settings, "=") ==
                                      count_conditions(import, settings, NULL);
    read_policies(import, lookup, node, is_cached);
    FOR_NAMED (key, settings, "key")
        (is_loaded ? add_loaded_key : add_condition)(&query, key);
    FOR_NAMED (value, settings, "value")
        add_value(&query, value);
    if (lookup->keys.count == 0)
        buffer_format(query.columns, "%s%s", query.columns->size ? ", " : "",
                      job_join_every_row(job, lookup));
    const char *order = template_quote(import, kettle_text(import, settings, "orderby"));
    if (*order)
        lookup->not_sql = or_else(lookup->not_sql, "its order");
    const char *columns = or_else(import_text(import, query.columns), "1 AS found");
    kettle_use_query(job, &lookup->feed, node,
                     import_format(import, "SELECT %s\nFROM %s%s%s%s", columns, query.table,
                                   import_text(import, query.conditions),
                                   *order ? "\nORDER BY " : "", order));
}

const KettleLookupKind kettle_database_lookup = {"DBLookup", find_obstacle, add_lookup};
