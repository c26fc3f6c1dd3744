/* A HitLog turns the hits and misses of one Pass into lines of JSON, and sends them on in the order
 * of the document. Those at one element go in the order of their lookups.
 *
 * A hit travels through the later passes beside its target: each log hands its hits to the next,
 * with their offsets moved by the edits between, and the last writes them to the Document's `hits`.
 * So the order does not depend on how far one pass lags behind another, and a hit whose target a
 * later lookup removes is dropped with it. A miss takes the same way to the Document's `misses`,
 * and the excerpt of an edit to its lookup's Trial, but neither is ever dropped. */
#pragma once

#include "document/edits.h"
#include "enrich/output_columns.h"

/* What became of one key. The texts are borrowed for the length of one call. */
typedef struct {
    const BoundLookup *bound;
    size_t offset;       /* of the target's start tag */
    size_t rank;         /* of the lookup within its pass, from 1 */
    const Slice *parts;  /* one for each of the lookup's keys, as the document spells them */
    const Slice *values; /* one for each of `bound`'s outputs; unused in a miss */
    size_t inset;        /* 0, or 1 + the target's place in the text inserted at `offset` */
} KeyOutcome;

/* Running out of memory sets `text.failed`, which hit_log_flush reports. */
typedef struct HitLog {
    Window *window;
    struct HitLog *next; /* that of the following pass, or NULL */
    bool has_previous;
    Trial *trials; /* one for each of the pass's lookups; NULL unless the run sets it */

    /* If set, is told at once of each miss that the Document takes, with its offset in this pass.
     */
    void (*on_miss)(void *context, const KeyOutcome *outcome);
    void *miss_context;

    VECTOR(struct HitEntry) entries; /* that wait for the Splicer to pass them */
    Buffer text, spare_text;         /* the JSON of `entries`, from past their line numbers on */
    size_t added;                    /* how many entries there have been in this document */
    size_t first_offset;             /* the lowest among `entries`, or SIZE_MAX */
    bool is_sorted;

    VECTOR(size_t) cursors; /* for each EditList, the index of the next edit to pass */
    size_t removed_end;     /* the offset past the latest edit that was passed */
    size_t output_end;      /* the same place, as an offset in the pass's output */
    size_t output_start;    /* where that edit's text starts in the output */
    size_t copied;          /* the offset up to which `brackets` has followed the input */
    size_t brackets;        /* how many ] end the output so far; more than 2 may count as 2 */
    bool may_join;          /* a removal came after a ], and only more of them have followed */
    ptrdiff_t line_shift;   /* from a line of the pass's input to that of the original document */
    Buffer head;            /* the JSON that starts each line of this document */
    Buffer hit_lines, miss_lines; /* ready to be written */
} HitLog;

void hit_log_init(HitLog *log, Window *window);
void hit_log_free(HitLog *log);

/* Has `earlier` hand its hits to `later`, the log of the pass that reads its output. */
void hit_log_chain(HitLog *earlier, HitLog *later);

/* Call this before each document. */
void hit_log_reset(HitLog *log);

static inline bool hit_log_is_on(const HitLog *log) {
    const Document *document = log->window->document;
    return document->hits.write || document->misses.write || log->trials;
}

/* Call this only if the Document takes hits. */
void hit_log_add(HitLog *log, const KeyOutcome *outcome);
void hit_log_add_miss(HitLog *log, const KeyOutcome *outcome);

/* Has the lines from `place` on count `shift` more. Only the place's `offset`, `inset` and `rank`
 * are read. The shifts within one inserted text must add up to 0. */
void hit_log_shift_lines(HitLog *log, const KeyOutcome *place, ptrdiff_t shift);

/* Takes back the hits that were added since `log->entries.count` was `count`. Misses stay. */
void hit_log_truncate(HitLog *log, size_t count);

/* Sends on the hits before the offset `end`. Call this just before each splice_until, with the same
 * `lists` and `end`. */
bool hit_log_flush(HitLog *log, const EditList *lists, size_t count, size_t end);

/* For a log whose pass gets no input, since an earlier one has dropped the root: sends on the
 * entries that it was handed. */
bool hit_log_drain(HitLog *log);
