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
    } else if (*option == '-' && !is_one_of(option, "-flag -diskpool -fileset")) {
        NOTE(import, stage->place, "the option %s of '%s' is not carried over%s", option,
             stage->name,
             same(option, "-name") ? ": it names compiled code, with any conditions and derivations"
                                   : "");
    }
    return is_one_of(option, "-key -ifNotFound");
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
    add_keys(job, table);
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
        const char *property = feed_property(job->import, &table->lookup->feed);
        table->lookup->takes_all = table->columns.open && (job->stream.open || unplaced);
        if (table->lookup->takes_all)
            ADD(job->import, table->lookup->feed.notes,
                import_format(
                    job->import,
                    "the columns of '%s' are not known, so all are written, under their own "
                    "names; import with -D '%s=FILE' or --schema '%s=FILE' to apply the job's "
                    "choice",
                    property, property, property));
    }
    job->stream.open &= main_open;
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
}

/* A Lookup stage with conditions or ranges is compiled, and then runs as a transform. */
static StepRole role_of(const OshStage *stage) {
    bool compiled = same(stage->operation, "transform") && strstr(stage->options, "-table");
    if (same(stage->operation, "lookup") || compiled) {
        if (strstr(stage->options, "-createOnly"))
            return STEP_OTHER;
        return strstr(stage->options, "-range") ? STEP_UNSUPPORTED : STEP_LOOKUP;
    }
    bool adapts = false;
    FOR_EACH (link, stage->outputs)
        adapts |= strchr(link->adapter, '=') != NULL;
    return datastage_passes(stage) && !adapts ? STEP_PASSES : STEP_OTHER;
}

static void add_steps(ImportContext *import, Flow *flow, const DsxJob *script) {
    size_t first = flow->count, count = script->stages.count;
    for (size_t i = 0; i < count; i++) {
        const OshStage *stage = &script->stages.items[i];
        ScriptStage *at = import_alloc(import, sizeof *at);
        *at = (ScriptStage){script, stage};
        FlowStep *step = flow_add(
            import, flow,
            (FlowStep){stage->name, .place = stage->place, .role = role_of(stage), .source = at});
        if (script->name)
            ADD(import, step->aliases, import_format(import, "%s/%s", script->name, stage->name));
    }
    for (size_t i = 0; i < count; i++) {
        const OshStage *stage = &script->stages.items[i];
        if (stage->inputs.count == 0)
            continue;
        const char *link = stage->inputs.items[0].name;
        const OshStage *producer = datastage_producer(script, link);
        FlowStep *input;
        /* A lookup's second output has what it rejects, to which it has added nothing. */
        if (producer &&
            (role_of(producer) != STEP_LOOKUP || same(producer->outputs.items[0].name, link)))
            input = flow->items[first + (size_t)(producer - script->stages.items)];
        else
            input = flow_add(import, flow, (FlowStep){link, .place = stage->place});
        flow->items[first + i]->input = input;
    }
}

static void import_scripts(Job *job, const DsxJobs *scripts) {
    Flow flow = {0};
    FOR_EACH (script, *scripts)
        add_steps(job->import, &flow, script);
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
