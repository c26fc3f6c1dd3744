/* Where new elements go, and the white space that they get under indent="true". Begin an Insertion,
 * append the markup to the edits' text, and end it. */
#pragma once

#include "enrich/write/writer.h"

/* What goes in front of a tag that stands on a line of its own. */
typedef struct {
    Slice line;   /* a neighbour's line break and indentation; empty if nothing is indented */
    size_t depth; /* how many of the layout's steps follow `line` */
    Layout layout;
} Indent;

void indent_add(Indent indent, Buffer *out);

typedef struct {
    const Element *holder; /* the target, if the elements become its children; or NULL */
    size_t parent;         /* the serial of the element that gets them */
    size_t offset, removed;
    size_t start;           /* of the edit's text */
    size_t first_placement; /* of those that the edit adds to the writer's */
    size_t count;           /* of the elements so far */
    Indent indent;
    bool is_in_place; /* the first element takes the place, and so the line, of an old one */
    Slice last_line;  /* what follows the elements, in front of the holder's end tag */
} Insertion;

/* Begins at the place that writeAs gives for `target`. */
bool insertion_begin(Writer *writer, const Element *target, Insertion *insertion);

Insertion insertion_begin_after(Writer *writer, const Element *element);
Insertion insertion_begin_instead(Writer *writer, const Element *element);

/* Call this in front of each element that is inside no other new one. */
void insertion_add_element(Writer *writer, Insertion *insertion);

/* Makes the edit, unless no element has been added. */
void insertion_end(Writer *writer, const Insertion *insertion);

/* Removes an existing element and, if the lookup indents, its line. */
void element_remove(Writer *writer, const Element *element);
