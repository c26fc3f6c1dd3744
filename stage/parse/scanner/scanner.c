#include "parse/scanner/scanner.h"

#include "base/name.h"
#include "base/text.h"
#include "document/markup.h"
#include "document/repair.h"

/* Keeps a function out of take_all, into which all others and the Selector's are flattened. */
#define RARE __attribute__((noinline)) static

/* Past these, libxml2 is left to apply its own bounds. */
enum { MAX_NAME_SIZE = 10000, MAX_PROLOG_SIZE = 10000, MAX_ATTRIBUTES = 10000 };

/* So many attributes are compared with each other; more are sorted. */
enum { FEW_ATTRIBUTES = 32 };

/* The state of one scanner_read. The bytes from `begin` to `end` are marked, and are valid
 * characters unless `has_bad_characters`. Later bytes may be read, up to the window's padding, but
 * no markup that has them is accepted. */
typedef struct {
    Scanner *scanner;
    Selector *selector;
    const char *begin, *end;
    const Marks *marks;
    size_t base; /* the offset of `begin` */
    size_t max_attributes;
    const TagStep **expected; /* where the start tag that is likely to come next is noted */
    size_t namespaces;        /* that are declared in the tag at hand and around it */
    size_t cost;              /* of the entities and defaults in the tag or reference at hand */
    bool failed;
    bool has_declared_attributes, uses_learnt_tags;
    bool has_bad_characters, has_bad_references; /* only in lenient reading */
} Scan;

/* Each take_ function returns where its construct ends, or NULL. After NULL the scanner waits for
 * more bytes, unless it has given up or failed. */
__attribute__((cold)) RARE const char *give_up(Scan *scan) {
    scan->scanner->gave_up = true;
    return NULL;
}

/* For something unexpected at `at`, which near the end may only be unfinished. */
__attribute__((cold)) RARE const char *wait_or_give_up(Scan *scan, const char *at) {
    return scan->end - at > (ptrdiff_t)sizeof "<![CDATA[" ? give_up(scan) : NULL;
}

static const char *unless_failed(Scan *scan, bool ok, const char *at) {
    if (!ok)
        scan->failed = true;
    return ok ? at : NULL;
}

__attribute__((cold)) RARE bool out_of_memory(const Scan *scan) {
    return FAIL_MEMORY(scan->selector->window->document->error);
}

static size_t offset_of(const Scan *scan, const char *at) {
    return scan->base + (size_t)(at - scan->begin);
}

/* The first marked byte from `at` on, which must not be past the end; the end is marked. */
static inline const char *next_mark(const Scan *scan, const char *at, bool in_value) {
    size_t position = (size_t)(at - scan->begin);
    const Marks *block = scan->marks + position / BLOCK;
    uint64_t bits = (in_value ? block->in_value : block->in_text) >> position % BLOCK;
    if (bits)
        return at + __builtin_ctzll(bits);
    do
        block++;
    while (!(bits = in_value ? block->in_value : block->in_text));
    return scan->begin + (block - scan->marks) * BLOCK + __builtin_ctzll(bits);
}

static inline const char *skip_space(const char *at) {
    while (is_xml_space(*at))
        at++;
    return at;
}

RARE const char *skip_other_name(const char *start, const char *end) {
    Slice rest = slice_head(slice_between(start, start < end ? end : start), MAX_NAME_SIZE);
    size_t size = name_length(rest);
    if (size && size < rest.size && start[size] == ':')
        size += 1 + name_length(slice_from(rest, size + 1));
    return start + size - (size && start[size - 1] == ':');
}

/* Passes `name` or `prefix:name`, if one is there. */
static inline const char *skip_name(const Scan *scan, const char *start) {
    const char *at = name_skip_ascii(start);
    if ((*at == '>' || *at == ' ' || *at == '=') && at - start < MAX_NAME_SIZE)
        return at;
    if (*at == ':' && at > start && name_starts_ascii(at[1]))
        at = name_skip_ascii(at + 1);
    bool plain = (signed char)*at >= 0 && *at != ':' && at - start < MAX_NAME_SIZE;
    return plain ? at : skip_other_name(start, scan->end);
}

