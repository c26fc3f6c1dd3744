/* Reads a whole HTML page into a Selector: with the TagScanner if that can, and else with gumbo. */
#pragma once

#include "parse/html/page.h"
#include "parse/html/tag_scanner.h"

/* A zeroed HtmlParser is ready for a page. */
typedef struct {
    TagScanner scanner;
    bool has_scanner; /* `scanner` has been set up */
    bool was_scanned; /* the last page was; `page` is then not filled */
    Page page;
} HtmlParser;

/* Sends all the events of the page in the selector's window, and finishes the selector. Its match
 * queues are then in the order of the page's bytes, which need not be the tree's, and an element
 * that the tree has several clones of is in each queue only once. */
bool html_parser_read(HtmlParser *parser, Selector *selector);

void html_parser_free(HtmlParser *parser);
