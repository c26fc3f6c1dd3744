/* A stage's statistics as JSON, and the warnings about targets and keys that never matched. */
#include "api/stage.h"
#include "base/json_load.h"
#include "base/text.h"
#include "source/file_version.h"
#include "table/cell_index.h"

#include <jansson.h>
#include <unistd.h>

/* `text` may come from a file's name, and so need not be UTF-8. */
static json_t *string_of(Slice text) {
    Buffer valid = {0};
    text_add_presentable(&valid, text);
    json_t *string = valid.failed ? NULL : json_stringn(buffer_slice(&valid).data, valid.size);
    buffer_free(&valid);
    return string;
}

/* Takes over `item`. Returns the array, or NULL once anything has failed. */
static json_t *with_item(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

/* Like with_item, but sets a member of an object. */
static json_t *with(json_t *object, const char *name, json_t *value) {
    if (json_object_set_new(object, name, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *with_count(json_t *object, const char *name, size_t count) {
    return with(object, name, json_integer((json_int_t)count));
}

static json_t *describe_held(const Lookup *lookup) {
    Buffer text = {0};
    query_describe_held(&lookup->targets, &text);
    if (spec_uses_records(lookup->spec))
        buffer_add_text(&text, "; and one record");
    json_t *held = text.failed ? NULL : string_of(buffer_slice(&text));
    buffer_free(&text);
    return held;
}

static json_t *describe_target(const Lookup *lookup, size_t index) {
    const Query *query = &lookup->targets;
    bool streams = !source_is_document(&lookup->spec->source) && query->scope != SCOPE_DOCUMENT &&
                   lookup->records.scope != SCOPE_DOCUMENT;
    json_t *target =
        with(json_object(), "path", string_of(slice_of(query->targets.items[index].text.text)));
    target = with(target, "streams", json_boolean(streams));
    if (!streams)
        target = with(target, "tree", json_string("the document"));
    target = with(target, "holds", streams ? describe_held(lookup) : json_string("the document"));
    return with_count(target, "matches", lookup->target_stats[index].matches);
}

static json_t *with_miss_summary(json_t *object, const MissSummary *summary) {
    json_t *keys = json_array(), *mended = json_object();
    for (const MissedKey *key = summary->keys; key < summary->keys + summary->key_count; key++)
        keys = with_item(
            keys, with_count(with(json_object(), "key", string_of((Slice){key->text, key->size})),
                             "count", key->count));
    for (MissHint hint = 0; hint < HINT_COUNT; hint++)
        mended = with_count(mended, hint_names[hint], summary->mended[hint]);
    return with(with(object, "missed_keys", keys), "mended_by", mended);
}

static json_t *list_samples(const EditSamples *samples) {
    json_t *list = samples->lines.failed ? NULL : json_array();
    for (Slice rest = buffer_slice(&samples->lines); list && rest.size;) {
        Slice line = slice_between(rest.data, memchr(rest.data, '\n', rest.size));
        list = with_item(list, json_load_slice(line, 0, NULL));
        rest = slice_from(rest, line.size + 1);
    }
    return list;
}

/* Adds the column that holds the most keys, if that is more than hit. */
static json_t *with_better_key(json_t *object, const Lookup *lookup, const Table *table) {
    const CellIndex *index = table->cell_index;
    size_t count =
        index ? smaller(lookup->trial.candidate_hits.count, cell_index_candidates(index)) : 0;
    size_t best = SIZE_MAX, most = lookup->counts.hits;
    for (size_t i = 0; i < count; i++)
        if (lookup->trial.candidate_hits.items[i] > most)
            most = lookup->trial.candidate_hits.items[best = i];
    if (best == SIZE_MAX)
        return object;
    size_t column = best % index->columns;
    Slice label = table->header->labels[column];
    json_t *better = with(json_object(), "column",
                          label.size ? string_of(label) : json_sprintf("column%zu", column + 1));
    if (lookup->spec->keys.count > 1)
        better = with_count(better, "part", best / index->columns + 1);
    return with(object, "better_key", with_count(better, "hits", most));
}

static json_t *describe_trial(const BoundLookup *bound, const MissSummary *misses) {
    const Lookup *lookup = bound->lookup;
    const char *policy = lookup_stopping_policy(lookup);
    json_t *trial = with(json_object(), "edits", list_samples(&lookup->trial.samples[SAMPLE_EDIT]));
    trial = with(trial, "removals", list_samples(&lookup->trial.samples[SAMPLE_REMOVAL]));
    trial = with(trial, "exact_miss_counts", json_boolean(misses->is_exact));
    trial = with(trial, "would_stop", json_boolean(policy));
    trial = with(trial, "stopped_by", policy ? json_string(policy) : json_null());
    return with_better_key(trial, lookup, bound->table);
}

static json_t *list_files(const LookupSpec *spec) {
    json_t *files = json_array();
    const char *path;
    for (size_t i = 0; (path = lookup_file(spec, i)); i++)
        if (access(path, F_OK) == 0)
            files = with_item(files, string_of(slice_of(path)));
    return files;
}

static json_t *describe_lookup(const BoundLookup *bound) {
    const Lookup *lookup = bound->lookup;
    json_t *columns = json_array(), *targets = json_array();
    FOR_EACH (output, bound->outputs)
        columns = with_item(columns, string_of(output->name));
    for (size_t i = 0; i < lookup->targets.targets.count; i++)
        targets = with_item(targets, describe_target(lookup, i));
    json_t *object = with(json_object(), "name", string_of(slice_of(lookup->spec->name)));
    object = with(object, "files", list_files(lookup->spec));
    object = with_count(object, "rows", bound->table->row_count);
    object = with(object, "columns", columns);
    object = with_count(object, "memory", hash_memory(bound->table->rows));
    object = with(object, "load_seconds", json_real(bound->load_seconds));
    object = with_count(object, "hits", lookup->counts.hits);
    object = with_count(object, "inexact_hits", lookup->counts.inexact);
    object = with_count(object, "misses", lookup->counts.misses);
    object = with_count(object, "unreadable_keys", lookup->counts.unreadable);
    object = with(object, "on_miss", json_string(on_miss_words[lookup->spec->on_miss.value]));
    object = with_count(object, "removed_records", lookup->counts.removed);
    object = with_count(object, "added_records", lookup->counts.added);
    object = with(object, "targets", targets);
    if (!lookup->misses)
        return object;
    MissSummary misses;
    misses_summarise(lookup->misses, &misses);
    object = with_miss_summary(object, &misses);
    return lookup->trial.misses ? with(object, "trial", describe_trial(bound, &misses)) : object;
}

static json_t *with_formats(json_t *object, const Totals *totals) {
    static const char *const fault_names[FORGIVEN_COUNT] = {[FORGIVEN_JUNK] = "junk",
                                                            [FORGIVEN_ENTITY] = "entities",
                                                            [FORGIVEN_AMPERSAND] = "ampersands",
                                                            [FORGIVEN_CONTROL] = "controls",
                                                            [FORGIVEN_BYTE] = "stray_bytes"};
    json_t *formats = json_object(), *forgiven = json_object();
    for (size_t i = FORMAT_XML; i < FORMAT_COUNT; i++)
        formats = with_count(formats, format_names[i], totals->formats[i]);
    for (size_t i = 0; i < FORGIVEN_COUNT; i++)
        forgiven = with_count(forgiven, fault_names[i], totals->forgiven.of[i]);
    return with(with(object, "formats", formats), "forgiven", forgiven);
}

static json_t *describe_stage(const Stage *stage) {
    json_t *bound_lookups = json_array();
    for (size_t i = 0; i < stage->count; i++)
        bound_lookups =
            with_item(bound_lookups, describe_lookup(stage->table_set->bound_lookups[i]));
    json_t *object = with_count(json_object(), "documents", stage->totals.documents);
    object = with_count(object, "failures", stage->totals.failures);
    object = with_count(object, "bytes", stage->totals.bytes);
    object = with_count(object, "hold_limit", stage->limits.of[LIMIT_HOLD]);
    object =
        with(object, "scanner_share",
             json_real((double)stage->totals.scanned / (double)larger(stage->totals.parsed, 1)));
    return with(with_formats(object, &stage->totals), "stages", bound_lookups);
}

static int add_to_buffer(const char *bytes, size_t size, void *buffer) {
    buffer_add(buffer, (Slice){bytes, size});
    return 0;
}

char *xmlenrich_statistics(xmlenrich_stage *stage, xmlenrich_error *error) {
    pthread_mutex_lock(&stage->mutex);
    json_t *description = describe_stage(stage);
    pthread_mutex_unlock(&stage->mutex);
    /* Not json_dumps: a host may have given Jansson an allocator that free() does not match. */
    Buffer text = {0};
    bool ok = description &&
              json_dump_callback(description, add_to_buffer, &text, JSON_REAL_PRECISION(6)) == 0;
    json_decref(description);
    buffer_add_byte(&text, '\0');
    if (ok && !text.failed)
        return text.data;
    buffer_free(&text);
    Error failure;
    FAIL_MEMORY(&failure);
    error_export(error, &failure);
    return NULL;
}

Counts stage_counts(Stage *stage, const Lookup *lookup) {
    pthread_mutex_lock(&stage->mutex);
    Counts counts = lookup->counts;
    pthread_mutex_unlock(&stage->mutex);
    return counts;
}

void stage_add_counts(Stage *stage, const Counts *counts) {
    pthread_mutex_lock(&stage->mutex);
    for (size_t i = 0; i < stage->count; i++)
        counts_add(&stage->lookups[i].counts, &counts[i]);
    pthread_mutex_unlock(&stage->mutex);
}

bool stage_add_trials(Stage *stage, Slice packed) {
    bool ok = true;
    pthread_mutex_lock(&stage->mutex);
    for (size_t i = 0; ok && i < stage->count; i++)
        ok = trial_merge(&stage->lookups[i].trial, &packed);
    pthread_mutex_unlock(&stage->mutex);
    return ok;
}

static void warn_of_path(Stage *stage, const TargetStats *total, const Target *path) {
    /* A copy, so that the callback does not run under the mutex. */
    TargetStats stats = {0};
    pthread_mutex_lock(&stage->mutex);
    stats.matches = total->matches;
    buffer_add(&stats.paths, buffer_slice(&total->paths));
    pthread_mutex_unlock(&stage->mutex);
    target_stats_warn_if_unmatched(&stats, path, &stage->warnings);
    buffer_free(&stats.paths);
}

static void warn_of_all_missed(Stage *stage, size_t index, size_t misses, const KeySample *missed) {
    const LookupSpec *spec = stage->lookups[index].spec;
    TableSet *table_set = table_set_hold(stage);
    const Table *table = table_set->bound_lookups[index]->table;
    /* The load has warned of a table with no rows. */
    if (table->row_count == 0 && spec_loads_rows(spec)) {
        table_set_release(stage, table_set);
        return;
    }
    Slice column = key_sample_find_column(missed, table, &stage->limits);
    Buffer more = {0};
    if (missed->count)
        buffer_format(&more, ", such as '%s'", missed->keys[0]);
    if (column.size)
        buffer_format(&more, "; the column '%.*s' would have matched: name it in keyColumn (%s)",
                      SHOWN(column), SHORT_SETTING("key"));
    table_set_release(stage, table_set);
    /* It is usual for nothing to be on a block list. */
    if (spec->on_hit.value == MISS_KEEP || column.size)
        send_warning(&stage->warnings, spec->keys.items->column.place,
                     "every key of '%s' missed (%zu in all)%s", spec->name, misses,
                     buffer_text(&more));
    buffer_free(&more);
}

static void warn_of_keys(Stage *stage, size_t index) {
    Lookup *lookup = &stage->lookups[index];
    pthread_mutex_lock(&stage->mutex);
    Counts counts = lookup->counts;
    KeySample missed = lookup->missed;
    pthread_mutex_unlock(&stage->mutex);
    if (counts.hits || counts.misses == 0 || lookup_has_warned(lookup, ONCE_HEADER))
        return;
    if (counts.empty < counts.misses)
        warn_of_all_missed(stage, index, counts.misses, &missed);
    else
        send_warning(&stage->warnings, lookup->spec->keys.items->column.place,
                     "no target of '%s' had a usable key; check targetElement, and keyColumn's "
                     "from and pattern",
                     lookup->spec->name);
}

void xmlenrich_warn_unmatched(xmlenrich_stage *stage) {
    pthread_mutex_lock(&stage->mutex);
    bool any_succeeded = stage->totals.documents > stage->totals.failures;
    pthread_mutex_unlock(&stage->mutex);
    for (size_t i = 0; any_succeeded && i < stage->count; i++) {
        const Lookup *lookup = &stage->lookups[i];
        for (size_t n = 0; n < lookup->spec->targets.count; n++)
            warn_of_path(stage, &lookup->target_stats[n], &lookup->targets.targets.items[n]);
        /* Under the other policies, a target that lies in no record makes itself known. */
        if (spec_uses_records(lookup->spec) && lookup->spec->on_no_key.value != MISS_KEEP)
            warn_of_path(stage, &lookup->record_stats, lookup->records.targets.items);
        warn_of_keys(stage, i);
    }
}
