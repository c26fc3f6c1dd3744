#include "support/job.h"

#include "base/dom.h"

#include <sys/mman.h>
#include <unistd.h>

static bool collect_output(void *context, const char *bytes, size_t size) {
    buffer_add(context, (Slice){bytes, size});
    return true;
}

static void collect_warning(void *context, const xmlenrich_error *warning) {
    buffer_format(context, "%zu: %s\n", warning->line, warning->message);
}

static void add_table(Job *job, xmlenrich_options *options, Slice table) {
    job->table = memfd_create("table", 0);
    cr_assert_eq(write(job->table, table.data, table.size), (ssize_t)table.size);
    char property[64];
    snprintf(property, sizeof property, "table=/proc/self/fd/%d", job->table);
    cr_assert(xmlenrich_options_set(options, "property", property, NULL));
}

static bool open_on(Job *job, JobSpec spec, const char *engine) {
    *job = (Job){0};
    xmlenrich_options *options = xmlenrich_options_new();
    xmlenrich_options_on_warning(options, collect_warning, &job->warnings);
    add_table(job, options, slice_of(spec.table ? spec.table : "id,name\n7,Oak\n8,Elm\n"));
    Buffer config = {0};
    buffer_format(&config,
                  "<component><fileName>${table}</fileName>"
                  "<hasColumnLabels>true</hasColumnLabels>\n%s</component>",
                  spec.lookup ? spec.lookup : TARGET("//k"));
    bool ok = xmlenrich_options_add_text(options, spec.config ? spec.config : buffer_text(&config),
                                         "c.xml", &job->error) &&
              xmlenrich_options_set(options, "engine", engine, &job->error);
    for (const char *const *option = spec.options; ok && *option; option += 2)
        ok = xmlenrich_options_set(options, option[0], option[1], &job->error);
    job->stage = ok ? xmlenrich_open(options, &job->error) : NULL;
    if (job->stage)
        job->run = xmlenrich_run_new(job->stage, collect_output, &job->output, &job->error);
    if (job->run)
        xmlenrich_run_on_reject(job->run, collect_output, &job->rejects);
    xmlenrich_options_free(options);
    buffer_free(&config);
    return job->run != NULL;
}

bool job_open(Job *job, JobSpec spec) {
    return open_on(job, spec, "auto");
}

void job_close(Job *job) {
    xmlenrich_run_free(job->run);
    xmlenrich_close(job->stage);
    buffer_free(&job->output);
    buffer_free(&job->rejects);
    buffer_free(&job->warnings);
    close(job->table);
}

bool job_run(Job *job, Slice document, size_t piece) {
    buffer_clear(&job->output);
    buffer_clear(&job->rejects);
    xmlenrich_begin(job->run, "d.xml");
    while (document.size) {
        Slice bytes = slice_head(document, piece);
        document = slice_from(document, bytes.size);
        if (!xmlenrich_feed(job->run, bytes.data, bytes.size, NULL))
            break;
    }
    return xmlenrich_finish(job->run, &job->error);
}

static const char *const engines[] = {"auto", "libxml2", "tree"};
static const size_t pieces[] = {SIZE_MAX, 1, 2, 7, 4096};

/* The tree's elements, attributes and text, with the namespace that each is in. */
static void describe(Buffer *out, const xmlNode *node) {
    for (; node; node = node->next) {
        if (node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE) {
            buffer_add(out, slice_of_xml(node->content));
        } else if (node->type == XML_ELEMENT_NODE || node->type == XML_ATTRIBUTE_NODE) {
            buffer_format(out, "{%s}%s(", node->ns ? (const char *)node->ns->href : "",
                          node_name(node));
            describe(out,
                     node->type == XML_ELEMENT_NODE ? (const xmlNode *)node->properties : NULL);
            describe(out, node->children);
            buffer_add_byte(out, ')');
        }
    }
}

static xmlDoc *parse(Slice text) {
    return xmlReadMemory(text.data, (int)text.size, NULL, NULL,
                         XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_NONET |
                             XML_PARSE_HUGE);
}

