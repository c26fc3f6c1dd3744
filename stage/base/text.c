#include "base/text.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

/* ICU's macros mix signed and unsigned types. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"

int32_t text_next(Slice text, size_t *at) {
    const uint8_t *bytes = (const uint8_t *)text.data + *at;
    int32_t used = 0, size = (int32_t)smaller(text.size - *at, U8_MAX_LENGTH), character;
    U8_NEXT(bytes, used, size, character);
    *at += (size_t)used;
    return character;
}

static size_t put_character(char *bytes, int32_t character) {
    size_t size = 0;
    U8_APPEND_UNSAFE(bytes, size, character);
    return size;
}

void text_add_character(Buffer *out, int32_t character) {
    char bytes[U8_MAX_LENGTH];
    buffer_add(out, (Slice){bytes, put_character(bytes, character)});
}

static UChar32 next_in_utf16(const UChar *text, int32_t *at, int32_t size) {
    UChar32 character;
    U16_NEXT(text, *at, size, character);
    return character;
}

#pragma GCC diagnostic pop

Slice text_whole_characters(Slice text) {
    for (size_t back = 1; back < U8_MAX_LENGTH && back <= text.size; back++) {
        unsigned char byte = (unsigned char)text.data[text.size - back];
        if (!U8_IS_TRAIL(byte))
            return slice_head(
                text, text.size - (U8_COUNT_TRAIL_BYTES_UNSAFE(byte) >= (int)back ? back : 0));
    }
    return text;
}

bool text_is_ascii(Slice text) {
    unsigned char seen = 0;
    for (size_t i = 0; i < text.size; i++)
        seen |= (unsigned char)text.data[i];
    return seen < 0x80;
}

bool text_is_utf8(Slice text) {
    for (size_t at = 0; (at += text_ascii_size(slice_from(text, at))) < text.size;)
        while (at < text.size && (signed char)text.data[at] < 0)
            if (text_next(text, &at) < 0)
                return false;
    return true;
}

size_t text_find_non_xml(Slice text) {
    for (size_t at = 0; at < text.size;) {
        if ((signed char)text.data[at] >= ' ' || is_xml_space(text.data[at])) {
            at++;
            continue;
        }
        size_t start = at;
        int32_t character = text_next(text, &at);
        if (character < ' ' || character == 0xFFFE || character == 0xFFFF)
            return start;
    }
    return text.size;
}

void text_add_presentable(Buffer *out, Slice text) {
    while (text.size) {
        size_t at = text_find_non_xml(text);
        buffer_add(out, slice_head(text, at));
        if (at < text.size) {
            text_next(text, &at);
            text_add_character(out, 0xFFFD);
        }
        text = slice_from(text, at);
    }
}

const char *text_find_lone_cr(Slice text) {
    for (const char *at; (at = memchr(text.data, '\r', text.size));) {
        text = slice_between(at + 1, slice_end(text));
        if (text.size == 0 || *text.data != '\n')
            return at;
    }
    return NULL;
}

void text_replace_lone_crs(Buffer *text) {
    Slice rest = buffer_slice(text);
    for (const char *at; (at = text_find_lone_cr(rest));) {
        text->data[at - text->data] = '\n';
        rest = slice_between(at + 1, slice_end(rest));
    }
}

/* False for most scripts' letters, which spares asking ICU. */
static bool may_be_blank(int32_t character) {
    if (character < 0x1680)
        return character <= ' ' || (character >= 0x85 && character <= 0xAD) || character == 0x61C;
    return character <= 0x3000 || character >= 0xFEFF;
}

static bool is_space(int32_t character) {
    /* A byte order mark is left in the middle of files that were joined with cat. */
    return character == 0xFEFF || (character > 0 && u_isUWhiteSpace(character));
}

bool character_is_invisible(int32_t character) {
    /* Tag characters tell the flags of regions apart, and Arabic number signs are visible. */
    return character > 0 && character < 0xE0000 && u_charType(character) == U_FORMAT_CHAR &&
           u_hasBinaryProperty(character, UCHAR_DEFAULT_IGNORABLE_CODE_POINT);
}

static bool is_space_or_invisible(int32_t character) {
    return is_space(character) || character_is_invisible(character);
}

__attribute__((flatten)) static inline Slice trim_where(Slice text, bool (*is_trimmed)(int32_t)) {
    for (size_t next = 0; text.size; next = 0) {
        int32_t character = text_next(text, &next);
        if (!may_be_blank(character) || !is_trimmed(character))
            break;
        text = slice_from(text, next);
    }
    while (text.size) {
        size_t last = text.size - 1;
        while (last && U8_IS_TRAIL(text.data[last]))
            last--;
        size_t end = last;
        int32_t character = text_next(text, &end);
        if (!may_be_blank(character) || !is_trimmed(character) || end != text.size)
            break;
        text.size = last;
    }
    return text;
}

