#include "enrich/hit_log.h"

#include "base/json_text.h"
#include "enrich/edit_excerpt.h"

typedef enum {
    ENTRY_LINE_SHIFT, /* a place from which an earlier pass's edit has moved the lines */
    ENTRY_HIT,
    ENTRY_MISS,
    ENTRY_EXCERPT
} HitEntryKind;

typedef struct HitEntry {
    HitEntryKind kind;
    size_t offset;
    size_t inset;       /* as in a KeyOutcome */
    size_t rank;        /* of its lookup; 0 if it comes from an earlier pass */
    size_t serial;      /* in the order of adding */
    size_t start, size; /* of its JSON in the log's `text` */
    size_t line;        /* in the original document; known only if `rank` is 0 */
    ptrdiff_t line_shift;
    EditSamples *samples; /* where an excerpt goes */
} HitEntry;

enum { WRITE_SIZE = 1 << 16 };

void hit_log_init(HitLog *log, Window *window) {
    *log = (HitLog){.window = window};
}

void hit_log_free(HitLog *log) {
    free(log->entries.items);
    free(log->cursors.items);
    buffer_free(&log->text);
    buffer_free(&log->spare_text);
    buffer_free(&log->head);
    buffer_free(&log->hit_lines);
    buffer_free(&log->miss_lines);
}

void hit_log_chain(HitLog *earlier, HitLog *later) {
    earlier->next = later;
    later->has_previous = true;
}

void hit_log_reset(HitLog *log) {
    log->entries.count = log->added = log->removed_end = log->output_end = 0;
    log->copied = log->brackets = 0;
    log->may_join = false;
    log->line_shift = 0;
    log->first_offset = SIZE_MAX;
    log->is_sorted = true;
    buffer_clear(&log->text);
    buffer_clear(&log->head);
    buffer_clear(&log->hit_lines);
    buffer_clear(&log->miss_lines);
}

