/* Reads a Fuzzy Match step that measures an edit distance. */
#include "base/text.h"
#include "import/kettle/kettle.h"
#include "import/variables.h"

static const char *find_obstacle(ImportContext *import, xmlNode *step) {
    const char *algorithm = or_else(xml_text(import, step, "algorithm"), "levenshtein");
    if (!is_one_of(algorithm, "levenshtein dameraulevenshtein"))
        return import_format(import, "matches by the algorithm %s, and not by edit distance",
                             algorithm);
    if (!*kettle_text(import, step, "from"))
        return "names no step for its table";
    bool has_key =
        *kettle_text(import, step, "lookupfield") && *kettle_text(import, step, "mainstreamfield");
    return has_key ? NULL : "has no key";
}

static const char *filled_setting(const Job *job, xmlNode *step, const char *path) {
    return job_fill(job, kettle_template(job->import, step, path));
}

static void add_setting(ImportContext *import, JobLookup *lookup, const char *name,
                        const char *value) {
    ADD(import, lookup->settings, (Pair){name, .value = value});
}

/* The tool counts edits. To Levenshtein, a swap is two of them. */
static void read_distance(Job *job, JobLookup *lookup, xmlNode *step) {
    ImportContext *import = job->import;
    bool swaps =
        !is_one_of(or_else(xml_text(import, step, "algorithm"), "levenshtein"), "levenshtein");
    const char *most = kettle_template(import, step, "maximalValue");
    const char *least = filled_setting(job, step, "minimalValue");
    size_t count;
    bool has_most = strstr(most, "${") || text_to_count(slice_of(most), &count);
    add_setting(import, lookup, "match", "fuzzy");
    add_setting(import, lookup, "spellingThreshold", has_most ? most : "5");
    add_setting(
        import, lookup, "editCosts",
        import_format(import, "CASE=1;TRANSPOSE=%d;DELETE=1;INSERT=1;REPLACE=1", swaps ? 1 : 2));
    if (strstr(least, "${") || (text_to_count(slice_of(least), &count) && count))
        job_unsettle(job, lookup,
                     "'%s' passes over keys at a distance of less than %s, but here they match",
                     lookup->name, least);
}

/* Hop keeps only so many of the nearest keys. */
static void check_most_matches(Job *job, JobLookup *lookup, xmlNode *step) {
    enum { USUAL = 10, MOST = 100 };
    size_t most;
    if (!text_to_count(slice_of(filled_setting(job, step, "maxMatches")), &most))
        most = USUAL;
    most = smaller(larger(most, 1), MOST);
    const Feed *feed = &lookup->feed;
    if (feed->kind != FEED_ROWS || slice_count(slice_of(feed->text), '\n') > most + 1)
        job_unsettle(
            job, lookup,
            "'%s' keeps the %zu nearest keys, but here all that are near enough are written",
            lookup->name, most);
}

static void add_values(Job *job, const JobLookup *lookup, xmlNode *step) {
    ImportContext *import = job->import;
    FOR_NAMED (node, xml_find(step, "lookup"), "value") {
        const char *name = kettle_required(import, node, "name");
        kettle_add_column(job, lookup, feed_field(import, &lookup->feed, name, xml_place(node)),
                          or_else(xml_text(import, node, "rename"), name));
    }
}

static void add_match(Job *job, const FlowStep *step) {
    ImportContext *import = job->import;
    xmlNode *node = step->source;
    JobLookup *lookup = job_add_lookup(job, step->name, step->place, kettle_table(job, step));
    const char *mode = kettle_text(import, node, "matchMode");
    bool is_closest = *mode ? is_one_of(mode, "closest") : kettle_flag(import, node, "closervalue");
    bool joins = !is_closest && !is_one_of(mode, "all_rows");
    lookup->on_multiple = is_closest ? MULTIPLE_FIRST : MULTIPLE_ALL;
    lookup->value_separator = joins ? kettle_template(import, node, "separator") : NULL;
    lookup->on_miss = MISS_KEEP;
    lookup->not_sql = "its fuzzy match";
    read_distance(job, lookup, node);
    if (*mode && !is_closest)
        check_most_matches(job, lookup, node);
    Field key =
        feed_field(import, &lookup->feed, filled_setting(job, node, "lookupfield"), step->place);
    key.type = "string";
    kettle_add_key(job, lookup, filled_setting(job, node, "mainstreamfield"), key)->caseless =
        !kettle_flag(import, node, "caseSensitive");
    kettle_add_column(job, lookup, key,
                      or_else(filled_setting(job, node, "outputmatchfield"), "match"));
    const char *distance = filled_setting(job, node, "outputvaluefield");
    if (*distance && (is_closest || *mode))
        kettle_add_column(job, lookup, (Field){distance, .type = "number", .is_distance = true},
                          distance);
    if (!joins)
        add_values(job, lookup, node);
}

const KettleLookupKind kettle_fuzzy_match = {"FuzzyMatch", find_obstacle, add_match};
