/* The joins and lookup tables of a CloverETL graph, or a shared table on its own. */
#include "base/file.h"
#include "import/clover/clover_feed.h"
#include "import/clover/clover_table.h"
#include "import/clover/clover_transform.h"
#include "import/clover/properties.h"
#include "import/flow.h"
#include "import/job_files.h"
#include "import/readers.h"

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
    ProjectSettings *kept = import_take(import, sizeof *kept);
    *kept = settings;
    return flow_add(import, &graph->flow,
                    (FlowStep){name, .place = settings.place, role, .source = kept});
}

static void add_alias(const Graph *graph, FlowStep *step, const char *alias) {
    if (alias)
        ADD(graph->project.import, step->aliases, alias);
}

static void read_node(Graph *graph, xmlNode *node) {
    ProjectSettings settings = project_settings(&graph->project, node, NULL);
    const char *type = project_get(&graph->project, &settings, "type");
    FlowStep *step =
        add_step(graph, or_else(project_get(&graph->project, &settings, "id"), "unnamed"), settings,
                 is_one_of(type, "LOOKUP_JOIN")   ? STEP_LOOKUP
                 : is_one_of(type, "DB_JOIN")     ? STEP_FOREIGN
                 : is_one_of(type, "SIMPLE_COPY") ? STEP_PASSES
                                                  : STEP_OTHER);
    add_alias(graph, step, get(graph, step, "guiName"));
    add_alias(graph, step, get(graph, step, "lookupTable"));
    if (is_enabled(graph, step))
        return;
    if (step->role == STEP_LOOKUP)
        NOTE(graph->project.import, step->place, "'%s' is left out, as it is disabled", step->name);
    step->role = STEP_PASSES;
}

/* From NODE:PORT. */
static FlowStep *read_end(const Graph *graph, xmlNode *edge, const char *name, const char **port) {
    Names parts =
        import_split(graph->project.import, xml_attribute(graph->project.import, edge, name), ":");
    *port = parts.count > 1 ? parts.items[1] : "0";
    return parts.count ? flow_find(&graph->flow, parts.items[0]) : NULL;
}

static void read_edge(Graph *graph, xmlNode *node) {
    Edge edge = {.metadata = xml_attribute(graph->project.import, node, "metadata"),
                 xml_place(node)};
    edge.from = read_end(graph, node, "fromNode", &edge.from_port);
    edge.to = read_end(graph, node, "toNode", &edge.to_port);
    ADD(graph->project.import, graph->edges, edge);
    /* What a join rejects is not the stream that it has added to. */
    bool rejected = edge.from && edge.from->role == STEP_LOOKUP && !same(edge.from_port, "0");
    if (edge.to && same(edge.to_port, "0"))
        edge.to->input =
            rejected ? add_step(graph,
                                import_format(graph->project.import, "%s_rejects", edge.from->name),
                                (ProjectSettings){.place = edge.place}, STEP_OTHER)
                     : edge.from;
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

static Filler find_filler(const Graph *graph, const char *table) {
    Filler filler = {0};
    FOR_EACH (step, graph->flow) {
        if (!is_one_of(get(graph, *step, "type"), "LOOKUP_TABLE_READER_WRITER") ||
            !(*step)->input || !is_enabled(graph, *step) ||
            !same(get(graph, *step, "lookupTable"), table))
            continue;
        filler.settings = (*step)->input->source;
        filler.record = record_on(graph, find_edge(graph, *step, false, "0"));
        filler.count++;
    }
    return filler;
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
    Transform transform = {
        transform_code(graph, join),
        join->place,
        {xml_attribute(import, record_on(graph, find_edge(graph, join, false, "0")), "name"),
         xml_attribute(import, own, "name")},
        clover_fields(project, record_on(graph, find_edge(graph, join, true, "0")))};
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
                                       clover_feed(project, id, table, find_filler(graph, id)));
    clover_describe_table(project, lookup, table, join_key);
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
    lookup->on_miss = project_is_set(project, join->source, "leftOuterJoin") ? MISS_KEEP
                      : find_edge(graph, join, true, "1")                    ? MISS_REJECT
                                                                             : MISS_DROP;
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