/* The one-call forms must agree with a run, wherever they apply. */
static void expect_in_one_call(Job *job, JobSpec spec, Slice document, Slice output) {
    if (job->rejects.size)
        return;
    size_t size;
    char *result = xmlenrich_enrich(job->stage, document.data, document.size, &size, &job->error);
    cr_assert(result && slice_equal((Slice){result, size}, output), "%.*s", SHOWN(document));
    free(result);
    bool forced = spec.options[0] && strcmp(spec.options[0], "input-encoding") == 0;
    xmlResetLastError();
    xmlDoc *tree = forced ? NULL : parse(document), *expected = parse(output);
    /* Newer libxml2 leaves a reference that it does not know out of an attribute. */
    bool is_another = LIBXML_VERSION >= 21300 && xmlGetLastError() &&
                      xmlGetLastError()->code == XML_WAR_UNDECLARED_ENTITY;
    Buffer got = {0}, wanted = {0};
    if (tree && !is_another) {
        cr_assert(xmlenrich_enrich_tree(job->stage, tree, &job->error), "%s: %.*s",
                  job->error.message, SHOWN(document));
        describe(&got, tree->children);
        describe(&wanted, expected ? expected->children : NULL);
        cr_assert_str_eq(buffer_text(&got), buffer_text(&wanted), "%s\nnot %s", got.data,
                         wanted.data);
    }
    buffer_free(&got);
    buffer_free(&wanted);
    xmlFreeDoc(tree);
    xmlFreeDoc(expected);
}

void expect_output(JobSpec spec, Slice document, Slice output) {
    for (size_t engine = 0; engine < COUNT_OF(engines); engine++) {
        Job job;
        cr_assert(open_on(&job, spec, engines[engine]), "%s", job.error.message);
        for (size_t i = 0; i < COUNT_OF(pieces); i++) {
            cr_assert(job_run(&job, document, pieces[i]), "%s: %.*s", job.error.message,
                      SHOWN(document));
            cr_assert(slice_equal(buffer_slice(&job.output), output), "%s, %zu: %.*s\nnot %.*s",
                      engines[engine], pieces[i], SHOWN(buffer_slice(&job.output)), SHOWN(output));
        }
        expect_in_one_call(&job, spec, document, output);
        job_close(&job);
    }
}

void expect_settled(JobSpec spec, const char *document, const char *output) {
    expect_output(spec, slice_of(document), slice_of(output));
    expect_output(spec, slice_of(output), slice_of(output));
}

void expect_rejection(JobSpec spec, Slice document, size_t line, const char *says) {
    for (size_t engine = 0; engine < COUNT_OF(engines); engine++) {
        Job job;
        cr_assert(open_on(&job, spec, engines[engine]), "%s", job.error.message);
        for (size_t i = 0; i < COUNT_OF(pieces); i++) {
            cr_assert_not(job_run(&job, document, pieces[i]), "accepted %.*s", SHOWN(document));
            cr_assert(strstr(job.error.message, says) && job.error.line == line,
                      "%s, %zu: line %zu: %s\nfor %.*s", engines[engine], pieces[i], job.error.line,
                      job.error.message, SHOWN(document));
            cr_assert_str_eq(job.error.file, "d.xml");
        }
        job_close(&job);
    }
}

void expect_refusal(JobSpec spec, const char *says) {
    Job job;
    cr_assert_not(job_open(&job, spec), "opened, but should say: %s", says);
    cr_expect(strstr(job.error.message, says), "'%s' lacks '%s'", job.error.message, says);
    job_close(&job);
}

void expect_warning(JobSpec spec, Slice document, const char *says) {
    Job job;
    cr_assert(job_open(&job, spec) && job_run(&job, document, SIZE_MAX), "%s", job.error.message);
    xmlenrich_warn_unmatched(job.stage);
    const char *said = buffer_text(&job.warnings);
    cr_expect(says ? strstr(said, says) && slice_count(slice_of(said), '\n') == 1 : !*said,
              "warned '%s', not once '%s'", said, says ? says : "");
    job_close(&job);
}
