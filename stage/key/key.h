/* Builds keys: turns the texts of a key's parts into the bytes that are compared. Table rows and
 * documents go through the same code, so that equal values give equal bytes. */
#pragma once

#include "base/limits.h"
#include "base/text.h"
#include "key/date_pattern.h"
#include "key/link.h"
#include "key/number.h"
#include "key/pattern.h"
#include "key/sort_key.h"
#include "key/trim_cache.h"
#include "source/source.h"

/* Stands between the parts of a composite key. No document can hold it. */
#define KEY_SEPARATOR '\x02'

/* Under matchEmpty, the whole of a part that is empty. No other part has this byte. */
#define KEY_EMPTY_PART (UNKNOWN_TEXT[0])

/* Where the texts come from. Each side has its own pattern, format and locale settings. */
typedef enum { SIDE_TABLE, SIDE_DOCUMENT } Side;

/* A range of bytes in a text. */
typedef struct {
    size_t start, end;
} TextRange;

typedef VECTOR(TextRange) TextRanges;

/* Nested targets share their text, so what is made of a longer text than this is remembered, and
 * reading it counts against the expansion limit. */
enum { LONG_TEXT_SIZE = 4096 };

/* A long text, known by its address. That stays valid until key_builder_clear. */
typedef struct {
    Slice text;
    LinkContext context;
} LongText;

typedef enum {
    PART_MADE,
    PART_EMPTY,
    PART_UNPARSED,
    PART_UNKNOWN,  /* the text holds an entity whose text is unknown */
    PART_AMBIGUOUS /* the text is one number in XML's form, and another in the table's locale */
} PartResult;

/* One part of a key, with the ICU objects that its settings need. */
typedef struct {
    const KeySpec *spec;
    URegularExpression *pattern;
    UNumberFormat *number;
    bool takes_xml_numbers; /* XML Schema's form is accepted as well as the locale's */
    ColumnTyping typing;    /* of the table's column; the caller sets it */
    DatePattern date;
    UCollator *collator;
    bool has_java_order;
    bool locates_matches; /* fill `ranges`; the caller sets this, given a pattern and one node */

    bool resolves; /* texts may be URLs, which are relative to where they stand */

    Slices nodes;               /* the input: the text of each node, or of the one cell */
    LinkContexts node_contexts; /* more input, with `resolves`: one for each of `nodes`, or none */
    LinkContexts text_contexts; /* with `resolves`: one for each of `texts` */
    Slices texts;      /* the nodes that are not empty, or what `pattern` picked from them */
    TextRanges ranges; /* with `locates_matches`: where each of `texts` stands in the node */
    bool is_blank;     /* none of `nodes` has any text; there may be none */
    size_t chosen;     /* which of `texts` goes into the key being made */

    TrimCache trim_cache; /* for the caller */
    LongText picked_from; /* the one node of which `texts` were picked, if that is long */
    LongText made_from;   /* the latest long text that went into a key */
    PartResult made_result;
    Buffer made; /* what `made_from` added to its key */
} KeyPart;

/* Only one thread may use a KeyBuilder at a time, because it holds ICU objects. */
typedef struct {
    const LookupSpec *lookup;
    Side side;
    bool single; /* one part, with no pattern */
    bool plain;  /* also a text that is trimmed and not folded */
    VECTOR(KeyPart) parts;
    size_t count;         /* how many `parts` go into a key; a table's ranges do not */
    size_t longest;       /* nothing past this many bytes of a key can match */
    bool format_1;        /* keys are spelt as in a compiled table of format 1 */
    bool locates_matches; /* the caller sets this if it sets that of any part */
    bool keeps_parts;     /* the caller sets this to have key_builder_parts work */

    const Limits *limits; /* NULL unless the caller sets it, for a document */
    size_t offset;        /* how far into that document the targets reach; the caller sets it */
    size_t long_read, longest_read; /* the sum and the greatest of the long texts read in it */
    bool remembers;                 /* some part has a LongText */

    /* The keys made since key_builder_clear. A key that can match nothing is empty. */
    Slices keys;
    Slices shown;       /* each key as written, for messages, with | between its parts */
    Slices shown_parts; /* with `keeps_parts`: all the parts of each composite key, as written */
    TextRanges ranges;  /* with `locates_matches`: the text that each key covers, or empty */
    const KeyPart *unreadable_part; /* of the first key that is unreadable; or NULL */
    Slice unreadable_text;
    bool awaits_end;     /* key_builder_make_bound has made a start, and not yet its end */
    Slice range_start;   /* the bound that was made for that start */
    Slice range_first;   /* the first value that the start's text stands for */
    Arena made;          /* holds the bytes of keys and bounds */
    Buffer scratch;      /* the key being made */
    Buffer units, typed; /* UTF-16 for ICU; a value before it becomes a key */
} KeyBuilder;

