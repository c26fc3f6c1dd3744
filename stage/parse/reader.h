/* A Reader takes a UTF-8 document in pieces, parses it with the Scanner or libxml2, and fills the
 * match queues of some queries. */
#pragma once

#include "base/sink.h"
#include "parse/html/html_parser.h"
#include "parse/junk.h"
#include "parse/libxml2/push_parser.h"

/* Called whenever the match queues may have something new. It takes what it can, and when it
 * returns it must be done with the document before reader_oldest_needed. */
typedef bool ProgressFn(void *context);

/* What a message about the hold limit calls a page. */
#define HTML_HELD "this HTML page, which is read whole,"

/* Only past this size is a document shared among threads. There, all that comes before a fault is
 * dealt with first, so that neither the output nor the error depends on how the input was cut. */
enum { LARGE_DOCUMENT_SIZE = 128 << 10 };

typedef struct {
    Window window;
    Selector selector;
    Scanner scanner; /* reads until it gives up; `push_parser` then takes over */
    PushParser push_parser;
    size_t fault; /* where parsing failed in a large document, or 0 */
    Junk junk;    /* for FORMAT_LENIENT */
    HtmlParser html;
    /* May be NULL. If a whole page comes as the contents of this buffer, the window swaps its own
     * for it until reader_reset, and so needs no copy. */
    Buffer *page_buffer;
    bool has_swapped;
    bool ended; /* the document is whole and well-formed */
    bool parse_failed;
    Forgiven forgiven; /* in this document */
    ProgressFn *progress;
    void *context;
} Reader;

/* `reader` must not move. Free it even if this fails. */
bool reader_init(Reader *reader, const Document *document, const Query *const *queries,
                 size_t count, ProgressFn *progress, void *context);
void reader_free(Reader *reader);

bool reader_reset(Reader *reader);

/* Where the document goes in. */
Sink reader_input(Reader *reader);
/* Where the next `size` bytes can be put so that taking them in needs no copy; or NULL. */
char *reader_room(Reader *reader, size_t size);

/* Has all that is decided by now taken, without waiting for more input. */
bool reader_settle(Reader *reader);

bool reader_finish(Reader *reader);

/* How many bytes a scanner took, and libxml2 or gumbo did not. */
static inline size_t reader_scanned_size(const Reader *reader) {
    if (reader->window.document->format != FORMAT_HTML)
        return reader->scanner.at;
    return reader->html.was_scanned ? window_end(&reader->window) : 0;
}

/* All before this offset has been parsed. */
size_t reader_offset(const Reader *reader);

/* Nothing before this offset waits in a queue or is still to be found. Until the document has
 * ended it is never past the start of the root's end tag; then it is SIZE_MAX. */
size_t reader_oldest_needed(const Reader *reader);