Slice text_trim_unicode(Slice text) {
    while (text.size && is_xml_space(text.data[0]))
        text = slice_from(text, 1);
    while (text.size && is_xml_space(slice_end(text)[-1]))
        text.size--;
    return trim_where(text, is_space);
}

Slice text_trim_invisible(Slice text) {
    text = text_trim(text);
    if (text.size == 0 || ((signed char)text.data[0] > 0 && (signed char)slice_end(text)[-1] > 0))
        return text;
    return trim_where(text, is_space_or_invisible);
}

bool text_add_utf16(Buffer *out, const uint16_t *units, size_t count) {
    if (count > INT32_MAX / 3)
        out->failed = true;
    char *room = out->failed || count == 0 ? NULL : buffer_room(out, count * 3);
    if (!room)
        return true;
    UErrorCode status = U_ZERO_ERROR;
    int32_t size = 0;
    u_strToUTF8(room, (int32_t)count * 3, &size, units, (int32_t)count, &status);
    if (U_SUCCESS(status))
        out->size += (size_t)size;
    return U_SUCCESS(status);
}

int32_t text_to_utf16(Buffer *units, Slice text) {
    units->size = 0;
    units->failed |= text.size >= INT32_MAX;
    UChar *room = units->failed ? NULL : (void *)buffer_room(units, (text.size + 1) * sizeof *room);
    UErrorCode status = U_ZERO_ERROR;
    int32_t count = 0;
    if (room)
        u_strFromUTF8WithSub(room, (int32_t)text.size + 1, &count, text.data, (int32_t)text.size,
                             0xFFFD, NULL, &status);
    return count;
}

/* Unicode's stream-safe text has no more combining marks in a row. */
enum { MAX_SHORT_RUN = 30 };

/* UTF-16 text on its way through ICU, which needs a second array for each step. */
typedef struct {
    UChar *text, *spare;
    int32_t size, capacity;
    UErrorCode status;
} Utf16Text;

static void accept_spare(Utf16Text *units, int32_t size) {
    UChar *old = units->text;
    units->text = units->spare;
    units->spare = old;
    units->size = U_SUCCESS(units->status) ? size : 0;
}

/* The end of the run of combining marks that starts at `at`. */
static int32_t skip_marks(const Utf16Text *units, const UNormalizer2 *nfd, int32_t at) {
    enum { FIRST_MARK = 0x300 };
    for (int32_t next = at; at < units->size && units->text[at] >= FIRST_MARK; at = next)
        if (unorm2_hasBoundaryBefore(nfd, next_in_utf16(units->text, &next, units->size)))
            break;
    return at;
}

/* Moves `places[N]` on by the units of the decomposed `marks` that have the combining class N.
 * Unless `out` is NULL, the units are first put there. */
static void place_marks(const UChar *marks, int32_t size, const UNormalizer2 *nfd, int32_t *places,
                        UChar *out) {
    for (int32_t at = 0, start = 0; at < size; start = at) {
        UChar decomposed[8];
        UErrorCode status = U_ZERO_ERROR;
        int32_t count = unorm2_getDecomposition(nfd, next_in_utf16(marks, &at, size), decomposed,
                                                COUNT_OF(decomposed), &status);
        const UChar *parts = count < 0 ? marks + start : decomposed;
        count = count < 0 ? at - start : count;
        for (int32_t from = 0, to = 0; to < count; from = to) {
            int32_t *place =
                &places[unorm2_getCombiningClass(nfd, next_in_utf16(parts, &to, count))];
            if (out)
                u_memcpy(out + *place, parts + from, to - from);
            *place += to - from;
        }
    }
}

/* Writes `marks` to `out` in NFD, by a counting sort, and returns their size there. */
static int32_t sort_marks(const UChar *marks, int32_t size, const UNormalizer2 *nfd, UChar *out) {
    int32_t places[1 + UINT8_MAX + 1] = {0};
    place_marks(marks, size, nfd, places + 1, NULL);
    for (size_t i = 1; i < COUNT_OF(places); i++)
        places[i] += places[i - 1];
    place_marks(marks, size, nfd, places, out);
    return places[UINT8_MAX];
}

/* ICU orders combining marks by insertion, in quadratic time, so long runs are ordered first. */
static void order_long_runs(Utf16Text *units) {
    const UNormalizer2 *nfd = unorm2_getNFDInstance(&units->status);
    int32_t copied = 0, size = 0;
    for (int32_t at = 0; U_SUCCESS(units->status) && units->size - at > MAX_SHORT_RUN;) {
        int32_t end = skip_marks(units, nfd, at);
        if (end - at > MAX_SHORT_RUN) {
            u_memcpy(units->spare + size, units->text + copied, at - copied);
            size += at - copied;
            size += sort_marks(units->text + at, end - at, nfd, units->spare + size);
            copied = end;
        }
        at = end;
        if (at < units->size)
            next_in_utf16(units->text, &at, units->size);
    }
    if (copied == 0)
        return;
    u_memcpy(units->spare + size, units->text + copied, units->size - copied);
    accept_spare(units, size + units->size - copied);
}

