#include "import/clover/transform.h"

#include "base/text.h"
#include "import/clover/clover_feed.h"
#include "import/clover/clover_table.h"
#include "import/clover/execution.h"
#include "import/feed_schema.h"
#include "import/job_files.h"

#define REFORMATS "REFORMAT MAP"

typedef struct {
    const Graph *graph;
    const FlowStep *step;
    Job *job;
    ImportContext *import;
    InputRecords records;
    size_t port_count;
    VECTOR(JobLookup *) lookups; /* for each record; NULL for the main input's */
    Fields input, output;        /* none if they are not known */
} Reader;

static Reader reader_open(const Graph *graph, const FlowStep *step) {
    Reader reader = {graph, step, graph->project.job, graph->project.import, .port_count = 1};
    ADD(reader.import, reader.records, (InputRecord){0});
    ADD(reader.import, reader.lookups, NULL);
    return reader;
}

static void read_metadata(Reader *reader) {
    const Graph *graph = reader->graph;
    xmlNode *input = graph_record(graph, graph_input(graph, reader->step, 0));
    reader->records.items[MAIN].name = xml_attribute(reader->import, input, "name");
    reader->input = clover_fields(&graph->project, input);
    reader->output =
        clover_fields(&graph->project, graph_record(graph, graph_output(graph, reader->step, 0)));
}

static Execution run(Reader *reader, size_t missing) {
    return execution_run(reader->import, &component_of(reader->step)->code, &reader->records,
                         reader->port_count, missing);
}

/* Java may name a field by its index, as #N. */
static const char *field_name(Fields fields, const char *name) {
    size_t index;
    return *name == '#' && text_to_count(slice_of(name + 1), &index) && index < fields.count
               ? fields.items[index].name
               : name;
}

static Fields fields_of(const Reader *reader, size_t record) {
    return record == MAIN ? reader->input : reader->lookups.items[record]->feed.fields;
}

static NamedValue *find_binding(const NamedValues *bindings, const char *name) {
    FOR_EACH (binding, *bindings)
        if (same(binding->name, name))
            return binding;
    return NULL;
}

static void bind(const Reader *reader, NamedValues *bindings, const char *name, CodeValue value) {
    NamedValue *earlier = find_binding(bindings, name);
    if (earlier)
        earlier->value = value;
    else
        ADD(reader->import, *bindings, (NamedValue){name, value});
}

static bool repeats_a_key(const JobLookup *lookup, const char *name) {
    FOR_EACH (key, lookup->keys)
        if (!key->end.name && same(key->field.name, name) && same(key->from->name, name))
            return true;
    return false;
}

static void bind_record(const Reader *reader, NamedValues *bindings, size_t record,
                        size_t missing) {
    Names names = {0};
    Fields fields = record == MAIN ? (Fields){0} : fields_of(reader, record);
    FOR_EACH (field, fields)
        ADD(reader->import, names, field->name);
    for (size_t i = 0; record == MAIN && i < reader->job->stream.columns.count; i++)
        ADD(reader->import, names, reader->job->stream.columns.items[i]->name);
    FOR_EACH (name, names) {
        CodeValue value = {VALUE_FIELD, record, .text = *name};
        if (record != MAIN && repeats_a_key(reader->lookups.items[record], *name))
            value.record = MAIN;
        else if (record != MAIN && record == missing)
            value = (CodeValue){.kind = VALUE_NULL};
        if (reader->output.count == 0 || fields_find(reader->output, *name))
            bind(reader, bindings, *name, value);
    }
}

/* The last value of each field of the output, with names in place of stars and indexes. */
static NamedValues list_output(const Reader *reader, const Execution *outcome) {
    NamedValues bindings = {0};
    FOR_EACH (binding, outcome->output) {
        CodeValue value = binding->value;
        if (value.kind == VALUE_FIELD)
            value.text = field_name(fields_of(reader, value.record), value.text);
        if (value.kind == VALUE_RECORD)
            bind_record(reader, &bindings, value.record, outcome->interpreter.missing);
        else
            bind(reader, &bindings, field_name(reader->output, binding->name), value);
    }
    return bindings;
}

static JobLookup *first_lookup(const Reader *reader) {
    return reader->lookups.items[1];
}

static bool check_automatic(Job *job, JobLookup *lookup, const Field *field) {
    if (clover_is_automatic(&lookup->feed, field))
        job_unsettle(job, lookup, "the auto-filled field '%s' is not carried over", field->name);
    return clover_is_automatic(&lookup->feed, field);
}

