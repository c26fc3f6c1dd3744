#include "enrich/output_columns.h"

#include "base/name.h"
#include "base/text.h"
#include "source/labels.h"
#include "xpath/dependencies.h"

const char no_value[] = "no value";

static OutputColumn *find_output(const BoundLookup *bound, Slice name) {
    FOR_EACH (output, bound->outputs)
        if (slice_equal(output->name, name))
            return output;
    return NULL;
}

/* Appends the output `name`. If it is `mapped` by metadataMap, name_outputs adds its columns later,
 * in the map's order. */
static bool add_output(BoundLookup *bound, Slice name, const Column *column, bool mapped,
                       Error *error) {
    const OutputColumn *taken = find_output(bound, name);
    if (taken && taken->mapped && mapped)
        return true;
    if (taken)
        return FAIL_CONFIG(error, bound->lookup->spec->place,
                           "the column '%s' and an earlier one would both be written as '%.*s'; "
                           "rename one in metadataMap (-v COLUMN=NAME), or leave it out",
                           column->label, SHOWN(name));
    OutputColumn output = {{arena_copy(&bound->strings, name), name.size},
                           .mapped = mapped,
                           .chosen = mapped || bound->lookup->spec->columns.count};
    if (!output.name.data || !VECTOR_ADD(bound->outputs, output))
        return FAIL_MEMORY(error);
    return mapped || VECTOR_ADD(VECTOR_LAST(bound->outputs).columns, column) || FAIL_MEMORY(error);
}

static const Column *find_renamed(const Table *table, const Pair *rename, Error *error) {
    size_t cell;
    if (!label_find(table->header, (Setting){rename->name, rename->place}, &cell, error))
        return NULL;
    FOR_EACH (column, table->columns)
        if (column->cell == cell)
            return column;
    error_set(error, XMLENRICH_ERROR_CONFIG, rename->place,
              "metadataMap renames '%s', which is not written; add it to valueMap", rename->name);
    return NULL;
}

/* `renamed` has the column of each of the lookup's renames. */
static bool name_column(BoundLookup *bound, const Column *column, const Column **renamed,
                        Error *error) {
    const Pairs *renames = &bound->lookup->spec->renames;
    bool mapped = false;
    for (size_t i = 0; i < renames->count; i++) {
        if (renamed[i] != column)
            continue;
        mapped = true;
        if (!add_output(bound, slice_of(renames->items[i].value), column, true, error))
            return false;
    }
    if (mapped)
        return true;
    Buffer name = {0};
    (bound->lookup->spec->write.name_attribute.text ? text_add_presentable : name_add_from_label)(
        &name, text_trim(slice_of(column->label)));
    bool ok = name.failed ? FAIL_MEMORY(error)
                          : add_output(bound, buffer_slice(&name), column, false, error);
    buffer_free(&name);
    return ok;
}

/* Refuses to overwrite, unasked, an attribute that the lookup's own XPath reads: the output would
 * no longer hold what selected the target. */
static bool check_own_reads(const BoundLookup *bound, Error *error) {
    const Lookup *lookup = bound->lookup;
    FOR_EACH (output, bound->outputs)
        if (lookup->spec->write.form.value == WRITE_ATTRIBUTES &&
            !lookup->spec->on_existing.given &&
            query_reads(&lookup->targets, &lookup->targets, output->name))
            return FAIL_CONFIG(error, lookup->spec->place,
                               "the lookup would write the attribute '%s', which its own XPath "
                               "reads; rename the column in metadataMap (-v COLUMN=NAME), or set "
                               "onExisting",
                               output->name.data);
    return true;
}

static bool name_outputs(BoundLookup *bound, Error *error) {
    const Pairs *renames = &bound->lookup->spec->renames;
    const Column **renamed = arena_take(&bound->strings, renames->count * sizeof(const Column *));
    if (!renamed)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < renames->count; i++)
        if (!(renamed[i] = find_renamed(bound->table, &renames->items[i], error)))
            return false;
    FOR_EACH (column, bound->table->columns)
        if (!name_column(bound, column, renamed, error))
            return false;
    for (size_t i = 0; i < renames->count; i++) {
        OutputColumn *output = find_output(bound, slice_of(renames->items[i].value));
        if (output && !VECTOR_ADD(output->columns, renamed[i]))
            return FAIL_MEMORY(error);
    }
    return true;
}

