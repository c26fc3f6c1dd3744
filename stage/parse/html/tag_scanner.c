#include "parse/html/tag_scanner.h"

#include "base/text.h"
#include "document/html/tokens.h"

/* ---- Which queries need no tree ---- */

static bool path_selects(const Path *path, const Tag *tag) {
    TagContext tag_context = {.tag = tag};
    size_t count = 0;
    return stream_step_accepts(path->first, &tag_context, &count) &&
           (!path->attribute ||
            tag_context_find_attribute(&tag_context, path->attribute, 0) < tag->count);
}

static bool selects_implied_element(const Path *path) {
    static const char *const names[] = {"html", "head",     "body", "tbody",
                                        "tr",   "colgroup", "p",    "br"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (path_selects(path, &(Tag){.name = slice_of(names[i])}))
            return true;
    return false;
}

static bool looks_at_one_tag(const Path *path) {
    const StreamStep *stream_step = path->first;
    if (!stream_step)
        return true;
    if (!stream_step->descends || stream_step->next || stream_step->step->test == TEST_PREFIX)
        return false;
    return !predicates_using_position(stream_step->step->predicates) &&
           !selects_implied_element(path);
}

static bool needs_only_tags(const Query *query) {
    if (query->scope != SCOPE_TAG || query->needs_end)
        return false;
    FOR_EACH (path, query->paths)
        if (!looks_at_one_tag(*path) || (query->has_own_part && !(*path)->attribute))
            return false;
    FOR_EACH (path, query->part_paths)
        if ((*path)->first || !(*path)->attribute)
            return false;
    return true;
}

static bool want_names(TagScanner *scanner, const Query *query) {
    FOR_EACH (path, query->paths) {
        const Step *step = (*path)->first ? (*path)->first->step : NULL;
        scanner->wants_any_name |= step && step->test != TEST_NAME;
        if (step && step->test == TEST_NAME &&
            !VECTOR_ADD(scanner->wanted, html_name_code(step->name)))
            return false;
    }
    return true;
}

bool tag_scanner_init(TagScanner *scanner, const Selector *selector) {
    scanner->suits_queries = !selector->needs_ancestors && !selector->tracker;
    for (size_t i = 0; scanner->suits_queries && i < selector->count; i++) {
        scanner->suits_queries = needs_only_tags(selector->states[i].query);
        if (!want_names(scanner, selector->states[i].query))
            return false;
    }
    return !selector->addresses.wants_bases ||
           VECTOR_ADD(scanner->wanted, html_name_code(SLICE("base")));
}

void tag_scanner_free(TagScanner *scanner) {
    free(scanner->wanted.items);
    free(scanner->foreign.items);
    tag_builder_free(&scanner->builder);
}

/* ---- Scanning ---- */

/* One element can bring three more with it, as a table does its tbody, tr and td. */
enum { DEPTH_PER_ELEMENT = 4, MAX_TAG_ATTRIBUTES = 256 };

/* The state of one tag_scanner_read. */
typedef struct {
    TagScanner *scanner;
    Selector *selector;
    const HtmlNames *names;
    const char *end;
    size_t max_attributes, max_unclosed;
    size_t unclosed;                   /* start tags that no end tag has matched: a rough depth */
    uint32_t by_name[HTML_NAME_SLOTS]; /* how many of `unclosed` have each html_name_slot */
    size_t templates;                  /* that are open */
    unsigned seen;                     /* for is_doubtful_repeat */
    bool in_select;
    TagScanResult result;
} TagScan;

/* A start or end tag, as far as it has been read. */
typedef struct {
    Slice all, name;
    HtmlNameCode code;
    size_t attributes;
    unsigned traits;
} ScannedTag;

/* Each take_ function returns where scanning goes on, or NULL once `result` is final. */
static const char *stop(TagScan *scan, TagScanResult result) {
    scan->result = result;
    return NULL;
}

/* False if the page ends inside the tag, which is then no tag at all. */
static inline bool read_tag(const TagScan *scan, const char *start, const char *name,
                            ScannedTag *tag) {
    const char *at = name;
    HtmlNameCode code = 0;
    do
        code = html_name_code_add(code, *at);
    while (++at < scan->end && !html_ends_name(*at));
    *tag = (ScannedTag){.name = slice_between(name, at), .code = code};
    Slice rest = slice_between(at, scan->end);
    for (RawAttribute attribute; *rest.data != '>' && html_next_attribute(&rest, &attribute);)
        tag->attributes++;
    tag->all = slice_between(start, rest.data + 1);
    tag->traits = html_names_find(scan->names, tag->name, code);
    return rest.size > 0;
}

static bool is_named(const ScannedTag *tag, const char *name) {
    return slice_equal_caseless(tag->name, slice_of(name));
}

static inline bool is_wanted(const TagScanner *scanner, const ScannedTag *tag) {
    bool wanted = scanner->wants_any_name;
    for (size_t i = 0; i < scanner->wanted.count; i++)
        wanted |= scanner->wanted.items[i] == tag->code;
    return wanted;
}

static bool any_path_selects(const Selector *selector, const Tag *tag) {
    for (size_t i = 0; i < selector->count; i++)
        FOR_EACH (path, selector->states[i].query->paths)
            if ((*path)->first && path_selects(*path, tag))
                return true;
    return false;
}

/* Without a tree it is not known which of several bases comes first. A second html or body tag
 * gives its attributes to the first. */
static bool is_doubtful_repeat(TagScan *scan, const Tag *tag) {
    static const char *const names[] = {"base", "html", "body"};
    for (unsigned i = 0; tag->name.size == strlen("base") && i < COUNT_OF(names); i++)
        if (slice_is(tag->name, names[i])) {
            bool is_repeat = scan->seen >> i & 1;
            scan->seen |= 1U << i;
            return is_repeat || scan->templates || scan->scanner->foreign.count;
        }
    return false;
}

/* SVG has names with capitals, such as viewBox, which only gumbo knows. */
static bool may_need_capitals(const Selector *selector) {
    for (size_t i = 0; i < selector->count; i++)
        FOR_EACH (target, selector->states[i].query->targets)
            if (strpbrk(target->text.text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
                return true;
    return false;
}

static TagScanResult send_tag(TagScan *scan, const ScannedTag *scanned, bool is_foreign) {
    Selector *selector = scan->selector;
    TagBuilder *builder = &scan->scanner->builder;
    tag_builder_clear(builder);
    tag_builder_add_written(builder,
                            slice_between(slice_end(scanned->name), slice_end(scanned->all)));
    size_t start = window_offset(selector->window, scanned->all.data);
    Tag tag = tag_builder_finish(builder, tag_builder_decode(builder, scanned->name, HTML_IN_NAME),
                                 start, start + scanned->all.size);
    if (builder->failed) {
        FAIL_MEMORY(selector->window->document->error);
        return TAG_SCAN_FAILED;
    }
    if (is_doubtful_repeat(scan, &tag) || (is_foreign && may_need_capitals(selector)))
        return TAG_SCAN_GAVE_UP;
    bool may_be_ignored =
        (scanned->traits & HTML_MAY_BE_IGNORED) || (scan->templates && is_named(scanned, "table"));
    if (is_foreign || may_be_ignored)
        return any_path_selects(selector, &tag) ? TAG_SCAN_GAVE_UP : TAG_SCAN_DONE;
    bool ok = selector_start(selector, &tag) && selector_end(selector, tag.end, tag.end);
    return ok ? TAG_SCAN_DONE : TAG_SCAN_FAILED;
}

static bool is_foreign_root(const ScannedTag *tag) {
    return (tag->traits & HTML_CHANGES_MODE) && (is_named(tag, "svg") || is_named(tag, "math"));
}

static bool foreign_holds_html(const TagScan *scan) {
    return html_traits(VECTOR_LAST(scan->scanner->foreign)) & HTML_HOLDS_HTML;
}

/* SVG and MathML are accepted while they nest as XML would, and have no HTML inside. */
static const char *take_foreign_start(TagScan *scan, const ScannedTag *tag) {
    Slices *foreign = &scan->scanner->foreign;
    if ((tag->traits & HTML_ENDS_FOREIGN) || (foreign->count && foreign_holds_html(scan)) ||
        scan->unclosed + foreign->count >= scan->max_unclosed)
        return stop(scan, TAG_SCAN_GAVE_UP);
    if (html_is_self_closing(tag->all) || VECTOR_ADD(*foreign, tag->name))
        return slice_end(tag->all);
    FAIL_MEMORY(scan->selector->window->document->error);
    return stop(scan, TAG_SCAN_FAILED);
}

/* A col can put a template in a mode that ignores all other tags. */
static const char *take_change_of_mode(TagScan *scan, const ScannedTag *tag) {
    if (is_named(tag, "select"))
        scan->in_select = true;
    else if (is_named(tag, "template"))
        scan->templates++;
    else if (!is_named(tag, "col") || scan->templates)
        return stop(scan, TAG_SCAN_GAVE_UP);
    return slice_end(tag->all);
}

static inline const char *take_start_tag(TagScan *scan, const ScannedTag *tag) {
    if (tag->attributes > scan->max_attributes ||
        (scan->in_select && !(tag->traits & HTML_FITS_SELECT)))
        return stop(scan, TAG_SCAN_GAVE_UP);
    bool is_foreign = scan->scanner->foreign.count || is_foreign_root(tag);
    if (is_wanted(scan->scanner, tag) &&
        (scan->result = send_tag(scan, tag, is_foreign)) != TAG_SCAN_DONE)
        return NULL;
    if (is_foreign)
        return take_foreign_start(scan, tag);
    bool nests = !(tag->traits & (HTML_VOID | HTML_NEVER_NESTS));
    scan->by_name[html_name_slot(tag->code)] += nests;
    if ((scan->unclosed += nests) >= scan->max_unclosed)
        return stop(scan, TAG_SCAN_GAVE_UP);
    if (tag->traits & (HTML_RAW_TEXT | HTML_ESCAPABLE_TEXT))
        return html_find_text_end(slice_between(slice_end(tag->all), scan->end), tag->name);
    return tag->traits & HTML_CHANGES_MODE ? take_change_of_mode(scan, tag) : slice_end(tag->all);
}

static inline const char *take_end_tag(TagScan *scan, const ScannedTag *tag) {
    Slices *foreign = &scan->scanner->foreign;
    if (tag->attributes > scan->max_attributes)
        return stop(scan, TAG_SCAN_GAVE_UP);
    if (foreign->count) {
        bool is_plain = tag->all.size == tag->name.size + strlen("</>");
        return is_plain && slice_equal_caseless(tag->name, foreign->items[--foreign->count])
                   ? slice_end(tag->all)
                   : stop(scan, TAG_SCAN_GAVE_UP);
    }
    if (scan->in_select && !(tag->traits & HTML_FITS_SELECT)) {
        if (!is_named(tag, "select"))
            return stop(scan, TAG_SCAN_GAVE_UP);
        scan->in_select = false;
    }
    if (scan->templates && is_named(tag, "template"))
        scan->templates--;
    uint32_t *unclosed = &scan->by_name[html_name_slot(tag->code)];
    scan->unclosed -= *unclosed > 0;
    *unclosed -= *unclosed > 0;
    return slice_end(tag->all);
}

__attribute__((noinline)) static const char *take_other(TagScan *scan, const char *start) {
    Slice rest = slice_between(start, scan->end);
    /* Gumbo takes an empty end tag for a part of the next tag's name. */
    if (slice_starts(rest, SLICE("</>")))
        return stop(scan, TAG_SCAN_GAVE_UP);
    if (!scan->scanner->foreign.count || !slice_starts(rest, SLICE("<![CDATA[")))
        return start + larger(html_markup_size(rest), 1);
    const char *end = slice_find(rest, SLICE("]]>"));
    return end && !foreign_holds_html(scan) ? end + strlen("]]>") : stop(scan, TAG_SCAN_GAVE_UP);
}

/* The window's padding lets this look a few bytes past the end. */
static void take_all(TagScan *scan, const char *at) {
    while (at && (*at == '<' || (at = memchr(at, '<', (size_t)(scan->end - at))))) {
        bool is_end_tag = at[1] == '/';
        ScannedTag tag;
        if (!html_starts_name(at[1 + is_end_tag]))
            at = take_other(scan, at);
        else if (!read_tag(scan, at, at + 1 + is_end_tag, &tag))
            return;
        else
            at = is_end_tag ? take_end_tag(scan, &tag) : take_start_tag(scan, &tag);
    }
}

TagScanResult tag_scanner_read(TagScanner *scanner, Selector *selector) {
    if (!scanner->suits_queries)
        return TAG_SCAN_GAVE_UP;
    Slice page = buffer_slice(&selector->window->bytes);
    const Limits *limits = selector->window->document->limits;
    TagScan scan = {.scanner = scanner,
                    .selector = selector,
                    .names = html_names(),
                    .end = slice_end(page),
                    .max_attributes = smaller(MAX_TAG_ATTRIBUTES, limits->of[LIMIT_ATTRIBUTES]),
                    .max_unclosed = limits->of[LIMIT_DEPTH] / DEPTH_PER_ELEMENT,
                    .unclosed = 1};
    scanner->foreign.count = 0;
    selector->is_flat = true;
    if (!selector_start(selector, &(Tag){.name = SLICE("html"), .is_untagged = true}))
        return TAG_SCAN_FAILED;
    take_all(&scan, page.data);
    if (scan.result == TAG_SCAN_DONE && !selector_end(selector, page.size, page.size))
        return TAG_SCAN_FAILED;
    return scan.result;
}