RARE bool has_bad_character(Slice text) {
    return untidy_find(text) < text.size;
}

RARE Slice as_repaired(Scan *scan, Slice text, bool has_references) {
    Repair repair = repair_init(NULL, NULL, 0);
    scan->scanner->repaired.size = 0;
    repair_text(&repair, text, has_references, &scan->scanner->repaired);
    return buffer_slice(&scan->scanner->repaired);
}

/* Text with its bad characters replaced and its line ends normalised. */
RARE Slice as_lines(Scan *scan, Slice text) {
    if (scan->has_bad_characters)
        text = as_repaired(scan, text, false);
    if (!memchr(text.data, '\r', text.size))
        return text;
    scan->scanner->decoded.size = 0;
    markup_add_lines(&scan->scanner->decoded, text);
    return buffer_slice(&scan->scanner->decoded);
}

/* The marks of values include CR, so a text without them needs no search. */
static inline bool give_text(Scan *scan, const char *start, const char *end) {
    if (!selector_is_listening(scan->selector) || start == end)
        return true;
    Slice text = slice_between(start, end);
    bool is_plain = !scan->has_bad_characters && next_mark(scan, start, true) >= end;
    return selector_text(scan->selector, is_plain ? text : as_lines(scan, text));
}

static bool is_declared(const Scanner *scanner, Slice reference) {
    return subset_find_entity(&scanner->subset, (Slice){reference.data + 1, reference.size - 2});
}

/* Passes an & that strict reading would leave to libxml2. */
RARE const char *skip_untidy_reference(Scan *scan, const char *start, int32_t *character) {
    Reference reference = untidy_reference(slice_between(start, scan->end), false);
    if (reference.kind == REFERENCE_ENTITY &&
        is_declared(scan->scanner, (Slice){start, reference.size}))
        return give_up(scan);
    *character = reference.read_as;
    scan->has_bad_references = true;
    return reference.kind == REFERENCE_UNFINISHED ? NULL : start + reference.size;
}

/* Whether the entity is certain to be allowed. If it is declared, its cost is noted. */
RARE bool accepts_entity(Scan *scan, Slice name) {
    const SubsetEntity *entity = subset_find_entity(&scan->scanner->subset, name);
    if (!entity)
        return name_starts_ascii(*name.data) && prolog_allows_any_entity(&scan->scanner->prolog);
    scan->cost += entity->text.size + REFERENCE_COST;
    return entity->is_plain;
}

/* Counts the cost of the markup at `offset`, unless that may pass the expansion limit. */
RARE bool count_cost(Scan *scan, size_t offset) {
    Subset *subset = &scan->scanner->subset;
    if (subset->expanded + scan->cost >
        expansion_allowance(scan->selector->window->document->limits, offset))
        return false;
    subset->expanded += scan->cost;
    scan->cost = 0;
    return true;
}

/* Sets `character` to a negative number for an entity that is not predefined. */
static const char *skip_reference(Scan *scan, const char *start, int32_t *character) {
    /* The commonest three are told apart with no branch, which could not be predicted. */
    bool amp = memcmp(start, "&amp", 4) == 0, lt = memcmp(start, "&lt;", 4) == 0,
         gt = memcmp(start, "&gt;", 4) == 0;
    *character = amp * '&' + lt * '<' + gt * '>';
    if (*character != 0 && start[3 + amp] == ';')
        return start + 4 + amp;
    const char *name = start + 1, *at = name + (*name == '#');
    while (name_continues_ascii(*at))
        at++;
    if (*at == ';' && at + 1 - start <= MAX_REFERENCE_SIZE) {
        *character = markup_character(slice_between(name, at));
        if (*character >= 0 || accepts_entity(scan, slice_between(name, at)))
            return at + 1;
    }
    if (scan->scanner->forgiven)
        return skip_untidy_reference(scan, start, character);
    return *at == ';' ? give_up(scan) : wait_or_give_up(scan, at);
}

static bool forgives_entities(const Scanner *scanner) {
    return scanner->forgiven && !prolog_allows_any_entity(&scanner->prolog);
}

