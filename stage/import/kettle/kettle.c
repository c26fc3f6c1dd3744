/* Reads the graph of a Kettle transformation or an Apache Hop pipeline. Both tools call a link
 * between two steps a hop. */
#include "import/kettle/kettle.h"

#include "import/readers.h"

static const KettleLookupKind *kind_of(ImportContext *import, xmlNode *step) {
    static const KettleLookupKind *const kinds[] = {&kettle_stream_lookup,
                                                    &kettle_database_lookup,
                                                    &kettle_database_join,
                                                    &kettle_value_mapper,
                                                    &kettle_number_range,
                                                    &kettle_fuzzy_match,
                                                    NULL};
    const char *type = xml_text(import, step, "type");
    for (size_t i = 0; kinds[i]; i++)
        if (same_caseless(type, kinds[i]->type))
            return kinds[i];
    return NULL;
}

static void add_step(ImportContext *import, Flow *flow, xmlNode *node) {
    const char *type = xml_text(import, node, "type");
    const KettleLookupKind *kind = kind_of(import, node);
    FlowStep step = {or_else(xml_text(import, node, "name"), "unnamed"), .place = xml_place(node),
                     .obstacle = kind ? kind->obstacle(import, node) : NULL, .source = node};
    if (step.obstacle ||
        (!kind && type && (strstr(type, "Lookup") || is_one_of(type, "DynamicSQLRow"))))
        step.role = STEP_UNSUPPORTED;
    else if (kind)
        step.role = STEP_LOOKUP;
    else
        step.role = is_one_of(type, "Dummy") ? STEP_PASSES : STEP_OTHER;
    flow_add(import, flow, step);
}

/* A hop as the job spells it. */
typedef struct {
    const char *from, *to;
    bool is_enabled;
} Hop;

typedef VECTOR(Hop) Hops;

static Hops read_hops(ImportContext *import, xmlNode *root) {
    Hops hops = {0};
    FOR_NAMED (node, xml_find(root, "order"), "hop")
        ADD(import, hops,
            (Hop){xml_text(import, node, "from"), xml_text(import, node, "to"),
                  !is_one_of(xml_text(import, node, "enabled"), "N")});
    return hops;
}

static void link_steps(ImportContext *import, Flow *flow, FlowStep *from, FlowStep *to) {
    /* The rows on which a lookup fails have gained nothing from it. */
    if (kind_of(import, from->source) && same(kettle_error_target(import, from->source), to->name))
        from = flow_add(
            import, flow,
            (FlowStep){import_format(import, "%s_errors", from->name), .place = from->place});
    if (!to->input) {
        to->input = from;
        return;
    }
    ADD(import, to->more_inputs, from);
    /* A step with several inputs merges them, and that is more than passing rows on. */
    if (to->role == STEP_PASSES)
        to->role = STEP_OTHER;
}

static void link_hops(ImportContext *import, Flow *flow, Hops hops) {
    FOR_EACH (step, *flow)
        if (kind_of(import, (*step)->source))
            (*step)->table = flow_find(flow, xml_text(import, (*step)->source, "from"));
    FOR_EACH (hop, hops) {
        FlowStep *from = flow_find(flow, hop->from), *to = flow_find(flow, hop->to);
        if (from && from->source && to && from != to->table && hop->is_enabled)
            link_steps(import, flow, from, to);
    }
}

/* Whether the tool does not run the step, as no enabled hop reaches it while others are drawn. */
static bool is_switched_off(Hops hops, const FlowStep *step) {
    bool has_own = false, sends = false;
    FOR_EACH (hop, hops) {
        bool is_own = same(hop->to, step->name);
        if (is_own && hop->is_enabled)
            return false;
        has_own |= is_own;
        sends |= hop->is_enabled && same(hop->from, step->name);
    }
    return has_own || (hops.count && !sends);
}

/* A job in which no lookup runs is imported as it is drawn. */
static void leave_out_switched_off(ImportContext *import, const Flow *flow, Hops hops) {
    Flow off = {0};
    bool any_runs = false;
    FOR_EACH (step, *flow)
        if ((*step)->role == STEP_LOOKUP || (*step)->role == STEP_UNSUPPORTED) {
            if (is_switched_off(hops, *step))
                ADD(import, off, *step);
            else
                any_runs = true;
        }
    for (size_t i = 0; any_runs && i < off.count; i++) {
        NOTE(import, off.items[i]->place, "'%s' is left out, as no enabled hop leads to it",
             off.items[i]->name);
        off.items[i]->role = STEP_OTHER;
    }
}

static void add_lookup(Job *job, const FlowStep *step, void *context) {
    (void)context;
    kettle_follow_rows(job, step);
    kind_of(job->import, step->source)->add(job, step);
}

/* A join may do a lookup's work, so it is named even if it comes after the last lookup. */
static void name_joins(ImportContext *import, const Flow *flow) {
    FOR_EACH (step, *flow)
        if (!(*step)->is_named && !(*step)->feeds_table &&
            is_one_of(xml_text(import, (*step)->source, "type"),
                      "JoinRows MergeJoin MultiwayMergeJoin XMLJoin"))
            NOTE(import, (*step)->place, "the join '%s' is not carried over", (*step)->name);
}

/* Hop's PROJECT_HOME is the nearest folder above the job that has a project's settings. */
static void find_project(Job *job) {
    enum { MAX_LEVELS = 12 };
    ImportContext *import = job->import;
    const char *folder = ".";
    for (size_t i = 0; i < MAX_LEVELS; i++) {
        if (files_exists(files_beside_job(
                import, import_format(import, "%s/project-config.json", folder)))) {
            ADD(import, job->defaults, (Pair){"PROJECT_HOME", .value = folder});
            return;
        }
        folder = i ? import_format(import, "%s/..", folder) : "..";
    }
}

static void read_parameters(Job *job, xmlNode *root) {
    ImportContext *import = job->import;
    if (kettle_is_hop(root))
        find_project(job);
    FOR_NAMED (node, xml_find(root, "info/parameters"), "parameter") {
        Pair parameter = {xml_text(import, node, "name"),
                          .value = kettle_template(import, node, "default_value")};
        if (parameter.name && *parameter.value)
            ADD(import, job->defaults, parameter);
    }
}

void kettle_read(Job *job, xmlNode *root) {
    ImportContext *import = job->import;
    read_parameters(job, root);
    Flow flow = {0};
    FOR_NAMED (node, root, kettle_is_hop(root) ? "transform" : "step")
        add_step(import, &flow, node);
    Hops hops = read_hops(import, root);
    if (!import->request->step)
        leave_out_switched_off(import, &flow, hops);
    link_hops(import, &flow, hops);
    flow_choose_inputs(&flow);
    FOR_EACH (step, flow)
        if ((*step)->role != STEP_PASSES && !kind_of(import, (*step)->source))
            kettle_read_changes(import, *step, (*step)->lookups_above && !import->request->step);
    flow_import(
        job, &flow, xml_place(root),
        "Stream Lookup, Database Lookup, Database Join, Value Mapper, Number Range or Fuzzy "
        "Match step",
        add_lookup, NULL);
    if (!import->request->step)
        name_joins(import, &flow);
}
