#include "api/dom/replay_edits.h"

#include "api/dom/edit_nodes.h"
#include "base/arena.h"
#include "base/text.h"
#include "document/markup.h"

#include <libxml/globals.h>
#include <libxml/xmlsave.h>

static int add_written(void *context, const char *bytes, int size) {
    buffer_add(context, (Slice){bytes, (size_t)size});
    return size;
}

/* libxml2 writes <a></a> for <a/> if the thread's default says so. */
static xmlSaveCtxt *open_saver(Buffer *text) {
    int options = XML_SAVE_NO_XHTML | XML_SAVE_AS_XML;
#if LIBXML_VERSION >= 21400
    return xmlSaveToIO(add_written, NULL, text, "UTF-8", options | XML_SAVE_EMPTY);
#else
    int host_empty_tags = xmlSaveNoEmptyTags;
    xmlSaveNoEmptyTags = 0;
    xmlSaveCtxt *saver = xmlSaveToIO(add_written, NULL, text, "UTF-8", options);
    xmlSaveNoEmptyTags = host_empty_tags;
    return saver;
#endif
}

void dom_editor_free(DomEditor *editor) {
    buffer_free(&editor->text);
}

bool dom_editor_init(DomEditor *editor, xmlDoc *document, Error *error) {
    *editor = (DomEditor){.document = document};
    const xmlNode *root = xmlDocGetRootElement(editor->document);
    if (editor->document->type != XML_DOCUMENT_NODE || !root)
        return FAIL_DOCUMENT(error, NOWHERE, "the tree %s",
                             root ? "is HTML, not XML" : "has no root element");
    XmlErrorCapture capture;
    error_capture_begin(&capture);
    /* An element that an earlier call wrote is recognised by its bytes, so it must be spelt as
     * lookups spell it. Without an encoding, libxml2 would write character references in
     * attributes. */
    xmlChar *host_encoding = (xmlChar *)editor->document->encoding;
    editor->document->encoding = BAD_CAST "UTF-8";
    xmlSaveCtxt *saver = open_saver(&editor->text);
    for (xmlNode *node = editor->document->children; saver && node; node = node->next) {
        xmlSaveFlush(saver);
        editor->root = node == root ? editor->text.size : editor->root;
        xmlSaveTree(saver, node);
    }
    bool ok = saver && xmlSaveClose(saver) >= 0 && !capture.has_error && !editor->text.failed;
    editor->document->encoding = host_encoding;
    error_capture_end(&capture);
    return ok || error_capture_report(&capture, XMLENRICH_ERROR_DOCUMENT, NULL, error);
}

/* An Edit in terms of the tree. All changes are listed before any is made, since they move
 * nodes. */
typedef struct {
    bool (*make)(xmlNode *element, Slice markup);
    xmlNode *element;
    Slice markup;
} Change;

/* Follows the text's tags and the tree's elements side by side. */
typedef struct {
    const DomEditor *editor;
    const EditList *edits;
    size_t done;     /* how many of `edits` have become changes */
    xmlNode *open;   /* the element, or the document, whose content is being read */
    xmlNode *closed; /* the last child element of `open` so far; or NULL */
    bool just_closed;
    VECTOR(Change) changes;
    VECTOR(Change) removals; /* made last, since other changes are placed by these elements */
    Arena strings;
} Replay;

/* The whole attribute in `tag`, from the space before its name, with `value` for `old_value`. */
static Slice attribute_with_value(Replay *replay, Slice tag, const char *old_value, Slice value) {
    const char *name = memrchr(tag.data, ' ', (size_t)(old_value - tag.data));
    size_t size = name ? (size_t)(old_value - name) : 0;
    char *whole = name ? arena_take(&replay->strings, size + value.size) : NULL;
    if (!whole)
        return (Slice){NULL, 0};
    memcpy(mempcpy(whole, name, size), value.data, value.size);
    return (Slice){whole, size + value.size};
}

/* Tells from its place and text what an edit within `token` means. `element` is the element that
 * `token` starts, or NULL. */
static Change change_for_edit(Replay *replay, const Edit *edit, Slice token, xmlNode *element) {
    const char *at = replay->editor->text.data + edit->offset;
    Slice markup = buffer_part(&replay->edits->text, edit->start, edit->size);
    if (at > token.data && markup.size == 0)
        return (Change){nodes_remove_attribute, element, {at, edit->removed}};
    if (at > token.data && *markup.data == '"')
        return (Change){nodes_set_attributes, element,
                        attribute_with_value(replay, token, at, markup)};
    if (at > token.data && *markup.data == ' ')
        return (Change){nodes_set_attributes, element, markup};
    /* An empty-element tag is opened with >content</name. */
    if (at > token.data)
        return (Change){nodes_append, element,
                        slice_between(markup.data + 1, memrchr(markup.data, '<', markup.size))};
    if (edit->removed && element)
        return (Change){nodes_add_before, element, markup};
    if (edit->removed || !memchr(markup.data, '<', markup.size))
        return (Change){nodes_replace_content, replay->open, markup};
    if (replay->just_closed)
        return (Change){nodes_add_after, replay->closed, markup};
    return element ? (Change){nodes_add_before, element, markup}
                   : (Change){nodes_append, replay->open, markup};
}

/* Whether an edit within the text `token` adds elements in front of the white space that ends the
 * text, or removes the indentation of the next element. */
