/* Holds a document's first bytes back until it is known how to parse it. An HTML page is held
 * whole, because both its encoding and its tree can depend on its last bytes. */
#pragma once

#include "base/buffer.h"
#include "document/document.h"
#include "document/sniff.h"

typedef struct {
    Document *document;       /* its `format` and `runs_scripts` are set by the choice */
    Format wanted;            /* by the user */
    const char *content_type; /* may be NULL */
    const char *encoding;     /* as the user forces it; may be NULL */

    Buffer held;
    size_t retry_at; /* the size that `held` must reach before it is sniffed again */
    MarkupKind kind;
    bool is_made;
    struct XmlTrial *trial; /* kept for the next page */
} FormatChoice;

/* Starts a document. A zeroed FormatChoice may be reset. */
void format_choice_reset(FormatChoice *choice, Document *document, Format wanted,
                         const char *encoding);
void format_choice_free(FormatChoice *choice);

/* Takes the document's next bytes, which end it if `last`. Once `is_made`, `*bytes` is all of the
 * document so far, and the rest need not pass through here. */
bool format_choice_take(FormatChoice *choice, Slice *bytes, bool last);
