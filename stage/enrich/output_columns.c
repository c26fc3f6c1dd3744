#include "enrich/output_columns.h"

#include "base/name.h"
#include "base/text.h"
#include "source/labels.h"
#include "xpath/dependencies.h"

const char no_value[] = "no value";

static OutputColumn *find_output(const Join *join, Slice name) {
    FOR_EACH (output, join->outputs)
        if (slice_equal(output->name, name))
            return output;
    return NULL;
}

/* Gives `name` its place in the order; a mapped one gets its columns later, in the map's order. */
static bool add_output(Join *join, Slice name, const Column *column, bool mapped, Error *error) {
    const OutputColumn *taken = find_output(join, name);
    if (taken && taken->mapped && mapped)
        return true;
    if (taken)
        return FAIL_CONFIG(error, join->lookup->spec->place,
                           "the column '%s' and an earlier one would both be written as '%.*s'; "
                           "rename one in metadataMap (-v COLUMN=NAME), or leave it out",
                           column->label, SHOWN(name));
    OutputColumn output = {{arena_copy(&join->strings, name), name.size},
                           .mapped = mapped,
                           .chosen = mapped || join->lookup->spec->columns.count};
    return (output.name.data && VECTOR_ADD(join->outputs, output) &&
            (mapped || VECTOR_ADD(VECTOR_LAST(join->outputs).columns, column))) ||
           FAIL_MEMORY(error);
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
static bool name_column(Join *join, const Column *column, const Column **renamed, Error *error) {
    const Pairs *renames = &join->lookup->spec->renames;
    bool mapped = false;
    for (size_t i = 0; i < renames->count; i++) {
        if (renamed[i] != column)
            continue;
        mapped = true;
        if (!add_output(join, slice_of(renames->items[i].value), column, true, error))
            return false;
    }
    if (mapped)
        return true;
    Buffer name = {0};
    (join->lookup->spec->write.name_attribute.text ? text_add_presentable : name_add_from_label)(
        &name, text_trim(slice_of(column->label)));
    bool ok = name.failed ? FAIL_MEMORY(error)
                          : add_output(join, buffer_slice(&name), column, false, error);
    buffer_free(&name);
    return ok;
}

/* Otherwise the output would no longer hold what selected the target, and nobody would be told. */
static bool check_own_reads(const Join *join, Error *error) {
    const Lookup *lookup = join->lookup;
    FOR_EACH (output, join->outputs)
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

static bool name_outputs(Join *join, Error *error) {
    const Pairs *renames = &join->lookup->spec->renames;
    const Column **renamed = arena_take(&join->strings, renames->count * sizeof(const Column *));
    if (!renamed)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < renames->count; i++)
        if (!(renamed[i] = find_renamed(join->table, &renames->items[i], error)))
            return false;
    FOR_EACH (column, join->table->columns)
        if (!name_column(join, column, renamed, error))
            return false;
    for (size_t i = 0; i < renames->count; i++) {
        OutputColumn *output = find_output(join, slice_of(renames->items[i].value));
        if (output && !VECTOR_ADD(output->columns, renamed[i]))
            return FAIL_MEMORY(error);
    }
    return true;
}

/* It is the last output, and has no column. */
static bool add_distance(Join *join, Error *error) {
    Setting name = join->lookup->spec->fuzzy.distance_field;
    if (name.text && find_output(join, slice_of(name.text)))
        return FAIL_CONFIG(error, name.place,
                           "editDistanceField and a column would both be written as '%s'",
                           name.text);
    if (name.text && join->outputs.count == 0 && join->lookup->spec->write.form.value == WRITE_TEXT)
        return FAIL_CONFIG(error, name.place,
                           "with no column to write, writeAs text would put editDistanceField in "
                           "place of the key; name a column in valueMap");
    return !name.text ||
           add_output(join, slice_of(name.text), &(Column){.label = name.text}, true, error);
}

static bool check_text_has_one_column(const Join *join, Error *error) {
    const LookupSpec *spec = join->lookup->spec;
    if (spec->write.form.value != WRITE_TEXT || spec->columns.count == 0 || join->outputs.count < 2)
        return true;
    return FAIL_CONFIG(error, spec->write.form.place,
                       "writeAs text writes one column, but valueMap (-v) has both '%s' and '%s'; "
                       "choose one, or write attributes or elements",
                       join->outputs.items[0].name.data, join->outputs.items[1].name.data);
}

static void choose_fallbacks(Join *join) {
    FOR_EACH (output, join->outputs) {
        output->fallback = NO_VALUE;
        FOR_EACH (column, output->columns)
            if ((*column)->fallback && output->fallback.size == 0)
                output->fallback = slice_of((*column)->fallback);
        join->has_fallback |= !is_no_value(output->fallback);
    }
}

static void find_short_cuts(Join *join) {
    const Query *query = &join->lookup->targets;
    join->is_direct = true;
    for (size_t i = 0; i < join->outputs.count; i++) {
        const OutputColumn *output = &join->outputs.items[i];
        join->is_direct &= output->columns.count == 1 && output->columns.items[0]->value == i;
    }
    join->may_clash = query->prefixes.count || query->scope != SCOPE_STREAM;
    FOR_EACH (path, query->paths)
        join->may_clash |= (*path)->attribute != NULL;
}

bool join_prepare(Join *join, Error *error) {
    if (!name_outputs(join, error) || !check_text_has_one_column(join, error) ||
        !add_distance(join, error))
        return false;
    choose_fallbacks(join);
    find_short_cuts(join);
    return check_own_reads(join, error) &&
           (!join->lookup->misses || mender_build(&join->mender, join->table) ||
            FAIL_MEMORY(error));
}

void join_free(Join *join) {
    FOR_EACH (output, join->outputs)
        free(output->columns.items);
    free(join->outputs.items);
    arena_free(&join->strings);
    mender_free(&join->mender);
}

static bool only_adds_attributes(const Lookup *lookup) {
    return lookup->spec->write.form.value == WRITE_ATTRIBUTES && !lookup_removes_records(lookup) &&
           !source_is_document(&lookup->spec->source);
}

bool joins_are_independent(const Join *earlier, const Join *later) {
    if (!only_adds_attributes(earlier->lookup) || !only_adds_attributes(later->lookup))
        return false;
    const Query *writer = &earlier->lookup->targets, *reader = &later->lookup->targets;
    /* A prefix may be declared as it is written, or turn out to be another's alias. */
    if (writer->prefixes.count || reader->prefixes.count)
        return false;
    /* Through id() it may read any attribute that a DTD makes an ID. */
    if (reader->scope == SCOPE_DOCUMENT)
        return false;
    FOR_EACH (output, earlier->outputs)
        if (query_reads(reader, writer, output->name) ||
            (find_output(later, output->name) && queries_may_meet(writer, reader)))
            return false;
    return true;
}
