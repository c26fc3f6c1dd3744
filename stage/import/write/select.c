/* Writes a Job as one SQL SELECT, or as the JSON schema of that SELECT's result. */
#include "import/readers.h"
#include "table/comparison.h"

#include <jansson.h>

/* The column in which a WITH clause numbers a table's rows, in the order that they are read. */
#define ORDER_COLUMN "_row"

/* The alias of a table in a subquery that looks at its other rows. */
#define OTHER "other"

/* What SQLite, PostgreSQL or the standard will not take as a bare name. */
static const char reserved[] =
    "add all alter analyse analyze and any array as asc asymmetric authorization autoincrement "
    "between binary both by case cast check collate collation column commit concurrently "
    "constraint create cross current_catalog current_date current_role current_schema current_time "
    "current_timestamp current_user default deferrable delete desc distinct do drop else end "
    "escape except exists false fetch for foreign freeze from full grant group having if ilike in "
    "index indexed initially inner insert intersect into is isnull join key lateral leading left "
    "like limit localtime localtimestamp natural not nothing notnull null offset on only or order "
    "outer overlaps placing primary raise references returning right select session_user set "
    "similar some symmetric table tablesample then to trailing transaction true union unique "
    "update user using values variadic verbose when where window with";

static const char *sql_name(ImportContext *import, const char *name) {
    static const char plain[] = "0123456789_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    if (*name > '9' && !name[strspn(name, plain)] && !is_one_of(name, reserved))
        return name;
    return import_format(import, "\"%s\"", import_replace(import, name, "\"", "\"\""));
}

static const char *sql_text(ImportContext *import, const char *text) {
    return import_format(import, "'%s'", import_replace(import, text, "'", "''"));
}

static const char *alias_of(ImportContext *import, size_t table) {
    return table == MAIN ? "a" : import_format(import, "ref%zu", table);
}

static const char *qualified(ImportContext *import, const char *alias, const char *name) {
    return import_format(import, "%s.%s", alias, sql_name(import, name));
}

static const char *sql_column(ImportContext *import, size_t table, const char *name) {
    return qualified(import, alias_of(import, table), name);
}

static const char *table_name(ImportContext *import, const Feed *feed) {
    return sql_name(import, or_else(list_find(import->request->tables, feed_property(import, feed)),
                                    feed->name));
}

/* Whether a record appears once, however many rows it finds. SQL then needs the rows' order. */
static bool needs_order(const JobLookup *lookup) {
    return lookup->on_multiple != MULTIPLE_ALL || lookup->value_separator;
}

/* What the lookup joins: its table, or that with its rows numbered. */
static const char *rows_of(ImportContext *import, const JobLookup *lookup) {
    return needs_order(lookup) ? import_format(import, "_rows%zu", lookup->number)
                               : table_name(import, &lookup->feed);
}

/* A column that is never NULL in a row that matched; NULL if the table has none. */
static const char *non_null_column(const JobLookup *lookup) {
    FOR_EACH (key, lookup->keys)
        if (!key->end.name && !lookup->matches_empty)
            return key->field.name;
    return needs_order(lookup) ? ORDER_COLUMN : NULL;
}

static _Noreturn void refuse_unknown(const Job *job, const char *need) {
    ImportContext *import = job->import;
    Names unknown = {0};
    if (job->input.fields.count == 0)
        ADD(import, unknown, feed_property(import, &job->input));
    FOR_EACH (lookup, job->lookups)
        if ((*lookup)->feed.fields.count == 0 && ((*lookup)->takes_all || import->request->job))
            ADD(import, unknown, feed_property(import, &(*lookup)->feed));
    REFUSE(import, VECTOR_LAST(job->lookups)->place,
           "%s, but the columns of %s are not known; give them with --schema NAME=FILE, or as a "
           "file's header with -D NAME=FILE",
           need, unknown.count ? import_list(import, unknown) : "a step between the lookups");
}

static const char *conditions_of(const Job *job, const JobLookup *lookup, const char *alias,
                                 const char *indent);

/* The column's values in all the rows that match. An empty one keeps its place, unless all are. */
static const char *joined_values(const Job *job, const JobLookup *lookup, const JobColumn *column) {
    ImportContext *import = job->import;
    return import_format(import,
                         "(SELECT GROUP_CONCAT(COALESCE(cell, ''), %s)\n"
                         "    FROM (SELECT %s AS cell FROM %s AS " OTHER "\n"
                         "      WHERE %s\n"
                         "      ORDER BY " OTHER "." ORDER_COLUMN ") AS cells\n"
                         "    HAVING COUNT(cell) > 0)",
                         sql_text(import, lookup->value_separator),
                         qualified(import, OTHER, column->field.name), rows_of(import, lookup),
                         conditions_of(job, lookup, OTHER, "      "));
}

