/* Tests which spellings of a key in a document find a key in a table. */
#include "key/key.h"
#include "support/job.h"
#include "table/index.h"

/* Whether `key` in a document finds `stored` in a table. */
static bool finds(const char *settings, const char *stored, const char *key) {
    Buffer table = {0}, lookup = {0}, document = {0};
    buffer_format(&table, "id\tn\n%s\t1\n", stored);
    buffer_format(&lookup, "%s" TARGET("k"), settings);
    buffer_format(&document, "<k>%s</k>", key);
    Job job;
    cr_assert(job_open(&job, (JobSpec){buffer_text(&table), .lookup = buffer_text(&lookup)}), "%s",
              job.error.message);
    cr_assert(job_run(&job, buffer_slice(&document), SIZE_MAX), "%s", job.error.message);
    bool hit = job.output.size > document.size;
    job_close(&job);
    buffer_free(&table);
    buffer_free(&lookup);
    buffer_free(&document);
    return hit;
}

/* `hits` and `misses` are lists of keys with | between them. */
static void check(const char *settings, const char *stored, const char *hits, const char *misses) {
    for (int wanted = 0; wanted < 2; wanted++) {
        char *keys = strdup(wanted ? hits : misses), *rest = keys;
        for (const char *key; (key = strsep(&rest, "|"));)
            cr_expect_eq(finds(settings, stored, key), wanted, "'%s' against '%s' with %s", key,
                         stored, settings);
        free(keys);
    }
}

#define KEY(attributes) "<keyColumn " attributes ">id</keyColumn>"
#define NUMBER(attributes) KEY("type='number' " attributes)
#define DATE(attributes) KEY("type='date' " attributes)

Test(key, numbers) {
    check(NUMBER(""), "1200", "1200.|+01200.00|1.2e3|12E+2| 120000e-2 ",
          "120|1,200|-1200|1200x|1 200|e3|.|");
    check(NUMBER(""), "-0.0", "0|.0|0e9|-0", "-|0.1|NaN");
    check(NUMBER(""), "0.050", ".05|5e-2", "0.5|0.005|0.0500000000000000000001");
    check(NUMBER(""), "1e30", "1000000000000000000000000000000", "1e99999999999999999999999");
    check(NUMBER("locale='fr'"), "1500", "1 500|1500,0", "1.500");
    check(NUMBER("locale='de'"), "1.234,50", "1234,5|1.234,5|1234.5", "1.2345|12.34,5");
    expect_refusal((JobSpec){"id,n\n1,a\nn/a,b\n", .lookup = NUMBER("") TARGET("k")},
                   "'n/a' is not a number");
}

Test(key, numbers_in_either_form) {
    check(NUMBER("locale='de'"), "0,25", "0.25|0.250|.250|0,250|2.5e-1", "250");
    check(NUMBER("locale='de'"), "1234,567", "1234.567", "1.234.567");
    check(NUMBER("locale='en'"), "1,250", "1250|1,250|1250.000", "1.250");
    check(NUMBER("locale='de' documentLocale='de'"), "1250", "1.250", "1250.0");
    check(NUMBER("documentLocale='fr'"), "2.5", "2,5", "2.5");
    check(NUMBER("locale='de' documentLocale='en'"), "1.250", "1,250", "1.250");
    expect_rejection((JobSpec){.lookup = NUMBER("locale='it'") TARGET("//k")},
                     SLICE("<d><k>7</k>\n<k>-12.000</k></d>"), 2,
                     "'-12.000' reads as two numbers; set documentLocale");
    expect_refusal((JobSpec){.lookup = NUMBER("documentLocale='xx'") TARGET("k")},
                   "unknown locale");
}

Test(key, iso_dates) {
    check(DATE(""), "2024-03-01",
          "20240301|2024-03-01Z|2024-03-01 00:00:00.000|2024-02-29T23:00-01:00|2024-03-01+01:00",
          "2024-02-30|24-03-01|2024-3-1|2024-03-01T00:00:00.0001|2024-03-01T|2024-03-01x");
    check(DATE(""), "2024-03-01-08:00", "2024-03-01|2024-03-01+14:00", "2024-03-01T08:00Z");
    expect_refusal((JobSpec){"id,n\n2023-02-29,a\n", .lookup = DATE("") TARGET("k")}, "not a date");
}

