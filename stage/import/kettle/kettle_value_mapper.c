/* Reads a Value Mapper step as a lookup in rows of its own. */
#include "import/kettle/kettle.h"
#include "import/variables.h"
#include "key/number.h"

static const char *find_obstacle(ImportContext *import, xmlNode *step) {
    return *kettle_text(import, step, "field_to_use") ? NULL : "names no field to map";
}

/* Whether a value of `input` can equal `source`. Kettle spells a number as Java does, and compares
 * the texts. */
static bool can_match(ImportContext *import, xmlNode *step, const Field *input,
                      const char *source) {
    if (field_type(input) != KEY_NUMBER || !*source || strstr(source, "${"))
        return true;
    Buffer *out = import_buffer(import);
    bool is_number = number_add_key(out, slice_of(source));
    const char *plain = import_text(import, out);
    if (is_number && is_one_of(input->own_type, "Integer"))
        return same(plain, source);
    return is_number &&
           (kettle_is_hop(step) || !is_one_of(input->own_type, "Number") || strchr(source, '.'));
}

/* A row with no filled cell would be skipped, so each row has its number too. */
static void add_mapping(ImportContext *import, Buffer *rows, size_t number, const char *source,
                        const char *target) {
    const char *cells[] = {import_format(import, "%zu", number), source, target};
    feed_add_row(import, rows, cells, COUNT_OF(cells));
}

static Feed read_mappings(ImportContext *import, const FlowStep *step, const Field *input,
                          bool has_default, bool *maps_empty) {
    Feed feed = {.name = step->name};
    ADD(import, feed.fields, (Field){"row", .position = 1});
    ADD(import, feed.fields,
        (Field){"source", .position = 2,
                .type = field_type(input) == KEY_NUMBER ? "number" : "string"});
    ADD(import, feed.fields, (Field){"target", .position = 3, .type = "string"});
    Buffer *rows = feed_start_rows(import, &feed);
    size_t count = 0;
    FOR_NAMED (node, xml_find(step->source, "fields"), "field") {
        const char *source = kettle_hop_template(import, node, "source_value");
        *maps_empty |= !*source;
        if (can_match(import, step->source, input, source))
            add_mapping(import, rows, ++count, source,
                        kettle_hop_template(import, node, "target_value"));
    }
    /* An empty value does not get the default. */
    if (!*maps_empty && (has_default || count == 0)) {
        add_mapping(import, rows, count + 1, "", "");
        *maps_empty = true;
    }
    feed.text = import_text(import, rows);
    return feed;
}

static JobColumn *add_replacement(Job *job, JobLookup *lookup, JobColumn *replaced) {
    JobColumn *column = job_new_column(job, lookup->number, lookup->feed.fields.items[2]);
    column->replaces = replaced;
    column->needed = true;
    lookup->not_sql = "the field that it changes in place";
    if (replaced->table == UNKNOWN_TABLE)
        job_unsettle(job, lookup,
                     "'%s' changes the element '%s'; if an earlier lookup writes that as an "
                     "attribute, delete writeAs",
                     lookup->name, replaced->name);
    return column;
}

static void add_mapper(Job *job, const FlowStep *step) {
    ImportContext *import = job->import;
    xmlNode *node = step->source;
    const char *name = kettle_text(import, node, "field_to_use");
    const char *target = kettle_text(import, node, "target_field");
    const char *keeps = kettle_text(import, node, "keep_original_value_on_non_match");
    const char *fallback =
        is_one_of(keeps, "Y") ? "" : kettle_hop_template(import, node, "non_match_default");
    bool maps_empty = false;
    Feed feed = read_mappings(import, step, &job_column(job, name)->field, *fallback, &maps_empty);
    JobLookup *lookup = job_add_lookup(job, step->name, step->place, feed);
    lookup->on_multiple = MULTIPLE_LAST;
    lookup->on_miss = MISS_KEEP;
    lookup->matches_empty = maps_empty;
    JobColumn *from = kettle_add_key(job, lookup, name, feed.fields.items[1])->from;
    JobColumn *column = *target ? kettle_add_column(job, lookup, feed.fields.items[2], target)
                                : add_replacement(job, lookup, from);
    if (*fallback || (!*target && is_one_of(keeps, "N")))
        job_set_fallback(job, column, fallback);
    if (*target && is_one_of(keeps, "Y"))
        job_unsettle(job, lookup,
                     "'%s' copies a value that it does not list to '%s', which here is left out; "
                     "list every value in rows",
                     step->name, target);
}

const KettleLookupKind kettle_value_mapper = {"ValueMapper", find_obstacle, add_mapper};