static const char *value_of(const Job *job, const JobColumn *column) {
    ImportContext *import = job->import;
    if (column->table == UNKNOWN_TABLE)
        refuse_unknown(job, import_format(import, "'%s' must come from one table", column->name));
    const char *value = sql_column(import, column->table, column->field.name);
    const JobLookup *lookup = column->table == MAIN ? NULL : job->lookups.items[column->table - 1];
    if (lookup && lookup->value_separator)
        value = joined_values(job, lookup, column);
    if (!lookup || !filled(column->fallback))
        return value;
    /* A default is for a miss, and not for a NULL in the row that matched. */
    const char *key = or_else(non_null_column(lookup), "_matched");
    return import_format(import, "CASE WHEN %s IS NULL THEN %s ELSE %s END",
                         sql_column(import, column->table, key), sql_text(import, column->fallback),
                         value);
}

static bool has_defaults(const Job *job, const JobLookup *lookup) {
    FOR_EACH (column, job->columns)
        if ((*column)->table == lookup->number && filled((*column)->fallback))
            return true;
    return false;
}

static const char *folded(ImportContext *import, const JobKey *key, const char *value) {
    bool folds = key->caseless && field_type(&key->field) == KEY_TEXT;
    return folds ? import_format(import, "UPPER(%s)", value) : value;
}

/* The condition that `bound` has no time, and `value` lies on that day. It compares ISO texts,
 * since databases share no arithmetic on dates. */
static const char *is_on_day(ImportContext *import, const char *value, const char *bound) {
    return import_format(import, "SUBSTR(CAST(%s AS CHAR(32)), 1, 10) = TRIM(CAST(%s AS CHAR(32)))",
                         value, bound);
}

static const char *condition_of(const Job *job, const JobLookup *lookup, const JobKey *key,
                                const char *alias, const char *indent) {
    ImportContext *import = job->import;
    const char *own = folded(import, key, value_of(job, key->from));
    const char *start = folded(import, key, qualified(import, alias, key->field.name));
    if (key->converted)
        own = import_format(import, "CAST(%s AS NUMERIC)", own);
    if (!key->end.name && lookup->matches_empty)
        return import_format(import, "%s IS NOT DISTINCT FROM %s", own, start);
    if (!key->end.name)
        return import_format(import, "%s = %s", own, start);
    const char *end = folded(import, key, qualified(import, alias, key->end.name));
    const char *above =
        import_format(import, "%s %s %s", own, key->start_included ? ">=" : ">", start);
    const char *below = import_format(import, "%s %s %s", own, key->end_included ? "<=" : "<", end);
    if (field_type(&key->field) == KEY_DATE && !key->start_included)
        above = import_format(import, "(%s AND NOT (%s))", above, is_on_day(import, own, start));
    if (field_type(&key->field) == KEY_DATE && key->end_included)
        below = import_format(import, "%s OR %s", below, is_on_day(import, own, end));
    return import_format(import,
                         "%s IS NOT NULL\n%sAND (%s IS NULL OR %s)\n%sAND (%s IS NULL OR %s)", own,
                         indent, start, above, indent, end, below);
}

/* The column may have any type, so it is made text first. An empty one is in no order. */
static const char *filter_of(ImportContext *import, const char *alias,
                             const Comparison *comparison) {
    const char *column = qualified(import, alias, comparison->column.text);
    const char *value = import_copy(import, comparison->value), *sign = comparison->relation->sign;
    if (comparison_is_equality(comparison))
        return import_format(import, *value ? "%s = %s" : "COALESCE(%s, '') = %s", column,
                             sql_text(import, value));
    const char *cell = import_format(import, "NULLIF(TRIM(CAST(%s AS VARCHAR(4000))), '')", column);
    if (comparison->type == KEY_NUMBER) {
        cell = import_format(import, "CAST(%s AS NUMERIC)", cell);
    } else if (comparison->type == KEY_DATE) {
        cell = import_format(import, "SUBSTR(REPLACE(%s, ' ', 'T'), 1, %zu)", cell, strlen(value));
        value = import_format(import, "REPLACE(%s, ' ', 'T')", sql_text(import, value));
    } else {
        value = sql_text(import, value);
    }
    if (comparison_is_ordered(comparison))
        return import_format(import, "%s %s %s", cell, sign, value);
    return comparison->value.size
               ? import_format(import, "(%s IS NULL OR %s <> %s)", cell, cell, value)
               : import_format(import, "%s IS NOT NULL", cell);
}