/* The `data` of an empty key is `unreadable_key` if a part does not parse as its type, and
 * `unknown_key` if a part holds an entity whose text is unknown. */
extern const char unreadable_key[], unknown_key[];

/* Call key_builder_close even if this fails. */
bool key_builder_open(KeyBuilder *builder, const LookupSpec *lookup, Side side, Error *error);
void key_builder_close(KeyBuilder *builder);

static inline void key_builder_clear(KeyBuilder *builder) {
    for (size_t i = 0; builder->remembers && i < builder->parts.count; i++)
        builder->parts.items[i].picked_from = builder->parts.items[i].made_from = (LongText){0};
    builder->remembers = false;
    builder->keys.count = builder->shown.count = builder->ranges.count = 0;
    builder->shown_parts.count = 0;
    builder->unreadable_part = NULL;
    builder->units.failed = builder->awaits_end = false;
    if (builder->made.blocks)
        arena_empty(&builder->made);
}

/* The memory that the keys made since key_builder_clear take. */
static inline size_t key_builder_size(const KeyBuilder *builder) {
    return builder->made.used + builder->keys.count * 2 * sizeof(Slice);
}

/* Adds a key for each combination of the parts' `nodes`, which the caller has filled. */
bool key_builder_add_nodes(KeyBuilder *builder, Error *error);

/* Each part of the key at `index`, as the document spells it. */
static inline const Slice *key_builder_parts(const KeyBuilder *builder, size_t index) {
    size_t count = builder->parts.count;
    return count == 1 ? &builder->shown.items[index] : &builder->shown_parts.items[index * count];
}

/* Fills `error`, without a place, with the reason why `unreadable_part` did not parse. */
void key_builder_explain_unreadable(const KeyBuilder *builder, Error *error);

/* key_builder_add without its shortcuts. */
__attribute__((noinline)) bool key_builder_add_any(KeyBuilder *builder, const Slice *texts,
                                                   Error *error);

/* key_builder_add for a `single` builder. */
__attribute__((noinline)) bool key_builder_add_single(KeyBuilder *builder, Slice text,
                                                      Error *error);

/* The longest text for which key_builder_add has shortcuts. */
enum { SHORT_KEY_SIZE = 128 };

static inline size_t key_trimmed_size(Slice text) {
    bool ascii_ends = (signed char)text.data[0] > ' ' && (signed char)slice_end(text)[-1] > ' ';
    return ascii_ends ? text.size : text_trim_invisible(text).size;
}

/* Whether `text` is its own key: short, trimmed, free of control characters (and so of unknown
 * text), and surely in NFC, which changes nothing below U+0300. */
static inline bool key_is_ready(Slice text) {
    if (text.size == 0 || text.size > SHORT_KEY_SIZE || key_trimmed_size(text) != text.size)
        return false;
    size_t at = 0;
    /* Printable ASCII goes eight bytes at a time: only a byte below the space borrows. */
    for (uint64_t eight; text.size - at >= sizeof eight; at += sizeof eight) {
        memcpy(&eight, text.data + at, sizeof eight);
        if ((eight | (eight - 0x2020202020202020)) & 0x8080808080808080)
            break;
    }
    while (at < text.size && (unsigned char)(text.data[at] - ' ') < 0xCC - ' ')
        at++;
    return at == text.size;
}

