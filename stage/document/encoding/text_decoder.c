#include "document/encoding/text_decoder.h"

#include "base/text.h"
#include "document/encoding/ascii.h"
#include "document/encoding/utf16.h"

static inline void add_run(TextDecoder *decoder, CodeRun run) {
    if (!VECTOR_RESERVE(decoder->runs, 1)) {
        decoder->text.failed = true;
        return;
    }
    CodeRun *end = decoder->runs.items + decoder->runs.count;
    if (decoder->runs.count && end[-1].size == run.size && end[-1].text_size == run.text_size &&
        end[-1].count <= UINT16_MAX - run.count)
        end[-1].count = (uint16_t)(end[-1].count + run.count);
    else
        decoder->runs.items[decoder->runs.count++] = run;
}

/* False if `code` is invalid and not forgiven. */
static inline bool add_code(TextDecoder *decoder, const CharCode *code) {
    if (code->status != CODE_VALID) {
        if (!decoder->forgives)
            return false;
        decoder->forgiven += code->size;
    }
    char *room = buffer_room(&decoder->text, sizeof *code);
    if (room) {
        memcpy(room, code, sizeof *code);
        decoder->text.size += code->text_size;
    }
    add_run(decoder, (CodeRun){1, code->size, code->text_size});
    return true;
}

static inline void take_as_ascii(TextDecoder *decoder, Slice *bytes, size_t size) {
    buffer_add(&decoder->text, slice_head(*bytes, size));
    add_run(decoder, (CodeRun){(uint16_t)size, 1, 1});
    *bytes = slice_from(*bytes, size);
}

/* ---- Charsets with no state ---- */

/* The valid code that `bytes` start with, if the charset's tables have it already; or NULL. */
static inline const CharCode *find_known(const Charset *charset, Slice bytes) {
    const unsigned char *at = (const unsigned char *)bytes.data;
    const CharCode *code = &charset->singles[at[0]];
    if (code->status == CODE_PARTIAL && bytes.size > 1)
        code = &charset->pairs[at[0] << 8 | at[1]];
    return code->status == CODE_VALID ? code : NULL;
}

static bool decode_with_tables(TextDecoder *decoder, Slice *rest, bool last) {
    Charset *charset = decoder->charset;
    Slice bytes = *rest;
    while (bytes.size) {
        if ((signed char)*bytes.data >= 0 && charset->keeps_ascii) {
            Slice most = slice_head(bytes, UINT16_MAX);
            char *room = buffer_room(&decoder->text, most.size);
            if (!room)
                break;
            size_t size = ascii_copy(most, room);
            decoder->text.size += size;
            add_run(decoder, (CodeRun){(uint16_t)size, 1, 1});
            bytes = slice_from(bytes, size);
            continue;
        }
        const CharCode *known = find_known(charset, bytes);
        if (known) {
            add_code(decoder, known);
            bytes = slice_from(bytes, known->size);
            continue;
        }
        CharCode code = charset_look_up(charset, bytes);
        if (code.status == CODE_PARTIAL && !last)
            break;
        if (code.status == CODE_PARTIAL)
            code = char_code_init(CODE_INVALID, 1, 0);
        if (!add_code(decoder, &code))
            return false;
        bytes = slice_from(bytes, code.size);
    }
    *rest = bytes;
    return true;
}

static inline uint32_t unit_at(const char *at, size_t width, bool is_big_endian) {
    uint32_t unit = 0;
    for (size_t i = 0; i < width; i++)
        unit = unit << 8 | (unsigned char)at[is_big_endian ? i : width - 1 - i];
    return unit;
}

static inline CharCode wide_code(Slice bytes, size_t width, bool is_big_endian) {
    if (bytes.size < width)
        return (CharCode){.status = CODE_PARTIAL};
    uint32_t unit = unit_at(bytes.data, width, is_big_endian);
    if (!U_IS_SURROGATE(unit))
        return char_code_init(unit <= 0x10FFFF ? CODE_VALID : CODE_INVALID, width, unit);
    if (width == 4 || !U16_IS_LEAD(unit))
        return char_code_init(CODE_INVALID, width, 0);
    if (bytes.size < 4)
        return (CharCode){.status = CODE_PARTIAL};
    uint32_t trail = unit_at(bytes.data + 2, 2, is_big_endian);
    if (!U16_IS_TRAIL(trail))
        return char_code_init(CODE_INVALID, 2, 0);
    return char_code_init(CODE_VALID, 4, (uint32_t)U16_GET_SUPPLEMENTARY(unit, trail));
}

/* How many bytes of UTF-8 a unit gives; 0 unless it is a whole character of the basic plane. */
static inline size_t text_size_of(uint32_t unit) {
    if (unit < 0x800)
        return unit < 0x80 ? 1 : 2;
    return unit > 0xFFFF || U_IS_SURROGATE(unit) ? 0 : 3;
}

