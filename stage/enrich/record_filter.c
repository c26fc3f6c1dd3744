#include "enrich/record_filter.h"

#include "base/text.h"
#include "document/markup.h"
#include "enrich/standalone_record.h"
#include "io/sized_pieces.h"

void record_filter_init(RecordFilter *filter, Enricher *enricher, QueryState *records,
                        const Sink *rejects) {
    *filter = (RecordFilter){.enricher = enricher, .records = records, .rejects = rejects};
    repeater_init(&filter->repeater, enricher);
}

void record_filter_reset(RecordFilter *filter) {
    filter->record_end = 0;
    filter->dropped_root = false;
    filter->text_end = (TextEnd){0};
    spool_free(&filter->held_rejects);
    repeater_reset(&filter->repeater);
}

void record_filter_free(RecordFilter *filter) {
    buffer_free(&filter->reject);
    spool_free(&filter->held_rejects);
    repeater_free(&filter->repeater);
}

void record_filter_note_spliced(RecordFilter *filter, size_t end) {
    repeater_note_spliced(&filter->repeater, end);
    text_end_follow(&filter->text_end, filter->enricher->writer.window, end);
}

bool record_filter_send_held(RecordFilter *filter, Error *error) {
    bool ok = !filter->holds_rejects || sized_play(&filter->held_rejects, *filter->rejects, error);
    spool_free(&filter->held_rejects);
    return ok;
}

static void add_label(Buffer *out, const char *name, Slice value, Buffer *scratch) {
    buffer_clear(scratch);
    text_add_presentable(scratch, value);
    buffer_format(out, " %s=\"", name);
    markup_escape(out, buffer_slice(scratch), IN_ATTRIBUTE, NULL);
    buffer_add_byte(out, '"');
    out->failed |= scratch->failed;
}

/* A record of an HTML page need not be XML, so its bytes become the reject's text. */
static void add_as_text(Buffer *out, Slice record, Buffer *scratch) {
    buffer_clear(scratch);
    text_add_presentable(scratch, record);
    markup_escape(out, buffer_slice(scratch), IN_TEXT, NULL);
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
    if (writer_is_html(writer))
        add_as_text(out, window_between(writer->window, record->element.start, record->element.end),
                    &writer->scratch);
    else if (!standalone_record_add(out, filter->enricher->reader, &record->element,
                                    match_queue_read(&filter->records->queue, record->own)))
        return false;
    buffer_add_text(out, "</reject>");
    if (out->failed)
        return FAIL_MEMORY(document->error);
    return filter->holds_rejects
               ? sized_add(&filter->held_rejects, buffer_slice(out), document->error)
               : sink_write(*filter->rejects, buffer_slice(out));
}

static bool remove_record(RecordFilter *filter, const Match *record, RecordVerdict verdict) {
    Writer *writer = &filter->enricher->writer;
    const Element *element = &record->element;
    filter->enricher->counts.removed++;
    /* A prolog with no root would be no document at all, so nothing is left. */
    filter->dropped_root = element->serial == 1;
    size_t start = filter->dropped_root ? 0 : element->start;
    size_t end = filter->dropped_root ? window_end(writer->window) : element->end;
    size_t text_start = writer->edits->text.size;
    if (!filter->dropped_root)
        buffer_add(&writer->edits->text, lenient_gap_fill(&filter->text_end, writer->window, end));
    edit_add(writer->edits, start, end - start, text_start);
    return verdict.action == MISS_DROP || reject(filter, record, verdict.key);
}

/* The first waiting record that is not inside another or inside an entity; or NULL. */
static const Match *next_record(RecordFilter *filter) {
    MatchQueue *queue = &filter->records->queue;
    for (; queue->taken < queue->matches.count; queue->taken++) {
        const Match *record = &queue->matches.items[queue->taken];
        if (!record->element.is_untagged && record->element.start >= filter->record_end)
            return record;
    }
    return NULL;
}

