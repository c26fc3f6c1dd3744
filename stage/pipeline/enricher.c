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
    if (!writer_init(&enricher->writer) || !VECTOR_RESERVE(enricher->texts, spec->keys.count))
        return FAIL_MEMORY(error_of(enricher));
    return keyer_open(&enricher->keyer, spec, SIDE_DOCUMENT, error_of(enricher));
}

void enricher_use_table(Enricher *enricher, const Table *table, const Mender *mender) {
    enricher->table = table;
    enricher->mender = mender;
    enricher->keyer.longest = hash_longest_key(table->rows);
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
    free(enricher->texts.items);
    free(enricher->rows.items);
    free(enricher->key_ends.items);
}

size_t enricher_ready(const Enricher *enricher, size_t end) {
    const Queue *queue = &enricher->search->queue;
    bool siblings = lookup_of(enricher)->spec->write.form.value == WRITE_SIBLINGS;
    size_t at = queue->taken;
    for (; at < queue->found.count; at++) {
        const Found *found = &queue->found.items[at];
        if (found->awaited || found->element.start >= end ||
            (siblings && !siblings_are_known(&enricher->writer, &found->element,
                                             reader_offset(enricher->reader))))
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
    for (size_t i = 0; i < enricher->keyer.parts.count; i++)
        enricher->texts.items[i] = search_value(enricher->search, found, i);
    if (keyer_add(&enricher->keyer, enricher->texts.items, error_of(enricher)))
        return true;
    error_locate(error_of(enricher), place_of(enricher, &found->element));
    return false;
}

static void note_miss(Enricher *enricher, const Element *element, size_t index) {
    Lookup *lookup = lookup_of(enricher);
    const Table *table = enricher->table;
    Slice shown = enricher->keyer.shown.items[index],
          label = table->header->labels[table->key_cell];
    enricher->counts.misses++;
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

static FirstMiss count_keys(Enricher *enricher, const Found *found) {
    FirstMiss first = {NULL, SLICE("")};
    for (size_t key = 0, target = 0; key < enricher->keyer.keys.count; key++) {
        if (enricher->rows.items[key].first) {
            enricher->counts.hits++;
            continue;
        }
        while (enricher->key_ends.items[target] <= key)
            target++;
        note_miss(enricher, &found[target].element, key);
        if (!first.found)
            first = (FirstMiss){&found[target], enricher->keyer.shown.items[key]};
    }
    return first;
}

bool enricher_look_up(Enricher *enricher, const Found *found, size_t count, FirstMiss *miss) {
    const Slices *keys = &enricher->keyer.keys;
    keyer_clear(&enricher->keyer);
    if (!VECTOR_RESERVE(enricher->key_ends, count))
        return FAIL_MEMORY(error_of(enricher));
    for (size_t i = 0; i < count; i++) {
        if (!make_keys(enricher, &found[i]))
            return false;
        enricher->key_ends.items[i] = keys->count;
    }
    if (!VECTOR_RESERVE(enricher->rows, keys->count))
        return FAIL_MEMORY(error_of(enricher));
    for (size_t i = 0; i < keys->count; i += LOOKUP_BATCH)
        hash_find(enricher->table->rows, keys->items + i, smaller(LOOKUP_BATCH, keys->count - i),
                  enricher->rows.items + i);
    *miss = count_keys(enricher, found);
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
        return write_siblings(writer, element, answer, reader_offset(enricher->reader));
    }
}

bool enricher_write(Enricher *enricher, const Found *found, size_t count) {
    for (size_t i = 0, key = 0; i < count; i++) {
        answer_clear(&enricher->answer);
        for (; key < enricher->key_ends.items[i]; key++)
            answer_add(&enricher->answer, enricher->rows.items[key]);
        if (!write_target(enricher, &found[i]))
            return false;
    }
    return !enricher->answer.failed || FAIL_MEMORY(error_of(enricher));
}

static bool fail_miss(const Enricher *enricher, FirstMiss miss) {
    const LookupSpec *spec = lookup_of(enricher)->spec;
    bool fails = spec->on_miss.value == MISS_FAIL;
    return FAIL(error_of(enricher), fails ? XMLENRICH_ERROR_MISS : XMLENRICH_ERROR_DOCUMENT,
                place_of(enricher, &miss.found->element),
                "the key '%.*s' is not in the table of '%s', and onMiss is %s%s", SHOWN(miss.key),
                spec->name, on_miss_words[spec->on_miss.value],
                fails ? "" : ", but it lies in no recordElement");
}

bool enricher_take(Enricher *enricher, const Found *found, size_t count) {
    for (size_t size; count; found += size, count -= size) {
        size = smaller(count, LOOKUP_BATCH);
        FirstMiss miss;
        if (!enricher_look_up(enricher, found, size, &miss))
            return false;
        /* What comes before the miss is written first, so that the earlier fault is the one told.
         */
        bool stops = miss.found && lookup_of(enricher)->spec->on_miss.value != MISS_KEEP;
        if (!enricher_write(enricher, found, stops ? (size_t)(miss.found - found) : size))
            return false;
        if (stops)
            return fail_miss(enricher, miss);
    }
    return true;
}

bool enricher_report(const Enricher *enricher) {
    Lookup *lookup = lookup_of(enricher);
    lookup->counts.hits += enricher->counts.hits;
    lookup->counts.misses += enricher->counts.misses;
    lookup->counts.removed += enricher->counts.removed;
    bool any = false;
    for (size_t i = 0; i < enricher->search->target_count; i++) {
        tally_merge(&lookup->tallies[i], &enricher->search->tallies[i]);
        any |= enricher->search->tallies[i].matches > 0;
    }
    return any;
}
