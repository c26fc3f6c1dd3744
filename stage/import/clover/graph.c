#include "import/clover/graph.h"

#include "base/text.h"
#include "import/job_files.h"

enum { MAX_IMPORTS = 100 };

const char *graph_get(const Graph *graph, const FlowStep *step, const char *name) {
    return project_get(&graph->project, &component_of(step)->settings, name);
}

bool graph_is(const FlowStep *step, const char *types) {
    return component_of(step)->is_enabled && is_one_of(component_of(step)->type, types);
}

FlowStep *graph_add_step(Graph *graph, const char *name, ProjectSettings settings, StepRole role) {
    ImportContext *import = graph->project.import;
    Component *component = import_alloc(import, sizeof *component);
    *component = (Component){settings, .is_enabled = true};
    return flow_add(import, &graph->flow,
                    (FlowStep){name, .place = settings.place, .role = role, .source = component});
}

void graph_add_alias(const Graph *graph, FlowStep *step, const char *alias) {
    if (alias)
        ADD(graph->project.import, step->aliases, alias);
}

static const char *read_code_file(const Graph *graph, const FlowStep *step, const char *url) {
    const Project *project = &graph->project;
    const char *path = files_beside_job(project->import, project_path(project, url));
    if (!files_exists(path)) {
        component_of(step)->hides_code = true;
        return "";
    }
    Slice bytes = files_load(project->import, path, "the code");
    const char *charset = or_else(graph_get(graph, step, "charset"), project->charset);
    return project_expand(
        project,
        files_decode(project->import, bytes, text_is_ascii(bytes) ? "UTF-8" : charset, path),
        step->place);
}

/* The URL in the first of CTL's `import "URL"` that is not in `done`; NULL if there is none. */
static const char *next_import(ImportContext *import, const Code *code, Names done) {
    FOR_EACH (statement, code->statements) {
        CodeTokens file;
        if (!code_match((*statement)->tokens, "import @", &file) ||
            !strchr("\"'", *file.items->data))
            continue;
        const char *url = import_copy(import, (Slice){file.items->data + 1, file.items->size - 2});
        if (!names_have(done, url))
            return url;
    }
    return NULL;
}

static void read_code(const Graph *graph, const FlowStep *step) {
    static const char *const settings[][3] = {{"transform", "transformURL", "transformClass"},
                                              {"normalize", "normalizeURL", "normalizeClass"},
                                              {"denormalize", "denormalizeURL", "denormalizeClass"},
                                              {"partitionSource", "partitionURL", "partitionClass"},
                                              {"generate", "generateURL", "generateClass"},
                                              {"filterExpression", "", "filterClass"}};
    ImportContext *import = graph->project.import;
    Component *component = component_of(step);
    const char *text = NULL, *url;
    for (size_t i = 0; !text && i < COUNT_OF(settings); i++) {
        text = graph_get(graph, step, settings[i][0]);
        if (!text && (url = graph_get(graph, step, settings[i][1])))
            text = read_code_file(graph, step, url);
        component->hides_code |= !text && graph_get(graph, step, settings[i][2]);
    }
    Names done = {0};
    for (text = or_else(text, "");;) {
        component->code = code_parse(import, text);
        if (done.count == MAX_IMPORTS || !(url = next_import(import, &component->code, done)))
            return;
        ADD(import, done, url);
        text = import_format(import, "%s\n%s", read_code_file(graph, step, url), text);
    }
}

static void read_node(Graph *graph, xmlNode *node) {
    ProjectSettings settings = project_settings(&graph->project, node, NULL);
    const char *id = or_else(project_get(&graph->project, &settings, "id"), "unnamed");
    FlowStep *step = graph_add_step(graph, id, settings, STEP_OTHER);
    Component *component = component_of(step);
    component->type = or_else(graph_get(graph, step, "type"), "component");
    component->is_enabled =
        !is_one_of(graph_get(graph, step, "enabled"), "disabled passThrough never trash false");
    graph_add_alias(graph, step, graph_get(graph, step, "guiName"));
    if (component->is_enabled)
        read_code(graph, step);
}

/* Reads one end of an edge from its setting `name`, which has the form NODE:PORT. */
static FlowStep *read_end(const Graph *graph, const Edge *edge, const char *name, size_t *port) {
    Names parts = import_split(graph->project.import,
                               project_get(&graph->project, &edge->settings, name), ":");
    if (parts.count > 1)
        text_to_count(slice_of(parts.items[1]), port);
    return parts.count ? flow_find(&graph->flow, parts.items[0]) : NULL;
}

Graph graph_read(Job *job, xmlNode *root) {
    Graph graph = {.project = project_open(job, root)};
    FOR_NAMED (phase, root, "Phase")
        FOR_NAMED (node, phase, "Node")
            read_node(&graph, node);
    FOR_NAMED (phase, root, "Phase")
        FOR_NAMED (node, phase, "Edge") {
            Edge edge = {.settings = project_settings(&graph.project, node, NULL)};
            edge.from = read_end(&graph, &edge, "fromNode", &edge.from_port);
            edge.to = read_end(&graph, &edge, "toNode", &edge.to_port);
            ADD(job->import, graph.edges, edge);
        }
    return graph;
}

const Edge *graph_input(const Graph *graph, const FlowStep *step, size_t port) {
    FOR_EACH (edge, graph->edges)
        if (edge->to == step && edge->to_port == port)
            return edge;
    return NULL;
}

const Edge *graph_output(const Graph *graph, const FlowStep *step, size_t port) {
    FOR_EACH (edge, graph->edges)
        if (edge->from == step && edge->from_port == port)
            return edge;
    return NULL;
}

bool graph_keeps_fields(const FlowStep *step) {
    return !component_of(step)->is_enabled ||
           graph_is(step, "SIMPLE_COPY SIMPLE_GATHER CONCATENATE MERGE EXT_FILTER FILTER EXT_SORT "
                          "SORT FAST_SORT SORT_WITHIN_GROUPS DEDUP PARTITION SPEED_LIMITER SLEEP "
                          "SEQUENCE_CHECKER DATA_SAMPLER LOAD_BALANCING_PARTITION SUBGRAPH_INPUT "
                          "CLUSTER_PARTITION CLUSTER_SIMPLE_GATHER CLUSTER_SIMPLE_COPY "
                          "CLUSTER_MERGE CLUSTER_REPARTITION");
}

xmlNode *graph_record(const Graph *graph, const Edge *edge) {
    const Project *project = &graph->project;
    for (size_t i = 0; edge && i < graph->edges.count; i++) {
        const char *id = project_get(project, &edge->settings, "metadata");
        if (project_find(project, "Metadata", id))
            return project_record(project, id, edge->settings.place);
        if (!edge->from || !graph_keeps_fields(edge->from))
            break;
        edge = graph_input(graph, edge->from,
                           graph_is(edge->from, "SUBGRAPH_INPUT") ? edge->from_port : 0);
    }
    return NULL;
}
