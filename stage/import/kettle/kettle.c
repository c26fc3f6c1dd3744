/* The Stream Lookup steps of a Kettle transformation or a Hop pipeline. */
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

static void read_hops(Work *work, const Flow *flow, xmlNode *root) {
    FOR_NAMED (hop, xml_find(root, "order"), "hop") {
        FlowStep *from = flow_find(flow, xml_text(work, hop, "from"));
        FlowStep *to = flow_find(flow, xml_text(work, hop, "to"));
        if (!from || !to || is_one_of(xml_text(work, hop, "enabled"), "N") ||
            (to->role == STEP_LOOKUP && same(from->name, xml_text(work, to->source, "from"))))
            continue;
        /* A step with several inputs merges them, and that is more than passing rows on. */
        if (to->input && to->role == STEP_PASSES)
            to->role = STEP_OTHER;
        to->input = to->input ? to->input : from;
    }
}

static bool is_switched_off(Work *work, xmlNode *root, const char *name) {
    bool linked = false;
    FOR_NAMED (hop, xml_find(root, "order"), "hop")
        if (same(xml_text(work, hop, "to"), name)) {
            if (!is_one_of(xml_text(work, hop, "enabled"), "N"))
                return false;
            linked = true;
        }
    return linked;
}

static Feed feed_of(Work *work, const Flow *flow, const char *name) {
    const FlowStep *step = flow_find(flow, name);
    for (size_t i = 0; step && step->role == STEP_PASSES && step->input && i < flow->count; i++)
        step = step->input;
    return kettle_feed(work, name, step ? step->source : NULL);
}

static const char *required(Work *work, xmlNode *node, const char *name) {
    const char *text = xml_text(work, node, name);
    if (!filled(text))
        REFUSE(work, xml_place(node), "this <%s> of a lookup has no <%s>", node_name(node), name);
    return text;
}

static void add_key(Job *job, JobLookup *lookup, xmlNode *node) {
    Work *work = job->work;
    Field field = feed_field(work, &lookup->feed, required(work, node, "field"), xml_place(node));
    JobKey *key = job_add_key(job, lookup, job_column(job, required(work, node, "name")), field);
    key->converted =
        field_type(&field) == KEY_NUMBER && field_type(&key->from->field) != KEY_NUMBER;
    if (!key->field.type && lookup->feed.kind == FEED_SQL)
        ADD(work, lookup->feed.notes,
            work_format(work,
                        "the job does not give the type of '%s', so it is compared as text; "
                        "--schema '%s=FILE' can say otherwise",
                        field.name, feed_property(work, &lookup->feed)));
}

static void add_value(Job *job, const JobLookup *lookup, xmlNode *node) {
    Work *work = job->work;
    const char *name = required(work, node, "name");
    Column *column =
        job_new_column(job, lookup->number, feed_field(work, &lookup->feed, name, xml_place(node)));
    column->name = or_else(xml_text(work, node, "rename"), name);
    column->fallback = xml_text(work, node, "default");
    column->field.type = or_else(column->field.type, type_named(xml_text(work, node, "type")));
    ADD(work, job->stream.columns, column);
}

static void add_lookup(Job *job, const FlowStep *step, void *context) {
    Work *work = job->work;
    job_use_input(job,
                  step->input ? feed_of(work, context, step->input->name) : (Feed){.name = "a"});
    JobLookup *lookup = job_add_lookup(
        job, step->name, step->place, feed_of(work, context, required(work, step->source, "from")));
    lookup->on_multiple = MULTIPLE_LAST;
    lookup->on_miss = MISS_KEEP;
    FOR_NAMED (node, xml_find(step->source, "lookup"), "key")
        add_key(job, lookup, node);
    if (lookup->keys.count == 0)
        REFUSE(work, step->place, "the lookup '%s' has no key", step->name);
    FOR_NAMED (node, xml_find(step->source, "lookup"), "value")
        add_value(job, lookup, node);
}

void kettle_read(Job *job, xmlNode *root) {
    Work *work = job->work;
    FOR_NAMED (node, xml_find(root, "info/parameters"), "parameter") {
        Pair parameter = {xml_text(work, node, "name"),
                          .value = kettle_template(work, xml_text(work, node, "default_value"))};
        if (parameter.name && *parameter.value)
            ADD(work, job->defaults, parameter);
    }
    Flow flow = {0};
    FOR_NAMED (node, root, node_is(root, "pipeline") ? "transform" : "step") {
        FlowStep *step = flow_add(
            work, &flow,
            (FlowStep){or_else(xml_text(work, node, "name"), "unnamed"), .place = xml_place(node),
                       role_of(xml_text(work, node, "type")), .source = node});
        if (step->role == STEP_LOOKUP && !same(step->name, work->request->step) &&
            is_switched_off(work, root, step->name)) {
            NOTE(work, step->place, "'%s' is left out, as the hops to it are disabled", step->name);
            step->role = STEP_OTHER;
        }
    }
    read_hops(work, &flow, root);
    flow_import(job, &flow, xml_place(root), "Stream Lookup step", add_lookup, &flow);
}
