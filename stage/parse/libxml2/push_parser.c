#include "parse/libxml2/push_parser.h"

#include "base/malformed.h"
#include "base/text.h"

#include <libxml/parserInternals.h>

enum { LARGEST_CHUNK = 1 << 30 };

void sax_reset(Sax *sax) {
    if (!sax->parser)
        return;
    xmlFreeDoc(sax->parser->myDoc);
    xmlFreeParserCtxt(sax->parser);
    names_free(&sax->names);
    free(sax->framer.misleading.items);
    *sax = (Sax){.events = sax->events};
    sax->events.parser = NULL;
}

void sax_free(Sax *sax) {
    sax_reset(sax);
    events_free(&sax->events);
}

size_t sax_offset(const Sax *sax) {
    return sax->parser ? events_offset(&sax->events) : 0;
}

static bool open_parser(Sax *sax, Finder *finder, size_t start) {
    xmlSAXHandler handler;
    events_fill_handler(&handler);
    Trap trap;
    trap_set(&trap);
    sax->parser = xmlCreatePushParserCtxt(&handler, NULL, NULL, 0, NULL);
    trap_release(&trap);
    if (!sax->parser || trap.sprung)
        return FAIL_MEMORY(finder->window->document->error);
    /* HUGE lifts libxml2's own limits, which users could not raise; ours stand in their place. */
    libxml_configure(sax->parser, XML_PARSE_HUGE | XML_PARSE_IGNORE_ENC);
#if LIBXML_VERSION >= 21200
    xmlCtxtSetMaxAmplification(sax->parser, UINT_MAX);
#endif
    events_reset(&sax->events, finder, sax->parser, start);
    sax->fed = sax->framer.at = sax->framer.whole = start;
    return true;
}

