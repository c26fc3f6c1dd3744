#include "enrich/record_filter.h"

#include "base/text.h"
#include "document/markup.h"
#include "document/repair.h"

/* ---- Copying a record out of its document ---- */

typedef struct {
    Reader *reader;
    const Element *element;
    Buffer value;
} Excerpt;

static bool fail_unknown(const Excerpt *excerpt, Slice name) {
    Window *window = &excerpt->reader->window;
    return FAIL_DOCUMENT(window->document->error, window_place(window, excerpt->element->start),
                         "this record cannot be moved to the rejects: the text of the entity "
                         "'%.*s' is unknown",
                         SHOWN(name));
}

/* The parser has already expanded every reference, so entities nest and grow within the limits. */
static bool find_entity(const Excerpt *excerpt, Slice name, Slice *text) {
    *text = callbacks_entity_text(&excerpt->reader->push_parser.callbacks, name);
    return !slice_is(*text, UNKNOWN_TEXT) || fail_unknown(excerpt, name);
}

static bool add_forgiven(const Excerpt *excerpt, Slice name, Buffer *out) {
    return callbacks_add_forgiven_entity(&excerpt->reader->push_parser.callbacks, name, out);
}

static bool decode_entity(void *context, Slice name, Buffer *out) {
    if (add_forgiven(context, name, out))
        return true;
    Slice text;
    return find_entity(context, name, &text) &&
           markup_decode(out, text, true, decode_entity, context);
}

/* The first reference in `text` that needs a DTD; its data is NULL if there is none. */
static Slice find_reference(Slice text) {
    for (const char *at; (at = memchr(text.data, '&', text.size));) {
        text = slice_between(at + 1, slice_end(text));
        Slice name = slice_between(text.data, memchr(text.data, ';', text.size));
        if (markup_character(name) < 0)
            return name;
    }
    return (Slice){NULL, 0};
}

static void add_quoted(Buffer *out, Slice value) {
    buffer_add_byte(out, '"');
    markup_escape(out, value, IN_ATTRIBUTE, NULL);
    buffer_add_byte(out, '"');
}

/* `rest` is a start tag from past its name on. */
static bool add_attributes(Excerpt *excerpt, Slice rest, Buffer *out) {
    const char *copied = rest.data;
    for (RawAttribute attribute; markup_next_attribute(&rest, &attribute);) {
        if (!find_reference(attribute.quoted).data)
            continue;
        excerpt->value.size = 0;
        if (!markup_decode(&excerpt->value, markup_unquoted(&attribute), true, decode_entity,
                           excerpt))
            return false;
        buffer_add(out, slice_between(copied, attribute.quoted.data));
        add_quoted(out, buffer_slice(&excerpt->value));
        copied = rest.data;
    }
    buffer_add(out, slice_between(copied, slice_end(rest)));
    return true;
}

static bool has_attribute(Slice rest, Slice name) {
    for (RawAttribute attribute; markup_next_attribute(&rest, &attribute);)
        if (slice_equal(attribute.name, name))
            return true;
    return false;
}

static bool add_tag(Excerpt *excerpt, Slice tag, Slice scope, Buffer *out) {
    Slice rest = slice_from(tag, 1 + markup_name(tag).size);
    buffer_add(out, slice_between(tag.data, rest.data));
    while (scope.size) {
        Slice name = slice_of(scope.data), value = slice_of(slice_end(name) + 1);
        scope = slice_from(scope, name.size + value.size + 2);
        if (slice_find(value, SLICE(UNKNOWN_TEXT)))
            return fail_unknown(excerpt, name);
        if (!has_attribute(rest, name)) {
            buffer_format(out, " %s=", name.data);
            add_quoted(out, value);
        }
    }
    return add_attributes(excerpt, rest, out);
}

static bool add_content(Excerpt *excerpt, Slice content, Slice scope, Buffer *out);

static void add_plain_text(Slice text, Buffer *out) {
    /* Pieces that were apart must not come together as "]]>". */
    const char *angle = memchr(text.data, '>', smaller(text.size, 2));
    if (angle && out->size && out->data[out->size - 1] == ']') {
        buffer_add(out, slice_between(text.data, angle));
        buffer_add_text(out, "&gt;");
        text = slice_between(angle + 1, slice_end(text));
    }
    buffer_add(out, text);
}

static bool add_text(Excerpt *excerpt, Slice text, Buffer *out) {
    for (Slice name, replacement; (name = find_reference(text)).data;) {
        add_plain_text(slice_between(text.data, name.data - 1), out);
        excerpt->value.size = 0;
        if (add_forgiven(excerpt, name, &excerpt->value))
            markup_escape(out, buffer_slice(&excerpt->value), IN_TEXT, NULL);
        else if (!find_entity(excerpt, name, &replacement) ||
                 !add_content(excerpt, replacement, SLICE(""), out))
            return false;
        text = slice_between(slice_end(name) + 1, slice_end(text));
    }
    add_plain_text(text, out);
    return true;
}

static bool add_content(Excerpt *excerpt, Slice content, Slice scope, Buffer *out) {
    Slice token;
    for (TokenKind kind; (kind = markup_next_token(&content, &token)) != TOKEN_NONE;
         scope.size = 0) {
        if (kind == TOKEN_CLOSE || kind == TOKEN_OTHER)
            buffer_add(out, token);
        else if (!(kind == TOKEN_TEXT ? add_text(excerpt, token, out)
                                      : add_tag(excerpt, token, scope, out)))
            return false;
    }
    return true;
}

/* Appends the element so that it means the same on its own: with entities expanded and forgiven
 * faults repaired, and with the declarations of `scope` (see open_elements_add_scope). Fails at an
 * entity of unknown text. */
static bool add_excerpt(Buffer *out, Reader *reader, const Element *element, Slice scope) {
    Excerpt excerpt = {reader, element, {0}};
    Slice markup = window_between(&reader->window, element->start, element->end);
    Buffer repaired = {0};
    if (reader->window.document->format == FORMAT_LENIENT) {
        Repair repair = repair_init(NULL, NULL, 0);
        repair_markup(&repair, markup, element->start, true, &repaired);
        markup = buffer_slice(&repaired);
    }
    bool ok = repaired.failed || add_content(&excerpt, markup, scope, out);
    out->failed |= excerpt.value.failed || repaired.failed;
    buffer_free(&repaired);
    buffer_free(&excerpt.value);
    return ok;
}

/* ---- Removing records ---- */

void record_filter_init(RecordFilter *filter, Enricher *enricher, QueryState *records,
                        const Sink *rejects) {
    *filter = (RecordFilter){.enricher = enricher, .records = records, .rejects = rejects};
    repeater_init(&filter->repeater, enricher);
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
    else if (!add_excerpt(out, filter->enricher->reader, &record->element,
                          match_queue_read(&filter->records->queue, record->own)))
        return false;
    buffer_add_text(out, "</reject>");
    return out->failed ? FAIL_MEMORY(document->error)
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
    edit_add(writer->edits, start, end - start, writer->edits->text.size);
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
            (record->element.serial == 1 && !enricher->reader->ended) ||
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
