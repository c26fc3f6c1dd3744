#include "parse/libxml2/push_parser.h"

#include "base/malformed.h"
#include "base/text.h"

#include <libxml/parserInternals.h>

enum { MAX_CHUNK_SIZE = 1 << 30 };

void push_parser_reset(PushParser *push_parser) {
    push_parser->junk_size = push_parser->callbacks.repairs.count = 0;
    push_parser->waiting_scanner = NULL;
    push_parser->callbacks.forgiven = NULL;
    push_parser->callbacks.is_forgivable = false;
    if (!push_parser->parser)
        return;
    xmlFreeDoc(push_parser->parser->myDoc);
    xmlFreeParserCtxt(push_parser->parser);
    dictionaries_free(&push_parser->dictionaries);
    free(push_parser->boundary.misleading.items);
    *push_parser = (PushParser){.callbacks = push_parser->callbacks};
    push_parser->callbacks.parser = NULL;
}

void push_parser_free(PushParser *push_parser) {
    push_parser_reset(push_parser);
    callbacks_free(&push_parser->callbacks);
}

size_t push_parser_offset(const PushParser *push_parser) {
    return push_parser->parser ? callbacks_offset(&push_parser->callbacks) : 0;
}

/* The parser's next bytes will be those at `offset` in the document. */
static void move_to(PushParser *push_parser, size_t offset) {
    Callbacks *callbacks = &push_parser->callbacks;
    callbacks->shift = offset - libxml_offset(push_parser->parser);
    callbacks->repairs.count = 0;
    free(push_parser->boundary.misleading.items);
    chunk_boundary_init(&push_parser->boundary, WITHIN_CONTENT, offset);
    push_parser->fed = offset;
    push_parser->repair =
        repair_init(callbacks->forgiven, &callbacks->repairs, callbacks->selector->depth);
}

static bool open_parser(PushParser *push_parser, Selector *selector, size_t start) {
    xmlSAXHandler handler;
    callbacks_fill_handler(&handler);
    XmlErrorCapture capture;
    error_capture_begin(&capture);
    push_parser->parser = xmlCreatePushParserCtxt(&handler, NULL, NULL, 0, NULL);
    error_capture_end(&capture);
    if (!push_parser->parser || capture.has_error)
        return FAIL_MEMORY(selector->window->document->error);
    /* HUGE lifts libxml2's own limits, which users could not raise; ours stand in their place. */
    libxml_configure(push_parser->parser, XML_PARSE_HUGE | XML_PARSE_IGNORE_ENC);
#if LIBXML_VERSION >= 21200
    xmlCtxtSetMaxAmplification(push_parser->parser, UINT_MAX);
#endif
    callbacks_reset(&push_parser->callbacks, selector, push_parser->parser);
    move_to(push_parser, start);
    return true;
}

