/* Reads the joins and lookup tables of a CloverETL graph (.grf), or one shared table (.cfg). */
#include "base/file.h"
#include "base/name.h"
#include "base/text.h"
#include "config/sql_text.h"
#include "import/clover/clover_feed.h"
#include "import/clover/properties.h"
#include "import/clover/transform.h"
#include "import/flow.h"
#include "import/job_files.h"
#include "import/readers.h"

/* A <LookupTable>, and the lookup that is being made from it. */
typedef struct {
    const Project *project;
    JobLookup *lookup;
    const ProjectSettings *settings;
    Names join_key;
} Table;

static const char *field_name(ImportContext *import, Slice name) {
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
        if (equals && same(field_name(import, slice_between(*item, equals)), fields.items[index]))
            chosen = *item;
    }
    return field_name(import, slice_of(strchr(chosen, '=') ? strchr(chosen, '=') + 1 : chosen));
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
    copy_setting(table, "maxCached", "0");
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
    copy_setting(table, "spellingThreshold", "230");
    copy_setting(table, "editCosts", "CASE=10;TRANSPOSE=90;DELETE=95;INSERT=95;REPLACE=100");
    copy_setting(table, "includeBestGuesses", "false");
    copy_setting(table, "removeDiacriticalMarks", "false");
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

/* Gives the lookup the keys and settings of its type of table. If `join_key` is empty, the input's
 * key fields have the names of the table's. */
