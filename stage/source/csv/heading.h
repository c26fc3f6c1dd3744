/* Finding where a table starts, below its titles and comments. */
#pragma once

#include "source/csv/sample.h"
#include "source/source.h"

typedef struct {
    const Outline *first; /* the header, or without labels the first row; NULL if there is none */
    size_t titles;        /* how many rows of the sample stand above `first` */
    size_t width;         /* how many cells the table's rows seem to have */
} Heading;

/* Whether the cell is a word such as "id" or "name". */
bool heading_is_usual_label(Slice cell);

/* Whether the sample is a list of one column, in which the separator is part of some keys. */
bool heading_is_list(const Sample *sample, bool has_labels);

/* Warns of each guess that could cost a row. `file` is the name for those warnings. */
Heading heading_find(const Sample *sample, const SourceRead *read, const char *file);

/* Makes the labels column1, column2 and so on, in `names`. False if memory ran out. */
bool heading_number_columns(Slice *labels, size_t count, Arena *names);