RARE void add_entity(const Scanner *scanner, Slice name, bool in_value, Buffer *out) {
    const SubsetEntity *entity = subset_find_entity(&scanner->subset, name);
    if (entity)
        markup_decode(out, entity->text, in_value, NULL, NULL);
    else if (forgives_entities(scanner))
        untidy_add_entity(out, name);
    else
        buffer_add(out, html_entity_text(name));
}

RARE bool add_entity_to_value(void *scanner, Slice name, Buffer *out) {
    add_entity(scanner, name, true, out);
    return true;
}

/* Counts the faulty references in a text or a value that has been accepted. */
RARE void count_references(const Scanner *scanner, Slice text) {
    size_t *counts = scanner->forgiven->of;
    for (const char *at; (at = memchr(text.data, '&', text.size));) {
        text = slice_between(at, slice_end(text));
        Reference reference = untidy_reference(text, true);
        counts[FORGIVEN_AMPERSAND] += reference.kind == REFERENCE_NONE;
        counts[FORGIVEN_CONTROL] += reference.kind == REFERENCE_FORBIDDEN;
        counts[FORGIVEN_ENTITY] += reference.kind == REFERENCE_ENTITY &&
                                   forgives_entities(scanner) &&
                                   !is_declared(scanner, slice_head(text, reference.size));
        text = slice_from(text, reference.size);
    }
}

static const char *take_reference(Scan *scan, const char *start) {
    int32_t character;
    const char *end = skip_reference(scan, start, &character);
    if (end && character < 0 && !count_cost(scan, offset_of(scan, start)))
        return give_up(scan);
    if (end && scan->has_bad_references) {
        scan->has_bad_references = false;
        count_references(scan->scanner, slice_between(start, end));
    }
    if (!end || !selector_is_listening(scan->selector))
        return end;
    Buffer *decoded = &scan->scanner->decoded;
    decoded->size = 0;
    if (character < 0)
        add_entity(scan->scanner, slice_between(start + 1, end - 1), false, decoded);
    else
        text_add_character(decoded, character);
    return unless_failed(scan, selector_text(scan->selector, buffer_slice(decoded)), end);
}

/* Leaves the value as it is written, and sets `raw` if that is not what it means. */
static inline const char *skip_value(Scan *scan, const char *at, Slice *value, bool *raw) {
    char quote = *at;
    if (quote != '"' && quote != '\'')
        return wait_or_give_up(scan, at);
    const char *start = ++at;
    while (*(at = next_mark(scan, at, true)) != quote) {
        int32_t character;
        if (at == scan->end || *at == '<')
            return wait_or_give_up(scan, at);
        *raw |= *at != '"' && *at != '\'';
        if (!(at = *at == '&' ? skip_reference(scan, at, &character) : at + 1))
            return NULL;
    }
    *value = slice_between(start, at);
    if (scan->has_bad_characters)
        *raw |= has_bad_character(*value);
    return at + 1;
}

/* libxml2 leaves out declarations that break the rules of namespaces. */
RARE bool is_odd_declaration(const Scan *scan, const Attribute *attribute) {
    Slice prefix = declared_prefix(attribute->name);
    return slice_starts(prefix, SLICE("xml")) || (prefix.size && attribute->value.size == 0) ||
           slice_find(attribute->value, SLICE("&")) ||
           (scan->has_bad_characters && has_bad_character(attribute->value)) ||
           slice_is(attribute->value, "http://www.w3.org/XML/1998/namespace") ||
           slice_is(attribute->value, "http://www.w3.org/2000/xmlns/");
}

RARE bool accepts_declaration(Scan *scan, const Attribute *attribute) {
    return ++scan->namespaces <= limits_longest_list(scan->selector->window->document->limits) &&
           !is_odd_declaration(scan, attribute);
}

