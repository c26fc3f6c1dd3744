#include "enrich/output_columns.h"

#include "base/name.h"
#include "base/text.h"
#include "source/labels.h"
#include "xpath/dependencies.h"

const char no_value[] = "no value";

/* ---- What is written ---- */

/* `*found` is NULL if the source has the column, but the table does not keep it. */
static bool find_column(const BoundLookup *bound, Setting label, const Column **found,
                        Error *error) {
    size_t cell;
    if (!label_find_indexed(bound->table->header, bound->table->label_index, label, &cell, error))
        return false;
    *found = bound->cells[cell].column;
    return true;
}

static ValueSource *source_of(const BoundLookup *bound, const Column *column) {
    size_t number = column ? bound->cells[column->cell].source : 0;
    return number ? &bound->sources.items[number - 1] : NULL;
}

static bool add_source(BoundLookup *bound, ValueSource source, Error *error) {
    if (!VECTOR_ADD(bound->sources, source))
        return FAIL_MEMORY(error);
    if (source.column)
        bound->cells[source.column->cell].source = bound->sources.count;
    return true;
}

static bool add_listed_source(BoundLookup *bound, const ColumnSpec *spec, Error *error) {
    ValueSource source = {spec->label.text, spec->fallback.text, .template = spec->template};
    if (!spec->template && !find_column(bound, spec->label, &source.column, error))
        return false;
    if (source.column && bound->cells[source.column->cell].source) {
        ValueSource *earlier = source_of(bound, source.column);
        earlier->fallback = earlier->fallback ? earlier->fallback : source.fallback;
        return true;
    }
    if (!spec->template && spec_takes_all_columns(bound->lookup->spec))
        return FAIL_CONFIG(error, spec->label.place,
                           "'%s' is a key or has no label, so it is not among all the columns; to "
                           "write it, choose the columns in valueMap (%s)",
                           spec->label.text, SHORT_SETTING("values"));
    return add_source(bound, source, error);
}

static bool list_sources(BoundLookup *bound, Error *error) {
    const LookupSpec *spec = bound->lookup->spec;
    if (!(bound->cells = calloc(bound->table->header->count, sizeof *bound->cells)))
        return FAIL_MEMORY(error);
    FOR_EACH (column, bound->table->columns) {
        bound->cells[column->cell].column = column;
        if (column->is_implied &&
            !add_source(bound, (ValueSource){column->label, .column = column}, error))
            return false;
    }
    FOR_EACH (column, spec->columns)
        if (!add_listed_source(bound, column, error))
            return false;
    if (!(bound->label_values = arena_take(&bound->strings, spec->labels.count * sizeof(size_t))))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < spec->labels.count; i++) {
        const Column *column;
        if (!find_column(bound, spec->labels.items[i], &column, error))
            return false;
        bound->label_values[i] = column ? column->value : 0;
    }
    return true;
}

/* Finds the template that has this name, or else the column. `*found` is NULL if that column is not
 * written. */
static bool find_source(const BoundLookup *bound, Setting label, const ValueSource **found,
                        Error *error) {
    for (size_t i = 0; bound->lookup->spec->has_templates && i < bound->sources.count; i++) {
        *found = &bound->sources.items[i];
        if ((*found)->template && strcmp((*found)->label, label.text) == 0)
            return true;
    }
    const Column *column;
    if (!find_column(bound, label, &column, error))
        return false;
    *found = source_of(bound, column);
    return true;
}

/* ---- Names ---- */

size_t output_name_hash(Slice name) {
    Slice local = name_local(name);
    uint64_t hash = 0;
    for (size_t i = 0; i < local.size; i++)
        hash = (hash + ((unsigned char)local.data[i] | 0x20U)) * 0x9E3779B97F4A7C15;
    return hash >> 32;
}

static bool make_buckets(BoundLookup *bound, Error *error) {
    enum { FEW = 8 };
    size_t most = bound->sources.count + bound->lookup->spec->renames.count;
    while (most > FEW && bound->bucket_mask < most)
        bound->bucket_mask = 2 * bound->bucket_mask + 1;
    bound->buckets = calloc(bound->bucket_mask + 1, sizeof *bound->buckets);
    return bound->buckets || FAIL_MEMORY(error);
}

