#include "api/fingerprint.h"

#include "api/stage.h"
#include "table/index/compiled.h"

/* A row's fields lie end to end, each with its size in front. */
static Slice fields_of(const Row *row, size_t value_count) {
    Slice last = row_key(row);
    for (size_t i = 0; i < value_count; i++)
        last = field_at(slice_end(last));
    return slice_between((const char *)row->fields, slice_end(last));
}

static void add_rows(Hasher *hasher, const Table *table) {
    size_t index_values = table_is_exact(table) ? 0 : VALUE_BOUNDS + 2 * table->lookup->range_count;
    Slice key;
    for (const Row *at = NULL; hash_next_key(table->rows, &at, &key);) {
        Rows rows = hash_find(table->rows, key);
        for (const Row *row = rows.first; row; row = rows_next(rows, row))
            hasher_add(hasher, fields_of(row, larger(table->width, index_values)));
    }
}

static bool add_lookup(Digest *digest, const BoundLookup *bound, Hasher *hasher, Error *error) {
    FOR_EACH (output, bound->outputs)
        digest_add(digest, output->name);
    FOR_EACH (column, bound->table->columns)
        digest_add_digest(digest, (Digest){column->value, 0});
    FOR_EACH (binding, bound->lookup->spec->namespaces) {
        digest_add(digest, slice_of(binding->name));
        digest_add(digest, slice_of(binding->value));
    }
    if (bound->table->type == &compiled_index)
        return compiled_add_digest(bound->table, digest, error);
    add_rows(hasher, bound->table);
    digest_add_digest(digest, hasher_finish(hasher));
    return true;
}

static bool reads_path(const Lookup *lookup) {
    unsigned variables =
        lookup->targets.variables | lookup->records.variables | lookup->rows.variables;
    return variables >> VARIABLE_PATH & 1;
}

bool fingerprint_take(Fingerprint *fingerprint, Stage *stage, Error *error) {
    Hasher *hasher = hasher_new();
    if (!hasher)
        return FAIL_MEMORY(error);
    TableSet *table_set = table_set_hold(stage);
    *fingerprint = (Fingerprint){
        .is_known = true, .digest = stage->config.digest, .generation = table_set->generation};
    digest_add(&fingerprint->digest, slice_of(xmlenrich_version()));
    digest_add(&fingerprint->digest, slice_of(stage->input_encoding ? stage->input_encoding : ""));
    digest_add(&fingerprint->digest, slice_of(format_names[stage->format]));
    digest_add(&fingerprint->digest, stage->is_trial ? SLICE("trial") : SLICE(""));
    bool ok = true;
    for (size_t i = 0; ok && i < stage->count; i++) {
        fingerprint->is_known &= stage->lookups[i].spec->source.sql.parameters == 0;
        fingerprint->reads_path |= reads_path(&stage->lookups[i]);
        ok = add_lookup(&fingerprint->digest, table_set->bound_lookups[i], hasher, error);
    }
    table_set_release(stage, table_set);
    hasher_free(hasher);
    return ok;
}

bool fingerprint_holds(const Fingerprint *fingerprint, Stage *stage) {
    pthread_mutex_lock(&stage->mutex);
    size_t generation = stage->table_set->generation;
    pthread_mutex_unlock(&stage->mutex);
    return fingerprint->is_known && fingerprint->generation == generation;
}
