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

static bool reject(RecordFilter *filter, const Match *record, Slice key) {
    Writer *writer = &filter->enricher->writer;
    const Document *document = writer->window->document;
    Buffer *out = &filter->reject;
    buffer_clear(out);
    buffer_add_text(out, "<reject");
    add_label(out, "stage", slice_of(writer->bound->lookup->spec->name), &writer->scratch);
    add_label(out, "key", key, &writer->scratch);
    add_label(out, "document", slice_of(document->name ? document->name : ""), &writer->scratch);
    buffer_format(out, " line=\"%zu\">", window_line(writer->window, record->element.start));
    if (!excerpt_add(out, filter->enricher->reader, &record->element,
                     match_queue_read(&filter->records->queue, record->own)))
        return false;
    buffer_add_text(out, "</reject>");
    return out->failed ? FAIL_MEMORY(document->error)
                       : sink_write(*filter->rejects, buffer_slice(out));
}

static bool remove_record(RecordFilter *filter, const Match *record, Slice key) {
    Writer *writer = &filter->enricher->writer;
    const Element *element = &record->element;
    filter->enricher->counts.removed++;
    /* A prolog with no root would be no document at all, so nothing is left. */
    filter->dropped_root = element->serial == 1;
    size_t start = filter->dropped_root ? 0 : element->start;
    size_t end = filter->dropped_root ? window_end(writer->window) : element->end;
    edit_add(writer->edits, start, end - start, writer->edits->text.size);
    return writer->bound->lookup->spec->on_miss.value == MISS_DROP || reject(filter, record, key);
}

/* The first waiting record that is not inside another or inside an entity; or NULL. */
static const Match *next_record(RecordFilter *filter) {
    MatchQueue *queue = &filter->records->queue;
    for (; queue->taken < queue->found.count; queue->taken++) {
        const Match *record = &queue->found.items[queue->taken];
        if (!record->element.in_entity && record->element.start >= filter->record_end)
            return record;
    }
    return NULL;
}

/* Whether the first `count` waiting targets are all that there will be before `end`. */
static bool are_all_before(const QueryState *state, size_t count, size_t end) {
    const MatchQueue *queue = &state->queue;
    size_t next = queue->taken + count;
    return (next == queue->found.count || queue->found.items[next].element.start >= end) &&
           (!query_state_has_tree(state) || state->tree_start >= end);
}

static bool take_record(RecordFilter *filter, const Match *record, size_t count) {
    Enricher *enricher = filter->enricher;
    const Match *found = match_queue_waiting(&enricher->state->queue);
    const Slice *missed;
    Writer *writer = &enricher->writer;
    if (count == 0 && lookup_may_warn(writer->bound->lookup, ONCE_NO_TARGET))
        send_warning(writer->warnings, window_place(writer->window, record->element.start),
                     "this record has no target, so onMiss does not apply and it is kept, as are "
                     "any later ones; with the record as targetElement and the key in keyColumn's "
                     "from, it would be a miss");
    if (!enricher_take_record(enricher, found, count, &missed) ||
        (missed && !remove_record(filter, record, *missed)))
        return false;
    enricher->state->queue.taken += count;
    filter->records->queue.taken++;
    filter->record_end = record->element.end;
    return true;
}

bool record_filter_take_ready(RecordFilter *filter) {
    Enricher *enricher = filter->enricher;
    MatchQueue *targets = &enricher->state->queue;
    for (;;) {
        const Match *record = next_record(filter);
        size_t count = enricher_ready(enricher, record ? record->element.start : SIZE_MAX);
        if (!enricher_take(enricher, match_queue_waiting(targets), count))
            return false;
        targets->taken += count;
        if (!record || record->awaited ||
            (record->element.serial == 1 && !enricher->reader->ended) ||
            !are_all_before(enricher->state, 0, record->element.start))
            return true;
        count = enricher_ready(enricher, record->element.end);
        if (!are_all_before(enricher->state, count, record->element.end))
            return true;
        if (!take_record(filter, record, count))
            return false;
    }
}