static inline const char *take_attribute(Scan *scan, const char *start, Tag *tag, bool *raw) {
    const char *at = skip_name(scan, start);
    if (at == start)
        return wait_or_give_up(scan, at);
    if (tag->count == scan->max_attributes)
        return give_up(scan);
    Attribute *attribute = &scan->scanner->attributes.items[tag->count];
    *attribute = (Attribute){.name = slice_between(start, at)};
    if (*at != '=' && *(at = skip_space(at)) != '=')
        return wait_or_give_up(scan, at);
    at = skip_value(scan, at[1] == '"' ? at + 1 : skip_space(at + 1), &attribute->value, raw);
    if (!at)
        return NULL;
    for (size_t i = 0; tag->count < FEW_ATTRIBUTES && i < tag->count; i++)
        if (slice_equal(tag->attributes[i].name, attribute->name))
            return give_up(scan);
    tag->count++;
    return is_declaration(attribute->name) && !accepts_declaration(scan, attribute) ? give_up(scan)
                                                                                    : at;
}

/* False if the scanner has given up at a name that repeats, or has failed. */
RARE bool check_many_names(Scan *scan, size_t count) {
    Slices *names = &scan->scanner->names;
    if (!VECTOR_RESERVE(*names, count)) {
        scan->failed = !out_of_memory(scan);
        return false;
    }
    for (size_t i = 0; i < count; i++)
        names->items[i] = scan->scanner->attributes.items[i].name;
    qsort(names->items, count, sizeof *names->items, slices_in_order);
    for (size_t i = 1; i < count; i++)
        if (slice_equal(names->items[i - 1], names->items[i])) {
            give_up(scan);
            return false;
        }
    return true;
}

/* Decodes the values, whose entities have at most `added` bytes. A value otherwise
 * grows most if it is all stray bytes. With room for that, none moves. */
RARE bool decode_values(Scan *scan, const Tag *tag, size_t added) {
    enum { MAX_GROWTH = 3 };
    Scanner *scanner = scan->scanner;
    Buffer *decoded = &scanner->decoded;
    bool is_untidy = scan->has_bad_characters || scan->has_bad_references;
    decoded->size = 0;
    if (!buffer_room(decoded, (tag->end - tag->start) * (is_untidy ? MAX_GROWTH : 1) + added))
        return out_of_memory(scan);
    for (size_t i = 0; i < tag->count; i++) {
        Slice *value = &scanner->attributes.items[i].value;
        size_t start = decoded->size;
        if (scan->has_bad_references)
            count_references(scanner, *value);
        markup_decode(decoded, is_untidy ? as_repaired(scan, *value, true) : *value, true,
                      add_entity_to_value, scanner);
        *value = buffer_part(decoded, start, decoded->size - start);
    }
    scan->has_bad_references = false;
    return !scanner->repaired.failed || out_of_memory(scan);
}

/* Adds the defaults to the attributes of `written` and decodes its values. Returns how
 * many there then are; SIZE_MAX if the scanner has given up or failed. */
RARE size_t complete_attributes(Scan *scan, const Tag *written) {
    Scanner *scanner = scan->scanner;
    Tag tag = *written;
    size_t added = scan->cost;
    /* libxml2's side counts an entity in a value once to check it, and once to expand it. */
    scan->cost *= 2;
    if ((scan->has_declared_attributes &&
         !subset_apply(&scanner->subset, &tag, scanner->attributes.items, scan->max_attributes,
                       &scan->cost)) ||
        (scan->cost && !count_cost(scan, tag.start))) {
        give_up(scan);
        return SIZE_MAX;
    }
    scan->failed = written->count && !decode_values(scan, written, added);
    return scan->failed ? SIZE_MAX : tag.count;
}

RARE TagStep *learn(Scan *scan, const Tag *tag, const char *start) {
    for (size_t i = 0; i < tag->count; i++)
        if (is_declaration(tag->attributes[i].name))
            return NULL;
    TagStep *form =
        learnt_tags_add(&scan->scanner->learnt, tag, (Slice){start, tag->end - tag->start});
    if (form)
        form->is_ignored = selector_ignores_name(scan->selector, tag->name);
    return form;
}

