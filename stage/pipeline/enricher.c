#include "pipeline/enricher.h"

static Error *error_of(const Enricher *enricher) {
    return enricher->reader->window.document->error;
}

static Place place_of(const Enricher *enricher, const Element *element) {
    return window_place(&enricher->reader->window, element->start);
}

static Lookup *lookup_of(const Enricher *enricher) {
    return enricher->writer.join->lookup;
}

bool enricher_init(Enricher *enricher) {
    const LookupSpec *spec = lookup_of(enricher)->spec;
    enricher->answer.join = enricher->writer.join;
    enricher->trims_own = spec->keys.items->trim.value && !spec->keys.items->pattern.text;
    if (!writer_init(&enricher->writer) || !VECTOR_RESERVE(enricher->texts, spec->keys.count))
        return FAIL_MEMORY(error_of(enricher));
    return keyer_open(&enricher->keyer, spec, SIDE_DOCUMENT, error_of(enricher));
}

void enricher_use_table(Enricher *enricher, const Table *table, const Mender *mender) {
    enricher->table = table;
    enricher->mender = mender;
    enricher->keyer.longest = table->kind ? SIZE_MAX : hash_longest_key(table->rows);
}

void enricher_reset(Enricher *enricher) {
    writer_reset(&enricher->writer);
    enricher->counts = (Counts){0};
    enricher->answer.failed = false;
    enricher_use_table(enricher, enricher->writer.join->table, &enricher->writer.join->mender);
}

void enricher_free(Enricher *enricher) {
    writer_free(&enricher->writer);
    keyer_close(&enricher->keyer);
    answer_free(&enricher->answer);
    probe_free(&enricher->probe);
    free(enricher->texts.items);

    free(enricher->key_ends.items);
}

static Horizon horizon_after(const Enricher *enricher, const Found *found) {
    const Search *search = enricher->search;
    const Found *next = queue_first_from(&search->queue, found->element.end);
    if (next)
        return (Horizon){next->element.start, true};
    return (Horizon){search_has_tree(search) ? search->tree_start : reader_offset(enricher->reader),
                     false};
}

size_t enricher_ready(const Enricher *enricher, size_t end) {
    const Queue *queue = &enricher->search->queue;
    bool siblings = lookup_of(enricher)->spec->write.form.value == WRITE_SIBLINGS;
    size_t at = queue->taken;
    for (; at < queue->found.count; at++) {
        const Found *found = &queue->found.items[at];
        if (found->awaited || found->element.start >= end ||
            (siblings && !siblings_are_known(&enricher->writer, &found->element,
                                             horizon_after(enricher, found))))
            break;
    }
    return at - queue->taken;
}

static bool make_keys(Enricher *enricher, const Found *found) {
    if (found->element.in_entity) {
        if (lookup_may_warn(lookup_of(enricher), ONCE_IN_ENTITY))
            send_warning(enricher->writer.warnings, place_of(enricher, &found->element),
                         "a target inside an entity's text is left alone, as are any later ones");
        return true;
    }
    Slice own = queue_read(&enricher->search->queue, found->own);
    bool one_part = enricher->search->queue.width == 0 && enricher->keyer.parts.count == 1;
    if (one_part && enricher->trims_own)
        own = blanks_trim(&enricher->blanks, own);
    for (size_t i = 0; !one_part && i < enricher->keyer.parts.count; i++)
        enricher->texts.items[i] = search_value(enricher->search, found, i);
    if (keyer_add(&enricher->keyer, one_part ? &own : enricher->texts.items, error_of(enricher)))
        return true;
    error_locate(error_of(enricher), place_of(enricher, &found->element));
    return false;
}

