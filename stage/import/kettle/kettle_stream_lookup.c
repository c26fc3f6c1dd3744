/* Reads a Stream Lookup step, whose table is the rows of another step. */
#include "import/kettle/kettle.h"
#include "import/variables.h"
#include "key/number.h"

static const char *find_obstacle(ImportContext *import, xmlNode *step) {
    if (!*kettle_text(import, step, "from"))
        return "names no step for its table";
    return xml_find(step, "lookup/key") ? NULL : "has no key";
}

static void add_key(Job *job, JobLookup *lookup, xmlNode *node) {
    ImportContext *import = job->import;
    Field field =
        feed_field(import, &lookup->feed, kettle_required(import, node, "field"), xml_place(node));
    kettle_add_loaded_key(job, lookup, kettle_required(import, node, "name"), field);
}

/* A default that does not fit its type is null, or false for a Boolean. */
static const char *read_default(ImportContext *import, xmlNode *node) {
    const char *text = kettle_hop_template(import, node, "default");
    const char *type = xml_text(import, node, "type");
    if (strstr(text, "${"))
        return text;
    if (is_one_of(type, "Boolean"))
        return is_one_of(text, "Y true") ? "Y" : "N";
    /* A date is read in the short form of the server's locale, which always has a time. */
    if (is_one_of(type, "Date") && !strchr(text, ':'))
        return "";
    if (!same(type_named(type), "number"))
        return text;
    Buffer *number = import_buffer(import);
    bool fits = number_add_key(number, slice_of(text)) &&
                !(is_one_of(type, "Integer") && strpbrk(text, ".eE"));
    import_text(import, number);
    return fits ? text : "";
}

static void add_value(Job *job, JobLookup *lookup, xmlNode *node) {
    ImportContext *import = job->import;
    const char *name = kettle_required(import, node, "name");
    JobColumn *column =
        kettle_add_column(job, lookup, feed_field(import, &lookup->feed, name, xml_place(node)),
                          or_else(xml_text(import, node, "rename"), name));
    const char *fallback = read_default(import, node);
    job_set_fallback(job, column, fallback);
    if (*fallback && is_one_of(xml_text(import, node, "type"), "Date"))
        job_unsettle(job, lookup,
                     "the default of '%s' is null in the job, unless it is a date in the short "
                     "form of the server's locale; keep it or delete it",
                     name);
    column->field.type = or_else(column->field.type, type_named(xml_text(import, node, "type")));
}

static void add_lookup(Job *job, const FlowStep *step) {
    JobLookup *lookup = job_add_lookup(job, step->name, step->place, kettle_table(job, step));
    lookup->on_multiple = MULTIPLE_LAST;
    lookup->on_miss = MISS_KEEP;
    FOR_NAMED (node, xml_find(step->source, "lookup"), "key")
        add_key(job, lookup, node);
    FOR_NAMED (node, xml_find(step->source, "lookup"), "value")
        add_value(job, lookup, node);
}

const KettleLookupKind kettle_stream_lookup = {"StreamLookup", find_obstacle, add_lookup};
