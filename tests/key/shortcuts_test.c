/* Holds each quick way of making a key against the general one. */
#include "config/index_type.h"
#include "key/host_and_ip.h"
#include "key/key.h"
#include "support/generate.h"
#include "support/job.h"

#include <unicode/uchar.h>

Test(shortcuts, the_calendar_is_the_c_library_s) {
    for (time_t seconds = -63000000000; seconds < 260000000000; seconds += 86400 * 3 + 4001) {
        struct tm time;
        gmtime_r(&seconds, &time);
        DateFields expected = {{time.tm_year + 1900, time.tm_mon + 1, time.tm_mday, time.tm_hour,
                                time.tm_min, time.tm_sec}};
        DateFields found = date_fields_of(seconds);
        time_t back = 0;
        if (memcmp(&found, &expected, sizeof found) != 0 ||
            (time.tm_year >= -1900 && (!date_fields_to_seconds(&found, &back) || back != seconds)))
            cr_assert_fail("at %lld", (long long)seconds);
    }
}

static void add_date_like(Dice *dice, const DateLayout *layout, Buffer *out) {
    static const size_t ends[FIELD_COUNT] = {10000, 14, 33, 26, 62, 62};
    for (size_t i = 0; i < layout->count; i++) {
        LayoutItem item = layout->items[i];
        int width = roll(dice, 8) ? item.least_digits : (int)roll(dice, 5);
        if (item.most_digits)
            buffer_format(out, "%0*zu", width, roll(dice, ends[item.field]));
        else if (roll(dice, 30))
            buffer_add_byte(out, item.separator);
    }
}

Test(shortcuts, a_layout_reads_dates_as_icu_does) {
    Dice dice = {{1, 2, 3}};
    Buffer text = {0}, units = {0};
    size_t read = 0;
    for (size_t round = 0; round < 120; round++) {
        const char *source =
            PICK(&dice, "dd.MM.yyyy", "M/d/yyyy H:m", "yyyyMMdd", "ddMMyyyy HHmmss",
                 "yyyy-MM-dd'T'HH:mm:ss'Z'", "d. M. yyyy.", "HH.mm yyyy-d-MM");
        const char *locale = PICK(&dice, NULL, "de", "ar_EG", "fa", "th_TH", "he@numbers=hebr",
                                  "ja_JP@calendar=japanese", "zh@calendar=chinese");
        DatePattern pattern;
        Error error;
        cr_assert(date_pattern_open(&pattern, source, locale, &error));
        DateLayout layout = pattern.layout;
        cr_assert(locale || layout.count, "%s", source);
        pattern.layout = (DateLayout){0};
        for (size_t i = 0; i < 300; i++) {
            text.size = 0;
            add_date_like(&dice, &layout, &text);
            time_t seconds;
            Date date;
            if (!date_layout_read(&layout, buffer_slice(&text), &seconds))
                continue;
            read++;
            cr_assert(date_pattern_parse(&pattern, buffer_slice(&text), &date, &units) &&
                          date.local == seconds && date.offset == 0 && date.fraction.size == 0,
                      "%s as %s in %s", buffer_text(&text), source, locale ? locale : "no locale");
        }
        date_pattern_close(&pattern);
    }
    cr_expect_gt(read, 5000);
    buffer_free(&text);
    buffer_free(&units);
}

Test(shortcuts, every_blank_character_is_trimmed) {
    Buffer text = {0};
    for (int32_t character = 1; character <= UCHAR_MAX_VALUE; character++) {
        text.size = 0;
        text_add_character(&text, character);
        bool is_blank = u_isUWhiteSpace(character) || character_is_invisible(character);
        if (is_blank != (text_trim_invisible(buffer_slice(&text)).size == 0))
            cr_assert_fail("U+%04X", character);
    }
    buffer_free(&text);
}

