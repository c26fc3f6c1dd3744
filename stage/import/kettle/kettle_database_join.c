/* Reads a Database Join step, which runs the user's query for each row. */
#include "base/text.h"
#include "config/sql_text.h"
#include "import/kettle/kettle.h"
#include "import/variables.h"

static const char *find_obstacle(ImportContext *import, xmlNode *step) {
    const char *query = kettle_text(import, step, "sql");
    size_t given = 0, wanted = sql_count_parameters(query);
    FOR_NAMED (field, xml_find(step, "parameter"), "field")
        given++;
    if (text_trim(slice_of(query)).size == 0)
        return "has no query";
    if (strstr(query, "?{"))
        return "has parameters with names";
    return given == wanted ? NULL
                           : import_format(import, "gives %zu parameters to a query that takes %zu",
                                           given, wanted);
}

/* The query's words, quoted texts and symbols. */
static Names tokens_of(ImportContext *import, const char *query) {
    Names tokens = {0};
    Slice rest = slice_of(query);
    for (Slice token; (token = sql_next_token(&rest, SYNTAX_COMMON)).size;)
        ADD(import, tokens, import_copy(import, token));
    return tokens;
}

static bool has_token(Names tokens, const char *words) {
    FOR_EACH (token, tokens)
        if (is_one_of(*token, words))
            return true;
    return false;
}

/* The label of the select list's item from `start` to `end`; NULL if the database makes it up. */
static const char *label_of(ImportContext *import, const char **start, const char **end) {
    if (end == start || (end - start > 1 && !is_one_of(end[-2], ". AS DISTINCT")))
        return NULL;
    const char *last = end[-1];
    bool is_column = end - start == 1 || is_one_of(end[-2], "AS DISTINCT");
    if (!is_column && end - start > 3 && !is_one_of(*start, "DISTINCT"))
        return NULL;
    if (strchr("\"`", *last) && strlen(last) > 2)
        return import_copy(import, (Slice){last + 1, strlen(last) - 2});
    return (*last | 0x20) >= 'a' && (*last | 0x20) <= 'z' ? last : NULL;
}

/* The query's columns; none unless its text names them all, and each once. */
static Fields result_fields(ImportContext *import, Names tokens) {
    Fields fields = {0};
    if (tokens.count == 0 || !is_one_of(tokens.items[0], "SELECT"))
        return fields;
    const char **start = tokens.items + 1, **end = tokens.items + tokens.count;
    size_t depth = 0;
    for (const char **at = start;; at++) {
        bool is_last = at == end || (depth == 0 && is_one_of(*at, "FROM ;"));
        if (!is_last && (depth || !same(*at, ","))) {
            depth += same(*at, "(");
            depth -= depth && same(*at, ")");
            continue;
        }
        const char *label = label_of(import, start, at);
        if (!label || fields_find(fields, label))
            return (Fields){0};
        ADD(import, fields, (Field){.name = label});
        if (is_last)
            return fields;
        start = at + 1;
    }
}

/* The tool binds an empty key as NULL, while here such a key is a miss without a query. */
static bool may_answer_null(Names tokens) {
    bool after_from = false;
    for (size_t i = 0; i < tokens.count; i++) {
        after_from |= is_one_of(tokens.items[i], "FROM");
        if (same(tokens.items[i], "?") &&
            (!after_from || (i + 1 < tokens.count && is_one_of(tokens.items[i + 1], "IS"))))
            return true;
    }
    return has_token(tokens, "OR UNION COALESCE NVL IFNULL ISNULL") ||
           (has_token(tokens, "COUNT SUM MIN MAX AVG") && !has_token(tokens, "GROUP"));
}

static const char *without_semicolon(ImportContext *import, const char *query) {
    Slice text = text_trim(slice_of(query));
    return import_copy(import, slice_head(text, text.size - (slice_end(text)[-1] == ';')));
}

static const char *with_row_limit(Job *job, JobLookup *lookup, xmlNode *step, const char *query) {
    ImportContext *import = job->import;
    size_t limit = kettle_count(import, step, "rowlimit", 0);
    const char *type = kettle_database_type(import, step);
    lookup->on_multiple = limit == 1 ? MULTIPLE_FIRST : MULTIPLE_ALL;
    if (limit <= 1)
        return query;
    if (starts(type, "MSSQL") || has_token(tokens_of(import, query), "LIMIT FETCH TOP")) {
        job_unsettle(job, lookup, "'%s' takes at most %zu rows for a key; say so in the query",
                     lookup->name, limit);
        return query;
    }
    if (is_one_of(type, "ORACLE DB2"))
        return import_format(import, "%s\nFETCH FIRST %zu ROWS ONLY", query, limit);
    return import_format(import, "%s\nLIMIT %zu", query, limit);
}

static void add_parameters(Job *job, JobLookup *lookup, xmlNode *step) {
    ImportContext *import = job->import;
    FOR_NAMED (node, xml_find(step, "parameter"), "field") {
        const char *name = kettle_required(import, node, "name");
        /* The tool binds the stream's type, which the step's own setting usually repeats. */
        const char *type =
            or_else(job_column(job, name)->field.type, type_named(xml_text(import, node, "type")));
        kettle_add_key(
            job, lookup, name,
            (Field){import_format(import, "parameter_%zu", lookup->keys.count + 1), .type = type});
    }
}

static void add_join(Job *job, const FlowStep *step) {
    ImportContext *import = job->import;
    xmlNode *node = step->source;
    const char *query =
        without_semicolon(import, kettle_flag(import, node, "replace_vars")
                                      ? kettle_template(import, node, "sql")
                                      : template_quote(import, kettle_text(import, node, "sql")));
    Names tokens = tokens_of(import, query);
    JobLookup *lookup = job_add_lookup(job, step->name, step->place,
                                       (Feed){step->name, .fields = result_fields(import, tokens)});
    lookup->on_miss = kettle_flag(import, node, "outer_join") ? MISS_KEEP : MISS_DROP;
    query = with_row_limit(job, lookup, node, query);
    add_parameters(job, lookup, node);
    if (lookup->keys.count == 0)
        query = import_format(import, "SELECT %s, q.* FROM (\n%s\n) q",
                              job_join_every_row(job, lookup), query);
    else if (may_answer_null(tokens))
        job_unsettle(job, lookup,
                     "the query of '%s' may give rows for an empty key, which here is a miss; "
                     "check that no key is empty",
                     step->name);
    lookup->not_sql = "its query for each key";
    kettle_use_query(job, &lookup->feed, node, query);
    lookup->takes_all = lookup->feed.fields.count == 0;
    job->stream.open |= lookup->takes_all;
    FOR_EACH (field, lookup->feed.fields)
        kettle_add_column(job, lookup, *field, field->name);
}

const KettleLookupKind kettle_database_join = {"DBJoin", find_obstacle, add_join};
