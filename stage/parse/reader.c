#include "parse/reader.h"

#include "base/text.h"
#include "parse/format_advice.h"

/* Small enough that a piece is still in the cache when it is parsed, and when it is written. */
enum { PIECE_SIZE = 1 << 16 };

/* What is put in place is parsed at once, so all its targets wait together. */
enum { MAX_ROOM = 2 * PIECE_SIZE };

bool reader_init(Reader *reader, const Document *document, const Query *const *queries,
                 size_t count, ProgressFn *progress, void *context) {
    *reader = (Reader){.window.document = document, .progress = progress, .context = context};
    return selector_init(&reader->selector, &reader->window, queries, count);
}

void reader_free(Reader *reader) {
    html_parser_free(&reader->html);
    scanner_free(&reader->scanner);
    push_parser_free(&reader->push_parser);
    selector_free(&reader->selector);
    buffer_free(&reader->window.bytes);
}

static void swap_buffers(Reader *reader) {
    Buffer own = reader->window.bytes;
    reader->window.bytes = *reader->page_buffer;
    *reader->page_buffer = own;
    buffer_clear(reader->page_buffer);
    reader->has_swapped = !reader->has_swapped;
}

bool reader_reset(Reader *reader) {
    if (reader->has_swapped)
        swap_buffers(reader);
    reader->ended = reader->parse_failed = false;
    reader->fault = reader->push_parser.fault_offset = 0;
    reader->forgiven = (Forgiven){0};
    reader->junk = (Junk){0};
    window_reset(&reader->window);
    push_parser_reset(&reader->push_parser);
    scanner_reset(&reader->scanner);
    reader->scanner.gave_up = !reader->window.document->marker;
    return window_add(&reader->window, SLICE("")) && selector_reset(&reader->selector);
}

size_t reader_offset(const Reader *reader) {
    if (reader->fault)
        return reader->fault;
    return reader->ended ? window_end(&reader->window)
                         : larger(push_parser_offset(&reader->push_parser), reader->scanner.at);
}

static size_t oldest_in_use(const Reader *reader) {
    size_t oldest_needed = selector_oldest_needed(&reader->selector);
    if (reader->ended)
        return oldest_needed;
    return smaller(oldest_needed, smaller(reader_offset(reader), reader->selector.root_end_tag));
}

/* A lookup that indents also needs the white space in front of a tag. */
static size_t with_indentation(const Reader *reader, size_t offset) {
    const QueryState *tracker = reader->selector.tracker;
    return tracker && tracker->existing->window && !reader->ended
               ? indentation_oldest_needed(&reader->window, offset)
               : offset;
}

size_t reader_oldest_needed(const Reader *reader) {
    return with_indentation(reader, oldest_in_use(reader));
}

static bool is_past_lenient_root(const Reader *reader) {
    return reader->scanner.forgiven && reader->selector.root_end_tag != SIZE_MAX;
}

/* Has the Selector decide what it can, and the Reader's user take that. */
static bool make_progress(Reader *reader, bool is_urgent) {
    for (bool has_more = true; has_more;)
        if (!selector_decide(&reader->selector, is_urgent, &has_more) ||
            !reader->progress(reader->context))
            return false;
    return true;
}

bool reader_settle(Reader *reader) {
    return reader->selector.serial == 0 || make_progress(reader, true);
}

/* The start of the tag or text in which a parser has failed, or `parsed` if that is further on. 0
 * if the failure has no such place. */
static size_t locate_fault(const Reader *reader, size_t parsed) {
    const Window *window = &reader->window;
    if (reader->selector.too_deep != SIZE_MAX)
        return larger(reader->selector.too_deep, parsed);
    size_t end = smaller(reader->push_parser.fault_offset, window_end(window));
    if (end <= parsed)
        return end ? parsed : 0;
    /* libxml2 finds some faults only after a tag's >, so the last byte proves nothing. */
    size_t start = end - 1;
    while (start > parsed && *window_at(window, start) != '<' &&
           *window_at(window, start - 1) != '>')
        start--;
    return start;
}

/* After a parser has read on from `parsed` and failed: deals with all that comes before the fault,
 * so that an earlier fault wins. See LARGE_DOCUMENT_SIZE. Returns false. */
static bool settle_before_fault(Reader *reader, size_t parsed) {
    Error *error = reader->window.document->error, fault = *error;
    size_t offset = locate_fault(reader, parsed);
    if (offset <= LARGE_DOCUMENT_SIZE || fault.code == XMLENRICH_ERROR_MEMORY)
        return false;
    reader->fault = offset;
    if (reader_settle(reader))
        *error = fault;
    else
        reader->parse_failed = false;
    return false;
}

static bool parse_xml(Reader *reader, ScanExtent extent) {
    Scanner *scanner = &reader->scanner;
    size_t parsed = reader_offset(reader);
    if (!scanner->gave_up) {
        if (!scanner_read(scanner, &reader->selector, extent))
            return settle_before_fault(reader, parsed);
        if (!scanner->gave_up || is_past_lenient_root(reader))
            return true;
        if ((scanner->at > LARGE_DOCUMENT_SIZE && !reader_settle(reader)) ||
            !push_parser_take_over(&reader->push_parser, &reader->selector, scanner))
            return false;
        parsed = scanner->at;
    }
    reader->parse_failed =
        !push_parser_read(&reader->push_parser, &reader->selector, extent == SCAN_LAST);
    if (!reader->parse_failed)
        return true;
    format_advice_add(&reader->push_parser, &reader->selector);
    return settle_before_fault(reader, parsed);
}

