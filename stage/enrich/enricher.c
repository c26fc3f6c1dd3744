#include "enrich/enricher.h"

#include "table/index/compiled.h"

static Error *error_of(const Enricher *enricher) {
    return enricher->reader->window.document->error;
}

static Place place_of(const Enricher *enricher, const Element *element) {
    return window_place(&enricher->reader->window, element->start);
}

static Lookup *lookup_of(const Enricher *enricher) {
    return enricher->writer.join->lookup;
}

/* Under writeAs text, the matches of a pattern on the target's own text are replaced in place. */
static void locate_own_matches(Enricher *enricher) {
    Keyer *keyer = &enricher->keyer;
    for (size_t i = 0; i < keyer->parts.count; i++) {
        KeyPart *part = &keyer->parts.items[i];
        part->locates_matches =
            part->spec->pattern.text && enricher->search->query->parts.items[i].kind == PART_OWN;
        keyer->locates_matches |= part->locates_matches;
    }
}

bool enricher_init(Enricher *enricher) {
    const Lookup *lookup = lookup_of(enricher);
    const LookupSpec *spec = lookup->spec;
    enricher->answer.join = enricher->writer.join;
    enricher->trims_own = spec->keys.items->trim.value && !spec->keys.items->pattern.text;
    if (!writer_init(&enricher->writer))
        return FAIL_MEMORY(error_of(enricher));
    if (!keyer_open(&enricher->keyer, spec, SIDE_DOCUMENT, error_of(enricher)))
        return false;
    if (spec->write.form.value == WRITE_TEXT)
        locate_own_matches(enricher);
    if (lookup_writes_elements(lookup))
        neighbours_init(&enricher->neighbours, enricher->reader, enricher->search,
                        &enricher->writer);
    return true;
}

void enricher_use_table(Enricher *enricher, const Table *table, const Mender *mender) {
    enricher->table = table;
    enricher->mender = mender;
    enricher->keyer.format_1 = compiled_has_format_1_keys(table);
    enricher->keyer.longest = table->kind ? SIZE_MAX : hash_longest_key(table->rows);
}

void enricher_reset(Enricher *enricher) {
    writer_reset(&enricher->writer);
    neighbours_reset(&enricher->neighbours);
    enricher->counts = (Counts){0};
    enricher->missed.count = 0;
    enricher->answer.failed = false;
    enricher_use_table(enricher, enricher->writer.join->table, &enricher->writer.join->mender);
}

void enricher_free(Enricher *enricher) {
    writer_free(&enricher->writer);
    keyer_close(&enricher->keyer);
    answer_free(&enricher->answer);
    probe_free(&enricher->probe);
    neighbours_free(&enricher->neighbours);
    free(enricher->key_ends.items);
    free(enricher->value_ends.items);
}

size_t enricher_ready(const Enricher *enricher, size_t end) {
    const Queue *queue = &enricher->search->queue;
    bool elements = enricher->search->existing != NULL;
    size_t at = queue->taken;
    for (; at < queue->found.count; at++) {
        const Found *found = &queue->found.items[at];
        if (found->awaited || found->element.start >= end ||
            (elements && !neighbours_are_known(&enricher->neighbours, &found->element)))
            break;
    }
    return at - queue->taken;
}

/* Leaves a part that may take only its first node with that one. */
static void drop_other_node(Enricher *enricher, const Found *found, KeyPart *part) {
    part->nodes.count = 1;
    if (lookup_may_warn(lookup_of(enricher), ONCE_OTHER_NODE))
        send_warning(
            enricher->writer.warnings, place_of(enricher, &found->element),
            "'%s' selects both '%.*s' and '%.*s'; a path that leaves the target takes only "
            "its first node, here and later",
            part->spec->from.text, SHOWN(text_trim(part->nodes.items[0])),
            SHOWN(text_trim(part->nodes.items[1])));
}

__attribute__((noinline)) static bool add_keys_of_parts(Enricher *enricher, const Found *found) {
    Keyer *keyer = &enricher->keyer;
    for (size_t i = 0; i < keyer->parts.count; i++) {
        KeyPart *part = &keyer->parts.items[i];
        if (!search_values(enricher->search, found, i, &part->nodes))
            return FAIL_MEMORY(error_of(enricher));
        if (part->nodes.count > 1 && enricher->search->query->parts.items[i].nodes != NODES_ALL)
            drop_other_node(enricher, found, part);
    }
    const Slices *nodes = &keyer->parts.items->nodes;
    return keyer->plain && nodes->count == 1
               ? keyer_add(keyer, &(Slice){nodes->items->data, nodes->items->size},
                           error_of(enricher))
               : keyer_add_nodes(keyer, error_of(enricher));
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
    if (one_part ? keyer_add(&enricher->keyer, &own, error_of(enricher))
                 : add_keys_of_parts(enricher, found))
        return true;
    error_locate(error_of(enricher), place_of(enricher, &found->element));
    return false;
}

