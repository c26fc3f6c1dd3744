#include "support/transcoding.h"

#include <criterion/criterion.h>

typedef struct {
    const char *bytes, *charset, *forced;
    const char *encoding, *text_end; /* what is expected */
    size_t forgiven;
} Choice;

static void expect_choices(Format format, const Choice *cases, size_t count) {
    Transcoding job;
    transcoding_init(&job, format);
    for (size_t i = 0; i < 2 * count; i++) {
        const Choice *test = &cases[i / 2];
        size_t piece = i % 2 && format != FORMAT_HTML ? 1 : SIZE_MAX;
        job.document.charset = test->charset;
        cr_assert(transcoding_read(&job, slice_of(test->bytes), test->forced, piece), "%s: %s",
                  test->bytes, job.error.message);
        cr_expect_str_eq(job.transcoder.name, test->encoding, "%s: %s", test->bytes,
                         job.transcoder.name);
        Slice text = buffer_slice(&job.window.bytes),
              end = slice_of(test->text_end ? test->text_end : "");
        cr_expect(slice_equal(slice_from(text, text.size - end.size), end), "%.*s", SHOWN(text));
        cr_expect_eq(transcoder_forgiven(&job.transcoder), test->forgiven, "%s", test->bytes);
        cr_expect(transcoding_write(&job) && slice_is(buffer_slice(&job.output), test->bytes));
    }
    transcoding_free(&job);
}

#define DECLARING(name) "<?xml version='1.0' encoding='" name "'?>"

Test(encoding_choice, xml) {
    static const Choice cases[] = {
        {DECLARING("KOI8-R") "\xE9", .charset = "ISO-8859-1", .encoding = "ISO-8859-1", "é"},
        {DECLARING("nonsense") "<a/>", .charset = "utf-8", .encoding = "utf-8"},
        {"\xEF\xBB\xBF<a/>", .charset = "ISO-8859-1", .encoding = "UTF-8"},
        {"\xEF\xBB\xBF<a/>", .charset = "ISO-8859-1", .forced = "KOI8-R", .encoding = "KOI8-R"},
        {DECLARING("KOI8-R"), .charset = "nonsense", .encoding = "KOI8-R"},
        {DECLARING("KOI8-R"), .charset = "utf-16", .encoding = "KOI8-R"},
        {DECLARING("KOI8-R"), .charset = "IBM037", .encoding = "KOI8-R"},
        {"\n<a/>\xE9", .charset = "latin1", .encoding = "latin1", "é"},
        {DECLARING("ISO-8859-1") "\x93", .encoding = "ISO-8859-1", "\xC2\x93"},
    };
    expect_choices(FORMAT_XML, cases, COUNT_OF(cases));
}

Test(encoding_choice, lenient) {
    static const Choice cases[] = {
        {"Warning: no cache\n" DECLARING("KOI8-R") "<rss/>\xC1", .encoding = "KOI8-R", "а"},
        {"\n\n" DECLARING("KOI8-R") "<rss/>", .encoding = "KOI8-R"},
        {DECLARING("UTF-16") "<rss/>é", .encoding = "UTF-8", "é"},
        {DECLARING("ISO-8859-1") "<rss/>\x93\xE9", .encoding = "ISO-8859-1", "“é", 1},
        {DECLARING("US-ASCII") "<rss/>\x93\xE9 \xC3\xA9", .encoding = "US-ASCII", "“é é", 4},
        {DECLARING("Shift_JIS") "<rss>\x81</rss>", .encoding = "Shift_JIS", "\uFFFD</rss>", 1},
        {DECLARING("UTF-8") "<rss/>\xE9", .encoding = "UTF-8", "\xE9"},
    };
    expect_choices(FORMAT_LENIENT, cases, COUNT_OF(cases));
}

#define META(label) "<meta charset=" label ">"