static inline const char *take_start_tag(Scan *scan, const char *start) {
    Scanner *scanner = scan->scanner;
    const char *at = skip_name(scan, start + 1);
    Tag tag = {slice_between(start + 1, at), scanner->attributes.items,
               .start = offset_of(scan, start)};
    bool raw = scan->has_declared_attributes;
    scan->namespaces = scanner->open.count ? VECTOR_LAST(scanner->open).namespaces : 0;
    while (*at != '>' && is_xml_space(*at) && *(at = skip_space(at)) != '>' && *at != '/')
        if (!(at = take_attribute(scan, at, &tag, &raw)))
            return NULL;
    bool empty = *at == '/';
    if (at[empty] != '>' || tag.name.size == 0)
        return wait_or_give_up(scan, at);
    at += 1 + empty;
    tag.end = offset_of(scan, at);
    if (tag.count > FEW_ATTRIBUTES && !check_many_names(scan, tag.count))
        return NULL;
    if (raw && (tag.count = complete_attributes(scan, &tag)) == SIZE_MAX)
        return NULL;
    TagStep *form =
        scan->uses_learnt_tags && !raw && scanner->open.count ? learn(scan, &tag, start) : NULL;
    if (!selector_start(scan->selector, &tag))
        return unless_failed(scan, false, at);
    if (empty)
        return unless_failed(scan, selector_end(scan->selector, tag.start, tag.end), at);
    OpenTag open = {tag.start, tag.name.size, .size = tag.end - tag.start,
                    .namespaces = scan->namespaces, .form = form};
    return unless_failed(scan, VECTOR_ADD(scanner->open, open) || out_of_memory(scan), at);
}

static inline const char *take_end_tag(Scan *scan, const char *start) {
    Scanner *scanner = scan->scanner;
    const OpenTag *open = &VECTOR_LAST(scanner->open);
    bool saved = scanner->open.count == scanner->saved_count;
    const char *tag =
        saved ? scanner->saved.data + open->start : scan->begin + (open->start - scan->base);
    if ((size_t)(scan->end - start) <= open->name_size + 2)
        return NULL;
    if (!slice_equal((Slice){start + 2, open->name_size}, (Slice){tag + 1, open->name_size}))
        return give_up(scan);
    const char *at = start + 2 + open->name_size;
    if (*at != '>' && *(at = skip_space(at)) != '>')
        return wait_or_give_up(scan, at);
    at++;
    if (saved) {
        scanner->saved.size = open->start;
        scanner->least_open = smaller(scanner->least_open, --scanner->saved_count);
    }
    scanner->open.count--;
    return unless_failed(
        scan, selector_end(scan->selector, offset_of(scan, start), offset_of(scan, at)), at);
}

static inline bool ends_cdata(const char *at) {
    return memcmp(at, "]]>", strlen("]]>")) == 0;
}

static const char *take_cdata(Scan *scan, const char *content) {
    const char *at = next_mark(scan, content, false);
    while (at != scan->end && !ends_cdata(at))
        at = next_mark(scan, at + 1, false);
    return at == scan->end ? NULL
                           : unless_failed(scan, give_text(scan, content, at), at + strlen("]]>"));
}

static const char *give_comment_or_pi(Scan *scan, Slice target, Slice text, const char *end) {
    return unless_failed(scan,
                         !selector_is_listening(scan->selector) ||
                             selector_comment_or_pi(scan->selector, target, as_lines(scan, text)),
                         end);
}

RARE const char *take_comment(Scan *scan, const char *content) {
    if (scanner_is_past_lenient_root(scan->scanner, scan->selector))
        return NULL;
    const char *at = slice_find(slice_between(content, scan->end), SLICE("--"));
    if (!at || at[2] != '>')
        return at ? wait_or_give_up(scan, at) : NULL;
    return give_comment_or_pi(scan, SLICE(""), slice_between(content, at), at + 3);
}

RARE const char *take_prolog(Scan *scan, const char *start, bool (*take)(Prolog *, Slice)) {
    Slice rest = slice_head(slice_between(start, scan->end), MAX_PROLOG_SIZE);
    const char *at = memchr(rest.data, '>', rest.size);
    if (!at)
        return wait_or_give_up(scan, slice_end(rest));
    return take(&scan->scanner->prolog, slice_between(start, at + 1)) ? at + 1 : give_up(scan);
}

