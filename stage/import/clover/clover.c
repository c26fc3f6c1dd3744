/* Finds the lookups of a CloverETL graph (.grf), or of one shared table (.cfg). */
#include "base/file.h"
#include "import/clover/clover_feed.h"
#include "import/clover/clover_table.h"
#include "import/clover/filter.h"
#include "import/clover/hash_join.h"
#include "import/clover/properties.h"
#include "import/job_files.h"
#include "import/readers.h"

#define TABLE_JOINS "LOOKUP_JOIN DBJOIN"

/* A join key lists the input's fields in the order of the table's, or as $table=$input. */
static KeyArguments read_join_key(const Graph *graph, const FlowStep *join) {
    ImportContext *import = graph->project.import;
    Names items = project_list(&graph->project, &component_of(join)->settings, "joinKey");
    KeyArguments arguments = {0};
    FOR_EACH (item, items) {
        Names sides = import_split(import, *item, "$=");
        if (sides.count)
            ADD(import, arguments,
                (KeyArgument){job_column(graph->project.job, VECTOR_LAST(sides)),
                              sides.count > 1 ? sides.items[0] : NULL});
    }
    return arguments;
}

/* A DBJOIN has the settings of a table itself. */
static CloverTable table_of_join(const Graph *graph, const FlowStep *join) {
    const ProjectSettings *settings = &component_of(join)->settings;
    if (graph_is(join, "DBJOIN"))
        return (CloverTable){join->name, *settings};
    return table_find(graph, project_require(&graph->project, settings, "lookupTable"),
                      join->place);
}

static JoinedTables add_table_join(const Graph *graph, const FlowStep *join) {
    const Project *project = &graph->project;
    const Component *component = component_of(join);
    CloverTable table = table_of_join(graph, join);
    JobLookup *lookup =
        table_add_lookup(graph, &table, join->name, join->place, read_join_key(graph, join));
    /* A DBJOIN with no transform sends on the database's rows, and so nothing on a miss. */
    bool only_rows =
        graph_is(join, "DBJOIN") && !component->code.tokens.count && !component->hides_code;
    if (only_rows || !project_is_set(project, &component->settings, "leftOuterJoin"))
        lookup->on_miss = graph_output(graph, join, 1) ? MISS_REJECT : MISS_DROP;
    xmlNode *record = project_record(project, project_get(project, &table.settings, "metadata"),
                                     table.settings.place);
    JoinedTables joined = {0};
    ADD(project->import, joined,
        (JoinedTable){lookup, xml_attribute(project->import, record, "name")});
    return joined;
}

/* A component that has an input and whose code cannot be read; NULL if there is none. */
static const FlowStep *find_hidden_code(const Graph *graph) {
    FOR_EACH (step, graph->flow)
        if (component_of(*step)->hides_code && !graph_is(*step, "DATA_GENERATOR"))
            return *step;
    return NULL;
}

static void add_lone_table(const Graph *graph, const FlowStep *step) {
    Job *job = graph->project.job;
    CloverTable table = {step->name, component_of(step)->settings};
    if (graph->project.global)
        table = table_find(graph, step->name, step->place);
    JobLookup *lookup = table_add_lookup(graph, &table, step->name, step->place, (KeyArguments){0});
    transform_add_values(job, lookup);
    const FlowStep *hidden = find_hidden_code(graph);
    if (hidden)
        job_unsettle(job, lookup,
                     "no join uses '%s', but the code of '%s' may, which cannot be read; check the "
                     "paths of the keys, and onMiss",
                     step->name, hidden->name);
    else if (graph->project.global)
        NOTE(job->import, step->place,
             "no join uses '%s', and no record is looked up in it, so its keys' paths are the "
             "names of its key fields",
             step->name);
}

static void add_lookup(Job *job, const FlowStep *step, void *context) {
    const Graph *graph = context;
    xmlNode *record = graph_record(graph, graph_input(graph, step, 0));
    job_use_input(job, (Feed){step->input ? step->input->name : "a",
                              .fields = clover_fields(&graph->project, record)});
    if (!component_of(step)->type) {
        add_lone_table(graph, step);
        return;
    }
    project_known(&graph->project, &component_of(step)->settings, "enabled");
    JoinedTables joined = {0};
    if (graph_is(step, TABLE_JOINS))
        joined = add_table_join(graph, step);
    else if (graph_is(step, HASH_JOINS))
        joined = hash_join_add(graph, step);
    transform_apply(graph, step, joined);
    FOR_EACH (table, joined)
        filter_apply(graph, step, table->lookup);
}

static bool is_join(const char *type) {
    return strstr(type, "JOIN") || is_one_of(type, "DATA_INTERSECTION COMBINE");
}

static bool runs_lookups(const Graph *graph, const FlowStep *step) {
    const Project *project = &graph->project;
    const char *url = graph_is(step, "SUBGRAPH") ? graph_get(graph, step, "jobURL") : NULL;
    const char *path = url ? files_beside_job(project->import, project_path(project, url)) : NULL;
    const char *text =
        path && files_exists(path) ? files_load(project->import, path, "the subgraph").data : "";
    return strstr(text, "<LookupTable") || strstr(text, "JOIN\"");
}

/* The names of the tables in which the component looks up the records that it receives. */
static Names tables_used(const Graph *graph, const FlowStep *step) {
    Names names = graph_is(step, "DATA_GENERATOR") ? (Names){0} : transform_tables(graph, step);
    const char *own = graph_get(graph, step, "lookupTable");
    if (own && !is_one_of(component_of(step)->type, "LOOKUP_TABLE_READER_WRITER"))
        ADD(graph->project.import, names, own);
    return names;
}

