#include "document/encoding/charset.h"

#include "base/text.h"
#include "document/encoding/ascii.h"
#include "document/encoding/utf16.h"

#include <iconv.h>
#include <unicode/ustring.h>

enum { MAX_CODE_SIZE = 6, REPLACEMENT_CHARACTER = 0xFFFD };

/* ---- Reading ---- */

CharCode char_code_init(CodeStatus status, size_t size, uint32_t character) {
    CharCode code = {.size = (uint8_t)size, .status = (uint8_t)status};
    uint32_t shown = status == CODE_INVALID ? REPLACEMENT_CHARACTER : character;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
    U8_APPEND_UNSAFE(code.text, code.text_size, shown);
#pragma GCC diagnostic pop
    return code;
}

/* How ICU reads all of `bytes` as one code. */
static CharCode read_with_icu(UConverter *reader, Slice bytes) {
    CharCode code = {.size = (uint8_t)bytes.size, .status = CODE_VALID};
    UChar units[4];
    UErrorCode status = U_ZERO_ERROR;
    int32_t count = ucnv_toUChars(reader, units, COUNT_OF(units), bytes.data, code.size, &status);
    if (status == U_TRUNCATED_CHAR_FOUND)
        return (CharCode){.status = CODE_PARTIAL};
    int32_t text_size = 0;
    u_strToUTF8(code.text, sizeof code.text, &text_size, units, count, &status);
    code.text_size = (uint8_t)text_size;
    /* CESU-8 gives each half of a surrogate pair three bytes. */
    if (status == U_INVALID_CHAR_FOUND && count == 1 && U16_IS_LEAD(units[0]) &&
        ucnv_getType(reader) == UCNV_CESU8)
        return (CharCode){.status = CODE_PARTIAL};
    return U_SUCCESS(status) ? code : char_code_init(CODE_INVALID, bytes.size, 0);
}

/* What is no ASCII in a feed that declares US-ASCII is UTF-8 if it can be, else windows-1252. */
static CharCode look_up_beyond_ascii(Slice bytes) {
    bytes = slice_head(bytes, U8_MAX_LENGTH);
    size_t size = 0;
    int32_t character = text_next(bytes, &size);
    if (character >= 0)
        return char_code_init(CODE_FOREIGN, size, (uint32_t)character);
    if (size == bytes.size)
        return (CharCode){.status = CODE_PARTIAL};
    return char_code_init(CODE_FOREIGN, 1, (unsigned char)*bytes.data);
}

static CharCode look_up_slowly(const Charset *charset, Slice bytes) {
    if (charset->choice.is_widened)
        return look_up_beyond_ascii(bytes);
    for (size_t size = 2; size <= smaller(bytes.size, MAX_CODE_SIZE); size++) {
        CharCode code = read_with_icu(charset->reader, slice_head(bytes, size));
        if (code.status == CODE_VALID)
            return code;
        if (code.status == CODE_PARTIAL && size < MAX_CODE_SIZE)
            continue;
        size_t taken = 1;
        while (taken < size && (!charset->keeps_ascii || (signed char)bytes.data[taken] < 0))
            taken++;
        return char_code_init(CODE_INVALID, taken, 0);
    }
    return (CharCode){.status = CODE_PARTIAL};
}

CharCode charset_look_up(Charset *charset, Slice bytes) {
    const unsigned char *at = (const unsigned char *)bytes.data;
    if (charset->singles[*at].status != CODE_PARTIAL || bytes.size == 1)
        return charset->singles[*at];
    CharCode *pair = &charset->pairs[at[0] << 8 | at[1]];
    if (pair->status == CODE_UNKNOWN)
        *pair = look_up_slowly(charset, slice_head(bytes, 2));
    return pair->status == CODE_PARTIAL ? look_up_slowly(charset, bytes) : *pair;
}

const CharCode *charset_look_up_jis(Charset *charset, char first, char second) {
    CharCode *pair = &charset->pairs[(unsigned char)first << 8 | (unsigned char)second];
    if (pair->status == CODE_UNKNOWN) {
        char bytes[] = {ESCAPE, '$', 'B', first, second};
        *pair = read_with_icu(charset->reader, (Slice){bytes, sizeof bytes});
        pair->size = 2;
    }
    return pair;
}

static bool reads_as_ascii(const Charset *charset, int byte) {
    const CharCode *code = &charset->singles[byte];
    return code->text_size == 1 && *code->text == byte;
}

static void correct_for_browsers(Charset *charset, const WebEncoding *web) {
    enum { USER_DEFINED_START = 0xF700 };
    for (const ByteCorrection *fix = web->corrections; fix && fix->byte; fix++)
        charset->singles[fix->byte] = char_code_init(
            fix->character == REPLACEMENT_CHARACTER ? CODE_INVALID : CODE_VALID, 1, fix->character);
    for (uint32_t byte = 0x80; strcmp(web->name, "x-user-defined") == 0 && byte < 0x100; byte++)
        charset->singles[byte] = char_code_init(CODE_VALID, 1, USER_DEFINED_START + byte);
    for (size_t byte = 0; web->is_unreadable && byte < 0x100; byte++)
        charset->singles[byte] = char_code_init(CODE_INVALID, 1, 0);
    charset->keeps_ascii = !web->is_unreadable;
}