RARE const char *take_instruction(Scan *scan, const char *start) {
    if (scanner_is_past_lenient_root(scan->scanner, scan->selector))
        return NULL;
    Slice target = slice_between(start + 2, skip_name(scan, start + 2));
    const char *at = skip_space(slice_end(target));
    if (target.size == 0 || at >= scan->end ||
        (at == slice_end(target) && (at[0] != '?' || at[1] != '>')))
        return wait_or_give_up(scan, at);
    if (slice_equal_caseless(target, SLICE("xml")))
        return offset_of(scan, start) == scan->scanner->first
                   ? take_prolog(scan, start, prolog_take_declaration)
                   : give_up(scan);
    const char *end = slice_find(slice_between(at, scan->end), SLICE("?>"));
    return end ? give_comment_or_pi(scan, target, slice_between(at, end), end + 2) : NULL;
}

static inline const char *take_markup(Scan *scan, const char *at) {
    bool inside = scan->selector->depth > 0, before = scan->selector->serial == 0;
    if (at[1] == '/')
        return inside ? take_end_tag(scan, at) : give_up(scan);
    if (at[1] == '?')
        return take_instruction(scan, at);
    if (at[1] != '!')
        return inside || before ? take_start_tag(scan, at) : wait_or_give_up(scan, at);
    if (inside && memcmp(at, "<![CDATA[", strlen("<![CDATA[")) == 0)
        return take_cdata(scan, at + strlen("<![CDATA["));
    if (memcmp(at, "<!--", strlen("<!--")) == 0)
        return take_comment(scan, at + strlen("<!--"));
    return before && at[2] == 'D' ? take_prolog(scan, at, prolog_take_doctype)
                                  : wait_or_give_up(scan, at);
}

/* Takes text, or white space outside the root, and returns where that stops. */
static inline const char *take_text(Scan *scan, const char *start) {
    if (*start == '<')
        return start;
    if (scan->selector->depth == 0)
        return skip_space(start);
    const char *stop = next_mark(scan, start, false);
    for (; *stop == ']'; stop = next_mark(scan, stop + 1, false))
        if (ends_cdata(stop))
            return give_up(scan);
    if (stop == scan->end)
        stop = markup_text_cut(start, stop);
    return unless_failed(scan, give_text(scan, start, stop), stop);
}

/* ---- Tags of a learnt form ---- */

/* Follows a form from its first `step`, which is at `*at`, and fills in the attributes' values.
 * Returns the last step, with `*at` past the tag; NULL if the tag has no learnt form. */
static inline TagStep *follow_form(const Scan *scan, const TagStep *step, const char **at,
                                   size_t *count) {
    Attribute *attribute = scan->scanner->attributes.items;
    const char *next = *at + step->literal.size;
    while (!step->attribute_names) {
        if (step->quote) {
            const char *value = next;
            char other_quote = (char)(step->quote ^ '"' ^ '\'');
            while (*(next = next_mark(scan, next, true)) == other_quote)
                next++;
            attribute++->value = slice_between(value, next);
        }
        for (step = step->next; step && !literal_is_at(&step->literal, next);)
            step = step->other;
        if (!step)
            return NULL;
        next += step->literal.size;
    }
    *at = next;
    *count = (size_t)(attribute - scan->scanner->attributes.items);
    return (TagStep *)step;
}

__attribute__((noinline, flatten)) static bool select_learnt(Selector *selector,
                                                             const TagStep *form,
                                                             Attribute *attributes, size_t count,
                                                             size_t start, size_t end) {
    for (size_t i = 0; i < count; i++) {
        attributes[i].name = form->attribute_names[i];
        attributes[i].is_id = false;
    }
    return selector_start(selector, &(Tag){form->name, attributes, count, start, .end = end});
}