/* libxml2 would take some other beginnings for another encoding, and then count other offsets. */
static bool start(PushParser *push_parser, Selector *selector) {
    Window *window = selector->window;
    size_t junk_size = push_parser->junk_size;
    Slice head = window_between(window, junk_size, window_end(window));
    Error *error = window->document->error;
    size_t mark = slice_starts(head, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.size : 0;
    head = slice_from(head, mark);
    if (head.size == 0)
        return FAIL_DOCUMENT(error, window_place(window, junk_size), "the document is empty");
    if ((head.data[0] != '<' && !is_xml_space(head.data[0])) || (head.size > 1 && !head.data[1]))
        return FAIL_DOCUMENT(error, window_place(window, junk_size),
                             "this is not XML: it does not start with <");
    if (!open_parser(push_parser, selector, junk_size + mark))
        return false;
    push_parser->parser->input->line = (int)window_line(window, junk_size);
    return true;
}

/* For two faults, libxml2 is still at the start of the text or comment when it raises them. */
static size_t locate(const Window *window, const XmlErrorCapture *capture, size_t offset) {
    bool in_comment = capture->code == XML_ERR_HYPHEN_IN_COMMENT;
    if (!in_comment && capture->code != XML_ERR_MISPLACED_CDATA_END)
        return offset;
    if (offset < window->base || offset > window_end(window))
        return offset;
    Slice rest = window_between(window, offset, window_end(window));
    /* A ]]> in later markup is another one: the faulty text was an entity's. */
    if (!in_comment)
        rest = slice_head(rest, strcspn(rest.data, "<&"));
    const char *at = slice_find(rest, in_comment ? SLICE("--") : SLICE("]]>"));
    return at ? window_offset(window, at) : offset;
}

static bool report(PushParser *push_parser, const XmlErrorCapture *capture, bool last) {
    const Selector *selector = push_parser->callbacks.selector;
    Error *error = selector->window->document->error;
    if (!capture->has_error || capture->code == XML_ERR_NO_MEMORY)
        return FAIL_MEMORY(error);
    size_t offset = callbacks_translate(&push_parser->callbacks, capture->offset);
    push_parser->fault_offset = offset;
    Place place = window_place(selector->window, locate(selector->window, capture, offset));
    const char *unfinished = last ? chunk_boundary_unfinished(&push_parser->boundary) : NULL;
    if (unfinished && offset >= push_parser->boundary.whole)
        return FAIL_DOCUMENT(error, window_place(selector->window, push_parser->boundary.whole),
                             "the document ends inside %s, which starts here", unfinished);
    /* libxml2 calls a document that stops short "extra content", or misses a start tag in it. */
    bool at_end =
        capture->code == XML_ERR_DOCUMENT_END || capture->code == XML_ERR_TAG_NOT_FINISHED ||
        (capture->code == XML_ERR_DOCUMENT_EMPTY && offset == window_end(selector->window));
    bool cut_short = last && at_end && selector->root_end_tag == SIZE_MAX;
    if (cut_short && push_parser->parser->name)
        return FAIL_DOCUMENT(error, window_place(selector->window, SIZE_MAX),
                             "the document ends before the element '%s' does",
                             (const char *)push_parser->parser->name);
    if (cut_short)
        return FAIL_DOCUMENT(error, place, "the document has no whole root element");
    push_parser->callbacks.is_forgivable = capture->is_forgivable;
    if (capture->bad_encoding)
        return FAIL_DOCUMENT(error, place, "%s; %s", capture->message,
                             window_encoding_advice(selector->window).text);
    return FAIL_DOCUMENT(error, place, "%s", capture->message);
}

static bool push(PushParser *push_parser, Slice bytes, bool last) {
    XmlErrorCapture capture;
    error_capture_begin(&capture);
    capture.parser = push_parser->parser;
    do {
        Slice chunk = slice_head(bytes, MAX_CHUNK_SIZE);
        bytes = slice_from(bytes, chunk.size);
        xmlParseChunk(push_parser->parser, chunk.data, (int)chunk.size, last && bytes.size == 0);
    } while (bytes.size);
    error_capture_end(&capture);
    if (push_parser->callbacks.failed)
        return false;
    return (!capture.has_error && push_parser->parser->wellFormed &&
            !push_parser->parser->disableSAX) ||
           report(push_parser, &capture, last);
}

/* Gives libxml2 a well-formed copy of untidy bytes, and ends its document with the root. */
static bool push_repaired(PushParser *push_parser, Slice bytes, size_t offset, bool last) {
    Callbacks *callbacks = &push_parser->callbacks;
    Repair *repair = &push_parser->repair;
    if (repair->root_ended)
        return true;
    Buffer copy = {0};
    repair->doctype_end = push_parser->boundary.doctype_end;
    push_parser->fed = offset + repair_markup(repair, bytes, offset, last, &copy);
    callbacks->selector->window->has_stray_bytes |= callbacks->forgiven->of[FORGIVEN_BYTE] > 0;
    bool ok = copy.failed ? FAIL_MEMORY(callbacks_document(callbacks)->error)
                          : push(push_parser, buffer_slice(&copy), last && !repair->root_ended);
    buffer_free(&copy);
    if (!ok)
        return false;
    repair_map_release(&callbacks->repairs, libxml_offset(push_parser->parser) + callbacks->shift);
    return !repair->root_ended || push(push_parser, SLICE(""), true);
}

/* `bytes` stand at `offset` in the document. */
static bool push_document(PushParser *push_parser, Slice bytes, size_t offset, bool last) {
    if (push_parser->callbacks.forgiven)
        return push_repaired(push_parser, bytes, offset, last);
    push_parser->fed = offset + bytes.size;
    return push(push_parser, bytes, last);
}

/* libxml2 gets a copy with two changes that do not alter its events: the misleading bytes in a
 * processing instruction's text, which it ignores, and lone CRs, so that it counts their lines. */
static bool push_amended_copy(PushParser *push_parser, Slice bytes, size_t offset, bool last) {
    Buffer copy = {0};
    buffer_add(&copy, bytes);
    if (copy.failed)
        return FAIL_MEMORY(push_parser->callbacks.selector->window->document->error);
    size_t later = 0;
    FOR_EACH (misleading, push_parser->boundary.misleading) {
        if (*misleading - offset < bytes.size)
            copy.data[*misleading - offset] = '!';
        else
            push_parser->boundary.misleading.items[later++] = *misleading;
    }
    push_parser->boundary.misleading.count = later;
    text_replace_lone_crs(&copy);
    bool ok = push_document(push_parser, buffer_slice(&copy), offset, last);
    buffer_free(&copy);
    return ok;
}

static bool push_until(PushParser *push_parser, size_t end, bool last) {
    size_t start = push_parser->fed;
    Slice bytes = window_between(push_parser->callbacks.selector->window, start, end);
    bool misleads =
        push_parser->boundary.misleading.count && push_parser->boundary.misleading.items[0] < end;
    if (misleads || text_find_lone_cr(bytes))
        return push_amended_copy(push_parser, bytes, start, last);
    return (bytes.size == 0 && !last) || push_document(push_parser, bytes, start, last);
}

#define NOT_IN_REFERENCE " \t\r\n<>&\"'"

/* The start of a reference, if the parser has stopped at one; or nothing. */
static Slice open_reference(const PushParser *push_parser) {
    Slice rest = window_between(push_parser->callbacks.selector->window,
                                push_parser_offset(push_parser), push_parser->fed);
    return slice_starts(rest, SLICE("&")) ? rest : SLICE("");
}

/* At an &, the parser waits for a ; however far off that is. Where none can be right any more,
 * it is given one, so that it looks at the reference and refuses it. */
static bool release_ampersand(PushParser *push_parser) {
    Slice open = open_reference(push_parser);
    return open.size == 0 || 1 + strcspn(open.data + 1, NOT_IN_REFERENCE) >= open.size ||
           push(push_parser, SLICE(";"), false);
}

/* The parser searches for that ; from the & at each push, so bytes that cannot end the reference
 * are held back. */
static bool only_lengthens_reference(const PushParser *push_parser, Slice added) {
    return open_reference(push_parser).size &&
           strcspn(added.data, ";" NOT_IN_REFERENCE) >= added.size;
}

/* After an error that is tolerated, such as an undeclared prefix, libxml2 2.15 stops without a word
 * at whatever wrongly follows the root. */
static bool check_all_read(const PushParser *push_parser, Window *window) {
    return push_parser_offset(push_parser) == window_end(window) ||
           FAIL_DOCUMENT(window->document->error,
                         window_place(window, push_parser_offset(push_parser)), CONTENT_AFTER_ROOT);
}

/* A limit that only the junk after the root passes does not count. */
static bool read_leniently(PushParser *push_parser, bool within_limits, bool last) {
    if (!push_until(push_parser, push_parser->boundary.whole, false))
        return false;
    if (push_parser->repair.root_ended)
        return true;
    size_t end = window_end(push_parser->callbacks.selector->window);
    return within_limits && (!last || push_until(push_parser, end, true));
}

static bool read_on(PushParser *push_parser, Selector *selector, bool last) {
    enum { MARK_AND_TWO = 5 };
    Window *window = selector->window;
    if (!push_parser->parser && !last && window_end(window) < push_parser->junk_size + MARK_AND_TWO)
        return true;
    if (!push_parser->parser && !start(push_parser, selector))
        return false;
    if (!dictionary_renew(&push_parser->dictionaries, push_parser->parser))
        return FAIL_MEMORY(window->document->error);
    size_t before = push_parser->boundary.whole;
    push_parser->boundary.stops_after_doctype = push_parser->waiting_scanner != NULL;
    bool within_limits = chunk_boundary_advance(&push_parser->boundary, window);
    if (push_parser->waiting_scanner && push_parser->boundary.doctype_end)
        return push_until(push_parser, push_parser->boundary.whole, false);
    if (push_parser->callbacks.forgiven)
        return read_leniently(push_parser, within_limits, last);
    if (within_limits && !last &&
        only_lengthens_reference(push_parser,
                                 window_between(window, before, push_parser->boundary.whole)))
        return true;
    /* A fault that libxml2 finds earlier in the document replaces the error about a limit. */
    return push_until(push_parser, push_parser->boundary.whole, false) &&
           release_ampersand(push_parser) && within_limits &&
           (!last || (push_until(push_parser, window_end(window), true) &&
                      check_all_read(push_parser, window)));
}

/* Pushes markup that the Scanner has already read, as if on `line`, which libxml2 quotes when an
 * end tag is wrong. */
static bool restate(PushParser *push_parser, Slice markup, size_t line) {
    push_parser->parser->input->line = (int)smaller(line, INT_MAX / 2);
    push_parser->callbacks.shift -= markup.size;
    return push(push_parser, markup, false);
}

bool push_parser_take_over(PushParser *push_parser, Selector *selector, Scanner *scanner) {
    push_parser->waiting_scanner = scanner_is_at_doctype(scanner, selector) ? scanner : NULL;
    if (scanner->at == scanner->first)
        return true;
    bool has_read_prolog = push_parser->parser != NULL;
    if (has_read_prolog)
        move_to(push_parser, scanner->at);
    else if (!open_parser(push_parser, selector, scanner->at))
        return false;
    bool after_root = selector->root_end_tag != SIZE_MAX;
    push_parser->callbacks.events_to_skip = after_root ? 2 : scanner->open.count;
    push_parser->callbacks.expanded = scanner->subset.expanded;
    Buffer prolog = {0};
    if (!has_read_prolog)
        prolog_restate(&scanner->prolog, &prolog);
    buffer_add_text(&prolog, after_root ? "<root/>" : "");
    bool ok = prolog.failed ? FAIL_MEMORY(selector->window->document->error)
                            : restate(push_parser, buffer_slice(&prolog), 1);
    buffer_free(&prolog);
    FOR_EACH (open, scanner->open)
        ok = ok && restate(push_parser, buffer_part(&scanner->saved, open->start, open->size),
                           open->line);
    return ok && restate(push_parser, SLICE(""), window_line(selector->window, scanner->at));
}

/* Has the scanner read on after the DOCTYPE. The parser is kept, since it has the DTD. */
static bool hand_back(PushParser *push_parser, Scanner *scanner, bool last) {
    Callbacks *callbacks = &push_parser->callbacks;
    const xmlDoc *document = push_parser->parser->myDoc;
    scanner_resume(scanner, push_parser->fed, callbacks_allow_any_entity(callbacks));
    scanner->subset.expanded = callbacks->expanded;
    bool ok =
        (document && document->intSubset && subset_fill(&scanner->subset, document->intSubset)) ||
        FAIL_MEMORY(callbacks_document(callbacks)->error);
    callbacks->failed =
        !ok || !scanner_read(scanner, callbacks->selector, last ? SCAN_LAST : SCAN_ALL);
    return !callbacks->failed;
}

bool push_parser_read(PushParser *push_parser, Selector *selector, bool last) {
    if (!read_on(push_parser, selector, last))
        return false;
    Scanner *scanner = push_parser->waiting_scanner;
    if (!scanner || !push_parser->boundary.doctype_end)
        return true;
    push_parser->waiting_scanner = NULL;
    if (push_parser_offset(push_parser) == push_parser->fed && !push_parser->parser->inSubset) {
        if (!hand_back(push_parser, scanner, last))
            return false;
        if (!scanner->gave_up || scanner_is_past_lenient_root(scanner, selector))
            return true;
        if (!push_parser_take_over(push_parser, selector, scanner))
            return false;
    }
    return read_on(push_parser, selector, last);
}
