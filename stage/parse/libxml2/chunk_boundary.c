#include "parse/libxml2/chunk_boundary.h"

#include "document/markup.h"

/* Each function of a Walk reads from `at` and returns where it stopped: `at` to wait for more. */
typedef struct {
    ChunkBoundary *boundary;
    Window *window;
    const char *end;
    bool failed;
} Walk;

typedef struct {
    const char *opener, *closer;
    BoundaryMode mode;
} Construct;

static const char *finish(Walk *walk, const char *at) {
    walk->boundary->mode = WITHIN_CONTENT;
    walk->boundary->closer = NULL;
    walk->boundary->whole = window_offset(walk->window, at);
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
        walk->boundary->mode = kinds->mode;
        walk->boundary->closer = kinds->closer;
        return at + opener.size;
    }
}

static const char *in_content(Walk *walk, const char *at) {
    static const Construct kinds[] = {{"<!--", "-->", WITHIN_CONTENT},
                                      {"<![CDATA[", "]]>", WITHIN_CONTENT},
                                      {"<?", "?>", WITHIN_CONTENT},
                                      {"<!DOCTYPE", NULL, WITHIN_DOCTYPE},
                                      {"<", NULL, WITHIN_TAG}};
    const char *open = memchr(at, '<', (size_t)(walk->end - at));
    if (!open)
        return finish(walk, markup_text_cut(at, walk->end));
    finish(walk, open);
    walk->boundary->attributes = 0;
    bool plain = open + 1 < walk->end && open[1] != '!' && open[1] != '?';
    return open_construct(walk, open, plain ? &kinds[COUNT_OF(kinds) - 1] : kinds);
}

static const char *open_quote(Walk *walk, const char *at) {
    walk->boundary->closer = *at == '"' ? "\"" : "'";
    return at + 1;
}

static void count_one(Walk *walk, size_t most, const char *what, size_t offset) {
    const Document *document = walk->window->document;
    if (++walk->boundary->attributes <= most)
        return;
    limits_report(document->limits, LIMIT_ATTRIBUTES, what, window_place(walk->window, offset),
                  document->error);
    walk->failed = true;
}

static const char *in_tag(Walk *walk, const char *at) {
    ChunkBoundary *boundary = walk->boundary;
    if (boundary->closer)
        at += strcspn(at, *boundary->closer == '"' ? "<\"" : "<'");
    else
        at += strcspn(at, "<>\"'");
    if (at == walk->end)
        return at;
    if (!*at && boundary->closer && walk->window->document->format == FORMAT_LENIENT)
        return at + 1;
    if (*at != '"' && *at != '\'')
        return finish(walk, at + 1);
    if (boundary->closer) {
        boundary->closer = NULL;
        return at + 1;
    }
    count_one(walk, walk->window->document->limits->of[LIMIT_ATTRIBUTES], "this element",
              boundary->whole);
    return open_quote(walk, at);
}

static const char *in_doctype(Walk *walk, const char *at) {
    static const Construct kinds[] = {
        {"<!--", "-->", WITHIN_SUBSET}, {"<?", "?>", WITHIN_SUBSET}, {"<", NULL, WITHIN_SUBSET}};
    at += strcspn(at, walk->boundary->mode == WITHIN_SUBSET ? "<|]\"'" : "[>\"'");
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
        walk->boundary->attributes = 0;
        return open_construct(walk, at, kinds);
    }
    if (!*at && walk->window->document->format == FORMAT_LENIENT)
        return at + 1;
    if (*at != '[' && *at != ']') {
        if (walk->boundary->doctype_end == 0)
            walk->boundary->doctype_end = window_offset(walk->window, at + 1);
        return finish(walk, at + 1);
    }
    walk->boundary->mode = *at == '[' ? WITHIN_SUBSET : WITHIN_DOCTYPE;
    return at + 1;
}

static void note_misleading(Walk *walk, const char *at, const char *end) {
    for (; at < end && !walk->failed; at++)
        if (*at && strchr("<]\"'", *at) &&
            !VECTOR_ADD(walk->boundary->misleading, window_offset(walk->window, at))) {
            (void)FAIL_MEMORY(walk->window->document->error);
            walk->failed = true;
        }
}

static const char *until_closer(Walk *walk, const char *at) {
    ChunkBoundary *boundary = walk->boundary;
    Slice rest = slice_between(at, walk->end), closer = slice_of(boundary->closer);
    const char *found = slice_find(rest, closer);
    const char *stop =
        found ? found + closer.size : walk->end - smaller(rest.size, closer.size - 1);
    if (boundary->mode == WITHIN_SUBSET && closer.data[0] == '?')
        note_misleading(walk, at, stop);
    if (found)
        boundary->closer = NULL;
    return found && boundary->mode == WITHIN_CONTENT ? finish(walk, stop) : stop;
}

bool chunk_boundary_advance(ChunkBoundary *boundary, Window *window) {
    Walk walk = {boundary, window, .end = window_at(window, window_end(window))};
    const char *at = window_at(window, boundary->at), *before = NULL;
    while (at < walk.end && at != before && !walk.failed &&
           !(boundary->stops_after_doctype && boundary->doctype_end)) {
        before = at;
        if (boundary->mode == WITHIN_TAG)
            at = in_tag(&walk, at);
        else if (boundary->closer)
            at = until_closer(&walk, at);
        else
            at = boundary->mode == WITHIN_CONTENT ? in_content(&walk, at) : in_doctype(&walk, at);
    }
    boundary->at = window_offset(window, at);
    return !walk.failed;
}

const char *chunk_boundary_unfinished(const ChunkBoundary *boundary) {
    if (boundary->mode != WITHIN_CONTENT)
        return boundary->mode == WITHIN_TAG ? "a tag" : "the DOCTYPE";
    if (!boundary->closer)
        return NULL;
    if (*boundary->closer == '-')
        return "a comment";
    return *boundary->closer == ']' ? "a CDATA section" : "a processing instruction";
}
