#include "support/differ.h"

#include "api/run.h"

#include <stdint.h>

/* All but the first write what they read into the output, so that any event that differs shows. */
static const char *const configs[] = {
    "<component><rows>7,a\n8,b\n7 8,c</rows><onExisting>replace</onExisting>"
    "<targetElement>//k | //*[@y='7']/@x</targetElement></component>",

    "<component><xmlSource rows='//*'><column label='id' select='@x'/><column label='v' "
    "select='.'/>"
    "<column label='w' select='@*'/></xmlSource><keyColumn "
    "from='@x'>id</keyColumn><trim>false</trim>"
    "<onMultiple>last</onMultiple><targetElement>//*</targetElement><writeAs>children</writeAs></"
    "component>",

    "<component><xmlSource rows='//*'><column label='id' select='name()'/><column label='v' "
    "select='concat(., \"|\", @*[last()], count(@*), namespace-uri(), \"|\", comment(), "
    "/comment(), "
    "\"|\", processing-instruction(), name(/processing-instruction()), "
    "count(node()), name(id(\"7\")))'/></xmlSource>"
    "<keyColumn from='name()'>id</keyColumn><onMultiple>first</onMultiple><trim>false</trim>"
    "<onExisting>keep</onExisting><targetElement>//*</targetElement></component>",

    "<component><rows>7,a</rows><namespace prefix='q' uri='urn:1'/><targetElement>/*/*//k | "
    "/*//q:k</targetElement>"
    "<onMiss>reject</onMiss><recordElement>/*/*</recordElement></component>",

    "<components><component><rows>7,amp\n8,</rows><keyColumn pattern='[78]'/>"
    "<writeAs>text</writeAs><targetElement>//k[not(*)] | //@x</targetElement></component>"
    "<component><rows>amp,a</rows><onExisting>append</onExisting>"
    "<targetElement>//k</targetElement></component></components>",
};

/* Adds ADDED to each element, and changes nothing else. */
static const char marking_config[] =
    "<component><rows>id,marked\n7,yes</rows><hasColumnLabels>true</hasColumnLabels>"
    "<keyColumn from='7'>id</keyColumn><targetElement>//*</targetElement></component>";
#define ADDED " marked=\"yes\""

typedef struct {
    xmlenrich_stage *stage;
    xmlenrich_run *run;
    Buffer output, rejects;
} TestedEngine;

static bool collect(void *buffer, const char *bytes, size_t size) {
    buffer_add(buffer, (Slice){bytes, size});
    return true;
}

static void open_engine(TestedEngine *engine, const char *config, Marker *marker,
                        const char *format) {
    xmlenrich_options *options = xmlenrich_options_new();
    xmlenrich_options_add_text(options, config, NULL, NULL);
    xmlenrich_options_set(options, "format", format, NULL);
    engine->stage = xmlenrich_open(options, NULL);
    xmlenrich_options_free(options);
    if (!engine->stage)
        abort();
    engine->stage->marker = marker;
    engine->run = xmlenrich_run_new(engine->stage, collect, &engine->output, NULL);
    xmlenrich_run_on_reject(engine->run, collect, &engine->rejects);
}

static bool run(TestedEngine *engine, Slice document, size_t piece) {
    engine->output.size = engine->rejects.size = 0;
    for (Slice bytes; (bytes = slice_head(document, piece)).size;
         document = slice_from(document, bytes.size))
        xmlenrich_feed(engine->run, bytes.data, bytes.size, NULL);
    return xmlenrich_finish(engine->run, NULL);
}

static bool have_same_output(const TestedEngine *a, const TestedEngine *b) {
    return slice_equal(buffer_slice(&a->output), buffer_slice(&b->output)) &&
           slice_equal(buffer_slice(&a->rejects), buffer_slice(&b->rejects));
}

static bool has_forgiven(const TestedEngine *engine, const Forgiven *forgiven) {
    return memcmp(&engine->run->chain.passes->reader.forgiven, forgiven, sizeof *forgiven) == 0;
}

