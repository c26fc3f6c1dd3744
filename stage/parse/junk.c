#include "parse/junk.h"

#include "base/name.h"
#include "base/text.h"
#include "document/markup.h"
#include "document/repair.h"
#include "document/sniff.h"

#include <gumbo.h>

/* Searching again only when the bytes from `start` on have doubled keeps the time linear. */
static bool is_time_to_search(Junk *junk, size_t start, size_t end) {
    enum { SHORT = 256 };
    if (end < junk->retry_at)
        return false;
    junk->retry_at = end - start > SHORT ? end + (end - start) : 0;
    return true;
}

void junk_find_start(Junk *junk, const Window *window, bool is_full, Forgiven *forgiven) {
    if (!is_full && !is_time_to_search(junk, 0, window_end(window)))
        return;
    size_t size = sniff_junk_size(buffer_slice(&window->bytes), is_full);
    if (size == SIZE_MAX)
        return;
    *junk = (Junk){.start_is_known = true, .start = size};
    forgiven->of[FORGIVEN_JUNK] += size > 0;
}

/* ---- Telling junk from more of a feed ---- */

/* A search of what follows the root. Servers add text, scripts and HTML there; any other element is
 * taken for data. */
typedef struct {
    Slice root;
    bool has_ended;
    bool in_page; /* a whole page has started, in which only a feed's own names count as data */
    unsigned missing_closers; /* a bit for each of `sections` whose closer never comes */
} Search;

/* What is between these is not markup. */
static const struct {
    const char *opener, *closer;
} sections[] = {{"<!--", "-->"}, {"<script", "</script"}, {"<style", "</style"}};

static Slice tag_name(Slice tag) {
    tag = slice_from(tag, slice_starts(tag, SLICE("</")) ? 2 : 1);
    size_t size = name_length(tag);
    if (size && size < tag.size && tag.data[size] == ':')
        size += 1 + name_length(slice_from(tag, size + 1));
    return slice_head(tag, size);
}

Slice junk_root_name(const Selector *selector) {
    const Window *window = selector->window;
    return tag_name(window_between(window, selector->root_end_tag, window_end(window)));
}

static bool is_data(Search *search, Slice name) {
    static const char *const feed_names[] = {"rss", "channel", "item", "feed",    "entry",
                                             "RDF", "urlset",  "url",  "sitemap", "sitemapindex"};
    if (slice_equal(name, search->root))
        return true;
    for (size_t i = 0; i < COUNT_OF(feed_names); i++)
        if (slice_is(name_local(name), feed_names[i]))
            return true;
    GumboTag tag = gumbo_tagn_enum(name.data, (unsigned)smaller(name.size, 32));
    search->in_page |= tag == GUMBO_TAG_HTML || tag == GUMBO_TAG_HEAD || tag == GUMBO_TAG_BODY ||
                       tag == GUMBO_TAG_SVG;
    bool feeds_have_it = tag == GUMBO_TAG_TITLE || tag == GUMBO_TAG_LINK ||
                         tag == GUMBO_TAG_SOURCE || tag == GUMBO_TAG_SUMMARY ||
                         tag == GUMBO_TAG_IMAGE;
    return !search->in_page && (tag == GUMBO_TAG_UNKNOWN || feeds_have_it);
}

static bool starts_data(Search *search, Slice rest) {
    search->in_page |= slice_starts_caseless(rest, SLICE("<!doctype html"));
    Slice name = tag_name(rest);
    return name.size && is_data(search, name);
}

static const char *find_caseless(Slice text, const char *word) {
    for (const char *at; (at = memchr(text.data, *word, text.size));) {
        text = slice_between(at, slice_end(text));
        if (slice_starts_caseless(text, slice_of(word)))
            return at;
        text = slice_from(text, 1);
    }
    return NULL;
}

/* Where to search on after the < that starts `rest`; NULL if that depends on bytes to come. */
static const char *pass_section(Search *search, Slice rest) {
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (search->missing_closers >> i & 1 ||
            !slice_starts_caseless(rest, slice_of(sections[i].opener)))
            continue;
        const char *end = find_caseless(slice_from(rest, 2), sections[i].closer);
        if (end || !search->has_ended)
            return end;
        search->missing_closers |= 1U << i;
    }
    return rest.data + 1;
}