static void describe_table(const Project *project, JobLookup *lookup, const ProjectSettings *table,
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
            types[i].describe(&(Table){
                .project = project, .lookup = lookup, .settings = table, .join_key = join_key});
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

typedef struct {
    FlowStep *from, *to; /* NULL if the graph lacks the node */
    const char *from_port, *to_port;
    const char *metadata;
    Place place;
} Edge;

typedef struct {
    Project project;
    Flow flow; /* each step's source is its ProjectSettings */
    VECTOR(Edge) edges;
} Graph;

static const char *get(const Graph *graph, const FlowStep *step, const char *name) {
    return project_get(&graph->project, step->source, name);
}

static bool is_enabled(const Graph *graph, const FlowStep *step) {
    return !is_one_of(get(graph, step, "enabled"), "disabled passThrough never trash false");
}

static FlowStep *add_step(Graph *graph, const char *name, ProjectSettings settings, StepRole role) {
    ImportContext *import = graph->project.import;
    ProjectSettings *kept = import_alloc(import, sizeof *kept);
    *kept = settings;
    return flow_add(import, &graph->flow,
                    (FlowStep){name, .place = settings.place, .role = role, .source = kept});
}

static void add_alias(const Graph *graph, FlowStep *step, const char *alias) {
    if (alias)
        ADD(graph->project.import, step->aliases, alias);
}

static StepRole role_of(const char *type) {
    if (is_one_of(type, "LOOKUP_JOIN"))
        return STEP_LOOKUP;
    if (is_one_of(type, "DB_JOIN"))
        return STEP_UNSUPPORTED;
    return is_one_of(type, "SIMPLE_COPY") ? STEP_PASSES : STEP_OTHER;
}

static void read_node(Graph *graph, xmlNode *node) {
    ProjectSettings settings = project_settings(&graph->project, node, NULL);
    const char *type = project_get(&graph->project, &settings, "type");
    const char *id = or_else(project_get(&graph->project, &settings, "id"), "unnamed");
    FlowStep *step = add_step(graph, id, settings, role_of(type));
    add_alias(graph, step, get(graph, step, "guiName"));
    add_alias(graph, step, get(graph, step, "lookupTable"));
    if (is_enabled(graph, step))
        return;
    if (step->role == STEP_LOOKUP)
        NOTE(graph->project.import, step->place, "'%s' is left out, as it is disabled", step->name);
    step->role = STEP_PASSES;
}

/* Reads one end of an edge from its attribute `name`, which has the form NODE:PORT. */
static FlowStep *read_end(const Graph *graph, xmlNode *edge, const char *name, const char **port) {
    Names parts =
        import_split(graph->project.import, xml_attribute(graph->project.import, edge, name), ":");
    *port = parts.count > 1 ? parts.items[1] : "0";
    return parts.count ? flow_find(&graph->flow, parts.items[0]) : NULL;
}

static void read_edge(Graph *graph, xmlNode *node) {
    ImportContext *import = graph->project.import;
    Edge edge = {.metadata = xml_attribute(import, node, "metadata"), .place = xml_place(node)};
    edge.from = read_end(graph, node, "fromNode", &edge.from_port);
    edge.to = read_end(graph, node, "toNode", &edge.to_port);
    ADD(import, graph->edges, edge);
    if (!edge.to || !same(edge.to_port, "0"))
        return;
    edge.to->input = edge.from;
    /* A join's other ports carry rejected rows, which lack the columns that the join adds. */
    if (edge.from && edge.from->role == STEP_LOOKUP && !same(edge.from_port, "0"))
        edge.to->input = add_step(graph, import_format(import, "%s_rejects", edge.from->name),
                                  (ProjectSettings){.place = edge.place}, STEP_OTHER);
}

static const Edge *find_edge(const Graph *graph, const FlowStep *step, bool outgoing,
                             const char *port) {
    FOR_EACH (edge, graph->edges)
        if (outgoing ? edge->from == step && same(edge->from_port, port)
                     : edge->to == step && same(edge->to_port, port))
            return edge;
    return NULL;
}

static xmlNode *record_on(const Graph *graph, const Edge *edge) {
    return edge && project_find(&graph->project, "Metadata", edge->metadata)
               ? project_record(&graph->project, edge->metadata, edge->place)
               : NULL;
}

static TableLoaders find_loaders(const Graph *graph, const char *table) {
    TableLoaders loaders = {0};
    FOR_EACH (step, graph->flow) {
        if (!is_one_of(get(graph, *step, "type"), "LOOKUP_TABLE_READER_WRITER") ||
            !(*step)->input || !is_enabled(graph, *step) ||
            !same(get(graph, *step, "lookupTable"), table))
            continue;
        loaders.settings = (*step)->input->source;
        loaders.record = record_on(graph, find_edge(graph, *step, false, "0"));
        loaders.count++;
    }
    return loaders;
}

static const char *transform_code(const Graph *graph, const FlowStep *join) {
    const Project *project = &graph->project;
    const char *url = get(graph, join, "transformURL"), *code = get(graph, join, "transform"),
               *path;
    if (code || !url || strstr(url, ".java"))
        return code;
    Slice bytes = project_read(project, url, join->place, &path);
    return files_decode(project->import, bytes,
                        or_else(get(graph, join, "charset"), project->charset), path);
}

static void add_output(const Graph *graph, const FlowStep *join, JobLookup *lookup,
                       const ProjectSettings *table) {
    const Project *project = &graph->project;
    ImportContext *import = project->import;
    xmlNode *own = project_record(project, project_get(project, table, "metadata"), table->place);
    Transform transform = {.code = transform_code(graph, join), .place = join->place};
    xmlNode *input = record_on(graph, find_edge(graph, join, false, "0"));
    transform.record_names[0] = xml_attribute(import, input, "name");
    transform.record_names[1] = xml_attribute(import, own, "name");
    transform.output = clover_fields(project, record_on(graph, find_edge(graph, join, true, "0")));
    if (transform.code && clover_apply_transform(project->job, lookup, &transform))
        return;
    if (transform.code || get(graph, join, "transformClass") || get(graph, join, "transformURL"))
        NOTE(import, join->place,
             "the Java transform of '%s' cannot be carried over, so all the table's columns are "
             "taken; choose among them in valueMap, and name them in metadataMap",
             join->name);
    job_add_values(project->job, lookup);
}

static JobLookup *add_table(const Graph *graph, const FlowStep *step, const char *id,
                            const ProjectSettings *table, Names join_key) {
    const Project *project = &graph->project;
    xmlNode *record = record_on(graph, find_edge(graph, step, false, "0"));
    job_use_input(project->job, (Feed){step->input ? step->input->name : "a",
                                       .fields = clover_fields(project, record)});
    JobLookup *lookup = job_add_lookup(project->job, step->name, step->place,
                                       clover_feed(project, id, table, find_loaders(graph, id)));
    describe_table(project, lookup, table, join_key);
    return lookup;
}

static void add_join(const Graph *graph, const FlowStep *join) {
    const Project *project = &graph->project;
    const char *id = project_require(project, join->source, "lookupTable");
    xmlNode *node = project_find(project, "LookupTable", id);
    if (!node)
        REFUSE(project->import, join->place, "the graph has no lookup table '%s'", id);
    ProjectSettings table = project_settings(project, node, "lookupConfig");
    JobLookup *lookup =
        add_table(graph, join, id, &table, project_list(project, join->source, "joinKey"));
    if (project_is_set(project, join->source, "leftOuterJoin"))
        lookup->on_miss = MISS_KEEP;
    else
        lookup->on_miss = find_edge(graph, join, true, "1") ? MISS_REJECT : MISS_DROP;
    add_output(graph, join, lookup, &table);
}

static void add_lookup(Job *job, const FlowStep *step, void *context) {
    const Graph *graph = context;
    if (is_one_of(get(graph, step, "type"), "LOOKUP_JOIN")) {
        add_join(graph, step);
        return;
    }
    xmlNode *node = project_find(&graph->project, "LookupTable", step->name);
    ProjectSettings table = node ? project_settings(&graph->project, node, "lookupConfig")
                                 : *(const ProjectSettings *)step->source;
    if (node)
        NOTE(job->import, step->place,
             "no join uses '%s'; any Java or CTL transform that does is not carried over, so check "
             "the paths of its keys, and onMiss",
             step->name);
    job_add_values(job, add_table(graph, step, step->name, &table, (Names){0}));
}

static void add_unjoined(Graph *graph, xmlNode *node) {
    ProjectSettings settings = project_settings(&graph->project, node, NULL);
    const char *id = project_require(&graph->project, &settings, "id");
    FOR_EACH (step, graph->flow)
        if (is_one_of(get(graph, *step, "type"), "LOOKUP_JOIN") &&
            same(get(graph, *step, "lookupTable"), id))
            return;
    FlowStep *step = add_step(graph, id, settings, STEP_LOOKUP);
    add_alias(graph, step, get(graph, step, "name"));
}

void clover_read_graph(Job *job, xmlNode *root) {
    Graph graph = {.project = project_open(job, root)};
    FOR_NAMED (phase, root, "Phase")
        FOR_NAMED (node, phase, "Node")
            read_node(&graph, node);
    FOR_NAMED (phase, root, "Phase")
        FOR_NAMED (node, phase, "Edge")
            read_edge(&graph, node);
    FOR_NAMED (node, graph.project.global, "LookupTable")
        add_unjoined(&graph, node);
    flow_import(job, &graph.flow, xml_place(root), "LookupTable", add_lookup, &graph);
}

void clover_read_table(Job *job, const char *text) {
    const char *path = job->import->request->job, *file = slice_end(path_folder(path));
    Graph graph = {.project = project_open(job, NULL)};
    ProjectSettings table = {properties_parse(job->import, text, path), {path, 1, 0}};
    const char *stem = import_copy(job->import, (Slice){file, strcspn(file, ".")});
    add_step(&graph, or_else(project_get(&graph.project, &table, "name"), or_else(stem, "table")),
             table, STEP_LOOKUP);
    flow_import(job, &graph.flow, table.place, "lookup table", add_lookup, &graph);
}