/* Whether the first `count` waiting targets are all that there will be before `end`. */
static bool are_all_before(const QueryState *state, size_t count, size_t end) {
    const MatchQueue *queue = &state->queue;
    size_t next = queue->taken + count;
    return (next == queue->matches.count || queue->matches.items[next].element.start >= end) &&
           query_state_first_undecided(state) >= end;
}

/* Whether all has been read that the removal of `record` depends on. */
static bool has_surroundings(RecordFilter *filter, const Element *record) {
    const Reader *reader = filter->enricher->reader;
    text_end_follow(&filter->text_end, &reader->window, record->start);
    return reader->ended || (record->serial != 1 && (!text_end_is_open(&filter->text_end) ||
                                                     record->end < window_end(&reader->window)));
}

static bool take_without_target(RecordFilter *filter, const Match *record) {
    Writer *writer = &filter->enricher->writer;
    Lookup *lookup = writer->bound->lookup;
    const LookupSpec *spec = lookup->spec;
    if (spec->on_no_key.value == MISS_FAIL && filter->enricher->trial) {
        filter->enricher->counts.spared_keyless++;
        return true;
    }
    if (spec->on_no_key.value == MISS_FAIL)
        return FAIL(writer->window->document->error, XMLENRICH_ERROR_MISS,
                    window_place(writer->window, record->element.start),
                    "this record has no target of '%s', and onNoKey is fail", spec->name);
    if (spec->on_no_key.value != MISS_KEEP)
        return remove_record(filter, record, (RecordVerdict){spec->on_no_key.value, SLICE("")});
    if (!spec->on_no_key.given && spec->on_miss.value != MISS_KEEP &&
        writer_may_warn(writer, ONCE_NO_TARGET))
        send_warning(writer->warnings, window_place(writer->window, record->element.start),
                     "this record has no target, so onMiss does not apply and it is kept, as are "
                     "any later ones; onNoKey says what becomes of such records");
    return true;
}

static bool take_with_targets(RecordFilter *filter, const Match *record, size_t count) {
    Enricher *enricher = filter->enricher;
    const Match *targets = match_queue_waiting(&enricher->query_state->queue);
    bool repeats = enricher->writer.bound->lookup->spec->repeats_records;
    RecordVerdict verdict;
    enricher->max_copies = repeats ? repeater_max_copies(&filter->repeater, &record->element) : 0;
    if (!enricher_look_up_record(enricher, targets, count, &verdict))
        return false;
    if (verdict.action != MISS_KEEP)
        return remove_record(filter, record, verdict);
    return repeats ? repeater_write(&filter->repeater, &record->element, targets, count)
                   : enricher_write_record(enricher, targets, count);
}

static bool take_record(RecordFilter *filter, const Match *record, size_t count) {
    Enricher *enricher = filter->enricher;
    if (count ? !take_with_targets(filter, record, count) : !take_without_target(filter, record))
        return false;
    enricher->query_state->queue.taken += count;
    filter->records->queue.taken++;
    filter->record_end = record->element.end;
    return true;
}

bool record_filter_take_ready(RecordFilter *filter) {
    Enricher *enricher = filter->enricher;
    MatchQueue *targets = &enricher->query_state->queue;
    for (;;) {
        const Match *record = next_record(filter);
        size_t count =
            enricher_ready(enricher, record ? record->element.start
                                            : query_state_first_undecided(filter->records));
        bool ok = enricher_take(enricher, match_queue_waiting(targets), &count);
        targets->taken += count;
        if (!ok)
            return false;
        if (enricher_is_full(enricher) || !record || record->awaited ||
            !has_surroundings(filter, &record->element) ||
            !are_all_before(enricher->query_state, 0, record->element.start))
            return true;
        count = enricher_ready(enricher, record->element.end);
        if (!are_all_before(enricher->query_state, count, record->element.end))
            return true;
        if (!take_record(filter, record, count))
            return false;
        if (enricher_is_full(enricher))
            return true;
    }
}