__attribute__((noinline)) static void note_miss(Enricher *enricher, const Element *element,
                                                size_t index) {
    Lookup *lookup = lookup_of(enricher);
    const Table *table = enricher->table;
    Slice shown = enricher->keyer.shown.items[index],
          label = table->header->labels[table->key_cell];
    enricher->counts.misses++;
    enricher->counts.unusable += enricher->keyer.keys.items[index].size == 0;
    if (lookup->misses)
        misses_note(lookup->misses, shown,
                    mender_try(enricher->mender, table, enricher->keyer.keys.items[index],
                               &enricher->writer.scratch));
    if (slice_equal(shown, label) && label.size && !table->header->numbered &&
        lookup->spec->source.kind < SOURCE_XML && lookup_may_warn(lookup, ONCE_HEADER))
        send_warning(enricher->writer.warnings, place_of(enricher, element),
                     "the key '%.*s' missed, but is the label of the table's key column; if the "
                     "table has no header, set hasColumnLabels to false (--no-header)",
                     SHOWN(label));
}

static bool make_all_keys(Enricher *enricher, const Found *found, size_t count) {
    keyer_clear(&enricher->keyer);
    arena_empty(&enricher->probe.rows);
    enricher->blanks = (Blanks){0};
    if (!VECTOR_RESERVE(enricher->key_ends, count))
        return FAIL_MEMORY(error_of(enricher));
    for (size_t i = 0; i < count; i++) {
        if (!make_keys(enricher, &found[i]))
            return false;
        enricher->key_ends.items[i] = enricher->keyer.keys.count;
    }
    return true;
}

static void start_cursor(const Enricher *enricher, HashCursor *cursor) {
    hash_cursor_start(cursor, enricher->table->rows, enricher->keyer.keys.items,
                      enricher->table->kind ? 0 : enricher->keyer.keys.count);
}

/* For a kind of table: leaves the matches in the probe, and the first of them in `rows`. */
__attribute__((noinline)) static bool probe_for(Enricher *enricher, size_t key, const Found *target,
                                                Rows *rows) {
    Probe *probe = &enricher->probe;
    if (!kind_find(enricher->table, enricher->keyer.keys.items[key],
                   enricher->keyer.shown.items[key], probe))
        return FAIL(error_of(enricher), probe->error.code, place_of(enricher, &target->element),
                    "%s", probe->error.message);
    rows->first = probe->matches.count ? probe->matches.items->row : NULL;
    enricher->counts.inexact += rows->first && probe->inexact;
    return true;
}

/* Looks up the cursor's next key, which is `target`'s, and counts it. */
static inline bool look_up(Enricher *enricher, HashCursor *cursor, const Found *target,
                           Rows *rows) {
    *rows = hash_cursor_next(cursor);
    if (enricher->table->kind && !probe_for(enricher, cursor->at - 1, target, rows))
        return false;
    if (rows->first)
        enricher->counts.hits++;
    else
        note_miss(enricher, &target->element, cursor->at - 1);
    return true;
}

static bool write_target(Enricher *enricher, const Found *found) {
    Writer *writer = &enricher->writer;
    const Element *element = &found->element;
    Answer *answer = &enricher->answer;
    size_t form = lookup_of(enricher)->spec->write.form.value;
    if (form == WRITE_TEXT && element->has_children && !found->attribute_size &&
        !element->in_entity)
        return FAIL_AT(writer, element, "writeAs text would remove this target's child elements");
    if (answer->values.count == 0)
        return true;
    switch (form) {
    case WRITE_ATTRIBUTES:
        return write_attributes(writer, element, answer);
    case WRITE_TEXT:
        return write_text(writer, element, queue_attribute(&enricher->search->queue, found),
                          answer);
    case WRITE_CHILDREN:
        return write_children(writer, element, answer);
    default:
        return write_siblings(writer, element, answer, horizon_after(enricher, found));
    }
}

static bool fail_miss(const Enricher *enricher, const Found *found, Slice key) {
    const LookupSpec *spec = lookup_of(enricher)->spec;
    bool fails = spec->on_miss.value == MISS_FAIL;
    return FAIL(error_of(enricher), fails ? XMLENRICH_ERROR_MISS : XMLENRICH_ERROR_DOCUMENT,
                place_of(enricher, &found->element),
                "the key '%.*s' is not in the table of '%s', and onMiss is %s%s", SHOWN(key),
                spec->name, on_miss_words[spec->on_miss.value],
                fails ? "" : ", but it lies in no recordElement");
}

