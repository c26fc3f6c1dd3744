/* A fast way through a page for paths such as //a/@href, which look at one start tag and at nothing
 * around it. It builds no tree: it only follows what makes HTML's tokenizer read bytes as text, or
 * its parser ignore a tag. At anything doubtful it gives up, and gumbo reads the page afresh. */
#pragma once

#include "document/html/element_names.h"
#include "match/selector.h"
#include "parse/html/tag_builder.h"

/* A zeroed TagScanner is ready for tag_scanner_init. */
typedef struct {
    bool suits_queries;
    VECTOR(HtmlNameCode) wanted; /* the names that the paths test */
    bool wants_any_name;
    TagBuilder builder;
    Slices foreign; /* the names of the open SVG and MathML elements */
} TagScanner;

/* Call this once the selector is fully set up. False if memory ran out. */
bool tag_scanner_init(TagScanner *scanner, const Selector *selector);
void tag_scanner_free(TagScanner *scanner);

typedef enum { TAG_SCAN_DONE, TAG_SCAN_GAVE_UP, TAG_SCAN_FAILED } TagScanResult;

/* Sends the selector the tags that may match, as if all were empty children of the root. */
TagScanResult tag_scanner_read(TagScanner *scanner, Selector *selector);
