#include "document/edits.h"

#include "base/text.h"

/* `pending` is written once it has PENDING_SIZE bytes. Pieces of DIRECT_WRITE_SIZE bypass it. */
enum { PENDING_SIZE = 1 << 18, DIRECT_WRITE_SIZE = 1 << 14 };

void edit_note_kept(EditList *list, const Window *window, Slice old) {
    if (old.size && !VECTOR_ADD(list->kept, (KeptPart){list->text.size, old.size,
                                                       window_offset(window, old.data)}))
        list->text.failed = true;
}

/* The index of the first KeptPart at or after `start` in the list's text. */
static size_t first_kept_from(const EditList *list, size_t start) {
    size_t low = 0, high = list->kept.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->kept.items[middle].start < start)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void edits_clear(EditList *list) {
    list->kept.count = list->edits.count = list->done = list->done_size = 0;
    buffer_clear(&list->text);
}

void edits_free(EditList *list) {
    free(list->edits.items);
    free(list->kept.items);
    buffer_free(&list->text);
}

/* Appends an edit of another list, with its text and its kept parts. */
static void copy_edit(EditList *to, const EditList *from, Edit edit) {
    size_t start = to->text.size;
    for (size_t i = first_kept_from(from, edit.start);
         i < from->kept.count && from->kept.items[i].start < edit.start + edit.size; i++) {
        KeptPart part = from->kept.items[i];
        part.start = part.start - edit.start + start;
        to->text.failed |= !VECTOR_ADD(to->kept, part);
    }
    buffer_add(&to->text, buffer_part(&from->text, edit.start, edit.size));
    edit_add(to, edit.offset, edit.removed, start);
}

/* The text of an edit that waits may lie anywhere: an outer target's comes before that of the
 * targets inside it. So once most of the list has been written, the rest moves to a new one. False
 * if memory ran out. */
static bool forget_done(EditList *list) {
    if (list->done == list->edits.count) {
        edits_clear(list);
        return true;
    }
    if (list->done_size + list->done * sizeof(Edit) <=
        larger(edits_waiting_size(list), PENDING_SIZE))
        return true;
    EditList rest = {0};
    for (size_t i = list->done; i < list->edits.count; i++)
        copy_edit(&rest, list, list->edits.items[i]);
    edits_free(list);
    *list = rest;
    return !rest.text.failed;
}

static Edit take_edit(EditList *list) {
    Edit edit = list->edits.items[list->done++];
    list->done_size += edit.size;
    return edit;
}

void splicer_reset(Splicer *splicer) {
    splicer->copied = splicer->brackets = 0;
    splicer->changed = false;
    memset(splicer->tail, 0, sizeof splicer->tail);
    buffer_clear(&splicer->pending);
}

static void shift_into(char tail[2], Slice bytes) {
    for (size_t i = bytes.size - smaller(bytes.size, 2); i < bytes.size; i++) {
        tail[0] = tail[1];
        tail[1] = bytes.data[i];
    }
}

static bool write_out(Splicer *splicer, Slice bytes) {
    shift_into(splicer->tail, bytes);
    return sink_write(splicer->transcoder->output, bytes);
}

static bool flush(Splicer *splicer) {
    Slice pending = buffer_slice(&splicer->pending);
    splicer->pending.size = 0;
    return write_out(splicer, pending);
}

static inline bool put(Splicer *splicer, Slice bytes) {
    if (bytes.size >= DIRECT_WRITE_SIZE)
        return flush(splicer) && write_out(splicer, bytes);
    copy_with_slack(splicer->pending.data + splicer->pending.size, bytes);
    splicer->pending.size += bytes.size;
    return splicer->pending.size < PENDING_SIZE || flush(splicer);
}

static size_t count_last_brackets(const Splicer *splicer, const Window *window) {
    if (window->document->format == FORMAT_HTML)
        return 0;
    char tail[2] = {splicer->tail[0], splicer->tail[1]};
    shift_into(tail, buffer_slice(&splicer->pending));
    return tail[1] == ']' ? 1U + (tail[0] == ']') : 0;
}