/* libxml2 would take some other beginnings for another encoding, and then count other offsets. */
static bool start(Sax *sax, Finder *finder, Slice head) {
    Window *window = finder->window;
    Error *error = window->document->error;
    size_t mark = slice_starts(head, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.size : 0;
    head = slice_from(head, mark);
    if (head.size == 0)
        return FAIL_DOCUMENT(error, window_place(window, 0), "the document is empty");
    if ((head.data[0] != '<' && !is_xml_space(head.data[0])) || (head.size > 1 && !head.data[1]))
        return FAIL_DOCUMENT(error, window_place(window, 0),
                             "this is not XML: it does not start with <");
    return open_parser(sax, finder, mark);
}

/* For two faults, libxml2 is still at the start of the text or comment when it raises them. */
static size_t locate(const Window *window, const Trap *trap, size_t offset) {
    const char *culprit = trap->code == XML_ERR_MISPLACED_CDATA_END ? "]]>"
                          : trap->code == XML_ERR_HYPHEN_IN_COMMENT ? "--"
                                                                    : NULL;
    if (!culprit || offset < window->base || offset > window_end(window))
        return offset;
    const char *at =
        slice_find(window_between(window, offset, window_end(window)), slice_of(culprit));
    return at ? window_offset(window, at) : offset;
}

static bool report(Sax *sax, const Trap *trap, bool last) {
    const Finder *finder = sax->events.finder;
    Error *error = finder->window->document->error;
    if (!trap->sprung || trap->code == XML_ERR_NO_MEMORY)
        return FAIL_MEMORY(error);
    size_t offset = trap->offset + sax->events.shift;
    Place place = window_place(finder->window, locate(finder->window, trap, offset));
    const char *unfinished = last ? framer_unfinished(&sax->framer) : NULL;
    if (unfinished && offset >= sax->framer.whole)
        return FAIL_DOCUMENT(error, window_place(finder->window, sax->framer.whole),
                             "the document ends inside %s, which starts here", unfinished);
    /* libxml2 calls a document that stops short "extra content", or misses a start tag in it. */
    bool at_end = trap->code == XML_ERR_DOCUMENT_END || trap->code == XML_ERR_TAG_NOT_FINISHED ||
                  (trap->code == XML_ERR_DOCUMENT_EMPTY && offset == window_end(finder->window));
    bool cut_short = last && at_end && finder->root_end_tag == SIZE_MAX;
    if (cut_short && sax->parser->name)
        return FAIL_DOCUMENT(error, window_place(finder->window, SIZE_MAX),
                             "the document ends before the element '%s' does",
                             (const char *)sax->parser->name);
    if (cut_short)
        return FAIL_DOCUMENT(error, place, "the document has no whole root element");
    if (trap->bad_encoding)
        return FAIL_DOCUMENT(error, place, "%s; %s", trap->message,
                             window_encoding_advice(finder->window));
    return FAIL_DOCUMENT(error, place, "%s", trap->message);
}

static bool push(Sax *sax, Slice bytes, bool last) {
    Trap trap;
    trap_set(&trap);
    trap.parser = sax->parser;
    do {
        Slice chunk = slice_head(bytes, LARGEST_CHUNK);
        bytes = slice_from(bytes, chunk.size);
        xmlParseChunk(sax->parser, chunk.data, (int)chunk.size, last && bytes.size == 0);
    } while (bytes.size);
    trap_release(&trap);
    if (sax->events.failed)
        return false;
    return (!trap.sprung && sax->parser->wellFormed && !sax->parser->disableSAX) ||
           report(sax, &trap, last);
}

/* libxml2 gets a copy with two changes that do not alter its events: the misleading bytes in a
 * processing instruction's text, which it ignores, and lone CRs, so that it counts their lines. */
static bool push_disguised(Sax *sax, Slice bytes, size_t offset, bool last) {
    Buffer copy = {0};
    buffer_add(&copy, bytes);
    if (copy.failed)
        return FAIL_MEMORY(sax->events.finder->window->document->error);
    size_t later = 0;
    FOR_EACH (misleading, sax->framer.misleading) {
        if (*misleading - offset < bytes.size)
            copy.data[*misleading - offset] = '!';
        else
            sax->framer.misleading.items[later++] = *misleading;
    }
    sax->framer.misleading.count = later;
    text_replace_lone_crs(&copy);
    bool ok = push(sax, buffer_slice(&copy), last);
    buffer_free(&copy);
    return ok;
}

static bool push_until(Sax *sax, size_t end, bool last) {
    size_t start = sax->fed;
    Slice bytes = window_between(sax->events.finder->window, start, end);
    sax->fed = end;
    bool misleads = sax->framer.misleading.count && sax->framer.misleading.items[0] < end;
    if (misleads || text_find_lone_cr(bytes))
        return push_disguised(sax, bytes, start, last);
    return (bytes.size == 0 && !last) || push(sax, bytes, last);
}

#define NOT_IN_REFERENCE " \t\r\n<>&\"'"

/* The start of a reference, if the parser has stopped at one; or nothing. */
static Slice open_reference(const Sax *sax) {
    Slice rest = window_between(sax->events.finder->window, sax_offset(sax), sax->fed);
    return slice_starts(rest, SLICE("&")) ? rest : SLICE("");
}

/* At an &, the parser waits for a ; however far off that is. Where none can be right any more,
 * it is given one, so that it looks at the reference and refuses it. */
static bool release_ampersand(Sax *sax) {
    Slice open = open_reference(sax);
    return open.size == 0 || 1 + strcspn(open.data + 1, NOT_IN_REFERENCE) >= open.size ||
           push(sax, SLICE(";"), false);
}

/* It looks for that ; from the start at each push, so bytes that cannot end the wait are kept. */
static bool only_lengthens_reference(const Sax *sax, Slice added) {
    return open_reference(sax).size && strcspn(added.data, ";" NOT_IN_REFERENCE) >= added.size;
}

/* After an error that is tolerated, such as an undeclared prefix, libxml2 2.15 stops without a word
 * at whatever wrongly follows the root. */
static bool check_all_read(const Sax *sax, Window *window) {
    return sax_offset(sax) == window_end(window) ||
           FAIL_DOCUMENT(window->document->error, window_place(window, sax_offset(sax)),
                         CONTENT_AFTER_ROOT);
}

bool sax_read(Sax *sax, Finder *finder, bool last) {
    enum { MARK_AND_TWO = 5 };
    Window *window = finder->window;
    if (!sax->parser && !last && window_end(window) < MARK_AND_TWO)
        return true;
    if (!sax->parser && !start(sax, finder, buffer_slice(&window->bytes)))
        return false;
    if (!names_renew(&sax->names, sax->parser))
        return FAIL_MEMORY(window->document->error);
    size_t before = sax->framer.whole;
    bool framed = framer_advance(&sax->framer, window);
    if (framed && !last &&
        only_lengthens_reference(sax, window_between(window, before, sax->framer.whole)))
        return true;
    /* A fault before the one that stopped the framer is reported in its place. */
    return push_until(sax, sax->framer.whole, false) && release_ampersand(sax) && framed &&
           (!last || (push_until(sax, window_end(window), true) && check_all_read(sax, window)));
}

/* libxml2 quotes the line of a start tag when its end tag is wrong. */
static bool restate(Sax *sax, Slice markup, size_t line) {
    sax->parser->input->line = (int)smaller(line, INT_MAX / 2);
    sax->events.shift -= markup.size;
    return push(sax, markup, false);
}

bool sax_take_over(Sax *sax, Finder *finder, const Scanner *scanner) {
    if (scanner->at == scanner->first)
        return true;
    if (!open_parser(sax, finder, scanner->at))
        return false;
    bool after_root = finder->root_end_tag != SIZE_MAX;
    sax->events.muted = after_root ? 2 : scanner->open.count;
    Buffer prolog = {0};
    prolog_restate(&scanner->prolog, &prolog);
    buffer_add_text(&prolog, after_root ? "<root/>" : "");
    bool ok = prolog.failed ? FAIL_MEMORY(finder->window->document->error)
                            : restate(sax, buffer_slice(&prolog), 1);
    buffer_free(&prolog);
    FOR_EACH (open, scanner->open)
        ok = ok && restate(sax, buffer_part(&scanner->saved, open->start, open->size), open->line);
    return ok && restate(sax, SLICE(""), window_line(finder->window, scanner->at));
}