/* A character beyond 16 bits, which combines with nothing, sends the whole text through ICU. */
Test(shortcuts, characters_are_replaced_as_whole_texts_are_normalised) {
    static const int32_t neighbours[] = {'A',   'e',   0xDF,  0x301,  0x345,  0x3A3,  0x418,
                                         0x9C7, 0xB47, 0xF40, 0x1100, 0x1F82, 0x304B, 0xAC00};
    Dice dice = {{1, 2, 3}};
    Buffer text = {0}, found = {0}, expected = {0};
    for (int32_t character = 0x80; character <= UINT16_MAX; character++)
        for (unsigned form = 0;
             !U_IS_SURROGATE((uint32_t)character) && form < 2 * FORM_NO_KANA_MARKS; form++) {
            text.size = found.size = expected.size = 0;
            text_add_character(&text, neighbours[roll(&dice, COUNT_OF(neighbours))]);
            text_add_character(&text, character);
            text_add_character(&text, roll(&dice, 2) ? character : 'Z');
            text_add_normalised(&found, buffer_slice(&text), form);
            buffer_add_text(&found, "🌲");
            buffer_add_text(&text, "🌲");
            text_add_normalised(&expected, buffer_slice(&text), form);
            if (!slice_equal(buffer_slice(&found), buffer_slice(&expected)))
                cr_assert_fail("%s in form %u", buffer_text(&text), form);
        }
    buffer_free(&text);
    buffer_free(&found);
    buffer_free(&expected);
}

/* Compiled tables hold these spellings. */
Test(shortcuts, hosts_and_networks_keep_their_spelling) {
    Buffer key = {0};
    cr_assert(host_add_key(&key, SLICE("https://WWW.Bücher.example./a"), 0));
    cr_assert(network_add_key(&key, SLICE("::ffff:193.64.0.0/106")));
    cr_assert(network_add_key(&key, SLICE("2001::/17")));
    cr_expect_str_eq(buffer_text(&key), "example.xn--bcher-kva.www."
                                        "41100000101"
                                        "600100000000000010");
    buffer_free(&key);
}

static void expect_same_keys(const LookupSpec *lookup, Side side, Dice *dice) {
    KeyBuilder builder;
    Error error;
    Buffer text = {0};
    cr_assert(key_builder_open(&builder, lookup, side, &error));
    for (size_t round = 0; round < 3000; round++) {
        text.size = 0;
        for (size_t pieces = roll(dice, 4); pieces; pieces--)
            buffer_add_text(&text, PICK(dice, "1", "0", ".", "2024-02-29", "1.2.3.4", "http://",
                                        "Ж", "a", " ", "\r", "\1", "\u200B", "\u0301", "\\"));
        Slice own = buffer_slice(&text);
        key_builder_clear(&builder);
        builder.longest = roll(dice, 4) ? SIZE_MAX : 1;
        bool made = key_builder_add(&builder, &own, &error);
        cr_assert_eq(made, key_builder_add_any(&builder, &own, &error));
        const Slice *keys = builder.keys.items, *shown = builder.shown.items;
        cr_assert(!made || (slice_equal(keys[0], keys[1]) &&
                            (keys[0].size || keys[0].data == keys[1].data) &&
                            (side == SIDE_TABLE || slice_equal(shown[0], shown[1]))),
                  "%s", buffer_text(&text));
    }
    key_builder_close(&builder);
    buffer_free(&text);
}

Test(shortcuts, a_single_part_gives_the_key_that_any_would) {
    Dice dice = {{1, 2, 3}};
    for (const IndexType *const *match = match_kinds; *match; match++)
        for (KeyType type = KEY_TEXT; type <= KEY_URL; type++) {
            KeySpec key = {.type.value = type, .trim.value = true, .ignore_case.value = true};
            LookupSpec lookup = {.keys = {&key, 1, 1}, .match = *match};
            expect_same_keys(&lookup, SIDE_TABLE, &dice);
            expect_same_keys(&lookup, SIDE_DOCUMENT, &dice);
        }
}