/* The index in `bytes`, which are copied next, of a > that would complete "]]>"; or SIZE_MAX. */
static size_t find_joined_angle(Splicer *splicer, Slice bytes) {
    size_t run = 0;
    while (run < bytes.size && bytes.data[run] == ']')
        run++;
    size_t brackets = splicer->brackets + run;
    splicer->brackets = run == bytes.size ? brackets : 0;
    return run == bytes.size || brackets < 2 || bytes.data[run] != '>' ? SIZE_MAX : run;
}

__attribute__((cold, noinline)) static bool put_after_brackets(Splicer *splicer, Slice bytes) {
    static const char escaped[SLACK] = "&gt;";
    size_t angle = find_joined_angle(splicer, bytes);
    if (angle == SIZE_MAX)
        return put(splicer, bytes);
    return put(splicer, slice_head(bytes, angle)) && put(splicer, slice_of(escaped)) &&
           put(splicer, slice_from(bytes, angle + 1));
}

/* Copies the input up to `end`, unless a removal has passed that already. */
static inline bool copy_until(Splicer *splicer, const Window *window, size_t end) {
    size_t start = splicer->copied;
    splicer->copied = larger(start, end);
    Slice bytes = window_between(window, start, splicer->copied);
    return splicer->brackets ? put_after_brackets(splicer, bytes) : put(splicer, bytes);
}

static inline EditList *list_with_next_edit(EditList *lists, size_t count, size_t end) {
    EditList *best = NULL;
    for (size_t i = count; i-- > 0;) {
        EditList *list = &lists[i];
        if (list->done < list->edits.count && list->edits.items[list->done].offset < end) {
            best = list;
            end = list->edits.items[list->done].offset;
        }
    }
    return best;
}

/* Insertions at one offset are merged into one edit. */
__attribute__((cold, noinline)) static void add_to_journal(EditList *journal, const Edit *edit,
                                                           Slice text) {
    size_t start = journal->text.size;
    buffer_add(&journal->text, text);
    if (journal->edits.count && VECTOR_LAST(journal->edits).offset == edit->offset &&
        VECTOR_LAST(journal->edits).removed + edit->removed == 0)
        VECTOR_LAST(journal->edits).size += journal->text.size - start;
    else
        edit_add(journal, edit->offset, edit->removed, start);
}

/* ---- Documents that are not in UTF-8, whose bytes the Transcoder has ---- */

static bool keep_until(Splicer *splicer, const Window *window, size_t end) {
    Transcoder *transcoder = splicer->transcoder;
    size_t start = splicer->copied;
    splicer->copied = larger(start, end);
    Slice old = window_between(window, start, splicer->copied);
    shift_into(splicer->tail, old);
    size_t angle = splicer->brackets ? find_joined_angle(splicer, old) : SIZE_MAX;
    if (angle == SIZE_MAX)
        return transcoder_keep(transcoder, old);
    return transcoder_keep(transcoder, slice_head(old, angle)) &&
           transcoder_replace(transcoder, (Slice){old.data + angle, 1}, SLICE("&gt;")) &&
           transcoder_keep(transcoder, slice_from(old, angle + 1));
}

/* Replaces `old` with `text`, but keeps the characters that both start with or end with. */
static bool replace_difference(Transcoder *transcoder, Slice old, Slice text) {
    size_t most = smaller(old.size, text.size), head = 0, tail = 0;
    while (head < most && old.data[head] == text.data[head])
        head++;
    while (head && (text_splits_character(old, head) || text_splits_character(text, head)))
        head--;
    while (tail < most - head && old.data[old.size - tail - 1] == text.data[text.size - tail - 1])
        tail++;
    while (text_splits_character(old, old.size - tail))
        tail--;
    return transcoder_keep(transcoder, slice_head(old, head)) &&
           transcoder_replace(transcoder, (Slice){old.data + head, old.size - head - tail},
                              (Slice){text.data + head, text.size - head - tail}) &&
           transcoder_keep(transcoder, slice_from(old, old.size - tail));
}

