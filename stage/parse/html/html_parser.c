#include "parse/html/html_parser.h"

#include "document/html/tokens.h"

static int by_offset(const void *left, const void *right, void *matches) {
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const Match *all = matches;
    if (all[a].element.start != all[b].element.start)
        return all[a].element.start < all[b].element.start ? -1 : 1;
    if (all[a].element.is_untagged != all[b].element.is_untagged)
        return all[a].element.is_untagged ? -1 : 1;
    return (a > b) - (a < b);
}

static bool is_clone_of(const Element *element, const Element *earlier) {
    return element->start == earlier->start && element->serial != earlier->serial &&
           !earlier->is_untagged;
}

static bool is_in_order(const MatchQueue *queue) {
    Match *all = queue->matches.items;
    for (size_t i = 1; i < queue->matches.count; i++)
        if (by_offset(&(size_t){i - 1}, &i, all) > 0 ||
            is_clone_of(&all[i].element, &all[i - 1].element))
            return false;
    return true;
}

/* Keeps the matches that `order` lists, and of one tag only those of its first element. */
static bool reorder(MatchQueue *queue, const size_t *order) {
    size_t count = queue->matches.count, width = queue->width;
    MatchQueue sorted = {0};
    bool ok = VECTOR_RESERVE(sorted.matches, count) &&
              VECTOR_RESERVE(sorted.parts, count * width) &&
              VECTOR_RESERVE(sorted.own_origins, queue->own_origins.count);
    for (size_t i = 0; ok && i < count; i++) {
        const Match *match = &queue->matches.items[order[i]];
        if (i && is_clone_of(&match->element, &VECTOR_LAST(sorted.matches).element))
            continue;
        sorted.matches.items[sorted.matches.count++] = *match;
        if (queue->own_origins.count)
            sorted.own_origins.items[sorted.own_origins.count++] =
                queue->own_origins.items[order[i]];
        for (size_t part = 0; part < width; part++)
            sorted.parts.items[sorted.parts.count++] = match_queue_parts(queue, match)[part];
    }
    if (ok) {
        MatchQueue old = *queue;
        queue->matches = sorted.matches;
        queue->parts = sorted.parts;
        queue->own_origins = sorted.own_origins;
        sorted.own_origins = old.own_origins;
        sorted.matches = old.matches;
        sorted.parts = old.parts;
    }
    match_queue_free(&sorted);
    return ok;
}

/* Sorting spoils what match_queue_compact needs to keep some matches, so all must be taken at once.
 */
static bool put_in_order(MatchQueue *queue, const Window *window) {
    /* The name in the tree can have another size, as img has for <image>. */
    FOR_EACH (match, queue->matches) {
        Element *element = &match->element;
        if (!element->is_untagged)
            element->name_size =
                (uint32_t)html_name(window_between(window, element->start + 1, element->tag_end))
                    .size;
    }
    if (is_in_order(queue))
        return true;
    size_t count = queue->matches.count, *order = malloc(count * sizeof *order);
    if (!order)
        return false;
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_offset, queue->matches.items);
    bool ok = reorder(queue, order);
    free(order);
    return ok;
}

static TagScanResult scan(HtmlParser *parser, Selector *selector) {
    const Document *document = selector->window->document;
    if (!document->marker)
        return TAG_SCAN_GAVE_UP;
    if (!parser->has_scanner && !tag_scanner_init(&parser->scanner, selector)) {
        FAIL_MEMORY(document->error);
        return TAG_SCAN_FAILED;
    }
    parser->has_scanner = true;
    return tag_scanner_read(&parser->scanner, selector);
}

bool html_parser_read(HtmlParser *parser, Selector *selector) {
    TagScanResult result = scan(parser, selector);
    parser->was_scanned = result == TAG_SCAN_DONE;
    if (result == TAG_SCAN_FAILED)
        return false;
    if (!parser->was_scanned &&
        !(selector_reset(selector) && page_read(&parser->page, selector->window, selector)))
        return false;
    if (!selector_finish(selector))
        return false;
    for (bool has_more = true; has_more;)
        if (!selector_decide(selector, true, &has_more))
            return false;
    for (size_t i = 0; i < selector->count; i++)
        if (!put_in_order(&selector->states[i].queue, selector->window))
            return FAIL_MEMORY(selector->window->document->error);
    return true;
}

void html_parser_free(HtmlParser *parser) {
    tag_scanner_free(&parser->scanner);
    page_free(&parser->page);
}
