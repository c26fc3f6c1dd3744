#include "support/job.h"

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

/* Keys have | between them. */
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
    check(NUMBER("locale='de'"), "1.234,50", "1234,5|1.234,5", "1234.5|1.2345|12.34,5");
    expect_refusal((JobSpec){"id,n\n1,a\nn/a,b\n", .lookup = NUMBER("") TARGET("k")},
                   "'n/a' is not a number");
}

Test(key, iso_dates) {
    check(DATE(""), "2024-03-01",
          "20240301|2024-03-01Z|2024-03-01 00:00:00.000|2024-02-29T23:00-01:00",
          "2024-02-30|24-03-01|2024-3-1|2024-03-01T00:00:00.0001|2024-03-01+01:00|2024-03-01T|2024-"
          "03-01x");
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
