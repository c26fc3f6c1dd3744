/* A document in UTF-8 goes in, in pieces; what some queries find comes out, as it is settled. */
#pragma once

#include "base/sink.h"
#include "parse/libxml2/push_parser.h"

/* Called whenever there may be something new in the searches' queues. It takes what it can, and
 * must be done with the document before reader_oldest_needed when it returns. */
typedef bool ProgressFn(void *context);

typedef struct {
    Window window;
    Selector selector;
    Scanner scanner; /* reads until it is in doubt */
    PushParser push_parser;
    bool grows_trees;
    bool ended; /* the document is whole and well-formed */
    bool parse_failed;
    ProgressFn *progress;
    void *context;
} Reader;

/* `reader` starts zeroed and must not move. Free it even if this fails. */
bool reader_init(Reader *reader, const Document *document, const Query *const *queries,
                 size_t count, ProgressFn *progress, void *context);
void reader_free(Reader *reader);

/* Before each document. */
bool reader_reset(Reader *reader);

/* Where the document goes in. */
Sink reader_input(Reader *reader);
/* Where the next `size` bytes can be put so that taking them in needs no copy; or NULL. */
char *reader_room(Reader *reader, size_t size);

bool reader_finish(Reader *reader);

/* All before this offset has been parsed. */
size_t reader_offset(const Reader *reader);

/* Nothing before this offset waits in a queue or is still to be found. Until the document has
 * ended it is never past the start of the root's end tag; then it is SIZE_MAX. */
size_t reader_oldest_needed(const Reader *reader);
