/* Reads a configuration into a Job, so that it can be written as SQL joins. A key's column is named
 * after the node that holds the key. */
#include "base/name.h"
#include "base/text.h"
#include "config/index_type.h"
#include "import/feed_schema.h"
#include "import/readers.h"
#include "table/comparison.h"
#include "xpath/parse.h"

/* The node that a path ends at. */
typedef struct {
    const char *name; /* NULL if it has no one name */
    bool is_attribute;
    bool plain; /* nothing on the way picks some rows and leaves others */
} Ending;

static const Expr *parse(ImportContext *import, const LookupSpec *spec, Setting path) {
    const Expr *expr = xpath_parse(&import->memory, path, &spec->namespaces, import->error);
    if (!expr)
        import_stop(import);
    return expr;
}

/* The `country` of Solr's field[@name='country']; NULL for any other predicates. */
static const char *named_by_predicate(ImportContext *import, const Expr *predicate) {
    if (predicate->next || predicate->kind != EXPR_EQUALITY)
        return NULL;
    const Expr *left = predicate->operands, *right = left->next;
    bool fits = left->kind == EXPR_PATH && !left->operands && left->steps && !left->steps->next &&
                left->steps->axis == AXIS_ATTRIBUTE && slice_is(left->steps->name, "name") &&
                right->kind == EXPR_LITERAL && !right->next && same(right->joiner, "=");
    return fits ? import_copy(import, right->text) : NULL;
}

static Ending follow(ImportContext *import, Ending ending, const Expr *path) {
    ending.plain &= path->kind == EXPR_PATH && !path->operands;
    for (const Step *step = ending.plain ? path->steps : NULL; step; step = step->next) {
        if (step_is_dot(step) || step->test == TEST_OTHER)
            continue;
        ending.name = step->test == TEST_NAME ? import_copy(import, name_local(step->name)) : NULL;
        ending.is_attribute = step->axis == AXIS_ATTRIBUTE;
        if (step->predicates) {
            ending.name = step->next ? NULL : named_by_predicate(import, step->predicates);
            ending.plain &= ending.name != NULL;
        }
    }
    return ending;
}

static JobColumn *column_at(Job *job, Ending ending) {
    JobColumn *own = NULL;
    FOR_EACH (each, job->stream.columns) {
        JobColumn *column = *each;
        if (column->table != MAIN && same(column->name, ending.name) &&
            column->is_element != ending.is_attribute)
            return column;
        own = column->table == MAIN && same_caseless(column->name, ending.name) ? column : own;
    }
    if (own)
        return own;
    own = job_new_column(job, MAIN, (Field){.name = ending.name});
    if (job->stream.open) {
        /* In front, so that a looked-up column of the same name is the one that gets a suffix. */
        ADD(job->import, job->stream.columns, own);
        JobColumn **columns = job->stream.columns.items;
        memmove(columns + 1, columns, (job->stream.columns.count - 1) * sizeof(JobColumn *));
        *columns = own;
    }
    return own;
}

static const char *find_obstacle(ImportContext *import, const LookupSpec *spec) {
    FOR_EACH (key, spec->keys) {
        if (key->type.value == KEY_URL)
            return "a key of type url";
        if (key->locale.text || key->document_locale.text)
            return "a key's locale";
        if (key->document_format.text)
            return "a key's date format";
        if (key->pattern.text || key->table_pattern.text)
            return "a key's pattern";
        if (key->start.text && !key->end.text)
            return "a rangeKey with no end";
    }
    FOR_EACH (rename, spec->renames)
        for (const Pair *earlier = spec->renames.items; earlier < rename; earlier++)
            if (same(earlier->value, rename->value))
                return import_format(import, "several columns mapped to '%s'", rename->value);
    if (spec->has_templates)
        return spec->fragment.nodes ? "its fragment" : "a column's template";
    if (spec->match != &exact_index)
        return import_format(import, "match %s", spec->match->word);
    if (spec->on_hit.value != MISS_KEEP)
        return import_format(import, "onHit %s", on_miss_words[spec->on_hit.value]);
    /* In SQL a record with no key is a row with a NULL, which only an inner join leaves out. */
    if (spec->on_no_key.given &&
        (spec->on_no_key.value == MISS_KEEP) != (spec->on_miss.value == MISS_KEEP))
        return import_format(import, "onNoKey %s with onMiss %s",
                             on_miss_words[spec->on_no_key.value],
                             on_miss_words[spec->on_miss.value]);
    if (spec->remove_marks.value)
        return "removeDiacriticalMarks";
    return spec->source.sql.parameters ? "its query for each key" : NULL;
}

static bool needs_header(const LookupSpec *spec) {
    FOR_EACH (key, spec->keys)
        if (same(key->column.text, "column0"))
            return true;
    return spec_takes_all_columns(spec) ||
           (!spec->keys.items->column.text && !spec->keys.items->start.text);
}

static Field field_of(Job *job, const JobLookup *lookup, Setting label) {
    Fields fields = lookup->feed.fields;
    if (fields.count &&
        (!label.text || (same(label.text, "column0") && !fields_find(fields, label.text))))
        return fields.items[0];
    return feed_field(job->import, &lookup->feed, or_else(label.text, "column1"), label.place);
}