/* Adds the key for `texts`, which has one text for each part; a pattern may give several keys. Keys
 * may point into `texts`. Fails if a table's text does not parse as its type, or a document's
 * number reads two ways. The caller adds the place to an error. */
static inline bool key_builder_add(KeyBuilder *builder, const Slice *texts, Error *error) {
    if (!builder->plain || !key_is_ready(texts[0]))
        return builder->single ? key_builder_add_single(builder, texts[0], error)
                               : key_builder_add_any(builder, texts, error);
    if (!VECTOR_ADD(builder->keys, texts[0]))
        return FAIL_MEMORY(error);
    if (builder->side == SIDE_DOCUMENT && !VECTOR_ADD(builder->shown, texts[0]))
        return FAIL_MEMORY(error);
    return true;
}

/* The lookup's rangeKey number `range`, from 0. */
static inline const KeySpec *range_key_at(const LookupSpec *lookup, size_t range) {
    return &lookup->keys.items[lookup_exact_count(lookup) + range];
}

/* How many of the lookup's rangeKeys have no `end`. */
static inline size_t count_endless_ranges(const LookupSpec *lookup) {
    size_t count = 0;
    for (size_t range = 0; range < lookup->range_count; range++)
        count += !range_key_at(lookup, range)->end.text;
    return count;
}

/* Makes the start of a row's range and, at the next call, its end. `*bound` is empty if it is
 * unlimited, and is valid until key_builder_clear. The caller adds the place to an error. */
bool key_builder_make_bound(KeyBuilder *builder, size_t range, Slice text, Slice *bound,
                            Error *error);

/* ---- The steps of making a key ---- */

/* Whether `text` has an entity whose text is unknown, or could be taken for several parts. */
static inline bool text_is_unmatchable(Slice text) {
    return memchr(text.data, UNKNOWN_TEXT[0], text.size) ||
           memchr(text.data, KEY_SEPARATOR, text.size);
}

/* `bare` is `text` trimmed. If it is a rule and a backslash escapes the space after it, adds that.
 */
Slice key_part_keep_escaped(const KeyBuilder *builder, const KeyPart *part, Slice text, Slice bare);

static inline Slice key_part_trim(const KeyBuilder *builder, const KeyPart *part, Slice text) {
    if (!part->spec->trim.value)
        return text;
    Slice bare = builder->format_1 ? text_trim(text) : text_trim_invisible(text);
    return slice_end(bare) == slice_end(text) ? bare
                                              : key_part_keep_escaped(builder, part, text, bare);
}

/* Copies `builder->scratch` to the arena and points `*text` at the copy. False if out of memory. */
static inline bool key_builder_copy_scratch(KeyBuilder *builder, Slice *text) {
    *text =
        (Slice){arena_copy(&builder->made, buffer_slice(&builder->scratch)), builder->scratch.size};
    return text->data && !builder->scratch.failed;
}

static inline void key_builder_note_read(KeyBuilder *builder, size_t size) {
    if (size <= LONG_TEXT_SIZE)
        return;
    builder->long_read += size;
    builder->longest_read = larger(builder->longest_read, size);
}

static inline bool long_text_equal(LongText a, LongText b) {
    return a.text.data == b.text.data && a.text.size == b.text.size &&
           a.context.base == b.context.base && a.context.links == b.context.links &&
           a.context.is_attribute == b.context.is_attribute;
}

/* As much of `text` as can decide a match: nothing if it is too long for any row, and only its
 * start under match prefix. This spares the work on a target that holds a whole page. */
Slice key_part_deciding_text(const KeyBuilder *builder, const KeyPart *part, Slice text);

/* Fills the part's `texts`, `text_contexts`, `ranges` and `is_blank` from its `nodes`. */
bool key_part_pick_texts(KeyBuilder *builder, KeyPart *part, Error *error);
