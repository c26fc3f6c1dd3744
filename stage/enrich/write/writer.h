/* A Writer turns a target and its values into edits. attributes.c, elements.c, fragment_rows.c and
 * replace_matches.c each write one form; writer.c has what they share. */
#pragma once

#include "document/edits.h"
#include "document/encoding/transcode.h"
#include "document/html/tokens.h"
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
    Slice value;     /* its text, or its valueAttribute */
    bool matched;    /* it has one of the values that are to be written */
    bool is_foreign; /* it is or belongs to another target, but an earlier run may have added it */
} Neighbour;

typedef VECTOR(Neighbour) NeighbourList;

/* Where a new element of an HTML page is meant to stand. */
typedef struct {
    size_t offset; /* of its edit */
    size_t parent; /* the serial of the element that is to hold it */
} Placement;

/* The `parent` of an element that another new element holds. */
#define NEW_PARENT SIZE_MAX

typedef VECTOR(Placement) Placements;

/* There is one for each lookup in each run. */
typedef struct {
    const BoundLookup *bound;
    Window *window;
    const Callbacks *callbacks;
    const Page *page; /* filled for HTML, unless only attributes are written */
    const Transcoder *transcoder;
    const Warnings *warnings;
    EditList *edits;
    const Selector *selector;

    size_t *written_on;  /* for each output, the serial of the element that last got it */
    Buffer scope;        /* the bindings where names are being written */
    size_t scope_serial; /* of the element whose attributes `scope` is for */
    Buffer scratch, decoded, outline;
    Arena strings;        /* for one target */
    VECTOR(size_t) order; /* for write_matches: the rows, in the order of their matches */
    Placements placements;
    bool may_write_script; /* by the name of some output */
    bool only_adds;        /* overrules onExisting with append, to find what a target lacks */
} Writer;

/* False if memory ran out. Free the writer either way. */
bool writer_init(Writer *writer, const BoundLookup *bound, const RunContext *context,
                 Reader *reader, EditList *edits);
void writer_reset(Writer *writer);
void writer_free(Writer *writer);

/* Whether memory ran out in any of the writer's own buffers. */
static inline bool writer_failed(const Writer *writer) {
    return writer->scope.failed || writer->scratch.failed || writer->decoded.failed ||
           writer->outline.failed;
}

/* Like lookup_may_warn, but leaves the warning to the document's own thread. */
static inline bool writer_may_warn(const Writer *writer, OneTimeWarning kind) {
    bool *needs_redo = writer->window->document->needs_redo;
    if (needs_redo)
        *needs_redo |= !lookup_has_warned(writer->bound->lookup, kind);
    return !needs_redo && lookup_may_warn(writer->bound->lookup, kind);
}

static inline bool writer_is_html(const Writer *writer) {
    return writer->window->document->format == FORMAT_HTML;
}

static inline bool writer_guards_scripts(const Writer *writer) {
    return writer->window->document->runs_scripts;
}

/* Whether an attribute's name may turn out to be one that cannot be written. */
static inline bool writer_checks_names(const Writer *writer) {
    const Repertoire *chars = writer->transcoder->writable_chars;
    return writer->bound->may_repeat_a_name ||
           (chars && (writer->bound->has_wide_name || !chars->has_printable_ascii));
}

#define FAIL_AT(writer, element, ...)                                                              \
    FAIL_DOCUMENT((writer)->window->document->error,                                               \
                  window_place((writer)->window, (element)->start), __VA_ARGS__)

/* These two take the one row that value_rows_flatten leaves, and may change it. `scope` has the
 * target's namespace bindings. `attribute` names the target if that is an attribute, or is
 * empty. */
bool write_attributes(Writer *writer, const Element *element, Slice scope, Slice *values);
bool write_text(Writer *writer, const Element *element, Slice attribute, Slice value);

/* A quicker write_attributes, for the values of one row of a lookup that `is_direct`. No name may
 * need a check, and the element must have none of the lookup's `name_bits`. */