static void add_keys(Job *job, JobLookup *lookup, const LookupSpec *spec, const Expr *target) {
    static const char *const types[] = {
        [KEY_TEXT] = "string", [KEY_NUMBER] = "number", [KEY_DATE] = "date"};
    ImportContext *import = job->import;
    FOR_EACH (part, spec->keys) {
        const Expr *from = parse(import, spec, part->from);
        Ending ending = follow(import, follow(import, (Ending){.plain = true}, target), from);
        if (xpath_variables(from))
            REFUSE(import, spec->place, "SQL cannot express '%s', because of $url or $path",
                   spec->name);
        if (!ending.plain || !ending.name)
            REFUSE(import, spec->place,
                   "SQL cannot express '%s', because its XPaths are not plain paths to named nodes",
                   spec->name);
        Field field = field_of(job, lookup, part->start.text ? part->start : part->column);
        field.type = types[part->type.value];
        JobKey *key = job_add_key(job, lookup, column_at(job, ending), field);
        if (key->from->is_element && job->lookups.items[key->from->table - 1]->value_separator)
            REFUSE(import, spec->place,
                   "SQL cannot express '%s', because its key may be several elements", spec->name);
        if (part->end.text)
            key->end = field_of(job, lookup, part->end);
        key->start_included = part->start_included.value;
        key->end_included = part->end_included.value;
        key->caseless = part->ignore_case.value;
        key->converted =
            part->type.value == KEY_NUMBER && field_type(&key->from->field) != KEY_NUMBER;
    }
}

static JobColumn *implied_column(Job *job, const JobLookup *lookup, Setting label) {
    Field field = field_of(job, lookup, label);
    FOR_EACH (column, job->stream.columns)
        if (same((*column)->field.name, field.name))
            return *column;
    REFUSE(job->import, label.place, "valueMap lists '%s', which is not among the columns written",
           label.text);
}

static void add_values(Job *job, JobLookup *lookup, const LookupSpec *spec) {
    JobStream before = job->stream;
    job->stream = (JobStream){0};
    if (spec_takes_all_columns(spec))
        job_add_values(job, lookup);
    FOR_EACH (wanted, spec->columns) {
        if (spec_takes_all_columns(spec)) {
            implied_column(job, lookup, wanted->label)->fallback = wanted->fallback.text;
            continue;
        }
        JobColumn *column =
            job_new_column(job, lookup->number, field_of(job, lookup, wanted->label));
        column->name = wanted->label.text;
        column->fallback = wanted->fallback.text;
        ADD(job->import, job->stream.columns, column);
    }
    FOR_EACH (column, job->stream.columns) {
        size_t count = before.columns.count;
        FOR_EACH (rename, spec->renames)
            if (same_caseless(rename->name, (*column)->name))
                ADD(job->import, before.columns, job_renamed(job, *column, rename->value));
        if (before.columns.count == count)
            ADD(job->import, before.columns, *column);
        for (; count < before.columns.count; count++)
            before.columns.items[count]->is_element = spec->write.form.value != WRITE_ATTRIBUTES;
    }
    job->stream = before;
}

static void add_conditions(ImportContext *import, JobLookup *lookup, const LookupSpec *spec) {
    Fields fields = lookup->feed.fields;
    Slice *labels = import_alloc(import, (fields.count + 1) * sizeof *labels);
    for (size_t i = 0; i < fields.count; i++)
        labels[i] = slice_of(fields.items[i].name);
    Header header = {.labels = labels, .count = fields.count, .advice = ""};
    FOR_EACH (condition, spec->conditions) {
        Comparison *comparison = import_alloc(import, sizeof *comparison);
        if (!comparison_read(comparison, condition, fields.count ? &header : NULL, &import->memory,
                             import->error))
            import_stop(import);
        if (spec->trim.value)
            comparison->value = text_trim(comparison->value);
        ADD(import, lookup->conditions, comparison);
    }
}

static void add_join(Job *job, const LookupSpec *spec, const Expr *target) {
    ImportContext *import = job->import;
    const char *obstacle = find_obstacle(import, spec);
    if (obstacle)
        REFUSE(import, spec->place, "SQL cannot express '%s', because of %s", spec->name, obstacle);
    JobLookup *lookup = job_add_lookup(job, spec->name, spec->place, (Feed){.name = spec->name});
    if (lookup->feed.fields.count == 0 && needs_header(spec)) {
        if (!spec->source.type)
            REFUSE(import, spec->place,
                   "'%s' has only a table file; give its columns with --schema", spec->name);
        lookup->feed.fields = schema_of_source(import, &spec->source);
    }
    lookup->on_miss = (OnMiss)spec->on_miss.value;
    lookup->on_multiple = (OnMultiple)spec->on_multiple.value;
    lookup->matches_empty = spec->match_empty.value;
    const char *separator = spec->value_separator.text ? spec->value_separator.text : ";";
    if (lookup->on_multiple == MULTIPLE_ALL && !spec->repeats_records)
        lookup->value_separator = separator;
    add_conditions(import, lookup, spec);
    add_keys(job, lookup, spec, target);
    add_values(job, lookup, spec);
}

void joins_read(Job *job, const Config *config) {
    ImportContext *import = job->import;
    if (config->lookups.count == 0)
        REFUSE(import, NOWHERE, "the configuration has no lookup that is enabled");
    job_use_input(job, (Feed){.name = or_else(import->request->from, "a")});
    FOR_EACH (spec, config->lookups)
        FOR_EACH (path, spec->targets) {
            const Expr *targets = parse(import, spec, *path);
            FOR_BRANCHES (target, targets)
                add_join(job, spec, target);
        }
}