static bool widen_to_windows_1252(Charset *charset) {
    UConverter *wider = converter_open("windows-1252");
    bool is_ascii = ucnv_getType(charset->reader) == UCNV_US_ASCII;
    for (unsigned byte = 0x80; wider && byte < (is_ascii ? 0x100U : 0xA0U); byte++) {
        charset->singles[byte] = read_with_icu(wider, (Slice){&(char){(char)byte}, 1});
        charset->singles[byte].status = U8_IS_LEAD(byte) ? CODE_PARTIAL : CODE_FOREIGN;
    }
    ucnv_close(wider);
    return wider != NULL;
}

static bool fill_tables(Charset *charset) {
    for (size_t byte = 0; byte < COUNT_OF(charset->singles); byte++)
        charset->singles[byte] = read_with_icu(charset->reader, (Slice){&(char){(char)byte}, 1});
    /* ICU follows IBM in swapping three control codes of some encodings, which nobody else does. */
    charset->keeps_ascii = true;
    for (int byte = ' '; byte <= '~'; byte++)
        charset->keeps_ascii &= reads_as_ascii(charset, byte);
    if (charset->choice.web)
        correct_for_browsers(charset, charset->choice.web);
    if (charset->choice.is_widened && !widen_to_windows_1252(charset))
        return false;
    for (size_t byte = 0; byte < COUNT_OF(charset->singles); byte++)
        if (charset->singles[byte].status == CODE_PARTIAL)
            charset->kind = CHARSET_MULTI_BYTE;
    return true;
}

static CharsetKind kind_of(UConverterType type) {
    switch (type) {
    case UCNV_SBCS:
    case UCNV_DBCS:
    case UCNV_MBCS:
    case UCNV_LATIN_1:
    case UCNV_US_ASCII:
    case UCNV_UTF8:
    case UCNV_CESU8:
        return CHARSET_SINGLE_BYTE; /* until fill_tables finds a byte that needs another */
    case UCNV_UTF16_BigEndian:
    case UCNV_UTF16_LittleEndian:
        return CHARSET_UTF16;
    case UCNV_UTF32_BigEndian:
    case UCNV_UTF32_LittleEndian:
        return CHARSET_UTF32;
    default:
        return CHARSET_STATEFUL;
    }
}

static ShiftStyle shifts_of(UConverterType type) {
    if (type == UCNV_ISO_2022)
        return SHIFTS_ISO_2022;
    if (type == UCNV_EBCDIC_STATEFUL)
        return SHIFTS_EBCDIC;
    return type == UCNV_HZ ? SHIFTS_HZ : SHIFTS_NONE;
}

/* ---- Writing ---- */

static bool reads_back(UConverter *writer, iconv_t reader, UChar character) {
    char bytes[16], *in = bytes;
    UErrorCode status = U_ZERO_ERROR;
    size_t size = (size_t)ucnv_fromUChars(writer, bytes, sizeof bytes, &character, 1, &status);
    wchar_t read[2] = {0};
    char *out = (char *)read;
    size_t room = sizeof read;
    bool ok = U_SUCCESS(status) && iconv(reader, &in, &size, &out, &room) != (size_t)-1;
    iconv(reader, NULL, NULL, &out, &room);
    return ok && read[0] == character && read[1] == 0;
}

/* False if iconv does not know `encoding`. */
static bool keep_what_iconv_reads(USet *set, UConverter *writer, const char *encoding) {
    iconv_t reader = iconv_open("WCHAR_T", encoding);
    if ((intptr_t)reader == -1)
        return false;
    uset_removeRange(set, 0x10000, 0x10FFFF);
    for (UChar32 character = ' '; character < 0x10000; character++)
        if (uset_contains(set, character) && !reads_back(writer, reader, (UChar)character))
            uset_remove(set, character);
    iconv_close(reader);
    return true;
}

static void keep_what_browsers_read(USet *set, const Charset *charset) {
    enum { PRIVATE_USE_START = 0xE000, PRIVATE_USE_END = 0xF8FF };
    const WebEncoding *web = charset->choice.web;
    if (!keep_what_iconv_reads(set, charset->writer.to,
                               web->iconv_name ? web->iconv_name : web->icu_name))
        uset_retain(set, 0, 0x7F);
    uset_removeRange(set, PRIVATE_USE_START, PRIVATE_USE_END);
    if (charset->kind == CHARSET_MULTI_BYTE)
        uset_removeRange(set, 0x80, 0x9F);
    for (const ByteCorrection *fix = web->corrections; fix && fix->byte; fix++) {
        CharCode code = read_with_icu(charset->reader, (Slice){(const char *)&fix->byte, 1});
        if (code.status == CODE_VALID)
            uset_remove(set, text_next((Slice){code.text, code.text_size}, &(size_t){0}));
    }
}

