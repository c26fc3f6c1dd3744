/* Edits, and the Splicer that copies a document to the output around them. Nothing else ever writes
 * a document. */
#pragma once

#include "base/sink.h"
#include "base/vector.h"
#include "document/encoding/transcode.h"

typedef struct {
    size_t offset, removed;
    size_t start, size; /* of the text to insert, within the EditList's `text` */
} Edit;

/* Part of an edit's text that only repeats bytes which the edit removes. */
typedef struct {
    size_t start, size; /* within the EditList's `text` */
    size_t offset;      /* of the bytes in the document */
} KeptPart;

/* Edits that do not overlap, in the order of their offsets. A zeroed list is empty. */
typedef struct {
    VECTOR(Edit) edits;
    size_t done;           /* how many edits have been written */
    size_t done_size;      /* of their texts */
    Buffer text;           /* its `failed` stands for the whole list */
    VECTOR(KeptPart) kept; /* in the order of `text` */
} EditList;

/* Puts what was added to `list->text` from `start` on in place of `removed` bytes at `offset`,
 * after any earlier edit at the same offset. */
static inline void edit_add(EditList *list, size_t offset, size_t removed, size_t start) {
    if (!VECTOR_RESERVE(list->edits, 1)) {
        list->text.failed = true;
        return;
    }
    Edit *slot = list->edits.items + list->edits.count++;
    for (; slot > list->edits.items && slot[-1].offset > offset; slot--)
        slot[0] = slot[-1];
    *slot = (Edit){offset, removed, .start = start, .size = list->text.size - start};
}

/* Notes that `old`, which lies in `window`, is about to be added to `list->text`. In an encoding
 * other than UTF-8 its own bytes are then copied. The start and end that an edit's text has in
 * common with what it removes need no note. */
void edit_note_kept(EditList *list, const Window *window, Slice old);

/* Takes the last byte off `list->text`, which must not be part of an edit yet. */
static inline void edit_take_back_byte(EditList *list) {
    KeptPart *last = list->kept.count ? &VECTOR_LAST(list->kept) : NULL;
    if (last && last->start + last->size == list->text.size && --last->size == 0)
        list->kept.count--;
    list->text.size--;
}

/* The memory that the edits which have not been written take. */
static inline size_t edits_waiting_size(const EditList *list) {
    return list->text.size - list->done_size + (list->edits.count - list->done) * sizeof(Edit);
}

void edits_clear(EditList *list);
void edits_free(EditList *list);

typedef struct {
    Transcoder *transcoder; /* has the output, and the bytes of a document that is not in UTF-8 */
    size_t copied;          /* the input before this offset has been dealt with */
    bool changed;           /* by any edit so far */
    Buffer pending;         /* short pieces, gathered into one write */
    char tail[2];           /* the last bytes of the output before `pending` */
    size_t brackets;        /* how many ] end the output, if a removal came among or after them */
    EditList *journal;      /* gets a copy of each edit that is made; or NULL */
} Splicer;

void splicer_reset(Splicer *splicer);

/* Writes the input before `end`, with the edits that start before `end`. Where several lists have
 * an edit at one offset, the later list's goes first, as if it had been applied to the earlier
 * list's output. If a removal would join text into "]]>" in XML, the > is escaped. */
bool splice_until(Splicer *splicer, const Window *window, EditList *lists, size_t count,
                  size_t end);
