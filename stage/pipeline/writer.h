/* Turning a target and its values into edits. */
#pragma once

#include "pipeline/answer.h"
#include "xml/codec.h"
#include "xml/found.h"
#include "xml/markup.h"
#include "xml/splice.h"

/* One join's, in one run. Zero it, and set the first five fields. */
typedef struct {
    const Join *join;
    Window *window;
    const Codec *codec;
    const Warnings *warnings;
    EditList *edits;

    size_t *written_on; /* for each output, the serial of the element that last got it */
    Slices standing;    /* the elements that are there already */
    Buffer scratch;
} Writer;

/* False if memory ran out. Free the writer either way. */
bool writer_init(Writer *writer);
void writer_reset(Writer *writer);
void writer_free(Writer *writer);

#define FAIL_AT(writer, element, ...)                                                              \
    FAIL_DOCUMENT((writer)->window->document->error,                                               \
                  window_place((writer)->window, (element)->start), __VA_ARGS__)

/* How far the document after a target may be looked at for its siblings. */
typedef struct {
    size_t offset;
    bool at_target; /* the next one starts there, and what follows is its; else more is to come */
} Horizon;

/* These write an answer that has at least one row, and may change it. */
bool write_attributes(Writer *writer, const Element *element, Answer *answer);
bool write_text(Writer *writer, const Element *element, Slice key_attribute, Answer *answer);
bool write_children(Writer *writer, const Element *element, const Answer *answer);
bool write_siblings(Writer *writer, const Element *element, const Answer *answer, Horizon horizon);

/* Whether the document up to the horizon shows all the siblings that may have been written before.
 */
bool siblings_are_known(const Writer *writer, const Element *element, Horizon horizon);

/* The rest is for the files that implement those. */

/* Fails if `name` cannot be written at `element`. */
bool writer_check_name(Writer *writer, const Element *element, Slice name, uint32_t prefix_bit);

/* Fails if another key of `element` has written the output. */
bool writer_claim(Writer *writer, const Element *element, size_t output);

/* Both texts must have slack, as those of tables, configurations and answers do. */
__attribute__((always_inline)) static inline void writer_add_attribute(Writer *writer, Slice name,
                                                                       Slice value) {
    Buffer *text = &writer->edits->text;
    bool plain = !writer->codec->repertoire && markup_is_short_and_plain(value);
    char *room = buffer_room(text, name.size + SLACK + sizeof " =''"), *at = room;
    if (!room)
        return;
    size_t size = text->size;
    *at++ = ' ';
    at = mempcpy(copy_with_slack(at, name), "=\"", 2);
    if (plain) {
        memcpy(at, value.data, SLACK);
        at += value.size;
        *at++ = '"';
    }
    text->size = size + (size_t)(at - room);
    if (!plain) {
        markup_escape(text, value, IN_ATTRIBUTE, writer->codec->repertoire);
        buffer_add_byte(text, '"');
    }
}

/* An empty-element tag must be opened for content to go in. Begin returns where the edit's text
 * starts; end makes the edit, which otherwise replaces `removed` bytes at `offset`. */
size_t writer_begin_content(Writer *writer, const Element *element);
void writer_end_content(Writer *writer, const Element *element, size_t start, size_t offset,
                        size_t removed);