/* NULL unless the value is a field that a document or a table has. */
static JobColumn *column_of(const Reader *reader, CodeValue value) {
    if (value.kind != VALUE_FIELD || value.record >= reader->lookups.count)
        return NULL;
    const char *name = field_name(fields_of(reader, value.record), value.text);
    if (*name == '#')
        return NULL;
    if (value.record == MAIN)
        return job_column(reader->job, name);
    JobLookup *lookup = reader->lookups.items[value.record];
    Field field = feed_field(reader->import, &lookup->feed, name, reader->step->place);
    if (value.has_default && !schema_lacks_cells(reader->job, &lookup->feed, &field, CELLS_EMPTY))
        job_unsettle(reader->job, lookup,
                     "nvl gives '%s' its default on a miss, as here, but also for an empty cell; "
                     "fill such cells",
                     name);
    else if (value.has_default)
        NOTE(reader->import, lookup->place,
             "nvl also gives '%s' its default for an empty cell; the table has no such cell now",
             name);
    return check_automatic(reader->job, lookup, &field)
               ? NULL
               : job_new_column(reader->job, lookup->number, field);
}

/* A call takes one row. Which of several ranges comes first cannot be said here, so that fails. */
static void add_call(Reader *reader, size_t index, Names *taken) {
    const InputRecord *call = &reader->records.items[index];
    const FlowStep *step = reader->step;
    CloverTable table = table_find(reader->graph, call->name, step->place);
    KeyArguments arguments = {0};
    bool known = call->keys.count > 0;
    FOR_EACH (key, call->keys) {
        ADD(reader->import, arguments, (KeyArgument){.column = column_of(reader, *key)});
        known &= VECTOR_LAST(arguments).column != NULL;
    }
    const char *name = reader->records.count == 2
                           ? step->name
                           : import_format(reader->import, "%s.%s", step->name, call->name);
    JobLookup *lookup = table_add_lookup(reader->graph, &table,
                                         unique_name(reader->import, taken, name, index, false),
                                         step->place, arguments);
    if (lookup->on_multiple == MULTIPLE_ALL)
        lookup->on_multiple = lookup->keys.items->end.name ? MULTIPLE_FAIL : MULTIPLE_FIRST;
    if (!known)
        job_unsettle(reader->job, lookup,
                     "the key for which '%s' asks '%s' is not a plain field; set its path in from",
                     step->name, call->name);
    ADD(reader->import, reader->lookups, lookup);
}

/* errorActions is a list of CODE=ACTION, where the code MIN_INT, or none, stands for the rest. */
static bool continues_after(const Reader *reader, long returned) {
    Names actions = project_list(&reader->graph->project, &component_of(reader->step)->settings,
                                 "errorActions");
    bool continues = false;
    FOR_EACH (action, actions) {
        Names sides = import_split(reader->import, *action, "=");
        if (sides.count == 2 && strtol(sides.items[0], NULL, 10) == returned)
            return is_one_of(sides.items[1], "CONTINUE");
        if (sides.count == 1 || (sides.count == 2 && same(sides.items[0], "MIN_INT")))
            continues = is_one_of(VECTOR_LAST(sides), "CONTINUE");
    }
    return continues;
}

static OnMiss policy_of(const Reader *reader, const Execution *outcome) {
    if (outcome->raised)
        return MISS_FAIL;
    if (outcome->returned < RETURN_OK)
        return outcome->returned == RETURN_SKIP || continues_after(reader, outcome->returned)
                   ? MISS_DROP
                   : MISS_FAIL;
    /* A join writes to port 0, whatever port its transform returns. */
    return outcome->returned == RETURN_OK || reader->port_count > 1 ? MISS_KEEP : MISS_REJECT;
}

static void doubt(const Reader *reader, JobLookup *lookup, const char *what) {
    job_unsettle(reader->job, lookup,
                 "the transform of '%s' is more than plain mappings; this is not carried over: %s",
                 reader->step->name, what);
}

static bool is_called(const Execution *outcome, size_t record) {
    FOR_EACH (called, outcome->interpreter.called)
        if (*called == record)
            return true;
    return false;
}

