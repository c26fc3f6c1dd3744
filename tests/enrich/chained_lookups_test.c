#include "support/generate.h"
#include "support/job.h"

static const char table[] = "id,x,y,k\n7,8,7,9\n8,7,,7\n8,9,8,8\n77,7,7,7\n";

static void add_stage(Dice *dice, Buffer *out) {
    buffer_add_text(out,
                    "<component name='s'><fileName>${table}</fileName><hasColumnLabels>true"
                    "</hasColumnLabels><onExisting>replace</onExisting><targetElement><![CDATA[");
    if (roll(dice, 2))
        buffer_add_text(out, PICK(dice, "/*//k", "/*//*/@x", "/*/*[@y]"));
    else
        generate_xpath(dice, 0, roll(dice, 4), out);
    buffer_format(
        out, "]]></targetElement><keyColumn from='%s'>id</keyColumn><onMultiple>%s</onMultiple>",
        PICK(dice, ".", ".", ".", "@x", "k", ".//@y", "../@x", "b | k/@x", "../k",
             "ancestor::*/@y"),
        PICK(dice, "first", "last", "all"));
    buffer_format(out, "<valueMap><column label='%s'/></valueMap><writeAs>%s</writeAs>",
                  PICK(dice, "x", "y", "k"),
                  roll(dice, 3) ? "attributes" : PICK(dice, "text", "children", "siblings"));
    if (roll(dice, 5) == 0)
        buffer_format(out, "<onMiss>%s</onMiss><recordElement>%s</recordElement>",
                      PICK(dice, "drop", "reject"), PICK(dice, "/*/*", "/*/*", "//*", "//a | //k"));
    buffer_add_text(out, "</component>");
}

enum { MAX_STAGES = 4 };

/* Runs each lookup alone on the tree engine, so that streaming keys are compared with XPath's. */
static bool run_piped(Job *stages, size_t count, Slice *document, size_t *rejected) {
    for (size_t i = 0; i < count && document->size; i++) {
        if (!job_run(&stages[i], *document, SIZE_MAX))
            return false;
        *document = buffer_slice(&stages[i].output);
        *rejected += stages[i].rejects.size;
    }
    return true;
}

/* Returns whether the document was changed. */
static bool compare(Dice *dice, Job *whole, Job *stages, size_t count, const char *config) {
    Buffer document = {0};
    generate_document(dice, roll(dice, 2) ? WITH_DTD : 0, &document);
    Slice piped = buffer_slice(&document);
    size_t rejected = 0;
    bool ok = run_piped(stages, count, &piped, &rejected);
    cr_assert_eq(job_run(whole, buffer_slice(&document), 1 + roll(dice, 80)), ok, "%s\n%s\n%s",
                 config, buffer_text(&document), whole->error.message);
    cr_assert(!ok || (slice_equal(buffer_slice(&whole->output), piped) &&
                      whole->rejects.size == rejected),
              "%s\n%s\n%s\n%.*s", config, buffer_text(&document), buffer_text(&whole->output),
              (int)piped.size, piped.data);
    bool changed = ok && !slice_equal(piped, buffer_slice(&document));
    buffer_free(&document);
    return changed;
}

Test(chained_lookups, together_equal_a_pipe) {
    enum { CONFIGS = 300, DOCUMENTS = 10 };
    Dice dice = {{6, 7, 8}};
    size_t changed = 0;
    for (size_t round = 0; round < CONFIGS; round++) {
        Job whole, stages[MAX_STAGES];
        size_t count = 2 + roll(&dice, MAX_STAGES - 1);
        Buffer config = {0};
        buffer_add_text(&config, "<components>");
        for (size_t i = 0; i < count; i++) {
            size_t start = config.size;
            add_stage(&dice, &config);
            JobSpec spec = {table, .config = buffer_text(&config) + start,
                            .options = {"engine", "tree"}};
            cr_assert(job_open(&stages[i], spec), "%s", stages[i].error.message);
        }
        buffer_add_text(&config, "</components>");
        cr_assert(job_open(&whole, (JobSpec){table, .config = buffer_text(&config)}));
        for (size_t i = 0; i < DOCUMENTS; i++)
            changed += compare(&dice, &whole, stages, count, buffer_text(&config));
        for (size_t i = 0; i < count; i++)
            job_close(&stages[i]);
        job_close(&whole);
        buffer_free(&config);
    }
    cr_expect_gt(changed, CONFIGS * DOCUMENTS / 5);
}

#define NAMED(name, more)                                                                          \
    "<component name='" name "'><rows>7," name "</rows><metadataMap><map from='column2' to='" name \
    "'/></metadataMap>" more TARGET("k") "</component>"

Test(chained_lookups, run_in_the_order_of_the_default_pipeline) {
    JobSpec spec = {
        .config =
            "<application><components><component name='Main' subType='pipeline' "
            "factoryName='aspire-application'><pipelines><pipeline><stages>"
            "<stage component='d'/></stages></pipeline><pipeline default='true'><stages>"
            "<stage component='b'/><stage component='c' enable='false'/>"
            "<stage component='/App/Main/a'/></stages></pipeline></pipelines><components>" NAMED(
                "a", "") NAMED("b", "") NAMED("c", "")
                NAMED("d", "") "</components></component></components></application>"};
    expect_output(spec, SLICE("<k>7</k>"), SLICE("<k a=\"a\" b=\"b\">7</k>"));
    expect_warning(spec, SLICE("<k>7</k>"), "'d'");
}