static void note_unreadable(Enricher *enricher, const Element *element, size_t index) {
    Lookup *lookup = lookup_of(enricher);
    const Warnings *warnings = enricher->writer.warnings;
    enricher->counts.unreadable++;
    if (enricher->keyer.keys.items[index].data == unreadable_key) {
        if (!lookup_has_warned(lookup, ONCE_UNREADABLE))
            lookup_warn_unreadable(lookup, &enricher->keyer, warnings, place_of(enricher, element));
    } else if (lookup->spec->on_miss.value == MISS_KEEP && lookup_may_warn(lookup, ONCE_UNKNOWN)) {
        Buffer shown = {0};
        text_add_presentable(&shown, enricher->keyer.shown.items[index]);
        send_warning(
            warnings, place_of(enricher, element),
            "the key '%.*s' uses an entity whose text is not in the document; such targets "
            "are left alone, and their keys are counted as unreadable",
            SHOWN(buffer_slice(&shown)));
        buffer_free(&shown);
    }
}

/* Tells an empty key from one that was not made because it is longer than any in the table. */
static bool lacks_a_part(const Enricher *enricher, Slice shown) {
    return shown.size / 4 <= enricher->keyer.longest || enricher->keyer.parts.items->pattern;
}

__attribute__((noinline)) static void note_miss(Enricher *enricher, const Element *element,
                                                size_t index) {
    Lookup *lookup = lookup_of(enricher);
    const Table *table = enricher->table;
    Slice key = enricher->keyer.keys.items[index], shown = enricher->keyer.shown.items[index];
    Slice label = table->header->labels[table->key_cell];
    if (key.data == unreadable_key || key.data == unknown_key) {
        note_unreadable(enricher, element, index);
        return;
    }
    enricher->counts.misses++;
    enricher->counts.empty += key.size == 0 && lacks_a_part(enricher, shown);
    if (enricher->counts.hits == 0)
        key_sample_add(&enricher->missed, shown);
    if (lookup->misses)
        misses_note(lookup->misses, shown,
                    mender_try(enricher->mender, table, key, &enricher->writer.scratch));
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

static bool write_as_text(Enricher *enricher, const Found *found, TargetValues rows) {
    Writer *writer = &enricher->writer;
    const Element *element = &found->element;
    const Queue *queue = &enricher->search->queue;
    Slice attribute = queue_attribute(queue, found);
    if (element->has_children && attribute.size == 0 && !element->in_entity)
        return FAIL_AT(writer, element,
                       "writeAs text cannot change a target that has child elements");
    if (rows.ranges) {
        write_matches(writer, element, attribute, queue_read(queue, found->own), rows);
    } else if (rows.count) {
        answer_flatten(&enricher->answer, &rows);
        write_text(writer, element, attribute, rows.values[0]);
    }
    return true;
}

static bool write_target(Enricher *enricher, const Found *found, TargetValues rows) {
    Writer *writer = &enricher->writer;
    const Element *element = &found->element;
    size_t form = lookup_of(enricher)->spec->write.form.value;
    if (enricher->answer.failed)
        return FAIL_MEMORY(error_of(enricher));
    if (form == WRITE_TEXT)
        return write_as_text(enricher, found, rows);
    Slice scope = queue_scope(&enricher->search->queue, found);
    if (form != WRITE_ATTRIBUTES)
        return neighbours_collect(&enricher->neighbours, element, rows.count > 0) &&
               (rows.count == 0 ||
                write_elements(writer, element, scope, rows, &enricher->neighbours.found));
    answer_flatten(&enricher->answer, &rows);
    return rows.count == 0 || write_attributes(writer, element, scope, rows.values);
}

static bool check_memory(const Enricher *enricher) {
    return !(enricher->answer.failed || writer_failed(&enricher->writer)) ||
           FAIL_MEMORY(error_of(enricher));
}

/* A key whose text is unknown might hit, so it can neither remove a record nor let it pass. */
static bool fail_unknown(const Enricher *enricher, const Found *found) {
    return FAIL_DOCUMENT(error_of(enricher), place_of(enricher, &found->element),
                         "this key uses an entity whose text is not in the document, so onMiss %s "
                         "cannot tell whether it misses; declare the entity in the DOCTYPE's "
                         "internal subset",
                         on_miss_words[lookup_of(enricher)->spec->on_miss.value]);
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

/* What stands in the way of writing, unless onMiss is keep. */
typedef struct {
    size_t missed;        /* the first key that found no row, or SIZE_MAX */
    const Found *unknown; /* the first target that has a key whose text is unknown, or NULL */
} Obstacles;

/* Adds the values for one target's keys to the answer. */
static inline bool answer_keys(Enricher *enricher, HashCursor *cursor, const Found *target,
                               size_t end, Obstacles *obstacles) {
    bool keeps = lookup_of(enricher)->spec->on_miss.value == MISS_KEEP;
    const Keyer *keyer = &enricher->keyer;
    while (cursor->at < end) {
        Rows rows;
        if (!look_up(enricher, cursor, target, &rows))
            return false;
        size_t key = cursor->at - 1;
        if (!rows.first && keyer->keys.items[key].data == unknown_key) {
            if (!keeps && !obstacles->unknown)
                obstacles->unknown = target;
            continue;
        }
        if (!rows.first && !keeps)
            obstacles->missed = smaller(obstacles->missed, key);
        if (enricher->table->kind)
            answer_add_matches(&enricher->answer, &enricher->probe);
        else
            answer_add(&enricher->answer, rows);
        if (keyer->locates_matches)
            answer_locate(&enricher->answer, keyer->ranges.items[key]);
    }
    return true;
}

/* The targets' keys have been made. */
static bool write_all(Enricher *enricher, const Found *found, size_t count) {
    Answer *answer = &enricher->answer;
    Obstacles obstacles = {SIZE_MAX, NULL};
    HashCursor cursor;
    start_cursor(enricher, &cursor);
    for (size_t i = 0; i < count; i++) {
        answer_clear(answer);
        if (!answer_keys(enricher, &cursor, &found[i], enricher->key_ends.items[i], &obstacles))
            return false;
        if (obstacles.missed != SIZE_MAX)
            return fail_miss(enricher, &found[i], enricher->keyer.shown.items[obstacles.missed]);
        if (obstacles.unknown)
            return fail_unknown(enricher, obstacles.unknown);
        if (!write_target(enricher, &found[i], answer_values(answer, 0, answer->values.count)))
            return false;
    }
    return check_memory(enricher);
}

bool enricher_take(Enricher *enricher, const Found *found, size_t count) {
    enum { BATCH = 1024 };
    for (size_t size; (size = smaller(count, BATCH)); found += size, count -= size)
        if (!make_all_keys(enricher, found, size) || !write_all(enricher, found, size))
            return false;
    return true;
}

/* The answer has the values of all the record's targets. */
static bool write_record(Enricher *enricher, const Found *found, size_t count) {
    const size_t *ends = enricher->value_ends.items;
    for (size_t i = 0, start = 0; i < count; start = ends[i++])
        if (!write_target(enricher, &found[i], answer_values(&enricher->answer, start, ends[i])))
            return false;
    return check_memory(enricher);
}

/* The existing siblings of a target that is removed are still its own, and no other target's. */
static bool pass_over_record(Enricher *enricher, const Found *found, size_t count) {
    for (size_t i = 0; enricher->search->existing && i < count; i++)
        if (!neighbours_collect(&enricher->neighbours, &found[i].element, false))
            return false;
    return true;
}

bool enricher_take_record(Enricher *enricher, const Found *found, size_t count,
                          const Slice **missed) {
    if (!make_all_keys(enricher, found, count))
        return false;
    if (!VECTOR_RESERVE(enricher->value_ends, count))
        return FAIL_MEMORY(error_of(enricher));
    Obstacles obstacles = {SIZE_MAX, NULL};
    HashCursor cursor;
    start_cursor(enricher, &cursor);
    answer_clear(&enricher->answer);
    for (size_t i = 0; i < count; i++) {
        if (!answer_keys(enricher, &cursor, &found[i], enricher->key_ends.items[i], &obstacles))
            return false;
        enricher->value_ends.items[i] = enricher->answer.values.count;
    }
    *missed = obstacles.missed == SIZE_MAX ? NULL : &enricher->keyer.shown.items[obstacles.missed];
    if (*missed)
        return pass_over_record(enricher, found, count);
    if (obstacles.unknown)
        return fail_unknown(enricher, obstacles.unknown);
    return write_record(enricher, found, count);
}

bool enricher_report(const Enricher *enricher, bool adds_counts) {
    Lookup *lookup = lookup_of(enricher);
    if (adds_counts)
        counts_add(&lookup->counts, &enricher->counts);
    for (size_t i = 0; lookup->counts.hits == 0 && i < enricher->missed.count; i++)
        key_sample_add(&lookup->missed, slice_of(enricher->missed.keys[i]));
    bool any = false;
    for (size_t i = 0; i < enricher->search->target_count; i++) {
        tally_merge(&lookup->tallies[i], &enricher->search->tallies[i]);
        any |= enricher->search->tallies[i].matches > 0;
    }
    return any;
}