/* Most readers of XML use iconv. For a name such as Shift_JIS, ICU has one vendor's larger table.
 */
const Repertoire *charset_writable_chars(Charset *charset) {
    if (charset->writable_chars.set)
        return &charset->writable_chars;
    UErrorCode status = U_ZERO_ERROR;
    USet *set = uset_openEmpty();
    if (!set)
        return NULL;
    ucnv_getUnicodeSet(charset->writer.to, set, UCNV_ROUNDTRIP_SET, &status);
    if (charset->choice.web && charset->kind != CHARSET_UTF16)
        keep_what_browsers_read(set, charset);
    else if (!uset_contains(set, 0x10FFFD))
        keep_what_iconv_reads(set, charset->writer.to, charset->icu_name);
    if (charset->choice.is_widened)
        uset_removeRange(set, 0x80, 0x9F);
    ucnv_resetFromUnicode(charset->writer.to);
    if (U_SUCCESS(status))
        return repertoire_init(&charset->writable_chars, set) ? &charset->writable_chars : NULL;
    uset_close(set);
    return NULL;
}

/* 0 unless ICU writes `character` as one other byte. */
__attribute__((noinline)) static uint8_t learn_byte(Charset *charset, UChar character) {
    char bytes[8];
    UErrorCode status = U_ZERO_ERROR;
    int32_t size = ucnv_fromUChars(charset->writer.to, bytes, sizeof bytes, &character, 1, &status);
    return charset->byte_of[character] = U_SUCCESS(status) && size == 1 ? (uint8_t)*bytes : 0;
}

/* False, with nothing added, if `text` is one for ICU. */
static bool encode_without_icu(Charset *charset, Slice text, Buffer *out) {
    char *room = buffer_room(out, text.size);
    size_t size = 0;
    for (size_t at = 0; room && at < text.size;) {
        if (charset->keeps_ascii && (signed char)text.data[at] >= 0) {
            size_t copied = ascii_copy(slice_from(text, at), room + size);
            at += copied;
            size += copied;
            continue;
        }
        int32_t character = text_next(text, &at);
        if (!charset->byte_of || !U_IS_BMP(character))
            return false;
        uint8_t byte = charset->byte_of[character];
        if (!byte && !(byte = learn_byte(charset, (UChar)character)))
            return false;
        room[size++] = (char)byte;
    }
    out->size += size;
    return true;
}

bool charset_encode(Charset *charset, Slice text, Buffer *out) {
    if (charset->kind == CHARSET_UTF16)
        return utf16_encode(text, charset->is_big_endian, out);
    if (encode_without_icu(charset, text, out))
        return true;
    conversion_reset(&charset->writer);
    return conversion_run(&charset->writer, text, true, out) || out->failed;
}

/* ---- The cache ---- */

static void charset_free(Charset *charset) {
    ucnv_close(charset->reader);
    conversion_close(&charset->writer);
    repertoire_free(&charset->writable_chars);
    free(charset->byte_of);
    free(charset->pairs);
    free(charset);
}

static bool charset_open(Charset *charset, const EncodingChoice *choice) {
    charset->choice = *choice;
    charset->icu_name = choice->web ? choice->web->icu_name : charset->choice.name;
    charset->reader = converter_open(charset->icu_name);
    if (!charset->reader || !conversion_open(&charset->writer, "UTF-8", charset->icu_name))
        return false;
    UConverterType type = ucnv_getType(charset->reader);
    charset->kind = kind_of(type);
    charset->shifts = shifts_of(type);
    charset->is_big_endian = type == UCNV_UTF16_BigEndian || type == UCNV_UTF32_BigEndian;
    if (charset->kind == CHARSET_SINGLE_BYTE && !fill_tables(charset))
        return false;
    if (charset->kind == CHARSET_SINGLE_BYTE && !(charset->byte_of = calloc(1 << 16, 1)))
        return false;
    if (charset->kind != CHARSET_MULTI_BYTE && charset->shifts != SHIFTS_ISO_2022)
        return true;
    charset->pairs = calloc(1 << 16, sizeof *charset->pairs);
    return charset->pairs != NULL;
}

Charset *charset_cache_find(CharsetCache *cache, const EncodingChoice *choice) {
    enum { MAX_KEPT = 48 };
    FOR_EACH (kept, *cache) {
        const EncodingChoice *known = &(*kept)->choice;
        if (known->web == choice->web && known->is_widened == choice->is_widened &&
            ucnv_compareNames(known->name, choice->name) == 0)
            return *kept;
    }
    if (cache->count == MAX_KEPT)
        charset_free(cache->items[--cache->count]);
    Charset *charset = calloc(1, sizeof *charset);
    if (!charset || (charset_open(charset, choice) && VECTOR_ADD(*cache, charset)))
        return charset;
    charset_free(charset);
    return NULL;
}

void charset_cache_free(CharsetCache *cache) {
    FOR_EACH (kept, *cache)
        charset_free(*kept);
    free(cache->items);
    *cache = (CharsetCache){0};
}