/* NULL if the tag is left to take_markup, or the scan has failed. */
static inline const char *take_learnt_start_tag(Scan *scan, const char *start) {
    Scanner *scanner = scan->scanner;
    const TagStep *first = *scan->expected;
    if (!literal_is_at(&first->literal, start)) {
        Slice name = slice_between(start + 1, skip_name(scan, start + 1));
        if (name.size == 0 || !(first = learnt_tags_find(&scanner->learnt, start, name)))
            return NULL;
        *scan->expected = first;
    }
    const char *at = start;
    size_t count, offset = offset_of(scan, start);
    TagStep *form = follow_form(scan, first, &at, &count);
    if (!form || scanner->open.count == scanner->open.capacity)
        return NULL;
    size_t end = offset_of(scan, at);
    if (!(form->is_ignored && selector_start_ignored(scan->selector)) &&
        !select_learnt(scan->selector, form, scanner->attributes.items, count, offset, end))
        return unless_failed(scan, false, at);
    scan->expected = form->is_empty ? &form->after : &form->inside;
    if (form->is_empty)
        return unless_failed(scan, selector_end(scan->selector, offset, end), at);
    OpenTag *open = &scanner->open.items[scanner->open.count++];
    open->start = offset;
    open->name_size = form->name.size;
    open->size = end - offset;
    open->namespaces = open[-1].namespaces;
    open->form = form;
    return at;
}

/* Likewise. The end tag of a saved tag is left to take_markup, as is the root's, which has no form.
 */
static inline const char *take_learnt_end_tag(Scan *scan, const char *start) {
    Scanner *scanner = scan->scanner;
    TagStep *form = VECTOR_LAST(scanner->open).form;
    if (!form || scanner->open.count == scanner->saved_count ||
        !literal_is_at(&form->end_tag, start))
        return NULL;
    scanner->open.count--;
    scan->expected = &form->after;
    size_t offset = offset_of(scan, start), size = form->end_tag.size;
    return unless_failed(scan, selector_end(scan->selector, offset, offset + size), start + size);
}

/* Inside the root, takes text that needs no care and the tags of learnt forms after it. Returns the
 * end of what was accepted. */
__attribute__((flatten, noinline)) static const char *take_learnt(Scan *shared, const char *at) {
    /* No store can change this copy, so its members stay in registers. */
    Scan scan = *shared;
    for (const char *stop; *(stop = next_mark(&scan, at, false)) == '<' && stop[1] != '!';) {
        if (selector_is_listening(scan.selector) && !give_text(shared, at, stop))
            return unless_failed(shared, false, at);
        at = stop[1] == '/' ? take_learnt_end_tag(&scan, stop) : take_learnt_start_tag(&scan, stop);
        if (!at) {
            at = stop;
            break;
        }
    }
    shared->expected = scan.expected;
    shared->failed = scan.failed;
    return at;
}

/* Takes text and markup in turn, and returns the end of what was accepted. */
__attribute__((flatten, noinline)) static const char *take_all(Scan *scan) {
    for (const char *at = scan->begin;;) {
        const char *learnt =
            scan->uses_learnt_tags && scan->scanner->open.count ? take_learnt(scan, at) : at;
        if (scan->failed)
            return at;
        at = learnt;
        const char *stop = take_text(scan, at);
        if (!stop)
            return at;
        if (*stop == '<')
            at = take_markup(scan, stop);
        else if (*stop == '&' && scan->selector->depth)
            at = take_reference(scan, stop);
        else
            at = wait_or_give_up(scan, stop);
        if (!at)
            return stop;
    }
}

static void save_open_tags(Scanner *scanner, Window *window) {
    for (; scanner->saved_count < scanner->open.count; scanner->saved_count++) {
        OpenTag *open = &scanner->open.items[scanner->saved_count];
        Slice tag = window_between(window, open->start, open->start + open->size);
        Slice rest = slice_from(tag, 1 + open->name_size);
        open->line = window_line(window, open->start);
        open->start = scanner->saved.size;
        buffer_add(&scanner->saved, slice_between(tag.data, rest.data));
        for (RawAttribute attribute; markup_next_attribute(&rest, &attribute);)
            if (is_declaration(attribute.name))
                buffer_add(&scanner->saved, slice_between(attribute.name.data - 1, rest.data));
        buffer_add_byte(&scanner->saved, '>');
        open->size = scanner->saved.size - open->start;
    }
}

