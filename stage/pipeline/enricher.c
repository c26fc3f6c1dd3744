#include "pipeline/enricher.h"

#include "table/key.h"

bool enricher_init(Enricher *enricher) {
    enricher->row = calloc(enricher->writer.join->table.width + 1, sizeof *enricher->row);
    return writer_init(&enricher->writer) && enricher->row;
}

void enricher_reset(Enricher *enricher) {
    writer_reset(&enricher->writer);
    enricher->counts = (Counts){0};
}

void enricher_free(Enricher *enricher) {
    writer_free(&enricher->writer);
    free(enricher->row);
    for (size_t i = 0; i < LOOKUP_BATCH; i++)
        buffer_free(&enricher->scratch[i]);
}

static void pass_over(Enricher *enricher, const Element *element) {
    Writer *writer = &enricher->writer;
    if (lookup_may_warn(writer->join->lookup, ONCE_IN_ENTITY))
        send_warning(writer->warnings, window_place(writer->window, element->start),
                     "a target inside an entity's text is left alone, as are any later ones");
}

static void take_miss(Enricher *enricher, const Element *element, Slice text) {
    Writer *writer = &enricher->writer;
    const Table *table = &writer->join->table;
    enricher->counts.misses++;
    Slice label = table->header.labels[table->key_cell];
    if (!table->header.numbered && label.size && slice_equal(text_trim(text), label) &&
        lookup_may_warn(writer->join->lookup, ONCE_HEADER))
        send_warning(writer->warnings, window_place(writer->window, element->start),
                     "the key '%.*s' missed, but is the label of the table's key column; if the "
                     "table has no header, set hasColumnLabels to false (--no-header)",
                     SHOWN(label));
}

static bool take_hit(Enricher *enricher, const Element *element, Rows rows) {
    Writer *writer = &enricher->writer;
    const Join *join = writer->join;
    enricher->counts.hits++;
    row_values(join_choose(join, rows), enricher->row, join->table.width);
    for (size_t i = 0; i < join->outputs.count; i++)
        writer->values[i] = output_value(&join->outputs.items[i], enricher->row);
    return write_attributes(writer, element);
}

static bool take_batch(Enricher *enricher, const Found *found, size_t count) {
    const HashTable *table = enricher->writer.join->table.rows;
    Slice keys[LOOKUP_BATCH] = {0};
    Rows rows[LOOKUP_BATCH];
    for (size_t i = 0; i < count; i++) {
        Buffer *scratch = &enricher->scratch[i];
        scratch->failed = false;
        keys[i] =
            key_of(search_value(enricher->search, &found[i], 0), hash_longest_key(table), scratch);
        if (scratch->failed)
            return FAIL_MEMORY(enricher->writer.window->document->error);
    }
    hash_find(table, keys, count, rows);
    for (size_t i = 0; i < count; i++) {
        const Element *element = &found[i].element;
        if (element->in_entity)
            pass_over(enricher, element);
        else if (!rows[i].first)
            take_miss(enricher, element, search_value(enricher->search, &found[i], 0));
        else if (!take_hit(enricher, element, rows[i]))
            return false;
    }
    return true;
}

bool enricher_work(Enricher *enricher) {
    Queue *queue = &enricher->search->queue;
    for (size_t count; (count = queue_ready(queue, LOOKUP_BATCH)); queue->taken += count)
        if (!take_batch(enricher, queue->found.items + queue->taken, count))
            return false;
    queue_tidy(queue);
    return true;
}

void enricher_report(Enricher *enricher) {
    Lookup *lookup = enricher->writer.join->lookup;
    lookup->counts.hits += enricher->counts.hits;
    lookup->counts.misses += enricher->counts.misses;
    for (size_t i = 0; i < enricher->search->target_count; i++)
        tally_merge(&lookup->tallies[i], &enricher->search->tallies[i]);
}