/* Gives each column of the record's lookup the constant that takes its place on a miss. */
static void read_defaults(const Reader *reader, size_t record, const NamedValues *on_hit,
                          const NamedValues *on_miss, JobStream *result) {
    JobLookup *lookup = reader->lookups.items[record];
    Names differing = {0};
    FOR_EACH (hit, *on_hit) {
        const NamedValue *miss = find_binding(on_miss, hit->name);
        CodeValue value = miss ? miss->value : (CodeValue){.kind = VALUE_NULL};
        bool is_field = hit->value.kind == VALUE_FIELD;
        JobColumn *column = stream_find(result, hit->name);
        if (is_field && hit->value.record == record && value.kind == VALUE_CONSTANT && column)
            column->fallback = value.text;
        else if (is_field && !values_equal(hit->value, value) &&
                 !(value.kind == VALUE_NULL &&
                   (hit->value.record == record || hit->value.record == MAIN)))
            ADD(reader->import, differing, hit->name);
    }
    FOR_EACH (miss, *on_miss) {
        const NamedValue *hit = find_binding(on_hit, miss->name);
        if (miss->value.kind != VALUE_NULL && (!hit || hit->value.kind == VALUE_NULL))
            ADD(reader->import, differing, miss->name);
    }
    if (differing.count)
        doubt(reader, lookup,
              import_format(reader->import, "what a miss does to %s",
                            import_list(reader->import, differing)));
}

static void read_miss(const Reader *reader, size_t record, const Execution *hit,
                      const Execution *miss, const NamedValues *on_hit, JobStream *result) {
    JobLookup *lookup = reader->lookups.items[record];
    bool is_port = record < reader->port_count;
    if (is_port && lookup->on_miss != MISS_KEEP)
        return;
    if (!is_port && !is_called(hit, record)) {
        doubt(reader, lookup, "when it asks the table, and what a miss does");
        return;
    }
    lookup->on_miss = policy_of(reader, miss);
    if (lookup->on_miss == MISS_KEEP || miss->is_conditional)
        FOR_EACH (statement, miss->doubts)
            if (!names_have(hit->doubts, *statement))
                doubt(reader, lookup, *statement);
    if (lookup->on_miss != MISS_KEEP)
        return;
    NamedValues on_miss = list_output(reader, miss);
    read_defaults(reader, record, on_hit, &on_miss, result);
    for (size_t later = larger(record + 1, reader->port_count); later < reader->records.count;
         later++)
        if (is_called(hit, later) && !is_called(miss, later))
            doubt(
                reader, reader->lookups.items[later],
                import_format(reader->import, "that it is not asked if '%s' misses", lookup->name));
}

static JobStream map_output(const Reader *reader, const Execution *hit, const NamedValues *on_hit) {
    JobStream result = {0};
    FOR_EACH (statement, hit->doubts)
        doubt(reader, first_lookup(reader), *statement);
    if (policy_of(reader, hit) != MISS_KEEP)
        doubt(reader, first_lookup(reader), "that a record whose key is found leaves the stream");
    FOR_EACH (binding, hit->output) {
        size_t record = binding->value.record;
        if (binding->value.kind == VALUE_RECORD && record == MAIN)
            result.open |= reader->job->stream.open;
        else if (binding->value.kind == VALUE_RECORD)
            reader->lookups.items[record]->takes_all = fields_of(reader, record).count == 0;
    }
    FOR_EACH (binding, *on_hit) {
        JobColumn *column = *binding->name == '#' ? NULL : column_of(reader, binding->value);
        if (column)
            ADD(reader->import, result.columns, job_renamed(reader->job, column, binding->name));
        else if (binding->value.kind == VALUE_FIELD || binding->value.kind == VALUE_CONSTANT)
            doubt(reader, first_lookup(reader),
                  import_format(reader->import, "the value of '%s'", binding->name));
    }
    return result;
}

void transform_add_values(Job *job, JobLookup *lookup) {
    JobStream stream = job->stream;
    job->stream = (JobStream){0};
    job_add_values(job, lookup);
    FOR_EACH (column, job->stream.columns) {
        const JobColumn *mapped = stream_find(&stream, (*column)->name);
        if (!(mapped && mapped->table == lookup->number && same(mapped->name, (*column)->name)) &&
            !check_automatic(job, lookup, &(*column)->field))
            ADD(job->import, stream.columns, *column);
    }
    job->stream = stream;
}

static bool has_column(const JobStream *stream, const JobLookup *lookup) {
    FOR_EACH (column, stream->columns)
        if ((*column)->table == lookup->number)
            return true;
    return false;
}