static bool scan_text(Scanner *scanner, Selector *selector, Slice text) {
    Window *window = selector->window;
    if (!VECTOR_RESERVE(scanner->marks, text.size / BLOCK + 1) ||
        !VECTOR_RESERVE(scanner->attributes, MAX_ATTRIBUTES))
        return FAIL_MEMORY(window->document->error);
    bool valid = marks_make(window->document->marker, text, scanner->marks.items);
    if (!valid && !scanner->forgiven) {
        size_t good = untidy_find(text);
        bool ok =
            good == 0 || good == text.size || scan_text(scanner, selector, slice_head(text, good));
        scanner->gave_up = true;
        return ok;
    }
    const Limits *limits = window->document->limits;
    const TagStep *expected = &no_tag_step;
    Scan scan = {.expected = &expected,
                 .uses_learnt_tags = valid && scanner->subset.attributes.count == 0,
                 .scanner = scanner,
                 .selector = selector,
                 .begin = text.data,
                 .end = slice_end(text),
                 .marks = scanner->marks.items,
                 .base = scanner->at,
                 .max_attributes = smaller(MAX_ATTRIBUTES, limits->of[LIMIT_ATTRIBUTES]),
                 .has_declared_attributes = scanner->subset.attributes.count > 0,
                 .has_bad_characters = !valid};
    window->has_stray_bytes |= !valid;
    const char *accepted = take_all(&scan);
    scan.failed = scan.failed || !selector_catch_up(selector);
    scanner->at = offset_of(&scan, accepted);
    if (!valid)
        untidy_count(slice_between(text.data, accepted), window->document->marker,
                     scanner->forgiven);
    save_open_tags(scanner, window);
    if (scan.failed)
        return false;
    return !(scanner->saved.failed || scanner->decoded.failed || scanner->repaired.failed) ||
           out_of_memory(&scan);
}

bool scanner_read(Scanner *scanner, Selector *selector, ScanExtent extent) {
    enum { SHORT = 1024 };
    const Window *window = selector->window;
    size_t end = window_end(window);
    if (extent == SCAN_SOME && end < scanner->retry_at)
        return true;
    if (scanner->at == 0 && slice_starts(buffer_slice(&window->bytes), BYTE_ORDER_MARK))
        scanner->at = scanner->first = BYTE_ORDER_MARK.size;
    Slice text = text_whole_characters(window_between(window, scanner->at, end));
    if (text.size && !scan_text(scanner, selector, text))
        return false;
    /* Trying long markup again only when it has doubled keeps the time linear. */
    size_t left = end - scanner->at;
    scanner->retry_at = left > SHORT ? end + left : 0;
    if (extent == SCAN_LAST)
        scanner->gave_up |= left || selector->root_end_tag == SIZE_MAX;
    return true;
}

bool scanner_is_at_doctype(const Scanner *scanner, const Selector *selector) {
    const Window *window = selector->window;
    return scanner->gave_up && selector->serial == 0 && !scanner->prolog.has_doctype &&
           slice_starts(window_between(window, scanner->at, window_end(window)),
                        SLICE("<!DOCTYPE"));
}

void scanner_resume(Scanner *scanner, size_t offset, bool has_unread_part) {
    scanner->at = offset;
    scanner->retry_at = 0;
    scanner->gave_up = false;
    scanner->prolog.has_doctype = true;
    scanner->prolog.has_external_subset = has_unread_part;
}

void scanner_reset(Scanner *scanner) {
    scanner->at = scanner->first = scanner->retry_at = 0;
    scanner->open.count = scanner->saved_count = 0;
    scanner->gave_up = false;
    scanner->forgiven = NULL;
    scanner->prolog = (Prolog){0};
    subset_free(&scanner->subset);
    buffer_clear(&scanner->saved);
    buffer_clear(&scanner->decoded);
    buffer_clear(&scanner->repaired);
}

void scanner_free(Scanner *scanner) {
    subset_free(&scanner->subset);
    learnt_tags_free(&scanner->learnt);
    free(scanner->open.items);
    free(scanner->marks.items);
    free(scanner->attributes.items);
    free(scanner->names.items);
    buffer_free(&scanner->saved);
    buffer_free(&scanner->decoded);
    buffer_free(&scanner->repaired);
}
