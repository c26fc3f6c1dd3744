#include "enrich/record_filter.h"

#include "base/text.h"
#include "document/markup.h"
#include "enrich/excerpt.h"

static void add_label(Buffer *out, const char *name, Slice value, Buffer *scratch) {
    buffer_clear(scratch);
    text_add_presentable(scratch, value);
    buffer_format(out, " %s=\"", name);
    markup_escape(out, buffer_slice(scratch), IN_ATTRIBUTE, NULL);
    buffer_add_byte(out, '"');
    out->failed |= scratch->failed;
}

static bool reject(Sieve *sieve, const Found *record, Slice key) {
    Writer *writer = &sieve->enricher->writer;
    const Document *document = writer->window->document;
    Buffer *out = &sieve->reject;
    buffer_clear(out);
    buffer_add_text(out, "<reject");
    add_label(out, "stage", slice_of(writer->join->lookup->spec->name), &writer->scratch);
    add_label(out, "key", key, &writer->scratch);
    add_label(out, "document", slice_of(document->name ? document->name : ""), &writer->scratch);
    buffer_format(out, " line=\"%zu\">", window_line(writer->window, record->element.start));
    if (!excerpt_add(out, sieve->enricher->reader, &record->element,
                     queue_read(&sieve->records->queue, record->own)))
        return false;
    buffer_add_text(out, "</reject>");
    return out->failed ? FAIL_MEMORY(document->error)
                       : sink_write(*sieve->rejects, buffer_slice(out));
}

static bool remove_record(Sieve *sieve, const Found *record, Slice key) {
    Writer *writer = &sieve->enricher->writer;
    const Element *element = &record->element;
    sieve->enricher->counts.removed++;
    /* A prolog with no root would be no document at all, so nothing is left. */
    sieve->dropped_root = element->serial == 1;
    size_t start = sieve->dropped_root ? 0 : element->start;
    size_t end = sieve->dropped_root ? window_end(writer->window) : element->end;
    edit_add(writer->edits, start, end - start, writer->edits->text.size);
    return writer->join->lookup->spec->on_miss.value == MISS_DROP || reject(sieve, record, key);
}

/* The first waiting record that is not inside another or inside an entity; or NULL. */
static const Found *next_record(Sieve *sieve) {
    Queue *queue = &sieve->records->queue;
    for (; queue->taken < queue->found.count; queue->taken++) {
        const Found *record = &queue->found.items[queue->taken];
        if (!record->element.in_entity && record->element.start >= sieve->record_end)
            return record;
    }
    return NULL;
}

/* Whether the first `count` waiting targets are all that there will be before `end`. */
static bool are_all_before(const Search *search, size_t count, size_t end) {
    const Queue *queue = &search->queue;
    size_t next = queue->taken + count;
    return (next == queue->found.count || queue->found.items[next].element.start >= end) &&
           (!search_has_tree(search) || search->tree_start >= end);
}

static bool take_record(Sieve *sieve, const Found *record, size_t count) {
    Enricher *enricher = sieve->enricher;
    const Found *found = queue_waiting(&enricher->search->queue);
    const Slice *missed;
    Writer *writer = &enricher->writer;
    if (count == 0 && lookup_may_warn(writer->join->lookup, ONCE_NO_TARGET))
        send_warning(writer->warnings, window_place(writer->window, record->element.start),
                     "this record has no target, so onMiss does not apply and it is kept, as are "
                     "any later ones; with the record as targetElement and the key in keyColumn's "
                     "from, it would be a miss");
    if (!enricher_take_record(enricher, found, count, &missed) ||
        (missed && !remove_record(sieve, record, *missed)))
        return false;
    enricher->search->queue.taken += count;
    sieve->records->queue.taken++;
    sieve->record_end = record->element.end;
    return true;
}

bool sieve_work(Sieve *sieve) {
    Enricher *enricher = sieve->enricher;
    Queue *targets = &enricher->search->queue;
    for (;;) {
        const Found *record = next_record(sieve);
        size_t count = enricher_ready(enricher, record ? record->element.start : SIZE_MAX);
        if (!enricher_take(enricher, queue_waiting(targets), count))
            return false;
        targets->taken += count;
        if (!record || record->awaited ||
            (record->element.serial == 1 && !enricher->reader->ended) ||
            !are_all_before(enricher->search, 0, record->element.start))
            return true;
        count = enricher_ready(enricher, record->element.end);
        if (!are_all_before(enricher->search, count, record->element.end))
            return true;
        if (!take_record(sieve, record, count))
            return false;
    }
}