/* Has both parsers forgive faults, and start after any junk. */
static void start_leniently(Reader *reader) {
    Scanner *scanner = &reader->scanner;
    scanner->forgiven = reader->push_parser.callbacks.forgiven = &reader->forgiven;
    scanner->at = scanner->first = reader->push_parser.junk_size = reader->junk.start;
    reader->window.has_stray_bytes = !text_is_utf8(window_between(&reader->window, 0, scanner->at));
}

static bool parse_leniently(Reader *reader, ScanExtent extent) {
    if (!reader->junk.start_is_known) {
        junk_find_start(&reader->junk, &reader->window, extent != SCAN_SOME, &reader->forgiven);
        if (!reader->junk.start_is_known)
            return true;
        start_leniently(reader);
    }
    if (!is_past_lenient_root(reader) && !parse_xml(reader, extent))
        return false;
    reader->push_parser.callbacks.scanner_saw_unread_dtd =
        prolog_allows_any_entity(&reader->scanner.prolog);
    size_t parsed = larger(reader->scanner.at, reader->push_parser.fed);
    return !is_past_lenient_root(reader) || junk_read_end(&reader->junk, &reader->selector, parsed,
                                                          extent == SCAN_LAST, &reader->forgiven);
}

static bool parse(Reader *reader, ScanExtent extent) {
    if (reader->window.document->format == FORMAT_LENIENT)
        return parse_leniently(reader, extent);
    return parse_xml(reader, extent);
}

static bool fail_hold(Reader *reader, size_t oldest_needed) {
    if (!window_add(&reader->window, SLICE("")))
        return false;
    /* libxml2 may find a fault in what is held, and ChunkBoundary can name the open markup. */
    if (!reader->scanner.gave_up && !is_past_lenient_root(reader) &&
        !(push_parser_take_over(&reader->push_parser, &reader->selector, &reader->scanner) &&
          push_parser_read(&reader->push_parser, &reader->selector, false)))
        return false;
    const Document *document = reader->window.document;
    const Selector *selector = &reader->selector;
    const char *what = chunk_boundary_unfinished(&reader->push_parser.boundary);
    if (oldest_needed == selector_oldest_needed(selector))
        what = selector_describe_held(selector, oldest_needed);
    else if (oldest_needed == selector->root_end_tag)
        what = "what follows the root element";
    else if (what)
        oldest_needed = reader->push_parser.boundary.whole;
    return FAIL_LIMIT(document->limits, LIMIT_HOLD, what ? what : "this markup",
                      window_place(&reader->window, oldest_needed), document->error);
}

/* If libxml2 takes over before any markup, it wants the byte order mark too. */
static void release(Reader *reader, size_t oldest_needed) {
    oldest_needed = with_indentation(reader, oldest_needed);
    window_release(&reader->window, oldest_needed > BYTE_ORDER_MARK.size ? oldest_needed : 0);
}

char *reader_room(Reader *reader, size_t size) {
    Window *window = &reader->window;
    size_t oldest_needed = oldest_in_use(reader), hold = window->document->limits->of[LIMIT_HOLD];
    release(reader, oldest_needed);
    bool fits = size <= MAX_ROOM && size < hold && window_end(window) - oldest_needed < hold - size;
    return fits ? buffer_room(&window->bytes, size + WINDOW_PADDING) : NULL;
}

static bool is_html(const Reader *reader) {
    return reader->window.document->format == FORMAT_HTML;
}

/* A page is only gathered until it is whole. */
static bool add_to_page(Reader *reader, Slice bytes) {
    Window *window = &reader->window;
    const Document *document = window->document;
    if (window_end(window) + bytes.size >= document->limits->of[LIMIT_HOLD])
        return FAIL_LIMIT(document->limits, LIMIT_HOLD, HTML_HELD, (Place){.file = document->name},
                          document->error);
    const Buffer *whole = reader->page_buffer;
    if (!whole || bytes.data != whole->data || bytes.size != whole->size || window_end(window))
        return window_add(window, bytes);
    swap_buffers(reader);
    return window_add(window, SLICE("")); /* for the padding */
}

static bool feed(void *context, Slice bytes) {
    Reader *reader = context;
    if (is_html(reader))
        return add_to_page(reader, bytes);
    Window *window = &reader->window;
    size_t hold = window->document->limits->of[LIMIT_HOLD];
    while (bytes.size) {
        /* Never more than the limit at once, so that the verdict does not depend on the pieces. */
        size_t oldest_needed = oldest_in_use(reader), held = window_end(window) - oldest_needed;
        if (held >= hold)
            return fail_hold(reader, oldest_needed);
        bool in_place = bytes.data == window_at(window, window_end(window));
        if (!in_place)
            release(reader, oldest_needed);
        Slice piece = slice_head(bytes, in_place ? bytes.size : smaller(PIECE_SIZE, hold - held));
        bytes = slice_from(bytes, piece.size);
        bool is_full = held + piece.size >= hold;
        if (!window_add(window, piece) || !parse(reader, is_full ? SCAN_ALL : SCAN_SOME) ||
            !make_progress(reader, is_full))
            return false;
    }
    return true;
}

Sink reader_input(Reader *reader) {
    return (Sink){feed, reader};
}

bool reader_finish(Reader *reader) {
    if (is_html(reader)) {
        reader->ended = html_parser_read(&reader->html, &reader->selector);
        return reader->ended && reader->progress(reader->context);
    }
    /* Adding nothing restores the padding, which reader_room may have given away. */
    reader->ended = window_add(&reader->window, SLICE("")) && parse(reader, SCAN_LAST) &&
                    selector_finish(&reader->selector) &&
                    (!reader->selector.has_searches || make_progress(reader, true));
    return reader->ended && reader->progress(reader->context);
}