static OutputColumn *find_output(const BoundLookup *bound, Slice name) {
    FOR_OUTPUTS_LIKE (output, bound, name)
        if (slice_equal(output->name, name))
            return output;
    return NULL;
}

/* Appends the output `name`. If it is `mapped` by metadataMap, name_outputs adds its sources later,
 * in the map's order. */
static bool add_output(BoundLookup *bound, Slice name, const ValueSource *source, bool mapped,
                       Error *error) {
    const OutputColumn *taken = find_output(bound, name);
    if (taken && taken->mapped && mapped)
        return true;
    if (taken)
        return FAIL_CONFIG(error, bound->lookup->spec->place,
                           "the column '%s' and an earlier one would both be written as '%.*s'; "
                           "rename one in metadataMap (%s COLUMN=NAME), or leave it out",
                           source->label, SHOWN(name), SHORT_SETTING("values"));
    OutputColumn output = {{arena_copy(&bound->strings, name), name.size},
                           .mapped = mapped,
                           .chosen = mapped || !source->column || !source->column->is_implied};
    if (!output.name.data || !VECTOR_ADD(bound->outputs, output))
        return FAIL_MEMORY(error);
    size_t *link = bound_lookup_bucket(bound, name);
    while (*link)
        link = &bound_lookup_output(bound, *link)->next_like;
    *link = bound->outputs.count;
    return mapped || VECTOR_ADD(VECTOR_LAST(bound->outputs).sources, source) || FAIL_MEMORY(error);
}

static bool find_renamed(const BoundLookup *bound, const Pair *rename, const ValueSource **found,
                         Error *error) {
    return find_source(bound, (Setting){rename->name, rename->place}, found, error) &&
           (*found ||
            FAIL_CONFIG(error, rename->place,
                        "metadataMap renames '%s', which is not written; add it to valueMap",
                        rename->name));
}

/* One of the lookup's renames, with its source. */
typedef struct {
    const ValueSource *source;
    const Pair *pair;
} Rename;

static int by_source(const void *left, const void *right) {
    const Rename *a = left, *b = right;
    if (a->source != b->source)
        return a->source < b->source ? -1 : 1;
    return (a->pair > b->pair) - (a->pair < b->pair);
}

/* Takes the source's renames off the front of `*next`, which ends with one that has no source. */
static bool name_source(BoundLookup *bound, const ValueSource *source, const Rename **next,
                        Error *error) {
    bool mapped = (*next)->source == source;
    for (; (*next)->source == source; ++*next)
        if (!add_output(bound, slice_of((*next)->pair->value), source, true, error))
            return false;
    if (mapped)
        return true;
    if (source->template)
        return add_output(bound, slice_of(source->label), source, false, error);
    Buffer name = {0};
    (spec_names_are_text(bound->lookup->spec) ? text_add_presentable : name_add_from_label)(
        &name, text_trim(slice_of(source->label)));
    bool ok = name.failed ? FAIL_MEMORY(error)
                          : add_output(bound, buffer_slice(&name), source, false, error);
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
                               "reads; rename the column in metadataMap (%s COLUMN=NAME), or set "
                               "onExisting",
                               output->name.data, SHORT_SETTING("values"));
    return true;
}

static bool name_outputs(BoundLookup *bound, Error *error) {
    const Pairs *renames = &bound->lookup->spec->renames;
    size_t count = renames->count;
    Rename *listed = arena_take(&bound->strings, (2 * count + 1) * sizeof *listed);
    if (!listed)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        listed[i].pair = &renames->items[i];
        if (!find_renamed(bound, listed[i].pair, &listed[i].source, error))
            return false;
    }
    Rename *sorted = memcpy(listed + count, listed, count * sizeof *listed);
    qsort(sorted, count, sizeof *sorted, by_source);
    sorted[count] = (Rename){0};
    const Rename *next = sorted;
    FOR_EACH (source, bound->sources)
        if (!name_source(bound, source, &next, error))
            return false;
    for (size_t i = 0; i < count; i++) {
        OutputColumn *output = find_output(bound, slice_of(listed[i].pair->value));
        if (output && !VECTOR_ADD(output->sources, listed[i].source))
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
           add_output(bound, slice_of(name.text), &(ValueSource){.label = name.text}, true, error);
}

