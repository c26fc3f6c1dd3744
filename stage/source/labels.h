/* Finds a header's column by the label that a configuration gives, and copies headers. */
#pragma once

#include "source/source.h"

/* Labels match exactly or, failing that, without regard to case and surrounding space. A column
 * with no label of its own answers to columnN. Fails if none matches, or several do. */
bool label_find(const Header *header, Setting wanted, size_t *column, Error *error);

/* Copies a header into `arena`, with a NUL after each label. False if memory ran out. */
bool header_copy(Header *copy, const Header *header, Arena *arena);

/* Makes finding many labels among many quick. It is NULL for a header of few columns. */
typedef struct FoldedLabel LabelIndex;

/* False if memory ran out. */
bool label_index_make(const LabelIndex **made, const Header *header, Arena *arena);

/* Like label_find, with the header's index. */
bool label_find_indexed(const Header *header, const LabelIndex *index, Setting wanted,
                        size_t *column, Error *error);