void write_new_attributes(Writer *writer, const Element *element, const Row *row);

/* Replaces each row's range of `text`, which is the target's, with that row's first value. */
bool write_matches(Writer *writer, const Element *element, Slice attribute, Slice text,
                   TargetValues rows);

/* Writes children or siblings. It may reorder `neighbours`, and change `rows`. */
bool write_elements(Writer *writer, const Element *element, Slice scope, TargetValues rows,
                    NeighbourList *neighbours);

/* Like write_elements, for a lookup that has a fragment. */
bool write_fragment(Writer *writer, const Element *element, Slice scope, TargetValues rows,
                    const NeighbourList *neighbours);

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
ExistingPolicy writer_existing_policy(const Writer *writer);

/* The URI that a written name has where `writer->scope` holds; empty if it has none. */
Slice writer_uri_of(const Writer *writer, Slice name);

/* Changes a prefixed name to the one that has its URI where `writer->scope` holds. If no prefix has
 * that URI, it adds a declaration to `declarations` and to the scope. Fails if the name cannot be
 * written at `element`. */
bool writer_spell_name(Writer *writer, const Element *element, bool is_attribute, Slice *name,
                       Buffer *declarations);

/* Like writer_spell_name. `bound` is the name's URI in the configuration, or is empty. */
bool writer_spell_bound_name(Writer *writer, const Element *element, bool is_attribute, Slice bound,
                             Slice *name, Buffer *declarations);

/* Appends an xmlns attribute. An empty `prefix` declares the default namespace. */
void writer_add_declaration(const Writer *writer, Slice prefix, Slice uri, Buffer *out);

/* Fails if another key of `element` has written the output. */
bool writer_claim(Writer *writer, const Element *element, size_t output);

/* The element's name as its tag spells it. */
static inline Slice writer_name_of(const Writer *writer, const Element *element) {
    return (Slice){window_at(writer->window, element->start + 1), element->name_size};
}

/* These three read attributes as the document's format has them. */
static inline bool writer_next_attribute(const Writer *writer, Slice *rest, RawAttribute *found) {
    return writer_is_html(writer) ? html_next_attribute(rest, found)
                                  : markup_next_attribute(rest, found);
}

static inline bool writer_same_name(const Writer *writer, Slice a, Slice b) {
    return writer_is_html(writer) ? slice_equal_caseless(a, b) : slice_equal(a, b);
}

/* The text lasts as that of writer_decode does. */
Slice writer_attribute_value(Writer *writer, const RawAttribute *attribute);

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

/* Splits `raw`, which is the content of `element` or, if that is NULL, an attribute's value. */
TextPieces writer_pieces(Writer *writer, const Element *element, Slice raw);

/* The text that a parser makes of those pieces. It lasts until the next call. */
Slice writer_decode(Writer *writer, const Element *element, Slice raw);

/* Fails unless `element` can take text or, if `is_text` is false, child elements. */
bool writer_check_content(Writer *writer, const Element *element, bool is_text);

/* Whether a target's path, or valueAttribute, asks for the attribute `name` by name. */
bool writer_is_asked_for(const Writer *writer, Slice name);

/* Appends a value to the edits' text, for an attribute between the quotes `quote`. */
void writer_add_quoted(Writer *writer, Slice value, char quote);

/* SLACK bytes past `name` and `value` must be readable, as in tables, configurations and
 * ValueRows. */
__attribute__((always_inline)) static inline void writer_add_attribute(Writer *writer, Slice name,
                                                                       Slice value) {
    Buffer *text = &writer->edits->text;
    bool plain = markup_is_short_and_plain(value) &&
                 markup_can_spell(value, writer->transcoder->writable_chars);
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
 * an end tag, and returns the offset that the edit has. */
size_t writer_begin_content(Writer *writer, const Element *element);
size_t writer_end_content(Writer *writer, const Element *element, size_t start, size_t offset,
                          size_t removed);