static void note_filter(ImportContext *import, const Comparison *comparison) {
    if (comparison_is_equality(comparison))
        return;
    if (comparison->type == KEY_NUMBER)
        NOTE(import, comparison->column.place,
             "the SQL holds only if each '%s' is a number or empty", comparison->column.text);
    else if (comparison->type == KEY_DATE)
        NOTE(import, comparison->column.place,
             "the SQL compares '%s' as ISO text, so it ignores offsets, and any digits past those "
             "of where's value",
             comparison->column.text);
}

/* What a row of the table `alias` must pass to match. Each line but the first has `indent`. */
static const char *conditions_of(const Job *job, const JobLookup *lookup, const char *alias,
                                 const char *indent) {
    ImportContext *import = job->import;
    const char *text = condition_of(job, lookup, lookup->keys.items, alias, indent);
    for (size_t i = 1; i < lookup->keys.count; i++)
        text = import_format(import, "%s\n%sAND %s", text, indent,
                             condition_of(job, lookup, &lookup->keys.items[i], alias, indent));
    FOR_EACH (comparison, lookup->conditions)
        text = import_format(import, "%s\n%sAND %s", text, indent,
                             filter_of(import, alias, *comparison));
    return text;
}

/* What another row must pass to match as the joined row does. Where that is to have the same texts,
 * the record is left out of it, so that a database can choose each key's row once for all. */
static const char *rival_conditions(const Job *job, const JobLookup *lookup) {
    ImportContext *import = job->import;
    bool is_plain = lookup->conditions.count == 0;
    FOR_EACH (key, lookup->keys)
        is_plain &= !key->end.name && field_type(&key->field) == KEY_TEXT;
    if (!is_plain)
        return conditions_of(job, lookup, OTHER, "    ");
    Buffer *out = import_buffer(import);
    FOR_EACH (key, lookup->keys)
        buffer_format(out, "%s%s %s %s", key == lookup->keys.items ? "" : "\n    AND ",
                      folded(import, key, qualified(import, OTHER, key->field.name)),
                      lookup->matches_empty ? "IS NOT DISTINCT FROM" : "=",
                      folded(import, key, sql_column(import, lookup->number, key->field.name)));
    return import_text(import, out);
}

/* Leaves out a row if another that matches comes before it or, under `last`, after it. Under
 * `fail`, that row must also have the same values, so that rows which differ stay to be seen. */
static void add_choice(const Job *job, const JobLookup *lookup, Buffer *out) {
    ImportContext *import = job->import;
    buffer_format(out,
                  "  AND NOT EXISTS (SELECT 1 FROM %s AS " OTHER "\n"
                  "    WHERE %s\n"
                  "    AND " OTHER "." ORDER_COLUMN " %s %s",
                  rows_of(import, lookup), rival_conditions(job, lookup),
                  lookup->on_multiple == MULTIPLE_LAST ? ">" : "<",
                  sql_column(import, lookup->number, ORDER_COLUMN));
    FOR_EACH (column, job->stream.columns)
        if (lookup->on_multiple == MULTIPLE_FAIL && (*column)->table == lookup->number)
            buffer_format(out, "\n    AND %s IS NOT DISTINCT FROM %s",
                          qualified(import, OTHER, (*column)->field.name),
                          sql_column(import, lookup->number, (*column)->field.name));
    buffer_add_text(out, ")\n");
}

static void add_join(const Job *job, const JobLookup *lookup, Buffer *out) {
    ImportContext *import = job->import;
    const char *table = rows_of(import, lookup), *alias = alias_of(import, lookup->number);
    if (!non_null_column(lookup) && has_defaults(job, lookup))
        table = import_format(import, "(SELECT t.*, 1 AS _matched FROM %s AS t)", table);
    buffer_format(out, "%s JOIN %s AS %s\n  ON %s\n",
                  lookup->on_miss == MISS_KEEP ? "LEFT" : "INNER", table, alias,
                  conditions_of(job, lookup, alias, "  "));
    if (needs_order(lookup))
        add_choice(job, lookup, out);
    FOR_EACH (comparison, lookup->conditions)
        note_filter(import, *comparison);
}

