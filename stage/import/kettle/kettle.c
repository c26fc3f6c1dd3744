/* The JobStream Lookup steps of a Kettle transformation or a Hop pipeline. */
#include "import/flow.h"
#include "import/job_files.h"
#include "import/kettle/kettle_feed.h"
#include "import/readers.h"

static StepRole role_of(const char *type) {
    return is_one_of(type, "StreamLookup") ? STEP_LOOKUP
           : is_one_of(type, "Dummy")      ? STEP_PASSES
           : is_one_of(type, "DBLookup DBJoin DimensionLookup CombinationLookup FuzzyMatch")
               ? STEP_FOREIGN
               : STEP_OTHER;
}

static void read_hops(ImportContext *import, const Flow *flow, xmlNode *root) {
    FOR_NAMED (hop, xml_find(root, "order"), "hop") {
        FlowStep *from = flow_find(flow, xml_text(import, hop, "from"));
        FlowStep *to = flow_find(flow, xml_text(import, hop, "to"));
        if (!from || !to || is_one_of(xml_text(import, hop, "enabled"), "N") ||
            (to->role == STEP_LOOKUP && same(from->name, xml_text(import, to->source, "from"))))
            continue;
        /* A step with several inputs merges them, and that is more than passing rows on. */
        if (to->input && to->role == STEP_PASSES)
            to->role = STEP_OTHER;
        to->input = to->input ? to->input : from;
    }
}

static bool is_switched_off(ImportContext *import, xmlNode *root, const char *name) {
    bool linked = false;
    FOR_NAMED (hop, xml_find(root, "order"), "hop")
        if (same(xml_text(import, hop, "to"), name)) {
            if (!is_one_of(xml_text(import, hop, "enabled"), "N"))
                return false;
            linked = true;
        }
    return linked;
}

static Feed feed_of(ImportContext *import, const Flow *flow, const char *name) {
    const FlowStep *step = flow_find(flow, name);
    for (size_t i = 0; step && step->role == STEP_PASSES && step->input && i < flow->count; i++)
        step = step->input;
    return kettle_feed(import, name, step ? step->source : NULL);
}

static const char *required(ImportContext *import, xmlNode *node, const char *name) {
    const char *text = xml_text(import, node, name);
    if (!filled(text))
        REFUSE(import, xml_place(node), "this <%s> of a lookup has no <%s>", node_name(node), name);
    return text;
}

static void add_key(Job *job, JobLookup *lookup, xmlNode *node) {
    ImportContext *import = job->import;
    Field field =
        feed_field(import, &lookup->feed, required(import, node, "field"), xml_place(node));
    JobKey *key = job_add_key(job, lookup, job_column(job, required(import, node, "name")), field);
    key->converted =
        field_type(&field) == KEY_NUMBER && field_type(&key->from->field) != KEY_NUMBER;
    if (!key->field.type && lookup->feed.kind == FEED_SQL)
        ADD(import, lookup->feed.notes,
            import_format(import,
                          "the job does not give the type of '%s', so it is compared as text; "
                          "--schema '%s=FILE' can say otherwise",
                          field.name, feed_property(import, &lookup->feed)));
}

static void add_value(Job *job, const JobLookup *lookup, xmlNode *node) {
    ImportContext *import = job->import;
    const char *name = required(import, node, "name");
    JobColumn *column = job_new_column(job, lookup->number,
                                       feed_field(import, &lookup->feed, name, xml_place(node)));
    column->name = or_else(xml_text(import, node, "rename"), name);
    column->fallback = xml_text(import, node, "default");
    column->field.type = or_else(column->field.type, type_named(xml_text(import, node, "type")));
    ADD(import, job->stream.columns, column);
}

static void add_lookup(Job *job, const FlowStep *step, void *context) {
    ImportContext *import = job->import;
    job_use_input(job,
                  step->input ? feed_of(import, context, step->input->name) : (Feed){.name = "a"});
    JobLookup *lookup =
        job_add_lookup(job, step->name, step->place,
                       feed_of(import, context, required(import, step->source, "from")));
    lookup->on_multiple = MULTIPLE_LAST;
    lookup->on_miss = MISS_KEEP;
    FOR_NAMED (node, xml_find(step->source, "lookup"), "key")
        add_key(job, lookup, node);
    if (lookup->keys.count == 0)
        REFUSE(import, step->place, "the lookup '%s' has no key", step->name);
    FOR_NAMED (node, xml_find(step->source, "lookup"), "value")
        add_value(job, lookup, node);
}

void kettle_read(Job *job, xmlNode *root) {
    ImportContext *import = job->import;
    FOR_NAMED (node, xml_find(root, "info/parameters"), "parameter") {
        Pair parameter = {xml_text(import, node, "name"),
                          .value =
                              kettle_template(import, xml_text(import, node, "default_value"))};
        if (parameter.name && *parameter.value)
            ADD(import, job->defaults, parameter);
    }
    Flow flow = {0};
    FOR_NAMED (node, root, node_is(root, "pipeline") ? "transform" : "step") {
        FlowStep *step = flow_add(
            import, &flow,
            (FlowStep){or_else(xml_text(import, node, "name"), "unnamed"), .place = xml_place(node),
                       role_of(xml_text(import, node, "type")), .source = node});
        if (step->role == STEP_LOOKUP && !same(step->name, import->request->step) &&
            is_switched_off(import, root, step->name)) {
            NOTE(import, step->place, "'%s' is left out, as the hops to it are disabled",
                 step->name);
            step->role = STEP_OTHER;
        }
    }
    read_hops(import, &flow, root);
    flow_import(job, &flow, xml_place(root), "Stream Lookup step", add_lookup, &flow);
}
