/* Writes a record once for each combination of the rows that its keys found, for onMultiple repeat.
 * The record itself is edited for the last combination. The others become copies, which one edit
 * inserts in front of it. */
#pragma once

#include "enrich/enricher.h"

/* At most this much of the white space before a record is repeated with it. */
enum { MAX_REPEATED_SPACE = 4096 };

typedef struct {
    Enricher *enricher;
    VECTOR(size_t) chosen; /* for each key of the record, the index of the row being written */
    ValueRows target_rows; /* those rows, for one target */
    EditList copy_edits;   /* of the copy being made */
    size_t unspliced;      /* bytes of copies since repeater_note_spliced */

    /* The white space that ends at the offset `space_end`, which the window may have let go. */
    char space[MAX_REPEATED_SPACE];
    size_t space_size, space_end;
} Repeater;

void repeater_init(Repeater *repeater, Enricher *enricher);
/* Call this before each document. */
void repeater_reset(Repeater *repeater);
void repeater_free(Repeater *repeater);

/* How many times `record` fits in the hold limit; at least 1. */
size_t repeater_max_copies(const Repeater *repeater, const Element *record);

/* Makes the edits for a record that enricher_look_up_record has just kept, and logs its hits. */
bool repeater_write(Repeater *repeater, const Element *record, const Match *targets, size_t count);

/* Call this before the document is spliced up to the offset `end`. */
void repeater_note_spliced(Repeater *repeater, size_t end);
