#include "parse/libxml2/chunk_boundary.h"

#include "document/markup.h"

/* Each step reads on from `at`, and returns where it stopped: `at` if it must wait for more. */
typedef struct {
    Framer *framer;
    Window *window;
    const char *end;
    bool failed;
} Walk;

typedef struct {
    const char *opener, *closer;
    FrameMode mode;
} Construct;

static const char *finish(Walk *walk, const char *at) {
    walk->framer->mode = FRAME_CONTENT;
    walk->framer->closer = NULL;
    walk->framer->whole = window_offset(walk->window, at);
    return at;
}

/* `kinds` ends with one whose opener is a bare "<". */
static const char *open_construct(Walk *walk, const char *at, const Construct *kinds) {
    Slice rest = slice_between(at, walk->end);
    for (;; kinds++) {
        Slice opener = slice_of(kinds->opener);
        if (!slice_starts(rest, slice_head(opener, rest.size)))
            continue;
        if (rest.size < opener.size)
            return at;
        walk->framer->mode = kinds->mode;
        walk->framer->closer = kinds->closer;
        return at + opener.size;
    }
}

static const char *in_content(Walk *walk, const char *at) {
    static const Construct kinds[] = {{"<!--", "-->", FRAME_CONTENT},
                                      {"<![CDATA[", "]]>", FRAME_CONTENT},
                                      {"<?", "?>", FRAME_CONTENT},
                                      {"<!DOCTYPE", NULL, FRAME_DOCTYPE},
                                      {"<", NULL, FRAME_TAG}};
    const char *open = memchr(at, '<', (size_t)(walk->end - at));
    if (!open)
        return finish(walk, markup_text_cut(at, walk->end));
    finish(walk, open);
    walk->framer->attributes = 0;
    bool plain = open + 1 < walk->end && open[1] != '!' && open[1] != '?';
    return open_construct(walk, open, plain ? &kinds[COUNT_OF(kinds) - 1] : kinds);
}

static const char *open_quote(Walk *walk, const char *at) {
    walk->framer->closer = *at == '"' ? "\"" : "'";
    return at + 1;
}

static void count_one(Walk *walk, size_t most, const char *what, size_t offset) {
    const Document *document = walk->window->document;
    if (++walk->framer->attributes > most)
        walk->failed = !FAIL_LIMIT(document->limits, LIMIT_ATTRIBUTES, what,
                                   window_place(walk->window, offset), document->error);
}

static const char *in_tag(Walk *walk, const char *at) {
    Framer *framer = walk->framer;
    at += strcspn(at, !framer->closer ? "<>\"'" : *framer->closer == '"' ? "<\"" : "<'");
    if (at == walk->end)
        return at;
    if (*at != '"' && *at != '\'')
        return finish(walk, at + 1);
    if (framer->closer) {
        framer->closer = NULL;
        return at + 1;
    }
    count_one(walk, walk->window->document->limits->of[LIMIT_ATTRIBUTES], "this element",
              framer->whole);
    return open_quote(walk, at);
}

static const char *in_doctype(Walk *walk, const char *at) {
    static const Construct kinds[] = {
        {"<!--", "-->", FRAME_SUBSET}, {"<?", "?>", FRAME_SUBSET}, {"<", NULL, FRAME_SUBSET}};
    at += strcspn(at, walk->framer->mode == FRAME_SUBSET ? "<|]\"'" : "[>\"'");
    if (at == walk->end)
        return at;
    if (*at == '"' || *at == '\'')
        return open_quote(walk, at);
    if (*at == '|') {
        count_one(walk, limits_longest_list(walk->window->document->limits), "this list of choices",
                  window_offset(walk->window, at));
        return at + 1;
    }
    if (*at == '<') {
        walk->framer->attributes = 0;
        return open_construct(walk, at, kinds);
    }
    if (*at != '[' && *at != ']')
        return finish(walk, at + 1);
    walk->framer->mode = *at == '[' ? FRAME_SUBSET : FRAME_DOCTYPE;
    return at + 1;
}

static void note_misleading(Walk *walk, const char *at, const char *end) {
    for (; at < end && !walk->failed; at++)
        if (*at && strchr("<]\"'", *at) &&
            !VECTOR_ADD(walk->framer->misleading, window_offset(walk->window, at)))
            walk->failed = !FAIL_MEMORY(walk->window->document->error);
}

static const char *in_closed(Walk *walk, const char *at) {
    Framer *framer = walk->framer;
    Slice rest = slice_between(at, walk->end), closer = slice_of(framer->closer);
    const char *found = slice_find(rest, closer);
    const char *stop =
        found ? found + closer.size : walk->end - smaller(rest.size, closer.size - 1);
    if (framer->mode == FRAME_SUBSET && closer.data[0] == '?')
        note_misleading(walk, at, stop);
    if (found)
        framer->closer = NULL;
    return found && framer->mode == FRAME_CONTENT ? finish(walk, stop) : stop;
}

bool framer_advance(Framer *framer, Window *window) {
    Walk walk = {framer, window, window_at(window, window_end(window)), false};
    const char *at = window_at(window, framer->at), *before = NULL;
    while (at < walk.end && at != before && !walk.failed) {
        before = at;
        at = framer->mode == FRAME_TAG       ? in_tag(&walk, at)
             : framer->closer                ? in_closed(&walk, at)
             : framer->mode == FRAME_CONTENT ? in_content(&walk, at)
                                             : in_doctype(&walk, at);
    }
    framer->at = window_offset(window, at);
    return !walk.failed;
}

const char *framer_unfinished(const Framer *framer) {
    if (framer->mode != FRAME_CONTENT)
        return framer->mode == FRAME_TAG ? "a tag" : "the DOCTYPE";
    if (!framer->closer)
        return NULL;
    return *framer->closer == '-'   ? "a comment"
           : *framer->closer == ']' ? "a CDATA section"
                                    : "a processing instruction";
}