/* The first tag that is data, or NULL. */
static const char *find_data(Search *search, Slice text) {
    for (const char *at = text.data;
         at && (at = memchr(at, '<', (size_t)(slice_end(text) - at)));) {
        Slice rest = slice_between(at, slice_end(text));
        if (!search->has_ended && slice_end(tag_name(rest)) == slice_end(rest))
            return NULL;
        if (starts_data(search, rest))
            return at;
        at = pass_section(search, rest);
    }
    return NULL;
}

bool junk_is_all(Slice rest, Slice root) {
    return !slice_starts(rest, SLICE("<?xml ")) && !find_data(&(Search){.root = root}, rest);
}

/* ---- The comments and instructions that XML allows after the root ---- */

/* Takes a well-formed comment or instruction off `rest`. A comment's `target` is empty. */
static bool take_comment_or_pi(Slice *rest, Slice *target, Slice *text) {
    bool is_comment = slice_starts(*rest, SLICE("<!--"));
    if (!is_comment && !slice_starts(*rest, SLICE("<?")))
        return false;
    Slice inside = slice_from(*rest, is_comment ? strlen("<!--") : strlen("<?"));
    const char *end = slice_find(inside, is_comment ? SLICE("--") : SLICE("?>"));
    if (!end || (is_comment && end[2] != '>'))
        return false;
    const char *at = inside.data;
    while (!is_comment && at < end && !is_xml_space(*at))
        at++;
    *target = slice_between(inside.data, at);
    if (!is_comment && (!untidy_is_name(*target) || slice_equal_caseless(*target, SLICE("xml"))))
        return false;
    while (!is_comment && is_xml_space(*at))
        at++;
    *text = slice_between(at, end);
    *rest = slice_between(end + (is_comment ? strlen("-->") : strlen("?>")), slice_end(*rest));
    return true;
}

static bool give_comment_or_pi(Selector *selector, Slice target, Slice text, Forgiven *forgiven) {
    Buffer repaired = {0}, lines = {0};
    Repair repair = repair_init(forgiven, NULL, 0);
    repair_text(&repair, text, false, &repaired);
    markup_add_lines(&lines, buffer_slice(&repaired));
    bool ok = repaired.failed || lines.failed
                  ? FAIL_MEMORY(selector->window->document->error)
                  : !selector_is_listening(selector) ||
                        selector_comment_or_pi(selector, target, buffer_slice(&lines));
    buffer_free(&repaired);
    buffer_free(&lines);
    return ok;
}

/* Takes white space, comments and instructions off `rest`, and gives them to any `selector`. */
static bool take_epilog(Slice *rest, Selector *selector, Forgiven *forgiven) {
    for (Slice target, text;;) {
        *rest = slice_from(*rest, strspn(rest->data, " \t\r\n"));
        if (!take_comment_or_pi(rest, &target, &text))
            return true;
        if (selector && !give_comment_or_pi(selector, target, text, forgiven))
            return false;
    }
}

bool junk_read_end(Junk *junk, Selector *selector, size_t offset, bool has_ended,
                   Forgiven *forgiven) {
    Window *window = selector->window;
    if (!has_ended && !is_time_to_search(junk, offset, window_end(window)))
        return true;
    Slice rest = window_between(window, offset, window_end(window));
    if (!take_epilog(&rest, has_ended ? selector : NULL, forgiven))
        return false;
    if (!has_ended && slice_starts(rest, SLICE("<?")) && !slice_find(rest, SLICE("?>")))
        return true;
    Search search = {junk_root_name(selector), .has_ended = has_ended};
    const char *data = find_data(&search, has_ended ? rest : text_whole_characters(rest));
    if (!data) {
        forgiven->of[FORGIVEN_JUNK] += has_ended && rest.size;
        return true;
    }
    Slice name = tag_name(slice_between(data, slice_end(rest)));
    Slice tag = slice_between(data, slice_end(name));
    window->has_stray_bytes = true;
    bool is_another = data[1] != '/' && slice_equal(name, search.root);
    return FAIL_DOCUMENT(
        window->document->error, window_place(window, window_offset(window, data)),
        "%.*s> comes after the end of the root element, where its targets would "
        "be missed; %s%s",
        SHOWN(tag),
        is_another ? SETTING_AS("documents", "a batch with the setting \"documents\"") : "",
        is_another ? " concat reads one document after another"
                   : "the root may have been closed too early");
}
