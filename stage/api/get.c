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

/* The run's keyer for a lookup, with no keys in it; or NULL. */
static Keyer *keyer_for(Run *run, size_t index, Error *error) {
    if (!run->keyers && !(run->keyers = calloc(run->stage->count, sizeof *run->keyers)) &&
        !FAIL_MEMORY(error))
        return NULL;
    Keyer *keyer = &run->keyers[index];
    keyer_clear(keyer);
    if (keyer->lookup || keyer_open(keyer, run->stage->lookups[index].spec, SIDE_DOCUMENT, error))
        return keyer;
    keyer_close(keyer);
    *keyer = (Keyer){0};
    return NULL;
}

static bool make_keys(Keyer *keyer, const Table *table, const char *const *parts, size_t count,
                      Error *error) {
    const LookupSpec *spec = keyer->lookup;
    if (source_is_document(&spec->source))
        return FAIL_CONFIG(error, NOWHERE, "'%s' has no table but in a document", spec->name);
    if (count != spec->keys.count)
        return FAIL_CONFIG(error, NOWHERE, "the key of '%s' has %zu part%s, not %zu", spec->name,
                           spec->keys.count, spec->keys.count == 1 ? "" : "s", count);
    keyer->format_1 = compiled_has_format_1_keys(table);
    Slices texts = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = (text_is_utf8(slice_of(parts[i])) ||
              FAIL_CONFIG(error, NOWHERE, "the key is not UTF-8")) &&
             (VECTOR_ADD(texts, slice_of(parts[i])) || FAIL_MEMORY(error));
    ok = ok && keyer_add_any(keyer, texts.items, error);
    free(texts.items);
    return ok;
}

static xmlenrich_answer look_up(Answer *answer, const Keyer *keyer, Probe *probe, Error *error) {
    const Table *table = answer->join->table;
    bool hit = false;
    for (size_t i = 0; i < keyer->keys.count; i++) {
        Rows rows = table->kind ? (Rows){0} : hash_find(table->rows, keyer->keys.items[i]);
        if (!table->kind)
            answer_add(answer, rows);
        else if (kind_find(table, keyer->keys.items[i], keyer->shown.items[i], probe))
            answer_add_matches(answer, probe);
        else if (!error_export(error, &probe->error))
            return XMLENRICH_FAILED;
        hit |= rows.first || probe->matches.count;
    }
    TargetValues rows = answer_values(answer, 0, answer->values.count);
    answer_flatten(answer, &rows);
    answer->values.count = rows.count;
    if (answer->failed && !FAIL_MEMORY(error))
        return XMLENRICH_FAILED;
    return hit ? XMLENRICH_HIT : XMLENRICH_MISS;
}

xmlenrich_answer xmlenrich_get(xmlenrich_stage *stage, const char *lookup, const char *const *key,
                               size_t count, xmlenrich_value_fn *callback, void *context,
                               xmlenrich_error *error) {
    Error failure;
    size_t index = 0;
    Probe probe = {0};
    Run *run = find_lookup(stage, lookup, &index, &failure) ? run_borrow(stage, &failure) : NULL;
    Keyer *keyer = run ? keyer_for(run, index, &failure) : NULL;
    Plan *plan = plan_hold(stage);
    Answer answer = {.join = plan->joins[index]};
    bool ok = keyer && make_keys(keyer, answer.join->table, key, count, &failure);
    if (ok && keyer->unreadable_part)
        lookup_warn_unreadable(answer.join->lookup, keyer, &stage->warnings, NOWHERE);
    xmlenrich_answer result = ok ? look_up(&answer, keyer, &probe, &failure) : XMLENRICH_FAILED;
    for (size_t i = 0; result == XMLENRICH_HIT && i < answer.values.count; i++)
        callback(context, answer.join->outputs.items[i].name.data,
                 answer.values.items[i].size ? answer.values.items[i].data : "",
                 answer.values.items[i].size);
    plan_release(stage, plan);
    answer_free(&answer);
    probe_free(&probe);
    run_return(run);
    if (result == XMLENRICH_FAILED)
        error_export(error, &failure);
    return result;
}
