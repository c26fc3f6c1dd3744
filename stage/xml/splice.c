#include "xml/splice.h"

#include <stdint.h>

enum { GATHERED = 1 << 18, WORTH_A_WRITE = 1 << 14 };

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

static bool flush(Splicer *splicer) {
    Slice pending = buffer_slice(&splicer->pending);
    splicer->pending.size = 0;
    return sink_write(splicer->sink, pending);
}

static inline bool put(Splicer *splicer, Slice bytes) {
    if (bytes.size >= WORTH_A_WRITE)
        return flush(splicer) && sink_write(splicer->sink, bytes);
    copy_with_slack(splicer->pending.data + splicer->pending.size, bytes);
    splicer->pending.size += bytes.size;
    return splicer->pending.size < GATHERED || flush(splicer);
}

static inline EditList *earliest(EditList *lists, size_t count, size_t end) {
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

/* Insertions at one offset become one. */
__attribute__((cold, noinline)) static void note(EditList *journal, const Edit *edit, Slice text) {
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
        !buffer_room(&splicer->pending, GATHERED + WORTH_A_WRITE) || !splicer->pending.data;
    for (size_t i = 0; i < count; i++)
        failed |= lists[i].text.failed || !buffer_room(&lists[i].text, 0);
    if (failed)
        return FAIL_MEMORY(window->document->error);
    for (EditList *list; (list = earliest(lists, count, end));) {
        const Edit *edit = &list->edits.items[list->done++];
        Slice text = buffer_part(&list->text, edit->start, edit->size);
        if (!put(splicer, window_between(window, splicer->copied, edit->offset)) ||
            !put(splicer, text))
            return false;
        if (splicer->journal)
            note(splicer->journal, edit, text);
        splicer->copied = edit->offset + edit->removed;
        splicer->changed =
            splicer->changed ||
            !slice_equal(text, window_between(window, edit->offset, splicer->copied));
    }
    for (size_t i = 0; i < count; i++)
        forget_done(&lists[i]);
    size_t start = splicer->copied;
    splicer->copied = larger(start, smaller(end, window_end(window)));
    return put(splicer, window_between(window, start, splicer->copied)) && flush(splicer);
}
