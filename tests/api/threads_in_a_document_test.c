/* One large document gives the same on several threads as on one. */
#include "api/run.h"
#include "base/text.h"
#include "support/generate.h"
#include "support/job.h"

enum { RECORDS = 9000 };

#define DROP "<recordElement>//r</recordElement><onMiss>"
#define LOOKUP(elements)                                                                           \
    "<component><fileName>${table}</fileName><hasColumnLabels>true</hasColumnLabels>" elements     \
    "</component>"

/* Chunks can be skipped under the first SKIPPING of these. */
enum { SKIPPING = 8 };
static const char *const configs[] = {
    LOOKUP(TARGET("//k") TARGET("//nowhere/p")),
    LOOKUP(TARGET("//r[1]/k | //r/k[2]") "<writeAs>text</writeAs>"),
    LOOKUP(TARGET("//k[../p > 1]") "<keyColumn type='number'>id</keyColumn>"),
    LOOKUP(TARGET("//p") "<keyColumn from='/*/head/k'>id</keyColumn>"),
    LOOKUP(TARGET("//r/k") DROP "drop</onMiss>"),
    LOOKUP(TARGET("//r/k") "<onExisting>replace</onExisting><writeAs>siblings</writeAs>"),
    "<components>" LOOKUP(TARGET("//r") "<keyColumn from='k'>id</keyColumn><writeAs>children"
                                        "</writeAs>") LOOKUP(TARGET("//r[name]/k")) "</components>",
    LOOKUP(TARGET("//r[count(preceding-sibling::head) = 1]/k")),
    LOOKUP(TARGET("//r[position() mod 7 = 0]/k")),
    LOOKUP(TARGET("//r[8000]/k | //r[last()]/k")),
    LOOKUP(TARGET("//p") "<keyColumn from='../preceding-sibling::r[1]/k'>id</keyColumn>"),
    LOOKUP(TARGET("//r") "<keyColumn from='k'>id</keyColumn><writeAs>siblings</writeAs>"),
    LOOKUP(TARGET("//r/k") DROP "reject</onMiss>"),
    LOOKUP(TARGET("//q") "<onMiss>fail</onMiss>"),
};

/* About one record in `rarity` has something that can mislead a cut, or that gives a warning. */
static void add_record(Dice *dice, const char *line_end, size_t rarity, Buffer *out) {
    if (roll(dice, rarity) == 0) {
        const char *form =
            PICK(dice, "<!--</r>%s<r><k>7</k></r>%s<r>-->", "</s>%s<s>%s",
                 "<x><![CDATA[</r>%s<r><k>7</k></r>%s<r>]]></x>", "<x><r/>%s<r><k>8</k></r>%s</x>",
                 "%s<r><k>7</k><k>x</k></r>%s", "%s<r><k>7&e;</k><p>\u00E9</p></r>%s]");
        for (size_t i = 0; form[i]; i++)
            if (form[i] == '%')
                buffer_add_text(out, i++ ? line_end : "");
            else
                buffer_add_byte(out, form[i]);
    }
    buffer_format(out, "%s<r n='%zu'><k>%s</k><p>%zu</p><t>some words to fill it up</t></r>",
                  line_end, roll(dice, 1000), PICK(dice, "7", "8", "9", "10"), roll(dice, 4));
}

static void make_document(Dice *dice, size_t rarity, const char *fault, Buffer *out) {
    const char *root = PICK(dice, "d", "rss"), *line_end = PICK(dice, "\n  ", "\r\n", "");
    buffer_format(out, "<!DOCTYPE %s [<!ENTITY e ''>]><%s><head><k>8</k></head><s><head/>", root,
                  root);
    for (size_t i = 0, faulty = RECORDS / 2 + roll(dice, RECORDS / 2); i < RECORDS; i++) {
        buffer_add_text(out, i == faulty ? fault : "");
        add_record(dice, line_end, rarity, out);
    }
    buffer_format(out, "</s></%s>", root);
}

static void to_utf16(Buffer *document) {
    Buffer marked = {0};
    buffer_add(&marked, BYTE_ORDER_MARK);
    buffer_add(&marked, buffer_slice(document));
    document->size = 2 * (size_t)text_to_utf16(document, buffer_slice(&marked));
    buffer_free(&marked);
}

/* All that a user can see of a run. Returns how many elements the run's own passes read. */
static size_t describe_run(const char *config, const char *threads, Slice document, size_t piece,
                           Buffer *out) {
    Job job;
    cr_assert(job_open(&job, (JobSpec){.config = config,
                                       .options = {"threads", threads, "explain-misses", "true"}}),
              "%s", job.error.message);
    bool ok = job_run(&job, document, piece);
    if (!ok)
        buffer_format(out, "%zu:%zu: %s\n", (size_t)job.error.line, (size_t)job.error.column,
                      job.error.message);
    buffer_add(out, buffer_slice(&job.warnings));
    char *statistics = xmlenrich_statistics(job.stage, NULL);
    for (char *at = statistics, *time; ok && at; at = time ? strchr(time, ',') : NULL) {
        time = strstr(at, "load_seconds");
        buffer_add(out, time ? slice_between(at, time) : slice_of(at));
    }
    free(statistics);
    buffer_add(out, buffer_slice(&job.rejects));
    buffer_add(out, buffer_slice(&job.output));
    size_t elements = job.run->chain.passes->reader.selector.serial;
    job_close(&job);
    return elements;
}

/* Returns the share of the elements that were left to other threads. */
static double expect_same(const char *config, Slice document, size_t piece) {
    Buffer one = {0}, several = {0};
    size_t all = describe_run(config, "1", document, piece, &one);
    size_t own = describe_run(config, "3", document, piece, &several), at = 0;
    while (at < smaller(one.size, several.size) && one.data[at] == several.data[at])
        at++;
    at -= smaller(at, 100);
    cr_expect(slice_equal(buffer_slice(&one), buffer_slice(&several)), "%s\n%.*s\n%.*s", config,
              SHOWN(slice_from(buffer_slice(&one), at)),
              SHOWN(slice_from(buffer_slice(&several), at)));
    buffer_free(&one);
    buffer_free(&several);
    return 1 - (double)own / (double)all;
}

Test(threads_in_a_document, plain_records_are_shared) {
    Dice dice = {{19, 1, 1}};
    for (size_t i = 0; i < SKIPPING; i++) {
        Buffer document = {0};
        make_document(&dice, SIZE_MAX, "", &document);
        if (i % 3 == 2)
            to_utf16(&document);
        double shared = expect_same(configs[i], buffer_slice(&document), SIZE_MAX);
        cr_expect(shared > 0.4 || !marker_choose(), "%s: %f", configs[i], shared);
        buffer_free(&document);
    }
}

Test(threads_in_a_document, wrong_cuts_and_faults_change_nothing) {
    Dice dice = {{19, 2, 2}};
    for (size_t round = 0; round < 4 * COUNT_OF(configs); round++) {
        Buffer document = {0};
        const char *fault = PICK(&dice, "", "", "", "<q>9</q>", "</r>", "<r a='1' a='2'/>", "\x01",
                                 "a & b", "<!--", "<r><k name='x'>7</k></r>");
        make_document(&dice, (size_t)3 << 3 * roll(&dice, 5), fault, &document);
        if (roll(&dice, 5) == 0)
            to_utf16(&document);
        expect_same(configs[round % COUNT_OF(configs)], buffer_slice(&document),
                    roll(&dice, 2) ? SIZE_MAX : 1000 + roll(&dice, 100000));
        buffer_free(&document);
    }
}