/* Adds editDistanceField as the last output, which has no column. */
static bool add_distance(BoundLookup *bound, Error *error) {
    Setting name = bound->lookup->spec->fuzzy.distance_field;
    if (name.text && find_output(bound, slice_of(name.text)))
        return FAIL_CONFIG(error, name.place,
                           "editDistanceField and a column would both be written as '%s'",
                           name.text);
    if (name.text && bound->outputs.count == 0 &&
        bound->lookup->spec->write.form.value == WRITE_TEXT)
        return FAIL_CONFIG(error, name.place,
                           "with no column to write, writeAs text would put editDistanceField in "
                           "place of the key; name a column in valueMap");
    return !name.text ||
           add_output(bound, slice_of(name.text), &(Column){.label = name.text}, true, error);
}

static bool check_text_has_one_column(const BoundLookup *bound, Error *error) {
    const LookupSpec *spec = bound->lookup->spec;
    if (spec->write.form.value != WRITE_TEXT || spec->columns.count == 0 ||
        bound->outputs.count < 2)
        return true;
    return FAIL_CONFIG(error, spec->write.form.place,
                       "writeAs text writes one column, but valueMap (-v) has both '%s' and '%s'; "
                       "choose one, or write attributes or elements",
                       bound->outputs.items[0].name.data, bound->outputs.items[1].name.data);
}

static void choose_fallbacks(BoundLookup *bound) {
    FOR_EACH (output, bound->outputs) {
        output->fallback = NO_VALUE;
        FOR_EACH (column, output->columns)
            if ((*column)->fallback && output->fallback.size == 0)
                output->fallback = slice_of((*column)->fallback);
        bound->has_fallback |= !is_no_value(output->fallback);
    }
}

static void find_short_cuts(BoundLookup *bound) {
    const Query *query = &bound->lookup->targets;
    bound->is_direct = true;
    for (size_t i = 0; i < bound->outputs.count; i++) {
        const OutputColumn *output = &bound->outputs.items[i];
        bound->is_direct &= output->columns.count == 1 && output->columns.items[0]->value == i;
    }
    bound->may_repeat_a_name = query->prefixes.count || query->scope != SCOPE_STREAM;
    FOR_EACH (path, query->paths)
        bound->may_repeat_a_name |= (*path)->attribute != NULL;
}

/* Whether one of the first `count` outputs has `name` in any case, as HTML compares names. */
static bool has_output_like(const BoundLookup *bound, size_t count, Slice name) {
    for (size_t i = 0; i < count; i++)
        if (slice_equal_caseless(bound->outputs.items[i].name, name))
            return true;
    return false;
}

static void find_case_twin(BoundLookup *bound) {
    for (size_t i = 1; i < bound->outputs.count && !bound->case_twin; i++)
        if (has_output_like(bound, i, bound->outputs.items[i].name))
            bound->case_twin = bound->outputs.items[i].name.data;
}

bool bound_lookup_init(BoundLookup *bound, Lookup *lookup, const Table *table, double load_seconds,
                       Error *error) {
    *bound = (BoundLookup){.lookup = lookup, .table = table, .load_seconds = load_seconds};
    if (!name_outputs(bound, error) || !check_text_has_one_column(bound, error) ||
        !add_distance(bound, error))
        return false;
    choose_fallbacks(bound);
    find_short_cuts(bound);
    find_case_twin(bound);
    if (!check_own_reads(bound, error))
        return false;
    return !lookup->misses || miss_hints_build(&bound->hints, table) || FAIL_MEMORY(error);
}

void bound_lookup_free(BoundLookup *bound) {
    FOR_EACH (output, bound->outputs)
        free(output->columns.items);
    free(bound->outputs.items);
    arena_free(&bound->strings);
    miss_hints_free(&bound->hints);
}

static bool only_adds_attributes(const Lookup *lookup) {
    return lookup->spec->write.form.value == WRITE_ATTRIBUTES && !spec_uses_records(lookup->spec) &&
           !source_is_document(&lookup->spec->source);
}

static bool may_set_base(Slice attribute) {
    return slice_is(attribute, "xml:base") || slice_equal_caseless(attribute, SLICE("href"));
}

bool bound_lookups_are_independent(const BoundLookup *earlier, const BoundLookup *later) {
    if (!only_adds_attributes(earlier->lookup) || !only_adds_attributes(later->lookup))
        return false;
    const Query *writer = &earlier->lookup->targets, *reader = &later->lookup->targets;
    /* A prefix may be declared as it is written, or turn out to be another's alias. */
    if (writer->prefixes.count || reader->prefixes.count)
        return false;
    /* Through id(), `later` may read any attribute that a DTD makes an ID. */
    if (reader->scope == SCOPE_DOCUMENT)
        return false;
    FOR_EACH (output, earlier->outputs)
        if (query_reads(reader, writer, output->name) ||
            (reader->wants_origins && may_set_base(output->name)) ||
            query_reads_in_html(reader, writer, output->name) ||
            (has_output_like(later, later->outputs.count, output->name) &&
             queries_may_meet(writer, reader)))
            return false;
    return true;
}