/* Makes `edit` at the offset that the splicer has reached. */
static bool make_encoded_edit(Splicer *splicer, const Window *window, const EditList *list,
                              Edit edit) {
    Transcoder *transcoder = splicer->transcoder;
    size_t offset = splicer->copied, start = edit.start, text_end = edit.start + edit.size;
    splicer->copied += edit.removed;
    Slice text = buffer_part(&list->text, edit.start, edit.size);
    splicer->changed |= !slice_equal(text, window_between(window, offset, splicer->copied));
    shift_into(splicer->tail, text);
    splicer->brackets = text.size ? 0 : count_last_brackets(splicer, window);
    if (edit.removed == 0)
        return transcoder_replace(transcoder, window_between(window, offset, offset), text);
    for (size_t i = first_kept_from(list, start); i < list->kept.count; i++) {
        KeptPart part = list->kept.items[i];
        if (part.start >= text_end || part.offset < offset ||
            part.offset + part.size > splicer->copied)
            break;
        if (!replace_difference(transcoder, window_between(window, offset, part.offset),
                                buffer_part(&list->text, start, part.start - start)) ||
            !transcoder_keep(transcoder,
                             window_between(window, part.offset, part.offset + part.size)))
            return false;
        offset = part.offset + part.size;
        start = part.start + part.size;
    }
    return replace_difference(transcoder, window_between(window, offset, splicer->copied),
                              buffer_part(&list->text, start, text_end - start));
}

__attribute__((noinline)) static bool splice_encoded(Splicer *splicer, const Window *window,
                                                     EditList *lists, size_t count, size_t end) {
    for (EditList *list; (list = list_with_next_edit(lists, count, end));) {
        Edit edit = take_edit(list);
        if (!keep_until(splicer, window, edit.offset) ||
            !make_encoded_edit(splicer, window, list, edit))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!forget_done(&lists[i]))
            return FAIL_MEMORY(window->document->error);
    return keep_until(splicer, window, smaller(end, window_end(window))) &&
           transcoder_flush(splicer->transcoder, false);
}

/* ---- Every document ---- */

bool splice_until(Splicer *splicer, const Window *window, EditList *lists, size_t count,
                  size_t end) {
    bool failed =
        !buffer_room(&splicer->pending, PENDING_SIZE + DIRECT_WRITE_SIZE) || !splicer->pending.data;
    for (size_t i = 0; i < count; i++)
        failed |= lists[i].text.failed || !buffer_room(&lists[i].text, 0);
    if (failed)
        return FAIL_MEMORY(window->document->error);
    if (splicer->transcoder->converts)
        return splice_encoded(splicer, window, lists, count, end);
    for (EditList *list; (list = list_with_next_edit(lists, count, end));) {
        Edit edit = take_edit(list);
        Slice text = buffer_part(&list->text, edit.start, edit.size);
        if (!copy_until(splicer, window, edit.offset) || !put(splicer, text))
            return false;
        /* An insertion where a removal starts follows that removal. */
        edit.offset = splicer->copied;
        if (splicer->journal)
            add_to_journal(splicer->journal, &edit, text);
        splicer->copied += edit.removed;
        splicer->brackets = text.size ? 0 : count_last_brackets(splicer, window);
        splicer->changed = splicer->changed ||
                           !slice_equal(text, window_between(window, edit.offset, splicer->copied));
    }
    for (size_t i = 0; i < count; i++)
        if (!forget_done(&lists[i]))
            return FAIL_MEMORY(window->document->error);
    return copy_until(splicer, window, smaller(end, window_end(window))) && flush(splicer);
}