/* libxml2 alone, and then the scanner on each instruction set. */
typedef struct {
    TestedEngine reference, scanners[MAX_MARKERS];
    bool accepted; /* the latest document */
} EngineSet;

static const char *compare(EngineSet *set, const char *format, Slice document, unsigned choice) {
    NamedMarker markers[MAX_MARKERS];
    size_t count = markers_available(markers);
    const char *config = configs[choice % COUNT_OF(configs)];
    TestedEngine *reference = &set->reference;
    for (size_t i = 0; !reference->stage && i < count; i++)
        open_engine(&set->scanners[i], config, markers[i].mark, format);
    if (!reference->stage)
        open_engine(reference, config, NULL, format);
    bool accepted = set->accepted = run(reference, document, SIZE_MAX);
    for (size_t i = 0; i < count; i++) {
        TestedEngine *scanner = &set->scanners[i];
        size_t turn = choice / COUNT_OF(configs) + i;
        if (run(scanner, document, turn % 3 ? 1 + turn / 3 % 150 : SIZE_MAX) != accepted)
            return accepted ? "only libxml2 accepts it" : "only the scanner accepts it";
        if (accepted && !have_same_output(scanner, reference))
            return "the outputs differ";
        if (accepted && !has_forgiven(scanner, &reference->run->chain.passes->reader.forgiven))
            return "the counts of forgiven faults differ";
    }
    return NULL;
}

static EngineSet strict_sets[COUNT_OF(configs)], lenient_sets[COUNT_OF(configs)];

const char *engines_differ(Slice document, unsigned choice) {
    return compare(&strict_sets[choice % COUNT_OF(configs)], "xml", document, choice);
}

static bool is_only_marked(Slice document, Slice output) {
    for (const char *at; (at = slice_find(output, SLICE(ADDED)));) {
        Slice before = slice_between(output.data, at);
        if (!slice_starts(document, before))
            return false;
        document = slice_from(document, before.size);
        output = slice_from(output, before.size + strlen(ADDED));
    }
    return slice_equal(document, output);
}

/* Has libxml2 alone read the document in pieces. */
static const char *check_marking(Slice document, size_t piece, const EngineSet *lenient) {
    static TestedEngine engine;
    if (!engine.stage)
        open_engine(&engine, marking_config, NULL, "lenient");
    if (slice_find(document, SLICE("marked")) || !run(&engine, document, piece))
        return NULL;
    if (lenient->accepted &&
        !has_forgiven(&engine, &lenient->reference.run->chain.passes->reader.forgiven))
        return "the counts of forgiven faults depend on the pieces";
    return is_only_marked(document, buffer_slice(&engine.output)) ? NULL
                                                                  : "more than the edits changed";
}

static bool are_well_formed(Slice rejects) {
    static TestedEngine engine;
    if (!engine.stage)
        open_engine(&engine,
                    "<component><rows>7,a</rows><targetElement>/none</targetElement></component>",
                    NULL, "xml");
    xmlenrich_feed(engine.run, "<rejects>", strlen("<rejects>"), NULL);
    xmlenrich_feed(engine.run, rejects.data, rejects.size, NULL);
    return run(&engine, SLICE("</rejects>"), SIZE_MAX);
}

const char *lenient_reading_differs(Slice document, unsigned choice) {
    EngineSet *lenient = &lenient_sets[choice % COUNT_OF(configs)];
    EngineSet *strict = &strict_sets[choice % COUNT_OF(configs)];
    const char *difference = compare(lenient, "lenient", document, choice);
    if (difference || (difference = engines_differ(document, choice)))
        return difference;
    if (strict->accepted && !lenient->accepted)
        return "only strict reading accepts it";
    if (strict->accepted && !have_same_output(&strict->reference, &lenient->reference))
        return "strict and lenient outputs differ";
    if (strict->accepted && !has_forgiven(&lenient->reference, &(Forgiven){0}))
        return "something was forgiven in a well-formed document";
    if (lenient->accepted && !are_well_formed(buffer_slice(&lenient->reference.rejects)))
        return "the rejects are not well-formed";
    return check_marking(document, 1 + choice / COUNT_OF(configs) % 40, lenient);
}