static void normalise(Utf16Text *units, const UNormalizer2 *form) {
    if (units->size > MAX_SHORT_RUN)
        order_long_runs(units);
    accept_spare(units, unorm2_normalize(form, units->text, units->size, units->spare,
                                         units->capacity, &units->status));
}

int32_t text_to_stream_safe_utf16(Buffer *units, Slice text) {
    Buffer safe = {0};
    size_t copied = 0;
    for (size_t at = 0, start = 0, run = 0; text.size > MAX_SHORT_RUN && at < text.size;
         start = at) {
        int32_t character = text_next(text, &at);
        run = character > 0 && u_getCombiningClass(character) ? run + 1 : 0;
        if (run <= MAX_SHORT_RUN)
            continue;
        buffer_add(&safe, (Slice){text.data + copied, start - copied});
        text_add_character(&safe, 0x34F);
        copied = start;
        run = 1;
    }
    if (copied)
        buffer_add(&safe, slice_from(text, copied));
    units->failed |= safe.failed;
    int32_t count = text_to_utf16(units, copied ? buffer_slice(&safe) : text);
    buffer_free(&safe);
    return count;
}

static bool is_diacritic(UChar unit, unsigned form) {
    /* A voicing mark makes another syllable of a kana, and so another word. */
    if (unit == 0x3099 || unit == 0x309A)
        return form & FORM_NO_KANA_MARKS;
    /* Not every mark: in Indic scripts many are vowels. */
    return u_charType(unit) == U_NON_SPACING_MARK && u_hasBinaryProperty(unit, UCHAR_DIACRITIC);
}

static void drop_marks(Utf16Text *units, unsigned form) {
    int32_t kept = 0;
    for (int32_t i = 0; i < units->size; i++)
        if (!is_diacritic(units->text[i], form))
            units->text[kept++] = units->text[i];
    units->size = kept;
}

static void transform(Utf16Text *units, unsigned form) {
    /* Unicode defines caseless matching on decomposed text. */
    if (form != FORM_NFC)
        normalise(units, unorm2_getNFDInstance(&units->status));
    if (form & FORM_FOLD_CASE)
        accept_spare(units, u_strFoldCase(units->spare, units->capacity, units->text, units->size,
                                          U_FOLD_CASE_DEFAULT, &units->status));
    if (form & FORM_NO_MARKS)
        drop_marks(units, form);
    normalise(units, unorm2_getNFCInstance(&units->status));
}

static void add_transformed(Buffer *out, Slice text, unsigned form) {
    /* No step makes more than two UTF-16 units of a UTF-8 byte. */
    size_t capacity = text.size * 2 + 1;
    UChar small[512];
    UChar *memory = small;
    if (capacity * 2 > COUNT_OF(small))
        memory = capacity < INT32_MAX ? malloc(capacity * 2 * sizeof *memory) : NULL;
    if (!memory) {
        out->failed = true;
        return;
    }
    Utf16Text units = {.text = memory, .spare = memory + capacity, .capacity = (int32_t)capacity};
    u_strFromUTF8WithSub(units.text, units.capacity, &units.size, text.data, (int32_t)text.size,
                         0xFFFF, NULL, &units.status);
    transform(&units, form);
    if (U_FAILURE(units.status) || !text_add_utf16(out, units.text, (size_t)units.size))
        out->failed = true;
    if (memory != small)
        free(memory);
}

/* For each TextForm, what each character from U+0080 to U+FFFF becomes, once ICU has been asked.
 * Threads that ask at once store the same answer. */
enum { NOT_ASKED, NEEDS_CONTEXT };
static _Atomic uint16_t replacements[2 * FORM_NO_KANA_MARKS][UINT16_MAX + 1];

/* A character can be replaced by itself alone if it becomes one character, and neither of the two
 * combines with what stands before it. */
__attribute__((noinline)) static uint16_t ask_for_replacement(int32_t character, unsigned form) {
    enum { ROOM = 16 };
    UChar text[ROOM] = {(UChar)character}, spare[ROOM];
    Utf16Text units = {.text = text, .spare = spare, .size = 1, .capacity = ROOM};
    const UNormalizer2 *nfd = unorm2_getNFDInstance(&units.status);
    const UNormalizer2 *nfc = unorm2_getNFCInstance(&units.status);
    transform(&units, form);
    if (U_FAILURE(units.status))
        return NEEDS_CONTEXT;
    bool stands_alone = units.size == 1 && unorm2_hasBoundaryBefore(nfd, character) &&
                        unorm2_hasBoundaryBefore(nfc, units.text[0]);
    uint16_t replacement = stands_alone ? units.text[0] : NEEDS_CONTEXT;
    atomic_store_explicit(&replacements[form][character], replacement, memory_order_relaxed);
    return replacement;
}