/* Takes the units that each give `text_size` bytes. False if memory ran out. */
__attribute__((always_inline)) static inline bool
take_units(TextDecoder *decoder, Slice *bytes, size_t text_size, size_t width, bool is_big_endian) {
    static const uint8_t leads[] = {[2] = 0xC0, [3] = 0xE0};
    size_t most = smaller(bytes->size / width, UINT16_MAX), count = 0;
    char *room = buffer_room(&decoder->text, most * text_size);
    if (!room)
        return false;
    if (width == 2 && text_size == 1)
        count = utf16_copy_ascii(bytes->data, most, is_big_endian, room);
    for (; count < most; count++) {
        uint32_t unit = unit_at(bytes->data + count * width, width, is_big_endian);
        if (text_size_of(unit) != text_size)
            break;
        char *text = room + count * text_size;
        for (size_t i = text_size; --i; unit >>= 6)
            text[i] = (char)(0x80 | (unit & 0x3F));
        *text = (char)(leads[text_size] | unit);
    }
    decoder->text.size += count * text_size;
    add_run(decoder, (CodeRun){(uint16_t)count, (uint8_t)width, (uint8_t)text_size});
    *bytes = slice_from(*bytes, count * width);
    return true;
}

/* UTF-16 or UTF-32, whose units have `width` bytes. */
__attribute__((always_inline)) static inline bool
decode_wide(TextDecoder *decoder, Slice *bytes, bool last, size_t width, bool is_big_endian) {
    while (bytes->size) {
        size_t text_size =
            bytes->size < width ? 0 : text_size_of(unit_at(bytes->data, width, is_big_endian));
        if (text_size) {
            if (!take_units(decoder, bytes, text_size, width, is_big_endian))
                return true;
            continue;
        }
        CharCode code = wide_code(*bytes, width, is_big_endian);
        if (code.status == CODE_PARTIAL && !last)
            break;
        if (code.status == CODE_PARTIAL)
            code = char_code_init(CODE_INVALID, bytes->size, 0);
        if (!add_code(decoder, &code))
            return false;
        *bytes = slice_from(*bytes, code.size);
    }
    return true;
}

/* ---- Stateful charsets ---- */

/* ICU objects to a shift sequence that follows another, which other readers of XML accept. */
static void accept_empty_segments(const void *context, UConverterToUnicodeArgs *arguments,
                                  const char *bytes, int32_t size, UConverterCallbackReason reason,
                                  UErrorCode *status) {
    (void)context, (void)arguments, (void)bytes, (void)size;
    if (reason == UCNV_IRREGULAR)
        *status = U_ZERO_ERROR;
}

static bool add_unread_as_invalid(TextDecoder *decoder) {
    CharCode code = char_code_init(CODE_INVALID, decoder->unread, 0);
    decoder->unread = 0;
    return add_code(decoder, &code);
}

/* Gives the converter the next `size` bytes. They are so few that all text which comes out of it
 * can be put down to the bytes that are unread. */
static bool feed_converter(TextDecoder *decoder, Slice *bytes, size_t size, bool flushes) {
    UChar units[32], *written = units;
    const char *at = bytes->data;
    UErrorCode status = U_ZERO_ERROR;
    ucnv_toUnicode(decoder->converter, &written, units + COUNT_OF(units), &at, at + size, NULL,
                   (UBool)flushes, &status);
    size_t taken = larger((size_t)(at - bytes->data), size && decoder->unread == 0);
    decoder->unread += taken;
    *bytes = slice_from(*bytes, taken);
    size_t count = (size_t)(written - units), start = decoder->text.size;
    if (decoder->lead && count) {
        memmove(units + 1, units, (count = smaller(count, COUNT_OF(units) - 1)) * sizeof *units);
        units[0] = decoder->lead;
        decoder->lead = 0;
        count++;
    }
    if (count && U16_IS_LEAD(units[count - 1]))
        decoder->lead = units[--count];
    if (count && !text_add_utf16(&decoder->text, units, count)) {
        decoder->text.size = start;
        return add_unread_as_invalid(decoder);
    }
    if (count || decoder->unread > UINT8_MAX - MAX_SHIFT_SIZE) {
        add_run(decoder,
                (CodeRun){1, (uint8_t)decoder->unread, (uint8_t)(decoder->text.size - start)});
        decoder->unread = 0;
    }
    return (U_SUCCESS(status) && !(flushes && decoder->lead)) || add_unread_as_invalid(decoder);
}

static void end_textless(TextDecoder *decoder) {
    if (decoder->unread)
        add_run(decoder, (CodeRun){1, (uint8_t)decoder->unread, 0});
    decoder->unread = 0;
}

static bool take_shift(TextDecoder *decoder, Slice *bytes, size_t size) {
    Slice sequence = slice_head(*bytes, size);
    size_t forgiven = decoder->forgiven;
    decoder->is_in_jis = false;
    if (!feed_converter(decoder, bytes, size, false))
        return false;
    if (decoder->forgiven != forgiven)
        return true;
    shift_state_apply(&decoder->state, sequence);
    /* Browsers show U+FFFD for an empty segment, so that one cannot hide inside a tag's name. */
    if (decoder->follows_shift && decoder->charset->choice.web)
        return add_unread_as_invalid(decoder);
    decoder->follows_shift = true;
    decoder->is_in_jis = slice_is(sequence, "\033$B");
    end_textless(decoder);
    return true;
}