Test(key, dates_by_pattern_whatever_the_host) {
    setenv("TZ", "Asia/Tokyo", 1);
    setenv("LC_ALL", "th_TH.UTF-8", 1);
    check(DATE("format='dd.MM.yyyy'"), "02.03.2024", " 02.03.2024",
          "31.02.2024|02.03.24|02.03.2024 x|2024-03-02");
    check(DATE("format='dd.MM.yyyy'"), "02.03.0024", "02.03.0024", "02.03.24");
    check(DATE("documentFormat='d MMM yyyy HH:mm'"), "1500-03-02T01:00Z", "2 Mar 1500 01:00",
          "2 Mar 1500 10:00");
    check(DATE("documentFormat='d. MMMM yyyy' locale='de'"), "2024-03-02", "2. März 2024",
          "2. March 2024");
    expect_refusal((JobSpec){.lookup = DATE("format='yyyy-MM-DD'") TARGET("k")}, "letter case");
    expect_refusal((JobSpec){.lookup = DATE("format='yyyy-mm-dd'") TARGET("k")}, "letter case");
    expect_refusal((JobSpec){.lookup = DATE("locale='xx' format='yyyy'") TARGET("k")},
                   "unknown locale");
    expect_refusal((JobSpec){.lookup = DATE("format='yyyy-MM-ddTHH'") TARGET("k")},
                   "not a date pattern");
}

Test(key, a_patterned_date_with_a_zone_and_no_time_is_its_day) {
    check(DATE("format='dd.MM.yyyyXXX'"), "01.01.2024+09:00", "01.01.2024Z|01.01.2024-11:00",
          "31.12.2023-11:00");
    check(DATE("documentFormat='yyyy-MM-dd VV'"), "2024-07-01",
          "2024-07-01 Europe/Oslo|2024-07-01 America/New_York", "2024-06-30 America/New_York");
}

Test(key, one_digit_fields) {
    check(DATE("documentFormat='MM/dd/yyyy HH:mm'"), "2024-03-05T09:05",
          "3/5/2024 9:05|03/5/2024 09:05|3/5/2024 9:5",
          "3/5/24 9:05|3/5/2024 9:50|2/34/2024 9:05|3/4/2024 33:05|3/5/2024");
    check(DATE("documentFormat='yyyyMMdd'"), "2024-11-01", "20241101", "2024111");
}

Test(key, fractions_of_a_second) {
    check(DATE("documentFormat='yyyy-MM-dd HH:mm:ss.SSSSSSSSSXXX'"),
          "2024-03-05T09:05:01.123456789",
          "2024-03-05 10:05:01.123456789+01:00|2024-03-05 09:05:01.123456789000000Z",
          "2024-03-05 09:05:01.123456788Z|2024-03-05 09:05:01.123Z|2024-03-05 09:05:01.Z");
    check(DATE("documentFormat='yyyyMMddHHmmssSSSSSS'"), "1969-12-31T23:59:59.000001",
          "19691231235959000001", "19691231235959000002|196912312359590000010|1969123123595900001");
    check(DATE("format='yyyy-MM-dd HH:mm:ss,SSS'"), "2024-03-05 09:05:01,5",
          "2024-03-05 09:05:01,500", "2024-03-05 09:05:01,005|2024-03-05 09:05:01,5001");
}

Test(key, month_names) {
    check(DATE("documentFormat='d MMM yyyy'"), "2024-09-01",
          "1 Sep 2024|1 Sept 2024|1 Sept. 2024|1 SEP 2024|1 September 2024",
          "1 Se 2024|1 Sepx 2024|32 Aug 2024|1 Sept 24");
    check(DATE("documentFormat='d-MMM-yyyy' locale='en_AU'"), "2024-06-01",
          "1-Jun-2024|1-June-2024", "1-Jul-2024");
    check(DATE("documentFormat='d. MMM yyyy' locale='fr' documentLocale='de'"), "2024-09-01",
          "1. Sep 2024|1. Sep. 2024|1. Sept 2024|1. Sept. 2024", "1. Okt 2024");
    check(DATE("documentFormat='EEE d MMM yyyy' locale='fr'"), "2024-09-03",
          "mar. 3 sept. 2024|mar 3 sep 2024", "mar. 3 mars 2024");
    check(DATE("documentFormat='d MMM yyyy' locale='fr'"), "2024-06-01", "1 juin 2024",
          "1 jui 2024");
}