static void set_role(const Graph *graph, FlowStep *step, Names tables) {
    ImportContext *import = graph->project.import;
    const Component *component = component_of(step);
    if (!component->is_enabled && is_join(component->type))
        NOTE(import, step->place, "'%s' is left out, as it is disabled", step->name);
    if (!component->is_enabled || graph_is(step, "SIMPLE_COPY")) {
        step->role = STEP_PASSES;
    } else if (graph_is(step, TABLE_JOINS " " HASH_JOINS)) {
        step->role = STEP_LOOKUP;
    } else if (is_join(component->type) ||
               (tables.count && graph_get(graph, step, "lookupTable"))) {
        step->role = STEP_UNSUPPORTED;
        step->obstacle = import_format(import, "has the type %s", component->type);
    } else if (runs_lookups(graph, step)) {
        step->role = STEP_UNSUPPORTED;
        step->obstacle = "runs a subgraph with lookups, which must be imported by itself";
    } else {
        step->role = tables.count ? STEP_LOOKUP : STEP_OTHER;
    }
}

/* Notes that the rows of `source` go into a table of `step`. */
static void link_table(Graph *graph, FlowStep *step, FlowStep *source) {
    if (!step->table)
        step->table =
            graph_add_step(graph, "", (ProjectSettings){.place = step->place}, STEP_PASSES);
    ADD(graph->project.import, step->table->more_inputs, source);
}

static void link_edge(Graph *graph, const Edge *edge) {
    ImportContext *import = graph->project.import;
    FlowStep *from = edge->from, *to = edge->to;
    if (!from || !to || graph_is(to, "SUBGRAPH_INPUT"))
        return;
    /* A lookup's other ports carry rejected rows, which lack the columns that it adds. */
    if (from->role == STEP_LOOKUP && edge->from_port)
        from = graph_add_step(graph, import_format(import, "%s_rejects", from->name),
                              (ProjectSettings){.place = edge->settings.place}, STEP_OTHER);
    if (edge->to_port == 0)
        to->input = from;
    else if (graph_is(to, HASH_JOINS))
        link_table(graph, to, from);
    else
        ADD(import, to->more_inputs, from);
}

/* Returns the ids of the tables that the step uses. */
static Names link_tables(Graph *graph, FlowStep *step, Names tables) {
    Names ids = {0};
    FOR_EACH (name, tables) {
        if (!component_of(step)->is_enabled) {
            ADD(graph->project.import, ids, *name);
            continue;
        }
        CloverTable table = table_find(graph, *name, step->place);
        Edges loaders = table_loaders(graph, &table);
        FOR_EACH (edge, loaders)
            link_table(graph, step, (*edge)->from);
        graph_add_alias(graph, step, table.id);
        ADD(graph->project.import, ids, table.id);
    }
    return ids;
}

/* A table that nothing uses is a lookup by itself, unless that would add to the graph's own. */
static void add_lone_tables(Graph *graph, Names used) {
    ImportContext *import = graph->project.import;
    bool has_lookups = false;
    FOR_EACH (step, graph->flow)
        has_lookups |= (*step)->role == STEP_LOOKUP;
    FOR_NAMED (node, graph->project.global, "LookupTable") {
        ProjectSettings settings = project_settings(&graph->project, node, NULL);
        const char *id = project_require(&graph->project, &settings, "id");
        if (names_have(used, id))
            continue;
        if (has_lookups && !import->request->step && !find_hidden_code(graph)) {
            NOTE(import, settings.place, "'%s' is left out, as no record is looked up in it", id);
            continue;
        }
        FlowStep *step = graph_add_step(graph, id, settings, STEP_LOOKUP);
        graph_add_alias(graph, step, graph_get(graph, step, "name"));
    }
}

/* Only the steps on the way to a lookup are examined, so a fault elsewhere stops nothing. */
static void find_changes(const Graph *graph, FlowStep *step, bool *seen) {
    size_t index = 0;
    while (graph->flow.items[index] != step)
        index++;
    if (seen[index])
        return;
    seen[index] = true;
    if (step->role == STEP_OTHER)
        transform_find_changes(graph, step);
    if (step->input)
        find_changes(graph, step->input, seen);
    FOR_EACH (other, step->more_inputs)
        find_changes(graph, *other, seen);
}

void clover_read_graph(Job *job, xmlNode *root) {
    Graph graph = graph_read(job, root);
    Names used = {0};
    for (size_t i = 0, count = graph.flow.count; i < count; i++) {
        FlowStep *step = graph.flow.items[i];
        Names tables = tables_used(&graph, step);
        set_role(&graph, step, tables);
        Names ids = link_tables(&graph, step, tables);
        FOR_EACH (id, ids)
            ADD(job->import, used, *id);
    }
    FOR_EACH (edge, graph.edges)
        link_edge(&graph, edge);
    flow_choose_inputs(&graph.flow);
    add_lone_tables(&graph, used);
    bool *seen = import_alloc(job->import, graph.flow.count + 1);
    FOR_EACH (step, graph.flow)
        if ((*step)->role == STEP_LOOKUP)
            find_changes(&graph, *step, seen);
    flow_import(job, &graph.flow, xml_place(root), "join or LookupTable", add_lookup, &graph);
}

void clover_read_table(Job *job, const char *text) {
    const char *path = job->import->request->job, *file = slice_end(path_folder(path));
    Graph graph = {.project = project_open(job, NULL)};
    ProjectSettings table = {properties_parse(job->import, text, path), {path, 1, 0}};
    const char *stem = import_copy(job->import, (Slice){file, strcspn(file, ".")});
    graph_add_step(&graph,
                   or_else(project_get(&graph.project, &table, "name"), or_else(stem, "table")),
                   table, STEP_LOOKUP);
    flow_import(job, &graph.flow, table.place, "lookup table", add_lookup, &graph);
}
