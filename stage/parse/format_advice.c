#include "parse/format_advice.h"

#include "document/sniff.h"
#include "parse/junk.h"

#include <stdio.h>
#include <unicode/utf8.h>

static bool has_root_ended(const Selector *selector) {
    return selector->root_end_tag != SIZE_MAX;
}

static bool looks_like_html(const PushParser *push_parser, const Selector *selector) {
    const xmlParserCtxt *parser = push_parser->parser;
    if (has_root_ended(selector))
        return sniff_is_page_root(junk_root_name(selector));
    if (selector->depth && parser && parser->nameNr > 0)
        return sniff_is_page_root(slice_of_xml(parser->nameTab[0]));
    Evidence evidence = {buffer_slice(&selector->window->bytes), .is_whole = true};
    MarkupKind kind = sniff_kind(&evidence);
    return kind == MARKUP_HTML || kind == MARKUP_XHTML || kind == MARKUP_STRICT_XHTML;
}

static bool has_junk_before(const Window *window) {
    return window->base == 0 && sniff_junk_size(buffer_slice(&window->bytes), true) > 0;
}

static bool has_junk_after(const PushParser *push_parser, const Selector *selector) {
    const Window *window = selector->window;
    if (!has_root_ended(selector) || !push_parser->parser)
        return false;
    size_t offset = larger(push_parser->fault_offset, selector->root_end_tag);
    return junk_is_all(
        window_between(window, smaller(offset, window_end(window)), window_end(window)),
        junk_root_name(selector));
}

/* Whether the fault is in a tag but outside its quotes, where nothing is forgiven. */
static bool is_among_names(const PushParser *push_parser, const Window *window) {
    size_t offset = push_parser->fault_offset;
    if (push_parser->callbacks.failed || offset <= window->base || offset > window_end(window))
        return false;
    Slice before = window_between(window, window->base, offset);
    const char *at = before.data ? memrchr(before.data, '<', before.size) : NULL;
    if (!at || at[1] == '!' || at[1] == '?')
        return false;
    for (; at && at < slice_end(before) && *at != '>'; at = at ? at + 1 : NULL)
        if (*at == '"' || *at == '\'')
            at = memchr(at + 1, *at, (size_t)(slice_end(before) - at - 1));
    return at == slice_end(before);
}

static void advise(Error *error, const char *purpose, const char *format) {
    char advice[128];
    snprintf(advice, sizeof advice, "; to %s, use %s %s", purpose, SETTING("format"), format);
    size_t size = smaller(strlen(error->message), sizeof error->message - strlen(advice) - 1);
    while (size && U8_IS_TRAIL(error->message[size]))
        size--;
    snprintf(error->message + size, sizeof error->message - size, "%s", advice);
}

void format_advice_add(const PushParser *push_parser, const Selector *selector) {
    const Window *window = selector->window;
    Error *error = window->document->error;
    const Callbacks *callbacks = &push_parser->callbacks;
    bool is_malformed = error->code == XMLENRICH_ERROR_DOCUMENT &&
                        (!push_parser->parser || !callbacks->failed || callbacks->is_forgivable);
    if (!is_malformed || window->is_table)
        return;
    if (looks_like_html(push_parser, selector))
        advise(error, "read it as a browser does", "html");
    bool is_forgivable = callbacks->is_forgivable && !is_among_names(push_parser, window);
    if (!callbacks->forgiven &&
        (is_forgivable || has_junk_before(window) || has_junk_after(push_parser, selector)))
        advise(error, "pass over such faults", "lenient");
}
