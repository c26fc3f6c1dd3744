#include "support/job.h"
#include "support/transcoding.h"

#define DECLARING(name) "<?xml version='1.0' encoding='" name "'?>"
#define SJIS DECLARING("Shift_JIS")
#define JIS DECLARING("ISO-2022-JP")

/* Shift_JIS has ≒ twice, and it is written as 81 E0. */
#define TWICE "\x87\x90"
/* ISO-2022-JP's shifts, and its 表. */
#define KANJI "\033$B"
#define OLD_KANJI "\033$@"
#define ASCII "\033(B"
#define ROMAN "\033(J"
#define HYOU "I="

#define TABLE "id,n\n7,a\n8,表\n≒,b\n表,c\n"
#define AS_TEXT "<writeAs>text</writeAs>"

static void expect_bytes(JobSpec spec, const char *document, const char *output) {
    Job job;
    spec.table = spec.table ? spec.table : TABLE;
    cr_assert(job_open(&job, spec), "%s", job.error.message);
    for (size_t piece = 1; piece < 1000; piece *= 3) {
        cr_assert(job_run(&job, slice_of(document), piece), "%s", job.error.message);
        cr_expect_str_eq(buffer_text(&job.output), output);
    }
    job_close(&job);
}

Test(copied_bytes, a_character_that_is_coded_twice_keeps_its_code_and_matches) {
    expect_bytes((JobSpec){0}, SJIS "<k a='" TWICE "'>" TWICE "</k>",
                 SJIS "<k n=\"b\" a='" TWICE "'>" TWICE "</k>");
    expect_bytes((JobSpec){0}, DECLARING("Big5") "<k a='\xA2\xCC\xA4\x51'>7</k>",
                 DECLARING("Big5") "<k n=\"a\" a='\xA2\xCC\xA4\x51'>7</k>");
}

Test(copied_bytes, the_unchanged_parts_of_an_edit_keep_their_codes) {
    expect_bytes(
        (JobSpec){
            .lookup =
                "<onExisting>append</onExisting><valueSeparator>;</valueSeparator>" TARGET("k")},
        SJIS "<k n='" TWICE "'>7</k>", SJIS "<k n='" TWICE ";a'>7</k>");
    expect_bytes((JobSpec){.lookup = "<keyColumn pattern='[78]'/>" AS_TEXT TARGET("k")},
                 SJIS "<k>" TWICE "7" TWICE "\x81\xE0" TWICE "8" TWICE "</k>",
                 SJIS "<k>" TWICE "a" TWICE "\x81\xE0" TWICE "\x95\x5C" TWICE "</k>");
}

Test(copied_bytes, chained_passes_copy_too) {
#define COMPONENT(elements)                                                                        \
    "<component><fileName>${table}</fileName><hasColumnLabels>true</hasColumnLabels>" elements     \
        TARGET("//k") "</component>"
    JobSpec spec = {.config = "<components>" COMPONENT(
                        "<onMiss>drop</onMiss><recordElement>//k</recordElement>" AS_TEXT)
                        COMPONENT("") "</components>"};
    expect_bytes(spec, SJIS "<d>" TWICE "]]<k>" TWICE "9</k>><k>8</k>" TWICE "</d>",
                 SJIS "<d>" TWICE "]]&gt;<k n=\"c\">\x95\x5C</k>" TWICE "</d>");
    expect_bytes(spec, JIS "<d>" ASCII "<k>9" ROMAN "</k>~<k>8</k></d>" ASCII,
                 JIS "<d>" ROMAN "~<k" ASCII " n=\"c\"" ROMAN ">" KANJI HYOU ROMAN
                     "</k></d>" ASCII);
}

