/* Looking up one key, with no document. */
#include "api/run.h"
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
                  "there are several lookups, so name one (--stage): %s", buffer_text(&names));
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
    bool ok = key_builder_add_any(key_builder, texts, error);
    free(texts);
    return ok;
}

static xmlenrich_answer look_up(ValueRows *value_rows, const KeyBuilder *key_builder,
                                LookupResult *result, Error *error) {
    lookup_result_start(result, value_rows->bound->table, &key_builder->keys, &key_builder->shown);
    bool hit = false;
    while (result->next < key_builder->keys.count) {
        if (!lookup_result_find_next(result)) {
            *error = result->error;
            return XMLENRICH_FAILED;
        }
        value_rows_add(value_rows, result);
        hit |= lookup_result_is_hit(result);
    }
    TargetValues rows = value_rows_slice(value_rows, 0, value_rows->values.count);
    value_rows_flatten(value_rows, &rows);
    value_rows->values.count = rows.count;
    if (value_rows->failed) {
        FAIL_MEMORY(error);
        return XMLENRICH_FAILED;
    }
    return hit ? XMLENRICH_HIT : XMLENRICH_MISS;
}

xmlenrich_answer xmlenrich_get(xmlenrich_stage *stage, const char *lookup, const char *const *key,
                               size_t count, xmlenrich_value_fn *callback, void *context,
                               xmlenrich_error *error) {
    Error failure;
    size_t index = 0;
    LookupResult result = {0};
    Run *run = find_lookup(stage, lookup, &index, &failure) ? run_borrow(stage, &failure) : NULL;
    KeyBuilder *key_builder = run ? key_builder_for(run, index, &failure) : NULL;
    TableSet *table_set = table_set_hold(stage);
    ValueRows value_rows = {.bound = table_set->bound_lookups[index]};
    bool ok = key_builder && make_keys(key_builder, value_rows.bound->table, key, count, &failure);
    if (ok && key_builder->unreadable_part &&
        lookup_may_warn(value_rows.bound->lookup, ONCE_UNREADABLE))
        lookup_warn_unreadable(key_builder, &stage->warnings, NOWHERE);
    xmlenrich_answer answer =
        ok ? look_up(&value_rows, key_builder, &result, &failure) : XMLENRICH_FAILED;
    for (size_t i = 0; answer == XMLENRICH_HIT && i < value_rows.values.count; i++)
        callback(context, value_rows.bound->outputs.items[i].name.data,
                 value_rows.values.items[i].size ? value_rows.values.items[i].data : "",
                 value_rows.values.items[i].size);
    table_set_release(stage, table_set);
    value_rows_free(&value_rows);
    lookup_result_free(&result);
    run_return(run);
    if (answer == XMLENRICH_FAILED)
        error_export(error, &failure);
    return answer;
}
