#include "document/edits.h"

/* `pending` is written once it has PENDING_SIZE bytes. Pieces of DIRECT_WRITE_SIZE bypass it. */
enum { PENDING_SIZE = 1 << 18, DIRECT_WRITE_SIZE = 1 << 14 };

void edits_clear(EditList *list) {
    list->edits.count = list->done = 0;
    buffer_clear(&list->text);
}

void edits_free(EditList *list) {
    free(list->edits.items);
    buffer_free(&list->text);
}

static void forget_done(EditList *list) {
    size_t left = list->edits.count - list->done, needed = list->text.size;
    if (list->done == 0 || list->done < left)
        return;
    memmove(list->edits.items, list->edits.items + list->done, left * sizeof(Edit));
    list->edits.count = left;
    list->done = 0;
    FOR_EACH (edit, list->edits)
        needed = smaller(needed, edit->start);
    FOR_EACH (edit, list->edits)
        edit->start -= needed;
    buffer_drop_front(&list->text, needed);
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
    return sink_write(splicer->sink, bytes);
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

static size_t count_last_brackets(const Splicer *splicer) {
    char tail[2] = {splicer->tail[0], splicer->tail[1]};
    shift_into(tail, buffer_slice(&splicer->pending));
    return tail[1] == ']' ? 1U + (tail[0] == ']') : 0;
}

__attribute__((cold, noinline)) static bool put_after_brackets(Splicer *splicer, Slice bytes) {
    static const char escaped[SLACK] = "&gt;";
    size_t run = 0;
    while (run < bytes.size && bytes.data[run] == ']')
        run++;
    size_t brackets = splicer->brackets + run;
    splicer->brackets = run == bytes.size ? brackets : 0;
    if (run == bytes.size || brackets < 2 || bytes.data[run] != '>')
        return put(splicer, bytes);
    return put(splicer, slice_head(bytes, run)) && put(splicer, slice_of(escaped)) &&
           put(splicer, slice_from(bytes, run + 1));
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

bool splice_until(Splicer *splicer, const Window *window, EditList *lists, size_t count,
                  size_t end) {
    bool failed =
        !buffer_room(&splicer->pending, PENDING_SIZE + DIRECT_WRITE_SIZE) || !splicer->pending.data;
    for (size_t i = 0; i < count; i++)
        failed |= lists[i].text.failed || !buffer_room(&lists[i].text, 0);
    if (failed)
        return FAIL_MEMORY(window->document->error);
    for (EditList *list; (list = list_with_next_edit(lists, count, end));) {
        Edit edit = list->edits.items[list->done++];
        Slice text = buffer_part(&list->text, edit.start, edit.size);
        if (!copy_until(splicer, window, edit.offset) || !put(splicer, text))
            return false;
        /* An insertion where a removal starts follows that removal. */
        edit.offset = splicer->copied;
        if (splicer->journal)
            add_to_journal(splicer->journal, &edit, text);
        splicer->copied += edit.removed;
        splicer->brackets = text.size ? 0 : count_last_brackets(splicer);
        splicer->changed = splicer->changed ||
                           !slice_equal(text, window_between(window, edit.offset, splicer->copied));
    }
    for (size_t i = 0; i < count; i++)
        forget_done(&lists[i]);
    return copy_until(splicer, window, smaller(end, window_end(window))) && flush(splicer);
}