Test(copied_bytes, redundant_shifts_stay_and_edits_add_those_they_need) {
    expect_bytes((JobSpec){0},
                 JIS ASCII KANJI ASCII "<k" ASCII ">" OLD_KANJI HYOU ASCII "</k>" ASCII,
                 JIS ASCII KANJI ASCII "<k n=\"c\"" ASCII ">" OLD_KANJI HYOU ASCII "</k>" ASCII);
    expect_bytes((JobSpec){.lookup = AS_TEXT TARGET("//k")},
                 JIS "<d><k>" KANJI HYOU ASCII "</k><k>8</k></d>",
                 JIS "<d><k>c</k><k>" KANJI HYOU ASCII "</k></d>");
    expect_bytes((JobSpec){.lookup = TARGET("/*")},
                 JIS "<" KANJI HYOU ASCII ">7</" KANJI HYOU ASCII ">",
                 JIS "<" KANJI HYOU ASCII " n=\"a\">7</" KANJI HYOU ASCII ">");
    expect_bytes((JobSpec){.lookup = "<keyColumn pattern='8'/>" AS_TEXT TARGET("k")},
                 JIS "<k>" KANJI HYOU ASCII "8" KANJI HYOU ASCII "</k>",
                 JIS "<k>" KANJI HYOU HYOU HYOU ASCII "</k>");
}

static bool edit_once(Transcoding *job, Slice bytes, const char *encoding, Edit edit) {
    cr_assert(transcoding_read(job, bytes, encoding, SIZE_MAX));
    edit_add(&job->edits, edit.offset, edit.removed, 0);
    return transcoding_write(job);
}

Test(copied_bytes, a_removal_must_not_complete_a_stray_byte) {
    Transcoding job;
    transcoding_init(&job, FORMAT_HTML);
    cr_expect(
        !edit_once(&job, SLICE("\x81<br>abc"), "Shift_JIS", (Edit){.offset = 3, .removed = 4}));
    cr_expect(strstr(job.error.message, "would change how the bytes beside it read in Shift_JIS"));
    transcoding_free(&job);
}

Test(copied_bytes, html_may_have_brackets_before_an_angle) {
    Transcoding job;
    transcoding_init(&job, FORMAT_HTML);
    cr_assert(edit_once(&job, SLICE("]]<br>>"), NULL, (Edit){.offset = 2, .removed = 4}));
    cr_expect_str_eq(buffer_text(&job.output), "]]>");
    transcoding_free(&job);
}

Test(copied_bytes, endless_shifts_are_held_to_the_limit) {
    Buffer document = {0};
    buffer_add_text(&document, JIS "<d>");
    for (size_t i = 0; i < 100000; i++)
        buffer_add_text(&document, ASCII);
    buffer_add_text(&document, "</d>");
    Job job;
    cr_assert(job_open(&job, (JobSpec){.options = {"limit", "hold=4K"}}), "%s", job.error.message);
    cr_expect(!job_run(&job, buffer_slice(&document), 1000));
    cr_expect(strstr(job.error.message, "shift sequences"), "%s", job.error.message);
    job_close(&job);
    buffer_free(&document);
}

Test(copied_bytes, random_bytes_and_edits) {
    static const char *const parts[] = {KANJI,  ASCII,      ROMAN,      HYOU,      HYOU,  TWICE,
                                        "\x0E", "\x0F",     "~{",       "~}",      "<k>", "\n",
                                        "\x81", "\xA4\xA2", "\x81\x30", "\033$)C", "\xD8"};
    uint32_t random = 1;
    Buffer bytes = {0};
    for (uint32_t seed = 0; seed < 9000; seed++) {
        bytes.size = 0;
        for (size_t i = 0; i < seed % 47; i++) {
            random = random * 1664525U + 1013904223U;
            buffer_add_text(&bytes, parts[(random >> 16) % COUNT_OF(parts)]);
        }
        const char *fault = transcoding_find_fault(buffer_slice(&bytes), seed);
        cr_assert_null(fault, "seed %u: %s", seed, fault);
    }
    buffer_free(&bytes);
}