/* Adds the values for one target's keys to the answer. Lowers `*missed` to the first that misses.
 */
static inline bool answer_keys(Enricher *enricher, HashCursor *cursor, const Found *target,
                               size_t end, size_t *missed) {
    bool keeps = lookup_of(enricher)->spec->on_miss.value == MISS_KEEP;
    while (cursor->at < end) {
        Rows rows;
        if (!look_up(enricher, cursor, target, &rows))
            return false;
        if (!rows.first && !keeps)
            *missed = smaller(*missed, cursor->at - 1);
        if (enricher->table->kind)
            answer_add_matches(&enricher->answer, &enricher->probe);
        else
            answer_add(&enricher->answer, rows);
    }
    return true;
}

/* The targets' keys have been made. */
static bool write_all(Enricher *enricher, const Found *found, size_t count) {
    HashCursor cursor;
    start_cursor(enricher, &cursor);
    for (size_t i = 0, missed = SIZE_MAX; i < count; i++) {
        answer_clear(&enricher->answer);
        if (!answer_keys(enricher, &cursor, &found[i], enricher->key_ends.items[i], &missed))
            return false;
        if (missed != SIZE_MAX)
            return fail_miss(enricher, &found[i], enricher->keyer.shown.items[missed]);
        if (!write_target(enricher, &found[i]))
            return false;
    }
    return !enricher->answer.failed || FAIL_MEMORY(error_of(enricher));
}

bool enricher_take(Enricher *enricher, const Found *found, size_t count) {
    enum { BATCH = 1024 };
    for (size_t size; (size = smaller(count, BATCH)); found += size, count -= size)
        if (!make_all_keys(enricher, found, size) || !write_all(enricher, found, size))
            return false;
    return true;
}

/* The answer has the values of all the targets; `ends` says where each one's stop. */
static bool write_answered(Enricher *enricher, const Found *found, const size_t *ends,
                           size_t count) {
    Slices *values = &enricher->answer.values;
    for (size_t i = 0, start = 0; i < count; start = ends[i++]) {
        values->count = ends[i] - start;
        if (values->count)
            memmove(values->items, values->items + start, values->count * sizeof(Slice));
        if (!write_target(enricher, &found[i]))
            return false;
    }
    return !enricher->answer.failed || FAIL_MEMORY(error_of(enricher));
}

bool enricher_take_record(Enricher *enricher, const Found *found, size_t count,
                          const Slice **missed) {
    if (!make_all_keys(enricher, found, count))
        return false;
    HashCursor cursor;
    start_cursor(enricher, &cursor);
    answer_clear(&enricher->answer);
    size_t first_miss = SIZE_MAX, *ends = enricher->key_ends.items;
    for (size_t i = 0; i < count; i++) {
        if (!answer_keys(enricher, &cursor, &found[i], ends[i], &first_miss))
            return false;
        ends[i] = enricher->answer.values.count;
    }
    *missed = first_miss == SIZE_MAX ? NULL : &enricher->keyer.shown.items[first_miss];
    return *missed || write_answered(enricher, found, ends, count);
}

bool enricher_report(const Enricher *enricher) {
    Lookup *lookup = lookup_of(enricher);
    lookup->counts.hits += enricher->counts.hits;
    lookup->counts.misses += enricher->counts.misses;
    lookup->counts.unusable += enricher->counts.unusable;
    lookup->counts.inexact += enricher->counts.inexact;
    lookup->counts.removed += enricher->counts.removed;
    bool any = false;
    for (size_t i = 0; i < enricher->search->target_count; i++) {
        tally_merge(&lookup->tallies[i], &enricher->search->tallies[i]);
        any |= enricher->search->tallies[i].matches > 0;
    }
    return any;
}
