/* Reads a Number Range step as a lookup in ranges of its own. */
#include "import/kettle/kettle.h"
#include "import/variables.h"
#include "key/number.h"

/* A bound as the job spells it, and as a key. Both are empty if it is unlimited. */
typedef struct {
    const char *text, *key;
    bool is_valid;
} RuleBound;

static RuleBound read_bound(ImportContext *import, xmlNode *rule, const char *name,
                            const char *unlimited) {
    const char *text = kettle_text(import, rule, name);
    if (!*text || is_one_of(text, unlimited))
        return (RuleBound){"", "", true};
    Buffer *key = import_buffer(import);
    bool is_valid = number_add_key(key, slice_of(text));
    return (RuleBound){text, import_text(import, key), is_valid};
}

static RuleBound lower_bound(ImportContext *import, xmlNode *rule) {
    return read_bound(import, rule, "lower_bound", "-1.7976931348623157E308 -Infinity");
}

static RuleBound upper_bound(ImportContext *import, xmlNode *rule) {
    return read_bound(import, rule, "upper_bound", "1.7976931348623157E308 Infinity");
}

static bool starts_before(RuleBound lower, RuleBound upper) {
    return !*lower.key || !*upper.key ||
           number_compare(slice_of(lower.key), slice_of(upper.key)) < 0;
}

static const char *find_obstacle(ImportContext *import, xmlNode *step) {
    FOR_NAMED (rule, xml_find(step, "rules"), "rule")
        if (!lower_bound(import, rule).is_valid || !upper_bound(import, rule).is_valid)
            return "has a bound that is not a number";
    if (!*kettle_text(import, step, "inputField") || !*kettle_text(import, step, "outputField"))
        return "lacks its input field or its output field";
    return NULL;
}

static Feed read_rules(ImportContext *import, const FlowStep *step, bool *may_overlap) {
    Feed feed = {.name = step->name};
    ADD(import, feed.fields, (Field){"lower_bound", .position = 1, .type = "number"});
    ADD(import, feed.fields, (Field){"upper_bound", .position = 2, .type = "number"});
    ADD(import, feed.fields, (Field){"value", .position = 3, .type = "string"});
    Buffer *rows = feed_start_rows(import, &feed);
    RuleBound last = {0};
    FOR_NAMED (rule, xml_find(step->source, "rules"), "rule") {
        RuleBound lower = lower_bound(import, rule), upper = upper_bound(import, rule);
        const char *cells[] = {lower.text, upper.text,
                               template_quote(import, kettle_text(import, rule, "value"))};
        /* The tool takes a rule that has no value as one that does not fit. */
        if (!*cells[2] || !starts_before(lower, upper))
            continue;
        *may_overlap |= last.is_valid && starts_before(lower, last);
        last = upper;
        feed_add_row(import, rows, cells, COUNT_OF(cells));
    }
    feed.text = import_text(import, rows);
    return feed;
}

static void add_ranges(Job *job, const FlowStep *step) {
    ImportContext *import = job->import;
    bool may_overlap = false;
    Feed feed = read_rules(import, step, &may_overlap);
    JobLookup *lookup = job_add_lookup(job, step->name, step->place, feed);
    lookup->on_miss = MISS_KEEP;
    lookup->on_multiple = may_overlap ? MULTIPLE_ALL : MULTIPLE_FAIL;
    lookup->value_separator = may_overlap ? "," : NULL;
    JobKey *key = kettle_add_key(job, lookup, kettle_text(import, step->source, "inputField"),
                                 feed.fields.items[0]);
    key->end = feed.fields.items[1];
    key->start_included = true;
    JobColumn *column = kettle_add_column(job, lookup, feed.fields.items[2],
                                          kettle_text(import, step->source, "outputField"));
    job_set_fallback(job, column,
                     template_quote(import, kettle_text(import, step->source, "fallBackValue")));
}

const KettleLookupKind kettle_number_range = {"NumberRange", find_obstacle, add_ranges};