static void check_expressible(const Job *job) {
    FOR_EACH (lookup, job->lookups)
        if ((*lookup)->not_sql)
            REFUSE(job->import, (*lookup)->place, "SQL cannot express '%s', because of %s",
                   (*lookup)->name, (*lookup)->not_sql);
}

/* A distinct name for each column of the job's stream. */
static Names result_names(const Job *job) {
    Names names = {0};
    FOR_EACH (column, job->stream.columns)
        unique_name(job->import, &names, (*column)->name, (*column)->table, true);
    return names;
}

/* Whether a `table.*` in the select list already gives the column. */
static bool is_under_star(const Job *job, const JobColumn *column) {
    if (column->table == UNKNOWN_TABLE || !same(column->name, column->field.name))
        return false;
    return column->table == MAIN ? job->stream.open
                                 : job->lookups.items[column->table - 1]->takes_all;
}

static Names select_list(const Job *job) {
    ImportContext *import = job->import;
    Names names = result_names(job), items = {0};
    if (job->stream.open)
        ADD(import, items, "a.*");
    for (size_t i = 0; i < names.count; i++) {
        const JobColumn *column = job->stream.columns.items[i];
        const char *value = value_of(job, column);
        if (!same(names.items[i], column->field.name) || filled(column->fallback) || *value == '(')
            value = import_format(import, "%s AS %s", value, sql_name(import, names.items[i]));
        if (!is_under_star(job, column))
            ADD(import, items, value);
    }
    FOR_EACH (lookup, job->lookups)
        if ((*lookup)->takes_all)
            ADD(import, items, import_format(import, "%s.*", alias_of(import, (*lookup)->number)));
    if (items.count == 0)
        REFUSE(import, VECTOR_LAST(job->lookups)->place,
               "the job has no column that SQL can select");
    return items;
}

static const char *build_select(const Job *job) {
    ImportContext *import = job->import;
    check_expressible(job);
    Buffer *out = import_buffer(import);
    Names items = select_list(job);
    FOR_EACH (lookup, job->lookups)
        if (needs_order(*lookup))
            buffer_format(
                out, "%s %s AS (SELECT t.*, ROW_NUMBER() OVER () AS " ORDER_COLUMN " FROM %s AS t)",
                out->size ? ",\n " : "WITH", rows_of(import, *lookup),
                table_name(import, &(*lookup)->feed));
    buffer_add_text(out, out->size ? "\n" : "");
    for (size_t i = 0; i < items.count; i++)
        buffer_format(out, "%s\n  %s", i ? "," : "SELECT", items.items[i]);
    const char *from = import->request->from ? sql_name(import, import->request->from)
                                             : table_name(import, &job->input);
    buffer_format(out, "\nFROM %s%s\n", from, same(from, "a") ? "" : " AS a");
    FOR_EACH (lookup, job->lookups)
        add_join(job, *lookup, out);
    return import_text(import, out);
}

/* Each unsettled line makes the statement invalid, until the user has deleted it. */
const char *select_write(Job *job) {
    ImportContext *import = job->import;
    const char *select = build_select(job);
    Buffer *out = import_buffer(import);
    FOR_EACH (lookup, job->lookups)
        FOR_EACH (text, (*lookup)->unsettled)
            buffer_format(out, "UNSETTLED %s\n", sql_text(import, *text));
    buffer_add_text(out, select);
    return import_text(import, out);
}

static void add_json_string(Buffer *out, const char *text) {
    json_t *string = json_string_nocheck(text);
    char *quoted = string ? json_dumps(string, JSON_ENCODE_ANY) : NULL;
    out->failed |= !quoted;
    buffer_add_text(out, or_else(quoted, ""));
    free(quoted);
    json_decref(string);
}

const char *select_write_schema(Job *job) {
    ImportContext *import = job->import;
    build_select(job);
    bool open = job->stream.open;
    FOR_EACH (lookup, job->lookups)
        open |= (*lookup)->takes_all;
    if (open)
        refuse_unknown(job, "an output schema lists every column");
    Buffer *out = import_buffer(import);
    Names names = result_names(job);
    for (size_t i = 0; i < names.count; i++) {
        buffer_add_text(out, i ? ",\n  {\"name\": " : "[\n  {\"name\": ");
        add_json_string(out, names.items[i]);
        buffer_add_text(out, ", \"type\": ");
        add_json_string(out, or_else(job->stream.columns.items[i]->field.type, "string"));
        buffer_add_byte(out, '}');
    }
    buffer_add_text(out, "\n]\n");
    return import_text(import, out);
}