Test(encoding_choice, html_order) {
    static const Choice cases[] = {
        {"\xEF\xBB\xBF" META("big5"), .charset = "gbk", .forced = "latin1",
         .encoding = "windows-1252"},
        {"\xEF\xBB\xBF" META("big5"), .charset = "gbk", .encoding = "UTF-8"},
        {META("big5"), .charset = " GB2312", .encoding = "GBK"},
        {META("big5"), .charset = "utf-7", .encoding = "Big5"},
        {DECLARING("koi8-r") META("big5"), .encoding = "Big5"},
        {DECLARING("koi8-r") META("nonsense"), .encoding = "KOI8-R"},
        {"<p>é", .encoding = "UTF-8", "é"},
        {"<p>é\x80", .encoding = "windows-1252", "Ã©€"},
        {"", .encoding = "UTF-8"},
    };
    expect_choices(FORMAT_HTML, cases, COUNT_OF(cases));
}

Test(encoding_choice, html_prescan) {
    static const Choice cases[] = {
        {"<META/CHARSET = ' KOI8-R '/>", .encoding = "KOI8-R"},
        {"<meta content='text/html; charset=\"big5\"' http-equiv=Content-Type>",
         .encoding = "Big5"},
        {"<meta content='text/html; charset=big5'>", .encoding = "UTF-8"},
        {"<meta charset=none charset=gbk>" META("big5") META("gbk"), .encoding = "Big5"},
        {"<!-- > " META("gbk") " --><!-->" META("big5"), .encoding = "Big5"},
        {"<script>'" META("gbk") "'</script >" META("big5"), .encoding = "Big5"},
        {"<script><!--<script></script>" META("gbk") "--></script>" META("big5"),
         .encoding = "Big5"},
        {"<a title='>" META("gbk") "'>" META("big5"), .encoding = "Big5"},
        {"<meta charset=big5 ", .encoding = "UTF-8"},
    };
    expect_choices(FORMAT_HTML, cases, COUNT_OF(cases));
    Buffer page = {0};
    buffer_format(&page, "<p>%5000s" META("big5"), "");
    expect_choices(FORMAT_HTML, &(Choice){buffer_text(&page), .encoding = "Big5"}, 1);
    buffer_free(&page);
}

Test(encoding_choice, html_labels_and_invalid_bytes) {
    static const Choice cases[] = {
        {META("ascii") "\x80\x81", .encoding = "windows-1252", "€\xC2\x81"},
        {META("utf-16") "\xFF", .encoding = "UTF-8", "\xFF"},
        {META("x-user-defined"), .encoding = "windows-1252"},
        {META("gb2312") "\x80\x81\x40\x81\x30<", .encoding = "GBK", "€丂\uFFFD0<", 1},
        {META("euc-kr") "\x81\x41", .encoding = "EUC-KR", "갂"},
        {META("sjis") "\x87\x90\x7F\x81\"\x81", .encoding = "Shift_JIS", "≒\x7F\uFFFD\"\uFFFD", 2},
        {META("iso-8859-16") "\xAA", .encoding = "ISO-8859-16", "Ș"},
        {META("iso-2022-jp") "<\033(B\033(Bb", .encoding = "ISO-2022-JP", "<\uFFFDb", 3},
        {"<a>", .charset = "iso-2022-kr", .encoding = "replacement", "\uFFFD\uFFFD\uFFFD", 3},
    };
    expect_choices(FORMAT_HTML, cases, COUNT_OF(cases));
}

Test(encoding_choice, html_writes_only_what_browsers_will_read) {
    static const struct {
        const char *page;
        UChar32 writable, not_writable;
    } cases[] = {{"<p>é", 'a', 0xE9},
                 {"<p>\xE9", 'a', 0xE9},
                 {META("latin1"), 0x20AC, 0x17B},
                 {META("koi8-u"), 0x430, 0x255D},
                 {META("gbk"), 0x4E02, 0x17B},
                 {META("euc-jp"), 0x8868, 0x301C}};
    Transcoding job;
    transcoding_init(&job, FORMAT_HTML);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert(transcoding_read(&job, slice_of(cases[i].page), NULL, SIZE_MAX));
        cr_expect(uset_contains(job.transcoder.writable_chars->set, cases[i].writable), "%zu", i);
        cr_expect(!uset_contains(job.transcoder.writable_chars->set, cases[i].not_writable), "%zu",
                  i);
    }
    cr_assert(transcoding_read(&job, SLICE(META("utf-8")), NULL, SIZE_MAX));
    cr_expect_null(job.transcoder.writable_chars);
    transcoding_free(&job);
}
