#include "pipeline/lookup.h"

#include "base/name.h"

uint32_t lookup_prefix_bit(const Lookup *lookup, Slice name) {
    for (size_t i = 0; i < lookup->query.prefixes.count; i++)
        if (slice_equal(lookup->query.prefixes.items[i], name_prefix(name)))
            return 1U << i;
    return 0;
}

static bool watch_prefix(Lookup *lookup, const char *name, Place place, Error *error) {
    Slice prefix = name_prefix(slice_of(name));
    if (prefix.size == 0 || slice_is(prefix, "xml") || lookup_prefix_bit(lookup, slice_of(name)))
        return true;
    if (lookup->query.prefixes.count == MOST_PREFIXES)
        return FAIL_CONFIG(error, place, "one lookup can write at most %d different prefixes",
                           MOST_PREFIXES);
    return VECTOR_ADD(lookup->query.prefixes, prefix) || FAIL_MEMORY(error);
}

bool lookup_prepare(Lookup *lookup, const LookupSpec *spec, Engine engine, Error *error) {
    lookup->spec = spec;
    SettingList parts = {&(Setting){".", spec->place}, 1, 1};
    QuerySpec query = {&spec->targets, &parts, &spec->namespaces, engine == ENGINE_TREE};
    if (!query_compile(&lookup->query, &query, error))
        return false;
    FOR_EACH (rename, spec->renames)
        if (!watch_prefix(lookup, rename->value, rename->place, error))
            return false;
    lookup->tallies = calloc(spec->targets.count, sizeof *lookup->tallies);
    return lookup->tallies || FAIL_MEMORY(error);
}

void lookup_release(Lookup *lookup) {
    for (size_t i = 0; lookup->tallies && i < lookup->spec->targets.count; i++)
        buffer_free(&lookup->tallies[i].paths);
    free(lookup->tallies);
    query_free(&lookup->query);
}
