/* Holds the short ways of reading and writing encodings against ICU. */
#include "base/text.h"
#include "document/encoding/text_decoder.h"
#include "document/markup.h"

#include <criterion/criterion.h>

static size_t pick(uint32_t *seed, size_t count) {
    *seed = *seed * 1664525U + 1013904223U;
    return (*seed >> 8) % count;
}

/* ASCII, with one in `rarity` of the characters from anywhere in `set`. */
static void make_text(uint32_t *seed, const USet *set, size_t rarity, Buffer *text) {
    text->size = 0;
    for (size_t count = pick(seed, 80); count--;) {
        size_t size = (size_t)uset_size(set), near = smaller(size, (size_t)1 << pick(seed, 22));
        text_add_character(text, pick(seed, rarity) ? ' ' + (int32_t)pick(seed, 95)
                                                    : uset_charAt(set, (int32_t)pick(seed, near)));
    }
}

static Charset *find(CharsetCache *cache, const char *name) {
    EncodingChoice choice = {0};
    strncpy(choice.name, name, sizeof choice.name - 1);
    return charset_cache_find(cache, &choice);
}

static void expect_as_icu(Charset *charset, size_t rounds) {
    USet *set = uset_openEmpty();
    UErrorCode status = U_ZERO_ERROR;
    ucnv_getUnicodeSet(charset->reader, set, UCNV_ROUNDTRIP_SET, &status);
    uset_removeRange(set, 0xD800, 0xDFFF);
    uset_removeRange(set, 0, 0x1F);
    uset_remove(set, 0x7F);
    Buffer text = {0}, found = {0}, wanted = {0};
    TextDecoder decoder = {0};
    for (uint32_t seed = 1; rounds--;) {
        make_text(&seed, set, 1 + pick(&seed, 60), &text);
        found.size = wanted.size = 0;
        conversion_reset(&charset->writer);
        bool ok = conversion_run(&charset->writer, buffer_slice(&text), true, &wanted);
        cr_assert_eq(charset_encode(charset, buffer_slice(&text), &found), ok);
        if (!ok)
            continue;
        Slice bytes = buffer_slice(&found);
        cr_assert(slice_equal(bytes, buffer_slice(&wanted)), "%s", charset->icu_name);
        cr_assert(text_decoder_reset(&decoder, charset, false));
        cr_assert(text_decoder_run(&decoder, &bytes, true), "%s", charset->icu_name);
        cr_assert(slice_equal(buffer_slice(&decoder.text), buffer_slice(&text)), "%s",
                  charset->icu_name);
    }
    text_decoder_free(&decoder);
    buffer_free(&wanted);
    buffer_free(&found);
    buffer_free(&text);
    uset_close(set);
}

Test(charset, utf16_and_utf32_are_written_and_read_as_by_icu) {
    CharsetCache cache = {0};
    expect_as_icu(find(&cache, "UTF-16LE"), 5000);
    expect_as_icu(find(&cache, "UTF-16BE"), 5000);
    expect_as_icu(find(&cache, "UTF-32BE"), 1000);
    charset_cache_free(&cache);
}

Test(charset, every_single_byte_encoding_is_written_and_read_as_by_icu) {
    CharsetCache cache = {0};
    for (int32_t i = 0; i < ucnv_countAvailable(); i++) {
        Charset *charset = find(&cache, ucnv_getAvailableName(i));
        /* In the alphabet of text messages, ESC is a character and also starts others. */
        if (charset && charset->kind == CHARSET_SINGLE_BYTE && !strstr(charset->icu_name, "gsm"))
            expect_as_icu(charset, 60);
    }
    charset_cache_free(&cache);
}

Test(charset, characters_outside_a_repertoire_become_references) {
    USet *set = uset_open(' ', '}');
    uset_add(set, 0xE9);
    uset_add(set, 0x8868);
    Repertoire repertoire;
    cr_assert(repertoire_init(&repertoire, set));
    cr_expect(!repertoire.has_printable_ascii && !repertoire_is_whole(&repertoire));
    Buffer out = {0};
    markup_escape(&out, SLICE("~a<éÿĀ表\xF4\x8F\xBF\xBD"), IN_TEXT, &repertoire);
    cr_expect_str_eq(buffer_text(&out), "&#126;a&lt;é&#255;&#256;表&#1114109;");
    buffer_free(&out);
    repertoire_free(&repertoire);
}
