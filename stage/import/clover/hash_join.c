#include "import/clover/hash_join.h"

#include "base/text.h"
#include "import/clover/clover_feed.h"
#include "import/job_files.h"

/* Each pair's name is the master's field, and its value the slave's. */
typedef VECTOR(Pairs) SlaveKeys;

/* Reads [$][RECORD.]FIELD. `*record` stays as it is if there is none. */
static const char *read_side(ImportContext *import, Slice side, const char **record) {
    Names parts = import_split(import, import_copy(import, side), "$.");
    if (parts.count > 1)
        *record = parts.items[parts.count - 2];
    return parts.count ? VECTOR_LAST(parts) : NULL;
}

/* Reads MASTER=SLAVE;... A missing slave's field is the master's, and a missing master's field is
 * that in `first`. */
static Pairs read_pairs(ImportContext *import, Slice text, Pairs first, const char **record) {
    Pairs pairs = {0};
    Names items = import_split(import, import_copy(import, text), ";:|");
    FOR_EACH (item, items) {
        size_t sign = strcspn(*item, "=");
        const char *ignored, *master = read_side(import, (Slice){*item, sign}, &ignored);
        const char *slave =
            read_side(import, slice_of(*item + sign + ((*item)[sign] == '=')), record);
        if (!master && pairs.count < first.count)
            master = first.items[pairs.count].name;
        if (master || slave)
            ADD(import, pairs, (Pair){or_else(master, slave), .value = or_else(slave, master)});
    }
    return pairs.count ? pairs : first;
}

/* The index of the slave that a key names by its port or its metadata, or else `otherwise`. */
static size_t slave_named(const JoinedTables *slaves, const char *record, size_t otherwise) {
    size_t port;
    if (record && text_to_count(slice_of(record), &port))
        return port - 1;
    if (otherwise < slaves->count && same(slaves->items[otherwise].record_name, record))
        return otherwise;
    for (size_t i = 0; i < slaves->count; i++)
        if (same(slaves->items[i].record_name, record))
            return i;
    return otherwise;
}

/* A # stands between the slaves' keys. A slave with none joins on the master's first fields. */
static SlaveKeys read_keys(const Graph *graph, const FlowStep *join, const JoinedTables *slaves) {
    const Project *project = &graph->project;
    const ProjectSettings *settings = &component_of(join)->settings;
    ImportContext *import = project->import;
    project_require(project, settings, "joinKey");
    SlaveKeys keys = {0};
    while (keys.count < slaves->count)
        ADD(import, keys, (Pairs){0});
    Pairs first = {0};
    const char *text = project_known(project, settings, "joinKey");
    for (size_t i = 0; text[strspn(text, "#; \n")]; i++) {
        Slice own = {text, strcspn(text, "#")};
        const char *record = NULL;
        Pairs pairs = read_pairs(import, own, first, &record);
        size_t slave = slave_named(slaves, record, i);
        if (slave >= slaves->count)
            REFUSE(import, join->place, "the join key of '%s' is for a slave port with no edge",
                   join->name);
        keys.items[slave] = pairs;
        first = i ? first : pairs;
        text += own.size + (text[own.size] == '#');
    }
    Names overrides = project_list(project, settings, "slaveOverrideKey");
    FOR_EACH (key, keys) {
        bool deduced = key->count == 0;
        for (size_t i = 0; deduced && i < first.count; i++)
            ADD(import, *key, (Pair){first.items[i].name, .value = first.items[i].name});
        if (key->count == 0 || (overrides.count && overrides.count != key->count))
            REFUSE(import, join->place, "the keys of the master and a slave of '%s' do not agree",
                   join->name);
        for (size_t i = 0; !deduced && i < overrides.count; i++)
            key->items[i].value = overrides.items[i];
    }
    return keys;
}

static void set_policies(const Graph *graph, const FlowStep *join, JobLookup *lookup) {
    const Project *project = &graph->project;
    const ProjectSettings *settings = &component_of(join)->settings;
    const char *type = project_known(project, settings, "joinType");
    if (!type)
        type = project_is_set(project, settings, "leftOuterJoin") ? "leftOuter" : "inner";
    if (!is_one_of(type, "inner leftOuter fullOuter"))
        REFUSE(project->import, join->place, "joinType is inner, leftOuter or fullOuter, not '%s'",
               type);
    if (is_one_of(type, "inner"))
        lookup->on_miss = graph_output(graph, join, 1) ? MISS_REJECT : MISS_DROP;
    if (is_one_of(type, "fullOuter"))
        job_unsettle(project->job, lookup,
                     "'%s' is a full outer join, but here the rows that no record finds are not "
                     "written",
                     join->name);
    lookup->on_multiple =
        project_is_set(project, settings, "slaveDuplicates") ? MULTIPLE_ALL : MULTIPLE_FIRST;
}

JoinedTables hash_join_add(const Graph *graph, const FlowStep *join) {
    Job *job = graph->project.job;
    ImportContext *import = job->import;
    JoinedTables slaves = {0};
    Names taken = {0};
    bool several = graph_input(graph, join, 2) != NULL;
    for (const Edge *edge; (edge = graph_input(graph, join, slaves.count + 1)) && edge->from;) {
        Feed feed = clover_edge_feed(graph, edge);
        const char *name =
            several ? import_format(import, "%s.%s", join->name, feed.name) : join->name;
        ADD(import, slaves,
            (JoinedTable){job_add_lookup(job,
                                         unique_name(import, &taken, name, edge->to_port, false),
                                         join->place, feed),
                          xml_attribute(import, graph_record(graph, edge), "name")});
    }
    if (slaves.count == 0)
        REFUSE(import, join->place, "the join '%s' has no edge to its slave port", join->name);
    SlaveKeys keys = read_keys(graph, join, &slaves);
    bool caseless = project_is_set(&graph->project, &component_of(join)->settings, "ignoreCase");
    for (size_t i = 0; i < slaves.count; i++) {
        JobLookup *lookup = slaves.items[i].lookup;
        FOR_EACH (pair, keys.items[i])
            job_add_key(job, lookup, job_column(job, pair->name),
                        feed_field(import, &lookup->feed, pair->value, join->place));
        FOR_EACH (key, lookup->keys)
            key->caseless = caseless && field_type(&key->field) == KEY_TEXT;
        set_policies(graph, join, lookup);
    }
    return slaves;
}