Test(key, feed_dates) {
    static const char *const settings[] = {
        DATE("documentFormat='EEE, dd MMM yyyy HH:mm:ss Z'"),
        DATE("documentFormat='EEE, dd MMM yyyy HH:mm:ss zzz'"),
        DATE("documentFormat='EEE, dd MMM yyyy HH:mm:ss z' documentLocale='en_GB'")};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        check(settings[i], "2024-09-03T15:00Z",
              "Tue, 3 Sep 2024 15:00:00 GMT|Tue, 03 Sep 2024 17:00:00 +0200|"
              "Tue, 3 Sep 2024 10:00:00 EST|Tue, 3 Sept 2024 08:00:00 PDT|"
              "Tue, 3 Sep 2024 15:00:00 UT",
              "Tue, 3 Sep 2024 15:00:00 EST|Tue, 3 Sep 2024 15:00:00 XYZ|Tue, 3 Sep 2024 15:00:00");
}

Test(key, twelve_hours_need_am_or_pm) {
    expect_refusal((JobSpec){.lookup = DATE("format='yyyy-MM-dd K:mm'") TARGET("k")}, "use HH");
    expect_refusal((JobSpec){.lookup = DATE("format=\"yyyy-MM-dd 'at' hh\"") TARGET("k")},
                   "use HH");
    check(DATE("documentFormat=\"yyyy-MM-dd HH'h'mm\""), "2024-03-05T12:30", "2024-03-05 12h30",
          "2024-03-05 00h30");
    check(DATE("documentFormat='yyyy-MM-dd hh:mm a'"), "2024-03-05T13:30", "2024-03-05 1:30 PM",
          "2024-03-05 1:30 AM|2024-03-05 13:30 PM");
}

Test(key, addresses_with_ports) {
    check(
        "<match>cidr</match>", "2001:db8::/32",
        "[2001:db8::1]:443|[2001:db8::1]|2001:db8::1%eth0|[2001:db8::1%25en0]:80|2001:db8::1:443",
        "[2001:db8::1|2001:db8::1]:443|[2001:db8::1]:x|[2001:db8::1]:65536|[2001:db9::1]:443|[]|[");
    check("<match>cidr</match>", "::1", "[::1]:443", "::1:443");
    check("<match>cidr</match>", "192.0.2.0/24", "192.0.2.9:0|[::ffff:192.0.2.9]:80|[192.0.2.9]",
          "192.0.2.9:|192.0.2.9:80:80|192.0.2.9%eth0|192.0.2.0/24:80");
    expect_refusal((JobSpec){"id,n\n192.0.2.9:80,a\n", .lookup = "<match>cidr</match>" TARGET("k")},
                   "not an IP address");
}

Test(key, hosts_with_escapes) {
    check("<match>domain</match>", "bücher.example",
          "http://b%C3%BCcher.example/%zz|www%2Eb%c3%9ccher.example|//u%40x@bücher.%65xample",
          "b%FCcher.example|bücher.example%2F.test|other.test%2F.bücher.example|"
          "other.test%40bücher.example|x%EF%BC%8F.bücher.example|bücher.example%00|"
          "bücher.%2565xample|bücher.example%6|bücher.example%3A80");
    check("<match>domain</match>", "ex%61mple.org", "example.org", "ex61mple.org");
}

/* A document's key is `spelt` for a compiled table of format 1. */
static void check_format_1(KeySpec spec, const IndexType *match, const char *text,
                           const char *spelt) {
    LookupSpec lookup = {.keys = {&spec, 1, 1}, .match = match};
    KeyBuilder key_builder = {0};
    Error error;
    Slice key = slice_of(text);
    cr_assert(key_builder_open(&key_builder, &lookup, SIDE_DOCUMENT, &error));
    key_builder.format_1 = true;
    cr_assert(key_builder_add(&key_builder, &key, &error));
    cr_expect(slice_is(key_builder.keys.items[0], spelt), "%.*s", SHOWN(key_builder.keys.items[0]));
    key_builder_close(&key_builder);
}

