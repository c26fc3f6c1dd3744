#include "parse/reader.h"

#include "base/text.h"

/* Small enough that a piece is still in the cache when it is parsed, and when it is written. */
enum { PIECE = 1 << 16 };

bool reader_init(Reader *reader, const Document *document, const Query *const *queries,
                 size_t count, ProgressFn *progress, void *context) {
    reader->window.document = document;
    reader->progress = progress;
    reader->context = context;
    for (size_t i = 0; i < count; i++)
        reader->grows_trees |= queries[i]->scope != SCOPE_STREAM;
    return finder_init(&reader->finder, &reader->window, queries, count);
}

void reader_free(Reader *reader) {
    scanner_free(&reader->scanner);
    sax_free(&reader->sax);
    finder_free(&reader->finder);
    buffer_free(&reader->window.bytes);
}

/* Trees are built with libxml2, which tells only its error handler of some lack of memory. */
static bool trapped(Reader *reader, bool (*step)(Reader *, ScanExtent), ScanExtent extent) {
    if (!reader->grows_trees)
        return step(reader, extent);
    Trap trap;
    trap_set(&trap);
    bool ok = step(reader, extent);
    trap_release(&trap);
    return ok && (!trap.sprung || FAIL_MEMORY(reader->window.document->error));
}

static bool reset_finder(Reader *reader, ScanExtent extent) {
    (void)extent;
    return finder_reset(&reader->finder);
}

bool reader_reset(Reader *reader) {
    reader->ended = reader->parse_failed = false;
    window_reset(&reader->window);
    sax_reset(&reader->sax);
    scanner_reset(&reader->scanner);
    reader->scanner.in_doubt = !reader->window.document->marker;
    return window_add(&reader->window, SLICE("")) && trapped(reader, reset_finder, SCAN_SOME);
}

size_t reader_offset(const Reader *reader) {
    return reader->ended ? window_end(&reader->window)
                         : larger(sax_offset(&reader->sax), reader->scanner.at);
}

size_t reader_floor(const Reader *reader) {
    size_t floor = finder_floor(&reader->finder);
    if (reader->ended)
        return floor;
    return smaller(floor, smaller(reader_offset(reader), reader->finder.root_end_tag));
}

static bool parse(Reader *reader, ScanExtent extent) {
    Scanner *scanner = &reader->scanner;
    if (!scanner->in_doubt) {
        if (!scanner_read(scanner, &reader->finder, extent))
            return false;
        if (!scanner->in_doubt)
            return true;
        if (!sax_take_over(&reader->sax, &reader->finder, scanner))
            return false;
    }
    reader->parse_failed = !sax_read(&reader->sax, &reader->finder, extent == SCAN_LAST);
    return !reader->parse_failed;
}

static bool fail_hold(Reader *reader, size_t floor) {
    if (!window_add(&reader->window, SLICE("")))
        return false;
    /* libxml2 may find a fault in what is held, and the framer can tell what it is. */
    if (!reader->scanner.in_doubt &&
        !(sax_take_over(&reader->sax, &reader->finder, &reader->scanner) &&
          sax_read(&reader->sax, &reader->finder, false)))
        return false;
    const Document *document = reader->window.document;
    const Finder *finder = &reader->finder;
    const char *what = framer_unfinished(&reader->sax.framer);
    if (floor == finder_floor(finder))
        what = finder->trees ? TREE_HELD : "this target or record";
    else if (floor == finder->root_end_tag)
        what = "what follows the root element";
    else if (what)
        floor = reader->sax.framer.whole;
    return FAIL_LIMIT(document->limits, LIMIT_HOLD, what ? what : "this markup",
                      window_place(&reader->window, floor), document->error);
}

/* If libxml2 takes over before any markup, it wants the byte order mark too. */
static void release(Reader *reader, size_t floor) {
    window_release(&reader->window, floor > BYTE_ORDER_MARK.size ? floor : 0);
}

char *reader_room(Reader *reader, size_t size) {
    Window *window = &reader->window;
    size_t floor = reader_floor(reader), hold = window->document->limits->of[LIMIT_HOLD];
    release(reader, floor);
    bool fits = size < hold && window_end(window) - floor < hold - size;
    return fits ? buffer_room(&window->bytes, size + WINDOW_PADDING) : NULL;
}

static bool feed(void *context, Slice bytes) {
    Reader *reader = context;
    Window *window = &reader->window;
    size_t hold = window->document->limits->of[LIMIT_HOLD];
    while (bytes.size) {
        /* Never more than the limit at once, so that the verdict does not depend on the pieces. */
        size_t floor = reader_floor(reader), held = window_end(window) - floor;
        if (held >= hold)
            return fail_hold(reader, floor);
        bool in_place = bytes.data == window_at(window, window_end(window));
        if (!in_place)
            release(reader, floor);
        Slice piece = slice_head(bytes, in_place ? bytes.size : smaller(PIECE, hold - held));
        bytes = slice_from(bytes, piece.size);
        if (!window_add(window, piece) ||
            !trapped(reader, parse, held + piece.size < hold ? SCAN_SOME : SCAN_ALL) ||
            !reader->progress(reader->context))
            return false;
    }
    return true;
}

Sink reader_input(Reader *reader) {
    return (Sink){feed, reader};
}

bool reader_finish(Reader *reader) {
    /* Adding nothing restores the padding, which reader_room may have given away. */
    reader->ended = window_add(&reader->window, SLICE("")) && trapped(reader, parse, SCAN_LAST) &&
                    finder_finish(&reader->finder);
    return reader->ended && reader->progress(reader->context);
}