/* How many bytes at the start are the same in ASCII and in the Roman set of JIS. */
static size_t plain_size(Slice bytes) {
    size_t size = 0;
    while (size < smaller(bytes.size, UINT16_MAX) && bytes.data[size] >= ' ' &&
           bytes.data[size] < '~' && bytes.data[size] != '\\')
        size++;
    return size;
}

/* Whether `bytes`, which start with no shift sequence, start with an ESC that means nothing. */
static bool starts_stray_escape(const TextDecoder *decoder, Slice bytes) {
    return decoder->state.style == SHIFTS_ISO_2022 && *bytes.data == ESCAPE &&
           !slice_starts(bytes, SLICE("\033N")) && !slice_starts(bytes, SLICE("\033O"));
}

/* Most wide characters in stateful documents are of JIS X 0208, and a table is quicker than ICU. */
static bool take_jis_codes(TextDecoder *decoder, Slice *bytes) {
    size_t size = bytes->size;
    for (; bytes->size >= 2 && bytes->data[0] > ' ' && bytes->data[1] > ' ';
         *bytes = slice_from(*bytes, 2)) {
        const CharCode *code =
            charset_look_up_jis(decoder->charset, bytes->data[0], bytes->data[1]);
        if (code->status != CODE_VALID)
            break;
        add_code(decoder, code);
    }
    return bytes->size < size;
}

static bool take_characters(TextDecoder *decoder, Slice *bytes) {
    decoder->follows_shift = false;
    if (decoder->is_in_jis && take_jis_codes(decoder, bytes))
        return true;
    decoder->is_in_jis = false;
    if (decoder->unread)
        return feed_converter(decoder, bytes, 1, false);
    if (starts_stray_escape(decoder, *bytes)) {
        *bytes = slice_from(*bytes, decoder->unread = 1);
        return add_unread_as_invalid(decoder);
    }
    size_t plain = shift_state_is_ascii(&decoder->state) ? plain_size(*bytes) : 0;
    if (plain)
        take_as_ascii(decoder, bytes, plain);
    return plain || feed_converter(decoder, bytes, 1, false);
}

static bool decode_stateful(TextDecoder *decoder, Slice *bytes, bool last) {
    while (bytes->size) {
        size_t shift = decoder->unread ? 0 : shift_sequence_size(&decoder->state, *bytes);
        if (shift == SIZE_MAX && !last)
            return true;
        bool is_shift = shift && shift != SIZE_MAX;
        if (!(is_shift ? take_shift(decoder, bytes, shift) : take_characters(decoder, bytes)))
            return false;
    }
    if (last && !feed_converter(decoder, bytes, 0, true))
        return false;
    if (last)
        end_textless(decoder);
    return true;
}

static bool reset_converter(TextDecoder *decoder) {
    const Charset *charset = decoder->charset;
    if (decoder->converter && strcmp(decoder->converter_name, charset->icu_name) == 0) {
        ucnv_resetToUnicode(decoder->converter);
        return true;
    }
    ucnv_close(decoder->converter);
    decoder->converter = converter_open(charset->icu_name);
    *stpncpy(decoder->converter_name, charset->icu_name, MAX_ENCODING_SIZE - 1) = '\0';
    UErrorCode status = U_ZERO_ERROR;
    if (decoder->converter && charset->shifts != SHIFTS_NONE)
        ucnv_setToUCallBack(decoder->converter, accept_empty_segments, NULL, NULL, NULL, &status);
    return decoder->converter != NULL;
}

/* ---- Every charset ---- */

bool text_decoder_reset(TextDecoder *decoder, Charset *charset, bool forgives) {
    decoder->charset = charset;
    decoder->forgives = forgives;
    decoder->forgiven = decoder->runs.count = decoder->unread = decoder->lead = 0;
    decoder->follows_shift = decoder->is_in_jis = false;
    decoder->state = shift_state_init(charset->shifts);
    buffer_clear(&decoder->text);
    return charset->kind != CHARSET_STATEFUL || reset_converter(decoder);
}

void text_decoder_free(TextDecoder *decoder) {
    ucnv_close(decoder->converter);
    buffer_free(&decoder->text);
    free(decoder->runs.items);
}

bool text_decoder_run(TextDecoder *decoder, Slice *bytes, bool last) {
    bool is_big_endian = decoder->charset->is_big_endian;
    switch (decoder->charset->kind) {
    case CHARSET_UTF16:
        return is_big_endian ? decode_wide(decoder, bytes, last, 2, true)
                             : decode_wide(decoder, bytes, last, 2, false);
    case CHARSET_UTF32:
        return decode_wide(decoder, bytes, last, 4, is_big_endian);
    case CHARSET_STATEFUL:
        return decode_stateful(decoder, bytes, last);
    default:
        return decode_with_tables(decoder, bytes, last);
    }
}