/* Normalises one character at a time. False, with nothing added, if some character needs more. */
__attribute__((flatten)) static bool add_replaced(Buffer *out, Slice text, unsigned form) {
    char *room = buffer_room(out, text.size + text.size / 2);
    size_t size = 0;
    for (size_t at = 0; room && at < text.size;) {
        char byte = text.data[at];
        if ((signed char)byte >= 0) {
            bool folds = form & FORM_FOLD_CASE && byte >= 'A' && byte <= 'Z';
            room[size++] = (char)(folds ? byte | 0x20 : byte);
            at++;
            continue;
        }
        int32_t character = text_next(text, &at);
        if (character < 0 || character > UINT16_MAX)
            return false;
        uint16_t known = atomic_load_explicit(&replacements[form][character], memory_order_relaxed);
        if (known == NOT_ASKED)
            known = ask_for_replacement(character, form);
        if (known == NEEDS_CONTEXT)
            return false;
        size += put_character(room + size, known);
    }
    out->size += size;
    return true;
}

void text_add_normalised(Buffer *out, Slice text, unsigned form) {
    if (form == FORM_NFC && text_is_ascii(text))
        buffer_add(out, text);
    else if (!add_replaced(out, text, form))
        add_transformed(out, text, form);
}

Slice text_stable_head(Slice text, size_t least) {
    UErrorCode status = U_ZERO_ERROR;
    const UNormalizer2 *nfc = unorm2_getNFCInstance(&status);
    size_t size = text_whole_characters(slice_head(text, least + U8_MAX_LENGTH)).size;
    for (size_t next = size; nfc && size < text.size; size = next)
        if (unorm2_hasBoundaryBefore(nfc, text_next(text, &next)))
            return slice_head(text, size);
    return text;
}

size_t nfc_offset_in_original(NfcOffsets *offsets, size_t composed_offset, Buffer *scratch) {
    UErrorCode status = U_ZERO_ERROR;
    const UNormalizer2 *nfc = unorm2_getNFCInstance(&status);
    scratch->failed |= !nfc;
    while (!scratch->failed && offsets->composed_at < composed_offset &&
           offsets->at < offsets->original.size) {
        Slice rest = slice_from(offsets->original, offsets->at);
        size_t size = 0;
        text_next(rest, &size);
        for (size_t next = size;
             next < rest.size && !unorm2_hasBoundaryBefore(nfc, text_next(rest, &next));)
            size = next;
        scratch->size = 0;
        text_add_normalised(scratch, slice_head(rest, size), FORM_NFC);
        offsets->at += size;
        offsets->composed_at += scratch->size;
    }
    return offsets->at;
}

Slice text_take_digits(Slice *text) {
    Slice digits = {text->data, 0};
    while (digits.size < text->size && is_digit(text->data[digits.size]))
        digits.size++;
    *text = slice_from(*text, digits.size);
    return digits;
}

bool text_to_count(Slice text, size_t *count) {
    *count = 0;
    for (size_t i = 0; i < text.size; i++)
        if (!is_digit(text.data[i]) || __builtin_mul_overflow(*count, 10, count) ||
            __builtin_add_overflow(*count, text.data[i] - '0', count))
            return false;
    return text.size > 0;
}

enum { MAX_NAME_SIZE = 64 };

static size_t edit_distance(Slice a, Slice b) {
    size_t row[MAX_NAME_SIZE + 1];
    for (size_t j = 0; j <= b.size; j++)
        row[j] = j;
    for (size_t i = 0; i < a.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b.size; j++) {
            size_t replace = diagonal + ((a.data[i] | 0x20) != (b.data[j] | 0x20));
            diagonal = row[j + 1];
            row[j + 1] = smaller(replace, smaller(row[j], diagonal) + 1);
        }
    }
    return row[b.size];
}

void nearest_offer(Nearest *nearest, const char *name) {
    Slice wanted = slice_head(nearest->wanted, MAX_NAME_SIZE);
    Slice known = slice_head(slice_of(name), MAX_NAME_SIZE);
    /* A name cut short, such as "target", is nearer than its missing letters suggest. */
    bool begins = wanted.size > 2 && slice_equal_caseless(wanted, slice_head(known, wanted.size));
    size_t distance = begins ? wanted.size < known.size : edit_distance(wanted, known);
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = name;
        nearest->distance = distance;
    }
}
