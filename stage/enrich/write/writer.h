/* A Writer turns a target and its values into edits. attributes.c, elements.c and replace_matches.c
 * each write one form; writer.c has what they share. */
#pragma once

#include "document/edits.h"
#include "document/encoding/transcode.h"
#include "document/markup.h"
#include "enrich/values.h"
#include "enrich/write/text_pieces.h"
#include "parse/reader.h"

/* What all the passes, enrichers and writers of a run share. */
typedef struct {
    const Document *document;
    const Transcoder *transcoder;
    const Warnings *warnings;
    const Sink *rejects;
} RunContext;

/* An existing element that belongs to the target being written. */
typedef struct {
    const ExistingElement *existing;
    Slice value;  /* its text, or its valueAttribute */
    bool matched; /* it has one of the values that are to be written */
} Neighbour;

typedef VECTOR(Neighbour) NeighbourList;

/* There is one for each lookup in each run. */
typedef struct {
    const BoundLookup *bound;
    Window *window;
    const Callbacks *callbacks;
    const Transcoder *transcoder;
    const Warnings *warnings;
    EditList *edits;

    size_t *written_on;  /* for each output, the serial of the element that last got it */
    Buffer scope;        /* the bindings where names are being written */
    size_t scope_serial; /* of the element whose attributes `scope` is for */
    Buffer scratch, decoded;
    Arena strings;        /* for one target */
    VECTOR(size_t) order; /* for write_matches: the rows, in the order of their matches */
} Writer;

/* False if memory ran out. Free the writer either way. */
bool writer_init(Writer *writer, const BoundLookup *bound, const RunContext *context,
                 Reader *reader, EditList *edits);
void writer_reset(Writer *writer);
void writer_free(Writer *writer);

/* Whether memory ran out in any of the writer's own buffers. */
static inline bool writer_failed(const Writer *writer) {
    return writer->scope.failed || writer->scratch.failed || writer->decoded.failed;
}

#define FAIL_AT(writer, element, ...)                                                              \
    FAIL_DOCUMENT((writer)->window->document->error,                                               \
                  window_place((writer)->window, (element)->start), __VA_ARGS__)

/* These two take the one row that value_rows_flatten leaves, and may change it. `scope` has the
 * target's namespace bindings. `attribute` names the target if that is an attribute, or is
 * empty. */
bool write_attributes(Writer *writer, const Element *element, Slice scope, Slice *values);
void write_text(Writer *writer, const Element *element, Slice attribute, Slice value);

/* Replaces each row's range of `text`, which is the target's, with that row's first value. */
void write_matches(Writer *writer, const Element *element, Slice attribute, Slice text,
                   TargetValues rows);

/* Writes children or siblings. It may reorder `neighbours`, and change `rows`. */
bool write_elements(Writer *writer, const Element *element, Slice scope, TargetValues rows,
                    NeighbourList *neighbours);

/* Recognises the elements that a lookup writes. The context is its BoundLookup. */
ExistingFilter bound_lookup_writes_element;

/* ---- For the files in this folder only ---- */

/* The policy that onExisting states, or that holds without it. */
typedef enum {
    POLICY_REPLACE,
    POLICY_KEEP,
    POLICY_FAIL,
    POLICY_APPEND,
    POLICY_UNSTATED
} ExistingPolicy;
ExistingPolicy bound_lookup_existing_policy(const BoundLookup *bound);

/* The URI that a written name has where `writer->scope` holds; empty if it has none. */
Slice writer_uri_of(const Writer *writer, Slice name);

/* Changes a prefixed name to the one that has its URI where `writer->scope` holds. If no prefix has
 * that URI, it adds a declaration to `declarations` and to the scope. Fails if the name cannot be
 * written at `element`. */
bool writer_spell_name(Writer *writer, const Element *element, bool is_attribute, Slice *name,
                       Buffer *declarations);

/* Fails if another key of `element` has written the output. */
bool writer_claim(Writer *writer, const Element *element, size_t output);

/* The element's start tag from past its name on. */
static inline Slice writer_attributes_of(const Writer *writer, const Element *element) {
    return window_between(writer->window, element->start + 1 + element->name_size,
                          element->tag_end);
}

/* The raw content of an element that has ended. */
static inline Slice writer_content_of(const Writer *writer, const Element *element) {
    return window_between(writer->window, element->tag_end,
                          larger(element->end_tag, element->tag_end));
}

/* Finds the attribute that the element's tag spells `name`. */
bool writer_find_attribute(const Writer *writer, const Element *element, Slice name,
                           RawAttribute *attribute);

/* The text that a parser makes of `raw`. It lasts until the next call. */
Slice writer_decode(Writer *writer, Slice raw, bool in_attribute);

/* Appends a value to the edits' text, for an attribute between the quotes `quote`. */
void writer_add_quoted(Writer *writer, Slice value, char quote);

/* SLACK bytes past `name` and `value` must be readable, as in tables, configurations and
 * ValueRows. */
__attribute__((always_inline)) static inline void writer_add_attribute(Writer *writer, Slice name,
                                                                       Slice value) {
    Buffer *text = &writer->edits->text;
    bool plain = !writer->transcoder->writable_chars && markup_is_short_and_plain(value);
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
        markup_escape(text, value, IN_ATTRIBUTE, writer->transcoder->writable_chars);
        buffer_add_byte(text, '"');
    }
}

/* Call these before and after adding an element's new content to the edits' text. They turn an
 * empty-element tag into a pair of tags. Pass the result of writer_begin_content as `start`.
 * writer_end_content makes the edit, which replaces `removed` bytes at `offset` if the element has
 * an end tag. */
size_t writer_begin_content(Writer *writer, const Element *element);
void writer_end_content(Writer *writer, const Element *element, size_t start, size_t offset,
                        size_t removed);
