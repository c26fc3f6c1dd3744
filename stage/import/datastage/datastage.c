/* Reads the Lookup stages of a DataStage job. Each reference link becomes one JobLookup. */
#include "import/datastage/adapter.h"
#include "import/datastage/datastage_feed.h"
#include "import/flow.h"
#include "import/readers.h"

typedef struct {
    const char *name;
    bool caseless;
} Key;

/* A link that brings a lookup table, with the options that follow its -table. */
typedef struct {
    VECTOR(Key) keys;
    bool duplicates;
    OnMiss on_miss;
    const char *transfer; /* its -transfer_adapter; may be NULL */
    Names other_options;
    JobLookup *lookup;
    JobStream columns;
} ReferenceLink;

typedef VECTOR(ReferenceLink) ReferenceLinks;

/* What FlowStep.source points at. */
typedef struct {
    const DsxJob *script;
    const OshStage *stage;
} ScriptStage;

static OnMiss policy_named(ImportContext *import, const char *word, Place place) {
    static const char *const words[] = {[MISS_KEEP] = "continue",
                                        [MISS_FAIL] = "fail",
                                        [MISS_DROP] = "drop",
                                        [MISS_REJECT] = "reject"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (same_caseless(word, words[i]))
            return (OnMiss)i;
    REFUSE(import, place, "-ifNotFound is continue, drop, fail or reject, not '%s'", word);
}

/* Returns whether the option took `value`. */
static bool take_option(ImportContext *import, const OshStage *stage, ReferenceLink *table,
                        const char *option, const char *value) {
    if (same(option, "-key")) {
        ADD(import, table->keys, (Key){.name = value});
    } else if (same(option, "-ifNotFound")) {
        table->on_miss = policy_named(import, value, stage->place);
    } else if (is_one_of(option, "-ci -cs") && table->keys.count) {
        VECTOR_LAST(table->keys).caseless = same(option, "-ci");
    } else if (same(option, "-allow_dups")) {
        table->duplicates = true;
    } else if (same(option, "-transfer_adapter")) {
        table->transfer = import_format(import, "%s %s", or_else(table->transfer, ""), value);
    } else if (*option == '-' && !is_one_of(option, "-flag -diskpool -fileset -save -argvalue")) {
        ADD(import, table->other_options, option);
    }
    return is_one_of(option, "-key -ifNotFound -transfer_adapter");
}

static ReferenceLinks read_options(ImportContext *import, const OshStage *stage) {
    Tokens tokens = osh_tokens(import, stage->options, stage->place);
    ReferenceLinks tables = {0};
    ReferenceLink shared = {.on_miss = MISS_FAIL};
    for (size_t i = 0; i < tokens.count; i++) {
        const char *option = or_else(osh_at(tokens, i, TOKEN_WORD), "");
        if (same(option, "-table"))
            ADD(import, tables, (ReferenceLink){.on_miss = shared.on_miss});
        else
            i += take_option(import, stage, tables.count ? &VECTOR_LAST(tables) : &shared, option,
                             i + 1 < tokens.count ? tokens.items[i + 1].text : "");
    }
    if (tables.count == 0 || tables.count + 1 != stage->inputs.count)
        REFUSE(import, stage->place,
               "'%s' has %zu -table but %zu inputs; each table needs a link, after the main one",
               stage->name, tables.count, stage->inputs.count);
    FOR_EACH (option, shared.other_options)
        ADD(import, tables.items->other_options, *option);
    if (shared.transfer)
        ADD(import, tables.items->other_options, "-transfer_adapter");
    FOR_EACH (table, tables)
        if (table->keys.count == 0)
            REFUSE(import, stage->place, "a -table of '%s' has no -key", stage->name);
    return tables;
}

static void add_keys(Job *job, ReferenceLink *table) {
    JobLookup *lookup = table->lookup;
    FOR_EACH (key, table->keys) {
        JobColumn *column = stream_find(&table->columns, key->name);
        Field field = column ? column->field
                             : feed_field(job->import, &lookup->feed, key->name, lookup->place);
        job_add_key(job, lookup, job_column(job, key->name), field)->caseless = key->caseless;
        if (column) {
            column->is_key = true;
            column->name = column->field.name;
        }
    }
}

static void unsettle_options(Job *job, const ScriptStage *at, const ReferenceLink *table) {
    FOR_EACH (option, table->other_options)
        job_unsettle(job, table->lookup, "the option %s of '%s' is not carried over%s", *option,
                     at->stage->name,
                     same(*option, "-name")
                         ? ": it names compiled code, with any conditions and derivations"
                         : "");
    if (at->script->has_variant)
        job_unsettle(job, table->lookup,
                     "the export holds different jobs called '%s'; this is the last",
                     at->script->name);
}

/* On a miss, a number that cannot be null is 0. */
static void add_zeros(Job *job, const ScriptStage *at, const Link *link,
                      const ReferenceLink *table) {
    FOR_EACH (column, table->columns.columns)
        if (table->on_miss == MISS_KEEP && !(*column)->is_key &&
            field_type(&(*column)->field) == KEY_NUMBER &&
            datastage_forbids_null(job->import, at->script, link->name, (*column)->field.name))
            (*column)->fallback = "0";
}

static void add_reference(Job *job, const ScriptStage *at, ReferenceLink *table, size_t index,
                          size_t count) {
    ImportContext *import = job->import;
    const Link *link = &at->stage->inputs.items[index + 1];
    Feed feed = datastage_feed(import, at->script, link->name);
    const char *name =
        count == 1 ? at->stage->name : import_format(import, "%s.%s", at->stage->name, feed.name);
    JobLookup *lookup = table->lookup = job_add_lookup(job, name, at->stage->place, feed);
    lookup->on_miss = table->on_miss;
    lookup->on_multiple = table->duplicates ? MULTIPLE_ALL : MULTIPLE_FIRST;
    JobStream columns = job_new_stream(job, lookup->number, lookup->feed.fields);
    table->columns = adapter_apply(job, columns, link, lookup->number);
    lookup->matches_empty = true;
    add_keys(job, table);
    add_zeros(job, at, link, table);
    if (table->transfer && !adapter_transfer(job, &table->columns, table->transfer, lookup))
        job_unsettle(job, lookup, "of the transfer adapter '%s', only the renames are carried over",
                     table->transfer + 1);
    unsettle_options(job, at, table);
}

/* Adds the tables' columns to the stream. Returns the table to assume for any other column. */
static size_t merge(Job *job, const ReferenceLinks *tables) {
    size_t candidates = job->stream.open, owner = MAIN;
    Names taken = {0};
    FOR_EACH (column, job->stream.columns)
        ADD(job->import, taken, (*column)->name);
    FOR_EACH (table, *tables) {
        FOR_EACH (column, table->columns.columns) {
            (*column)->name =
                unique_name(job->import, &taken, (*column)->name, (*column)->table, false);
            ADD(job->import, job->stream.columns, *column);
        }
        candidates += table->columns.open;
        owner = table->columns.open ? table->lookup->number : owner;
    }
    return candidates > 1 ? UNKNOWN_TABLE : owner;
}

/* Writing more columns than the job keeps changes no value, but losing a new name does. */
static void note_unknown_columns(Job *job, JobLookup *lookup, bool renames) {
    const char *property = feed_property(job->import, &lookup->feed);
    const char *text = import_format(
        job->import,
        "the columns of '%s' are not known, so all are written, under their own names; import with "
        "-D '%s=FILE' or --schema '%s=FILE' to apply the job's choice",
        property, property, property);
    if (renames)
        job_unsettle(job, lookup, "%s", text);
    else
        ADD(job->import, lookup->feed.notes, text);
}

static void add_output(Job *job, const OshStage *stage, const ReferenceLinks *tables) {
    size_t owner = merge(job, tables);
    bool main_open = job->stream.open, unplaced = false;
    FOR_EACH (table, *tables)
        job->stream.open |= table->columns.open;
    if (stage->outputs.count)
        job->stream = adapter_apply(job, job->stream, stage->outputs.items, owner);
    FOR_EACH (column, job->stream.columns)
        unplaced |= (*column)->table == UNKNOWN_TABLE;
    FOR_EACH (table, *tables) {
        table->lookup->takes_all = table->columns.open && (job->stream.open || unplaced);
        bool renames = false;
        FOR_EACH (column, job->stream.columns)
            renames |=
                ((*column)->table == table->lookup->number || (*column)->table == UNKNOWN_TABLE) &&
                !(*column)->is_key && !same((*column)->name, (*column)->field.name);
        if (table->lookup->takes_all)
            note_unknown_columns(job, table->lookup, renames);
    }
    job->stream.open &= main_open;
}

/* A conversion on a stage's link is in no document, and in no export of the table's rows. */
static void unsettle_conversion(Job *job, JobLookup *lookup, const Field *field) {
    if (field->caveat && starts(field->caveat, CONVERSION))
        job_unsettle(job, lookup, "for '%s', this is not carried over: %s", field->name,
                     field->caveat);
}

static void add_stage(Job *job, const FlowStep *step, void *context) {
    (void)context;
    ImportContext *import = job->import;
    const ScriptStage *at = step->source;
    ReferenceLinks tables = read_options(import, at->stage);
    FOR_EACH (parameter, at->script->defaults)
        ADD(import, job->defaults, *parameter);
    FOR_EACH (name, at->script->secrets)
        ADD(import, job->secrets, *name);
    const Link *input = at->stage->inputs.items;
    job_use_input(job, datastage_feed(import, at->script, input->name));
    job->stream = adapter_apply(job, job->stream, input, job_default_table(job));
    for (size_t i = 0; i < tables.count; i++)
        add_reference(job, at, &tables.items[i], i, tables.count);
    add_output(job, at->stage, &tables);
    FOR_EACH (table, tables) {
        FOR_EACH (key, table->lookup->keys) {
            unsettle_conversion(job, table->lookup, &key->field);
            unsettle_conversion(job, table->lookup, &key->from->field);
        }
        FOR_EACH (column, job->stream.columns)
            if ((*column)->table == table->lookup->number)
                unsettle_conversion(job, table->lookup, &(*column)->field);
    }
}

/* A connector with both an input and a query for each row is a sparse lookup. */
static bool is_other_join(const OshStage *stage) {
    const char *operation = stage->operation;
    if (same(operation, "pxbridge"))
        return stage->inputs.count && strstr(stage->options, "<SelectStatement") &&
               strstr(stage->options, "ORCHESTRATE.");
    return strstr(operation, "join") || same(operation, "merge") ||
           (strstr(operation, "lookup") && !same(operation, "lookup"));
}

/* A Lookup stage with conditions or ranges is compiled, and then runs as a transform. */
static void set_role(ImportContext *import, FlowStep *step, const OshStage *stage) {
    bool compiled = same(stage->operation, "transform") && strstr(stage->options, "-table");
    if ((same(stage->operation, "lookup") || compiled) && !strstr(stage->options, "-createOnly")) {
        step->obstacle = strstr(stage->options, "-range") ? "is a range lookup" : NULL;
        step->role = step->obstacle ? STEP_UNSUPPORTED : STEP_LOOKUP;
    } else if (is_other_join(stage)) {
        step->obstacle = import_format(import, "joins with the operator %s", stage->operation);
        step->role = STEP_UNSUPPORTED;
    }
}

/* The design of a Transformer lists each column's derivation. */
static void find_changes(ImportContext *import, FlowStep *step, const ScriptStage *at) {
    const OshStage *stage = at->stage;
    bool designed = same(stage->operation, "transform"), has_constraint = false;
    FOR_EACH (link, stage->inputs)
        adapter_find_changes(import, link, &step->changes);
    FOR_EACH (link, stage->outputs) {
        adapter_find_changes(import, link, &step->changes);
        const LinkColumns *columns =
            designed ? datastage_design(import, at->script, link->name) : NULL;
        designed = columns != NULL;
        has_constraint |= columns && columns->has_constraint;
        for (size_t i = 0; columns && i < columns->derived.count; i++)
            ADD(import, step->changes, columns->derived.items[i]);
    }
    bool is_filter = is_one_of(stage->operation, "filter switch remdup head tail sample");
    step->chooses_rows = is_filter || has_constraint;
    step->changes_are_known =
        designed || datastage_passes(stage) || is_filter ||
        is_one_of(stage->operation, "tsort psort funnel sortfunnel sequence peek");
    if (datastage_passes(stage) && step->changes.count == 0)
        step->role = STEP_PASSES;
}

/* The step that writes to the link. `first` is the index of the script's first step. */
static FlowStep *step_before(ImportContext *import, Flow *flow, size_t first, const DsxJob *script,
                             const Link *link) {
    const OshStage *producer = datastage_producer(script, link->name);
    FlowStep *step =
        producer ? flow->items[first + (size_t)(producer - script->stages.items)] : NULL;
    /* A lookup's second output has what it rejects, to which it has added nothing. */
    if (step && (step->role != STEP_LOOKUP || same(producer->outputs.items[0].name, link->name)))
        return step;
    return flow_add(import, flow, (FlowStep){link->name, .place = link->place});
}

static void link_step(ImportContext *import, Flow *flow, size_t first, FlowStep *step) {
    const ScriptStage *at = step->source;
    Links inputs = at->stage->inputs;
    if (step->role == STEP_LOOKUP)
        step->table = flow_add(import, flow, (FlowStep){"", .role = STEP_PASSES});
    for (size_t i = 0; i < inputs.count; i++) {
        FlowStep *before = step_before(import, flow, first, at->script, &inputs.items[i]);
        FlowStep *owner = step->table ? step->table : step;
        if (i == 0)
            step->input = before;
        else
            ADD(import, owner->more_inputs, before);
    }
    /* A Data Set stage is a copy from a file, which is where the rows start. */
    if (datastage_passes(at->stage) && strstr(inputs.items->name, ".ds") && !step->input->source)
        step->input = NULL;
}

static void add_steps(ImportContext *import, Flow *flow, const DsxJob *script) {
    size_t first = flow->count;
    FOR_EACH (stage, script->stages) {
        ScriptStage *at = import_alloc(import, sizeof *at);
        *at = (ScriptStage){script, stage};
        FlowStep *step =
            flow_add(import, flow, (FlowStep){stage->name, .place = stage->place, .source = at});
        set_role(import, step, stage);
        if (step->role == STEP_OTHER)
            find_changes(import, step, at);
        if (script->name)
            ADD(import, step->aliases, import_format(import, "%s/%s", script->name, stage->name));
    }
    for (size_t i = first, end = flow->count; i < end; i++)
        link_step(import, flow, first, flow->items[i]);
    if (script->lookup.line && script->stages.count == 0)
        flow_add(import, flow,
                 (FlowStep){or_else(script->name, "job"), .place = script->lookup,
                            .role = STEP_UNSUPPORTED,
                            "has a Lookup stage but no script; compile it, and export it again"});
}

static void import_scripts(Job *job, const DsxJobs *scripts) {
    Flow flow = {0};
    FOR_EACH (script, *scripts)
        add_steps(job->import, &flow, script);
    flow_choose_inputs(&flow);
    flow_import(job, &flow, (Place){job->import->request->job, 1, 0}, "compiled lookup stage",
                add_stage, NULL);
}

void datastage_read_export(Job *job, Slice bytes) {
    DsxJobs scripts = dsx_parse(job->import, bytes, job->import->request->job);
    import_scripts(job, &scripts);
}

void datastage_read_script(Job *job, const char *text) {
    DsxJobs scripts = {0};
    ADD(job->import, scripts,
        (DsxJob){.stages = osh_parse(job->import, text, (Place){job->import->request->job, 1, 0})});
    import_scripts(job, &scripts);
}