static bool edits_last_space(const Replay *replay, const Edit *edit, Slice token) {
    const char *at = buffer_slice(&replay->editor->text).data + edit->offset,
               *end = slice_end(token);
    if (text_trim(slice_between(at, end)).size)
        return false;
    if (edit->removed)
        return edit->size == 0 && at + edit->removed == end && !strchr("/!?", end[1]);
    return memchr(replay->edits->text.data + edit->start, '<', edit->size) &&
           !(at == token.data && replay->just_closed);
}

/* Lists the changes for such an edit. `token` is the tag after the white space. */
static bool take_space_edit(Replay *replay, const Edit *edit, Slice token, xmlNode *element) {
    Slice space = slice_between(replay->editor->text.data + edit->offset, token.data);
    xmlNode *anchor = element ? element : replay->open;
    bool (*add)(xmlNode *, Slice) = element ? nodes_add_before : nodes_append;
    Change removal = {element ? nodes_remove_space_before : nodes_remove_last_space, anchor, space};
    Slice markup = buffer_part(&replay->edits->text, edit->start, edit->size);
    return VECTOR_ADD(replay->changes, removal) &&
           (edit->removed || (VECTOR_ADD(replay->changes, (Change){add, anchor, markup}) &&
                              VECTOR_ADD(replay->changes, (Change){add, anchor, space})));
}

static bool take_edit(Replay *replay, const Edit *edit, Slice token, xmlNode *element) {
    const char *at = replay->editor->text.data + edit->offset;
    /* The edit that removes the root starts before it too. */
    if (at < token.data && replay->open->type == XML_ELEMENT_NODE)
        return take_space_edit(replay, edit, token, element);
    Change change = change_for_edit(replay, edit, token, element);
    bool removes_element = at <= token.data && edit->removed && element;
    return change.markup.data && VECTOR_ADD(replay->changes, change) &&
           (!removes_element ||
            VECTOR_ADD(replay->removals, (Change){nodes_remove, element, token}));
}

static bool take_token(Replay *replay, TokenKind kind, Slice token, Error *error) {
    bool starts = kind == TOKEN_OPEN || kind == TOKEN_EMPTY;
    xmlNode *element = NULL;
    if (starts || kind == TOKEN_CLOSE)
        element = replay->closed ? xmlNextElementSibling(replay->closed)
                                 : xmlFirstElementChild(replay->open);
    if (starts != (element != NULL) || (kind == TOKEN_CLOSE && !replay->open->parent) ||
        (kind == TOKEN_EMPTY && element->children))
        return FAIL_DOCUMENT(error, NOWHERE, "the tree has markup in a node that is no element");
    size_t end = (size_t)(slice_end(token) - replay->editor->text.data);
    for (; replay->done < replay->edits->edits.count; replay->done++) {
        const Edit *edit = &replay->edits->edits.items[replay->done];
        if (edit->offset >= end || (kind == TOKEN_TEXT && edits_last_space(replay, edit, token)))
            break;
        if (!take_edit(replay, edit, token, element))
            return FAIL_MEMORY(error);
    }
    replay->just_closed = kind == TOKEN_EMPTY || kind == TOKEN_CLOSE;
    if (kind == TOKEN_OPEN) {
        replay->closed = NULL;
        replay->open = element;
    } else if (kind == TOKEN_CLOSE) {
        replay->closed = replay->open;
        replay->open = replay->open->parent;
    } else if (kind == TOKEN_EMPTY) {
        replay->closed = element;
    }
    return true;
}

static bool make_changes(const Replay *replay, Error *error) {
    XmlErrorCapture capture;
    error_capture_begin(&capture);
    bool ok = true;
    FOR_EACH (change, replay->changes)
        ok = ok && change->make(change->element, change->markup);
    FOR_EACH (removal, replay->removals)
        ok = ok && removal->make(removal->element, removal->markup);
    error_capture_end(&capture);
    return (ok && !capture.has_error) || FAIL_MEMORY(error);
}

static bool edit_text(DomEditor *editor, const EditList *edits, Error *error) {
    Buffer edited = {0};
    size_t copied = 0;
    FOR_EACH (edit, edits->edits) {
        buffer_add(&edited, buffer_part(&editor->text, copied, edit->offset - copied));
        buffer_add(&edited, buffer_part(&edits->text, edit->start, edit->size));
        copied = edit->offset + edit->removed;
    }
    buffer_add(&edited, slice_from(buffer_slice(&editor->text), copied));
    buffer_free(&editor->text);
    editor->text = edited;
    return !edited.failed || FAIL_MEMORY(error);
}

bool dom_editor_apply(DomEditor *editor, const EditList *edits, Error *error) {
    if (edits->edits.count == 0)
        return true;
    Replay replay = {.editor = editor, .edits = edits, .open = (xmlNode *)editor->document};
    Slice rest = slice_from(buffer_slice(&editor->text), editor->root), token;
    bool ok = true;
    /* Read on past the last edit: text that is written unescaped, as XSLT can leave it, may hold
     * tags, which would send edits to the wrong elements. That shows only when the text or the tree
     * runs out before the other. */
    for (TokenKind kind; ok && (kind = markup_next_token(&rest, &token)) != TOKEN_NONE;)
        ok = take_token(&replay, kind, token, error);
    ok = ok && make_changes(&replay, error) && edit_text(editor, edits, error);
    free(replay.changes.items);
    free(replay.removals.items);
    arena_free(&replay.strings);
    return ok;
}