static void read_mappings(Reader *reader, const Execution *hit, const Execution *misses) {
    NamedValues on_hit = list_output(reader, hit);
    JobStream result = map_output(reader, hit, &on_hit);
    for (size_t i = 1; i < reader->records.count; i++)
        read_miss(reader, i, hit, &misses[i], &on_hit, &result);
    reader->job->stream = result;
    for (size_t i = 1; i < reader->records.count; i++) {
        JobLookup *lookup = reader->lookups.items[i];
        if (component_of(reader->step)->code.is_java ||
            (hit->doubts.count && !has_column(&result, lookup)))
            transform_add_values(reader->job, lookup);
    }
}

/* Why no mapping can be read from the component; NULL if one can. */
static const char *find_obstacle(const Reader *reader) {
    const Component *component = component_of(reader->step);
    if (component->hides_code)
        return "is a compiled Java class, or in a file that is not there";
    if (reader->port_count == 1 && !graph_is(reader->step, REFORMATS))
        return import_format(reader->import, "belongs to a component of type %s", component->type);
    return NULL;
}

static void add_port(Reader *reader, const JoinedTable *joined) {
    InputRecord record = {.name = joined->record_name};
    FOR_EACH (key, joined->lookup->keys)
        if (!key->end.name && !joined->lookup->matches_empty)
            ADD(reader->import, record.filled, key->field.name);
    ADD(reader->import, reader->records, record);
    ADD(reader->import, reader->lookups, joined->lookup);
    reader->port_count++;
}

void transform_apply(const Graph *graph, const FlowStep *step, JoinedTables joined) {
    Reader reader = reader_open(graph, step);
    const Code *code = &component_of(step)->code;
    if (!code->is_whole)
        REFUSE(reader.import, step->place,
               "the code of '%s' is cut short: a string, a comment or a bracket is never closed",
               step->name);
    read_metadata(&reader);
    FOR_EACH (table, joined)
        add_port(&reader, table);
    Execution hit = run(&reader, 0);
    VECTOR(Execution) misses = {0};
    for (size_t i = 0; i < reader.records.count; i++)
        ADD(reader.import, misses, i ? run(&reader, i) : hit);
    Interpreter search = hit.interpreter;
    search.called.count = search.called.capacity = 0;
    expression_find_calls(&search, code->tokens);
    while (misses.count < reader.records.count)
        ADD(reader.import, misses, hit);
    Names taken = {0};
    for (size_t i = reader.port_count; i < reader.records.count; i++)
        add_call(&reader, i, &taken);
    const char *obstacle = find_obstacle(&reader);
    if (!obstacle && code->tokens.count) {
        read_mappings(&reader, &hit, misses.items);
        return;
    }
    for (size_t i = 1; i < reader.lookups.count; i++) {
        if (obstacle)
            job_unsettle(reader.job, reader.lookups.items[i],
                         "the code of '%s' %s, so all the table's columns are taken; check "
                         "valueMap, metadataMap and onMiss",
                         step->name, obstacle);
        transform_add_values(reader.job, reader.lookups.items[i]);
    }
}

Names transform_tables(const Graph *graph, const FlowStep *step) {
    Reader reader = reader_open(graph, step);
    expression_find_calls(&(Interpreter){reader.import, &reader.records, .port_count = 1},
                          component_of(step)->code.tokens);
    Names names = {0};
    for (size_t i = 1; i < reader.records.count; i++)
        ADD(reader.import, names, reader.records.items[i].name);
    return names;
}

void transform_find_changes(const Graph *graph, FlowStep *step) {
    const Component *component = component_of(step);
    step->changes_are_known = graph_keeps_fields(step);
    step->chooses_rows = graph_is(step, "EXT_FILTER FILTER DEDUP PARTITION DATA_SAMPLER VALIDATOR");
    if (!graph_is(step, REFORMATS) || component->hides_code || !component->code.is_whole)
        return;
    Reader reader = reader_open(graph, step);
    read_metadata(&reader);
    Execution outcome = run(&reader, 0);
    step->changes_are_known = !outcome.hides_fields && !graph_output(graph, step, 1);
    step->chooses_rows = outcome.is_conditional || outcome.returned != RETURN_OK;
    FOR_EACH (binding, outcome.output) {
        const char *name = field_name(reader.output, binding->name);
        CodeValue value = binding->value;
        if (value.kind == VALUE_RECORD ||
            (value.kind == VALUE_FIELD && same(field_name(reader.input, value.text), name)))
            continue;
        step->changes_are_known &= *name != '#';
        ADD(reader.import, step->changes, name);
        if (reader.input.count && !fields_find(reader.input, name))
            ADD(reader.import, step->adds, name);
    }
}