static int in_document_order(const void *left, const void *right) {
    const HitEntry *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

/* The entry's JSON is what was added to `log->text` from `entry.start` on. */
static void add_entry(HitLog *log, HitEntry entry) {
    entry.size = log->text.size - entry.start;
    entry.serial = log->added++;
    if (log->entries.count && in_document_order(&VECTOR_LAST(log->entries), &entry) > 0)
        log->is_sorted = false;
    log->first_offset = smaller(log->first_offset, entry.offset);
    log->text.failed |= !VECTOR_ADD(log->entries, entry);
}

/* An empty value is left out, as it is from the document. */
static void add_values(Buffer *out, const KeyOutcome *outcome) {
    buffer_add(out, SLICE(",\"values\":{"));
    size_t start = out->size;
    for (size_t i = 0; i < outcome->bound->outputs.count; i++) {
        if (outcome->values[i].size == 0)
            continue;
        if (out->size > start)
            buffer_add_byte(out, ',');
        json_text_add_string(out, outcome->bound->outputs.items[i].name);
        buffer_add_byte(out, ':');
        json_text_add_string(out, outcome->values[i]);
    }
    buffer_add_byte(out, '}');
}

/* A part that holds an entity of unknown text gets U+FFFD in that place. */
static void add_part(HitLog *log, Slice part) {
    if (memchr(part.data, UNKNOWN_TEXT[0], part.size)) {
        buffer_clear(&log->spare_text);
        text_add_presentable(&log->spare_text, part);
        log->text.failed |= log->spare_text.failed;
        part = buffer_slice(&log->spare_text);
    }
    json_text_add_string(&log->text, part);
}

static void add_key(HitLog *log, const KeyOutcome *outcome, HitEntryKind kind) {
    const LookupSpec *spec = outcome->bound->lookup->spec;
    Buffer *out = &log->text;
    size_t start = out->size;
    buffer_add(out, SLICE(",\"lookup\":"));
    json_text_add_string(out, slice_of(spec->name));
    buffer_add(out, SLICE(",\"key\":["));
    for (size_t i = 0; i < spec->keys.count; i++) {
        if (i)
            buffer_add_byte(out, ',');
        add_part(log, outcome->parts[i]);
    }
    buffer_add_byte(out, ']');
    if (kind == ENTRY_HIT)
        add_values(out, outcome);
    buffer_add(out, SLICE("}\n"));
    add_entry(log, (HitEntry){.kind = kind,
                              .offset = outcome->offset,
                              .inset = outcome->inset,
                              .rank = outcome->rank,
                              .start = start});
}

void hit_log_add(HitLog *log, const KeyOutcome *outcome) {
    add_key(log, outcome, ENTRY_HIT);
}

void hit_log_add_miss(HitLog *log, const KeyOutcome *outcome) {
    if (log->on_miss)
        log->on_miss(log->miss_context, outcome);
    if (log->window->document->misses.write)
        add_key(log, outcome, ENTRY_MISS);
}

void hit_log_shift_lines(HitLog *log, const KeyOutcome *place, ptrdiff_t shift) {
    add_entry(log, (HitEntry){.kind = ENTRY_LINE_SHIFT,
                              .offset = place->offset,
                              .inset = place->inset,
                              .rank = place->rank,
                              .start = log->text.size,
                              .line_shift = shift});
}

void hit_log_truncate(HitLog *log, size_t count) {
    if (count == log->entries.count)
        return;
    size_t text_end = log->entries.items[count].start;
    for (size_t i = count; i < log->entries.count; i++) {
        HitEntry entry = log->entries.items[i];
        if (entry.kind == ENTRY_HIT || log->text.failed)
            continue;
        memmove(log->text.data + text_end, log->text.data + entry.start, entry.size);
        entry.start = text_end;
        text_end += entry.size;
        log->entries.items[count++] = entry;
    }
    log->text.size = text_end;
    log->entries.count = count;
}

/* Adds excerpts of the edits in `list` that start before `end`, until the Trial has enough. */
static void add_excerpts(HitLog *log, const EditList *list, size_t rank, size_t end) {
    if (list->text.failed)
        return;
    for (size_t i = list->done; i < list->edits.count && list->edits.items[i].offset < end;) {
        EditChange change = edit_change_at(list, i, log->window);
        EditSamples *samples =
            &log->trials[rank - 1].samples[change.removes_element ? SAMPLE_REMOVAL : SAMPLE_EDIT];
        if (samples->count == MAX_SAMPLES || edit_change_is_empty(change)) {
            i++;
            continue;
        }
        samples->count++;
        size_t start = log->text.size;
        i = edit_excerpt_add(&log->text, list, i, log->window, end);
        buffer_add(&log->text, SLICE("}\n"));
        add_entry(log, (HitEntry){.kind = ENTRY_EXCERPT,
                                  .offset = change.start,
                                  .rank = rank,
                                  .start = start,
                                  .samples = samples});
    }
}

/* ---- Following the edits ---- */

static void send_line_shift(HitLog *log, size_t output_offset, ptrdiff_t line_shift) {
    if (log->next && line_shift)
        add_entry(log->next, (HitEntry){.offset = output_offset,
                                        .start = log->next->text.size,
                                        .line_shift = line_shift});
}

/* An offset inside the latest edit's removal gives the end of that edit. */
static size_t offset_in_output(const HitLog *log, size_t offset) {
    return log->output_end + (larger(offset, log->removed_end) - log->removed_end);
}

static void count_last_brackets(HitLog *log, Slice output) {
    for (size_t i = output.size - smaller(output.size, 2); i < output.size; i++)
        log->brackets = output.data[i] == ']' ? log->brackets + 1 : 0;
}

/* Follows the bytes that are copied until `end`. Where a removal would join "]]" to a ">", the
 * Splicer escapes that, and so moves all that comes after it. */
static void pass_copied(HitLog *log, size_t end) {
    end = smaller(end, window_end(log->window));
    if (!log->next || end <= log->copied)
        return;
    Slice bytes = window_between(log->window, log->copied, end);
    log->copied = end;
    for (; log->may_join && bytes.size; bytes = slice_from(bytes, 1)) {
        if (*bytes.data == '>' && log->brackets >= 2)
            log->output_end += strlen("&gt;") - strlen(">");
        count_last_brackets(log, slice_head(bytes, 1));
        log->may_join = log->brackets > 0;
    }
    count_last_brackets(log, bytes);
}

static void pass_edit(HitLog *log, const Edit *edit, Slice text) {
    size_t start = larger(edit->offset, log->removed_end);
    pass_copied(log, start);
    size_t output_start = log->output_start = offset_in_output(log, start);
    log->removed_end = start + edit->removed;
    log->output_end = output_start + text.size;
    if (!log->next)
        return;
    log->copied = log->removed_end;
    count_last_brackets(log, text);
    log->may_join = !text.size && log->brackets && log->window->document->format != FORMAT_HTML;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '\r' || (text.data[i] == '\n' && (i == 0 || text.data[i - 1] != '\r')))
            send_line_shift(log, output_start + i + 1, -1);
    if (edit->removed) {
        size_t first_line = window_line(log->window, start);
        send_line_shift(log, log->output_end,
                        (ptrdiff_t)(window_line(log->window, log->removed_end) - first_line));
    }
}

/* Passes the edits that start before `end`, in the order in which the Splicer makes them. */
static void pass_edits(HitLog *log, const EditList *lists, size_t end) {
    size_t *cursors = log->cursors.items;
    for (;;) {
        size_t best = SIZE_MAX, best_offset = end;
        for (size_t i = log->cursors.count; i-- > 0;)
            if (cursors[i] < lists[i].edits.count &&
                lists[i].edits.items[cursors[i]].offset < best_offset) {
                best = i;
                best_offset = lists[i].edits.items[cursors[i]].offset;
            }
        if (best == SIZE_MAX)
            break;
        const Edit *edit = &lists[best].edits.items[cursors[best]++];
        pass_edit(log, edit, buffer_part(&lists[best].text, edit->start, edit->size));
    }
    pass_copied(log, end);
}

