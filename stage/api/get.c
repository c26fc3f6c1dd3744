/* Looking up one key, with no document. */
#include "api/run.h"
#include "table/float_keys.h"
#include "table/index/compiled.h"

static bool find_lookup(const Stage *stage, const char *name, size_t *index, Error *error) {
    size_t matches = 0;
    for (size_t i = 0; i < stage->count; i++)
        if (!name || strcmp(name, stage->lookups[i].spec->name) == 0) {
            *index = i;
            matches++;
        }
    if (matches == 1)
        return true;
    Buffer names = {0};
    for (size_t i = 0; i < stage->count; i++)
        buffer_add_listed(&names, slice_of(stage->lookups[i].spec->name));
    if (name)
        error_set(error, XMLENRICH_ERROR_CONFIG, NOWHERE, "%s lookup is called '%s'; there are: %s",
                  matches ? "more than one" : "no", name, buffer_text(&names));
    else
        error_set(error, XMLENRICH_ERROR_CONFIG, NOWHERE,
                  "there are several lookups, so name one (%s): %s",
                  SETTING_AS("stage", "the parameter \"lookup\""), buffer_text(&names));
    buffer_free(&names);
    return false;
}

/* The run's KeyBuilder for a lookup, cleared. NULL on failure. */
static KeyBuilder *key_builder_for(Run *run, size_t index, Error *error) {
    if (!run->key_builders)
        run->key_builders = calloc(run->stage->count, sizeof *run->key_builders);
    if (!run->key_builders) {
        FAIL_MEMORY(error);
        return NULL;
    }
    KeyBuilder *key_builder = &run->key_builders[index];
    key_builder_clear(key_builder);
    if (key_builder->lookup ||
        key_builder_open(key_builder, run->stage->lookups[index].spec, SIDE_DOCUMENT, error))
        return key_builder;
    key_builder_close(key_builder);
    *key_builder = (KeyBuilder){0};
    return NULL;
}

static bool make_keys(KeyBuilder *key_builder, const Table *table, const char *const *parts,
                      size_t count, Error *error) {
    const LookupSpec *spec = key_builder->lookup;
    if (source_is_document(&spec->source))
        return FAIL_CONFIG(error, NOWHERE, "'%s' has no table but in a document", spec->name);
    if (count != spec->keys.count)
        return FAIL_CONFIG(error, NOWHERE, "the key of '%s' has %zu part%s, not %zu", spec->name,
                           spec->keys.count, spec->keys.count == 1 ? "" : "s", count);
    key_builder->format_1 = compiled_has_format_1_keys(table);
    for (size_t i = 0; i < count; i++)
        if (!text_is_utf8(slice_of(parts[i])))
            return FAIL_CONFIG(error, NOWHERE, "the key is not UTF-8");
    Slice *texts = calloc(count + 1, sizeof *texts);
    if (!texts)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        texts[i] = slice_of(parts[i]);
    bool ok = key_builder_add_any(key_builder, texts, error) &&
              float_keys_adapt(table, key_builder, error);
    free(texts);
    return ok;
}

static void count_key(Counts *counts, const LookupResult *result) {
    Slice key = result->keys->items[result->next - 1];
    if (lookup_result_is_hit(result)) {
        counts->hits++;
        counts->inexact += result->inexact;
    } else if (key.data == unreadable_key || key.data == unknown_key) {
        counts->unreadable++;
    } else {
        counts->misses++;
        counts->empty += key.size == 0;
    }
}

static xmlenrich_answer look_up(ValueRows *value_rows, const KeyBuilder *key_builder,
                                LookupResult *result, const Warnings *warnings, Counts *counts,
                                Error *error) {
    lookup_result_start(result, value_rows->bound->table, &key_builder->keys, &key_builder->shown);
    while (result->next < key_builder->keys.count) {
        if (!lookup_result_find_next(result)) {
            *error = result->error;
            return XMLENRICH_FAILED;
        }
        value_rows_add(value_rows, result);
        count_key(counts, result);
        if (result_fits_header(result) && lookup_may_warn(value_rows->bound->lookup, ONCE_HEADER))
            warn_of_header_as_row(result, warnings, NOWHERE);
    }
    TargetValues rows = value_rows_slice(value_rows, 0, value_rows->values.count);
    value_rows_flatten(value_rows, &rows);
    value_rows->values.count = rows.count;
    if (value_rows->failed) {
        FAIL_MEMORY(error);
        return XMLENRICH_FAILED;
    }
    return counts->hits ? XMLENRICH_HIT : XMLENRICH_MISS;
}

static xmlenrich_answer get(Run *run, size_t index, const char *const *key, size_t count,
                            xmlenrich_value_fn *callback, void *context, Counts *counts,
                            Error *error) {
    Stage *stage = run->stage;
    LookupResult result = {0};
    KeyBuilder *key_builder = key_builder_for(run, index, error);
    TableSet *table_set = table_set_hold(stage);
    ValueRows value_rows = {.bound = table_set->bound_lookups[index]};
    bool ok = key_builder && make_keys(key_builder, value_rows.bound->table, key, count, error);
    if (ok && key_builder->unreadable_part &&
        lookup_may_warn(value_rows.bound->lookup, ONCE_UNREADABLE))
        lookup_warn_unreadable(key_builder, &stage->warnings, NOWHERE);
    xmlenrich_answer answer =
        ok ? look_up(&value_rows, key_builder, &result, &stage->warnings, counts, error)
           : XMLENRICH_FAILED;
    run->database_was_away =
        answer == XMLENRICH_FAILED && lookup_result_found_database_away(&result);
    for (size_t i = 0; answer == XMLENRICH_HIT && i < value_rows.values.count; i++)
        callback(context, value_rows.bound->outputs.items[i].name.data,
                 value_rows.values.items[i].size ? value_rows.values.items[i].data : "",
                 value_rows.values.items[i].size);
    table_set_release(stage, table_set);
    value_rows_free(&value_rows);
    lookup_result_free(&result);
    return answer;
}

xmlenrich_answer run_get(Run *run, const char *lookup, const char *const *key, size_t count,
                         xmlenrich_value_fn *callback, void *context, Error *error) {
    Stage *stage = run->stage;
    size_t index = 0;
    Counts counts = {0};
    run->database_was_away = false;
    if (!find_lookup(stage, lookup, &index, error))
        return XMLENRICH_FAILED;
    xmlenrich_answer answer = get(run, index, key, count, callback, context, &counts, error);
    if (answer == XMLENRICH_FAILED)
        return answer;
    pthread_mutex_lock(&stage->mutex);
    counts_add(&stage->lookups[index].counts, &counts);
    pthread_mutex_unlock(&stage->mutex);
    return answer;
}

xmlenrich_answer xmlenrich_get(xmlenrich_stage *stage, const char *lookup, const char *const *key,
                               size_t count, xmlenrich_value_fn *callback, void *context,
                               xmlenrich_error *error) {
    Error failure;
    size_t index = 0;
    bool found = find_lookup(stage, lookup, &index, &failure);
    Run *run = found ? run_borrow(stage, &failure) : NULL;
    xmlenrich_answer answer =
        run ? get(run, index, key, count, callback, context, &(Counts){0}, &failure)
            : XMLENRICH_FAILED;
    run_return(run);
    if (answer == XMLENRICH_FAILED)
        error_export(error, &failure);
    return answer;
}