Test(key, spellings_of_format_1) {
    KeySpec date = {.type.value = KEY_DATE};
    check_format_1(date, &exact_index, "2024-03-01+01:00", "2024-02-29T23:00:00");
    date.document_format.text = "dd.MM.yyyyXXX";
    check_format_1(date, &exact_index, "01.03.2024+01:00", "2024-02-29T23:00:00");
    date.document_format.text = "dd.MM.yyyy HH:mm:ss.SSSSSS";
    check_format_1(date, &exact_index, "01.03.2024 01:02:03.123999", "2024-03-01T01:02:03.123");
    check_format_1((KeySpec){0}, &domain_index, "ex%61mple.org", "org.ex%61mple.");
}

Test(key, invisible_characters_at_the_edges) {
    check("", "\u200Bab\u200F", "ab|\u2060 ab\u00AD|\uFEFFab", "a\u200Bb");
    check(NUMBER(""), "\u202A7\u202C", "7|\u200E7.0", "8");
    check("<trim>false</trim>", "ab", "ab", "ab\u200B");
}

Test(key, line_ends_are_alike) {
    check("", "\"a\r\nb\"", "a\nb|a\rb|a\r\nb|a&#13;&#10;b", "a b|a\n\nb");
    check("", "\"a\rb\"", "a\nb", "ab");
}

Test(key, kana_keep_their_voicing_marks) {
    const char *settings = "<removeDiacriticalMarks>true</removeDiacriticalMarks>";
    check(settings, "バスé", "バスe|ハ\u3099スe", "ハスe|パスe");
}

Test(key, folding_and_trimming) {
    check("<ignoreCase>true</ignoreCase>", "Straße É", "STRASSE é|straße E\u0301", "strasse e");
    check("<removeDiacriticalMarks>true</removeDiacriticalMarks>", "Ça", "Ca|Çà", "ca");
    check("<removeDiacriticalMarks>true</removeDiacriticalMarks>", "कुल", "कुल", "कल");
    check("<trim>false</trim>", " a", " a", "a| a ");
    expect_output((JobSpec){"id,n\n7, x \n", .lookup = "<trim>false</trim>" TARGET("k")},
                  SLICE("<k>7</k>"), SLICE("<k n=\" x \">7</k>"));
}

Test(key, patterns) {
    check(KEY("pattern='\\p{L}+'"), "école", "e\u0301cole", "ecole");
    expect_warning((JobSpec){.lookup = KEY("from='@idd'") TARGET("k")}, SLICE("<k id='7'/>"),
                   "usable key");
    check(KEY("pattern='^[a-z]+'"), "en", "en-US|\n en", "US-en|");
    check(KEY("pattern='^.{3}(..)'"), "é7", "  xé7zz", "é7");
    check(KEY("tablePattern='\\w+'"), "a, b, a", "a|b", "a, b, a");
    expect_refusal((JobSpec){.lookup = KEY("pattern='(a'") TARGET("k")}, "regular expression");
    expect_rejection((JobSpec){.lookup = KEY("pattern='(a+)+b'") TARGET("k")},
                     SLICE("\n<k>aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa</k>"), 2,
                     "backtracks");
}

Test(key, each_match_hits_or_misses) {
    JobSpec spec = {.lookup = KEY("pattern='\\d'")
                        TARGET("k") "<valueSeparator>, </valueSeparator>"
                                    "<valueMap><column label='name' default='?'/></valueMap>"};
    expect_output(spec, SLICE("<k>897</k>"), SLICE("<k name=\"Elm, ?, Oak\">897</k>"));
}

Test(key, parts_come_from_anywhere) {
    static const char *const froms[] = {
        "../@a", "ancestor::*[@a][1]/@a", "x[2]",        ".//y/@b", "/d/r/@a",
        "../z",  "concat(@none, 'x')",    "@none | x[2]"};
    for (size_t i = 0; i < COUNT_OF(froms); i++) {
        Buffer lookup = {0};
        buffer_format(&lookup,
                      "<keyColumn from=\"%s\">a</keyColumn>" KEY("from='@id'") TARGET("//k"),
                      froms[i]);
        expect_output(
            (JobSpec){"a,id,n\nx,7,1\no,7,2\n,7,3\n", .lookup = buffer_text(&lookup)},
            SLICE("<d a='o'><r a='x'><k id='7'><x>o</x><x><y/><y b='x'/>x</x></k><z>x</z></r></d>"),
            SLICE("<d a='o'><r a='x'><k n=\"1\" id='7'><x>o</x><x><y/><y "
                  "b='x'/>x</x></k><z>x</z></r></d>"));
        buffer_free(&lookup);
    }
}