/* Whether the user has asked for more of `output` than that all columns be written. */
static bool is_listed(const BoundLookup *bound, const OutputColumn *output) {
    FOR_EACH (source, output->sources)
        if ((*source)->template || (*source)->fallback)
            return true;
    return !spec_takes_all_columns(bound->lookup->spec);
}

static bool check_text_has_one_column(const BoundLookup *bound, Error *error) {
    const LookupSpec *spec = bound->lookup->spec;
    const OutputColumn *outputs = bound->outputs.items;
    for (size_t i = 1; spec->write.form.value == WRITE_TEXT && i < bound->outputs.count; i++)
        if (is_listed(bound, &outputs[i]))
            return FAIL_CONFIG(
                error, spec->write.form.place,
                "writeAs text writes one column, but valueMap (%s) has both '%s' and '%s'; "
                "choose one, or write attributes or elements",
                SHORT_SETTING("values"), outputs[0].name.data, outputs[i].name.data);
    return true;
}

/* A fragment's label is the name of an output, or else the label of one of an output's sources. */
static bool find_named_output(const BoundLookup *bound, Setting label, size_t *index,
                              Error *error) {
    const OutputColumn *named = find_output(bound, slice_of(label.text));
    const ValueSource *wanted = NULL;
    if (!named && !find_source(bound, label, &wanted, error))
        return false;
    FOR_EACH (output, bound->outputs)
        FOR_EACH (source, output->sources)
            named = !named && *source == wanted ? output : named;
    *index = (size_t)(named - bound->outputs.items);
    return true;
}

static bool bind_fragment(BoundLookup *bound, Error *error) {
    const FragmentSpec *fragment = &bound->lookup->spec->fragment;
    size_t count = fragment->labels.count;
    if (!(bound->fragment_outputs = arena_take(&bound->strings, count * sizeof(size_t))))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        if (!find_named_output(bound, fragment->labels.items[i], &bound->fragment_outputs[i],
                               error))
            return false;
    /* The columns of a fragment that names none are for get and --hits. */
    for (size_t output = 0; count && output < bound->outputs.count; output++) {
        size_t label = 0;
        while (label < count && bound->fragment_outputs[label] != output)
            label++;
        if (label == count)
            return FAIL_CONFIG(error, fragment->place,
                               "the fragment has no {%s}, so that column would never be written",
                               bound->outputs.items[output].name.data);
    }
    return true;
}

/* ---- What a run needs to know ---- */

static void choose_fallbacks(BoundLookup *bound) {
    FOR_EACH (output, bound->outputs) {
        output->fallback = NO_VALUE;
        FOR_EACH (source, output->sources)
            if ((*source)->fallback && output->fallback.size == 0)
                output->fallback = slice_of((*source)->fallback);
        bound->has_fallback |= !is_no_value(output->fallback);
    }
}

static void find_short_cuts(BoundLookup *bound) {
    const Query *query = &bound->lookup->targets;
    bound->is_direct = true;
    for (size_t i = 0; i < bound->outputs.count; i++) {
        const OutputColumn *output = &bound->outputs.items[i];
        const Column *column = output->sources.count == 1 ? output->sources.items[0]->column : NULL;
        bound->is_direct &= column && column->value == i;
        bound->has_wide_name |= !text_is_ascii(output->name);
        bound->last_letters |= last_letter_bit(output->name);
        bound->name_bits |= query->prefixes.count ? UINT32_MAX : attribute_name_bit(output->name);
    }
    bound->may_repeat_a_name = query->prefixes.count || query->selects_attributes;
}

/* Whether one of the first `count` outputs has `name` in any case, as HTML compares names. */
static bool has_output_like(const BoundLookup *bound, size_t count, Slice name) {
    FOR_OUTPUTS_LIKE (output, bound, name)
        if (output < bound->outputs.items + count && slice_equal_caseless(output->name, name))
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
    if (!list_sources(bound, error) || !make_buckets(bound, error) || !name_outputs(bound, error) ||
        !check_text_has_one_column(bound, error) || !add_distance(bound, error) ||
        !bind_fragment(bound, error))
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
        free(output->sources.items);
    free(bound->sources.items);
    free(bound->outputs.items);
    free(bound->buckets);
    free(bound->cells);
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
    if (reader->plan.reads_ids)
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