/* The edits matter only in a chain of passes. False if memory ran out. */
static bool start_cursors(HitLog *log, const EditList *lists, size_t count) {
    log->cursors.count = 0;
    for (size_t i = 0; (log->next || log->has_previous) && i < count; i++)
        if (lists[i].text.failed || !VECTOR_ADD(log->cursors, lists[i].done))
            return false;
    return true;
}

/* ---- Sending hits on ---- */

static void make_head(HitLog *log) {
    const Document *document = log->window->document;
    Buffer *head = &log->head;
    buffer_add_text(head, "{\"document\":");
    json_text_add_string(head, slice_of(document->name ? document->name : ""));
    if (document->url) {
        buffer_add_text(head, ",\"url\":");
        json_text_add_string(head, slice_of(document->url));
    }
    buffer_add_text(head, ",\"line\":");
}

static bool write_out(Buffer *lines, Sink sink) {
    Slice all = buffer_slice(lines);
    lines->size = 0;
    return sink_write(sink, all);
}

static bool write_lines(HitLog *log) {
    const Document *document = log->window->document;
    if (log->hit_lines.failed || log->miss_lines.failed || log->head.failed)
        return FAIL_MEMORY(document->error);
    return write_out(&log->hit_lines, document->hits) &&
           write_out(&log->miss_lines, document->misses);
}

static Buffer *lines_for(HitLog *log, const HitEntry *entry) {
    if (entry->kind == ENTRY_EXCERPT)
        return &entry->samples->lines;
    return entry->kind == ENTRY_HIT ? &log->hit_lines : &log->miss_lines;
}

static bool send_entry(HitLog *log, HitEntry entry) {
    size_t output_offset =
        entry.inset ? log->output_start + entry.inset - 1 : offset_in_output(log, entry.offset);
    if (entry.kind == ENTRY_LINE_SHIFT) {
        log->line_shift += entry.line_shift;
        send_line_shift(log, output_offset, entry.line_shift);
        return true;
    }
    if (entry.kind == ENTRY_HIT && entry.rank == 0 && entry.offset < log->removed_end)
        return true;
    if (entry.rank)
        entry.line = (size_t)((ptrdiff_t)window_line(log->window, entry.offset) + log->line_shift);
    Slice json = buffer_part(&log->text, entry.start, entry.size);
    if (log->next) {
        size_t start = log->next->text.size;
        buffer_add(&log->next->text, json);
        add_entry(log->next, (HitEntry){.kind = entry.kind,
                                        .offset = output_offset,
                                        .start = start,
                                        .line = entry.line,
                                        .samples = entry.samples});
        return true;
    }
    if (log->head.size == 0)
        make_head(log);
    Buffer *lines = lines_for(log, &entry);
    buffer_add(lines, buffer_slice(&log->head));
    json_text_add_count(lines, entry.line);
    buffer_add(lines, json);
    return lines->size < WRITE_SIZE || write_lines(log);
}

/* Forgets the first `count` entries, which are sorted. */
static void drop_entries(HitLog *log, size_t count) {
    Buffer old_text = log->text;
    log->text = log->spare_text;
    log->spare_text = old_text;
    buffer_clear(&log->text);
    log->entries.count -= count;
    for (size_t i = 0; i < log->entries.count; i++) {
        HitEntry entry = log->entries.items[count + i];
        Slice json = buffer_part(&old_text, entry.start, entry.size);
        entry.start = log->text.size;
        buffer_add(&log->text, json);
        log->entries.items[i] = entry;
    }
    log->first_offset = log->entries.count ? log->entries.items->offset : SIZE_MAX;
}

bool hit_log_flush(HitLog *log, const EditList *lists, size_t count, size_t end) {
    if (!hit_log_is_on(log))
        return true;
    for (size_t i = 0; log->trials && i < count; i++)
        add_excerpts(log, &lists[i], i + 1, end);
    if (log->text.failed || !start_cursors(log, lists, count))
        return FAIL_MEMORY(log->window->document->error);
    if (log->first_offset < end) {
        if (!log->is_sorted)
            qsort(log->entries.items, log->entries.count, sizeof(HitEntry), in_document_order);
        log->is_sorted = true;
        size_t sent = 0;
        for (; sent < log->entries.count && log->entries.items[sent].offset < end; sent++) {
            pass_edits(log, lists, log->entries.items[sent].offset + 1);
            if (!send_entry(log, log->entries.items[sent]))
                return false;
        }
        drop_entries(log, sent);
    }
    pass_edits(log, lists, end);
    return write_lines(log);
}

bool hit_log_drain(HitLog *log) {
    return hit_log_flush(log, &(EditList){0}, 0, SIZE_MAX);
}
