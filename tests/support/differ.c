#include "support/differ.h"

#include "api/stage.h"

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
    "count(node()))'/></xmlSource>"
    "<keyColumn from='name()'>id</keyColumn><onMultiple>first</onMultiple><trim>false</trim>"
    "<onExisting>keep</onExisting><targetElement>//*</targetElement></component>",

    "<component><rows>7,a</rows><namespace prefix='q' uri='urn:1'/><targetElement>/*/*//k | "
    "/*//q:k</targetElement>"
    "<onMiss>reject</onMiss><recordElement>/*/*</recordElement></component>",
};

typedef struct {
    xmlenrich_stage *stage;
    xmlenrich_run *run;
    Buffer output, rejects;
} TestedEngine;

static bool collect(void *buffer, const char *bytes, size_t size) {
    buffer_add(buffer, (Slice){bytes, size});
    return true;
}

static void open_engine(TestedEngine *engine, const char *config, Marker *marker) {
    xmlenrich_options *options = xmlenrich_options_new();
    xmlenrich_options_add_text(options, config, NULL, NULL);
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

const char *engines_differ(Slice document, unsigned choice) {
    static TestedEngine all[COUNT_OF(configs)][MAX_MARKERS + 1];
    NamedMarker markers[MAX_MARKERS];
    size_t count = markers_available(markers), config = choice % COUNT_OF(configs);
    TestedEngine *reference = all[config], *scanners = reference + 1;
    for (size_t i = 0; !reference->stage && i < count; i++)
        open_engine(&scanners[i], configs[config], markers[i].mark);
    if (!reference->stage)
        open_engine(reference, configs[config], NULL);
    bool accepted = run(reference, document, SIZE_MAX);
    for (size_t i = 0; i < count; i++) {
        size_t turn = choice / COUNT_OF(configs) + i;
        if (run(&scanners[i], document, turn % 3 ? 1 + turn / 3 % 150 : SIZE_MAX) != accepted)
            return accepted ? "only libxml2 accepts it" : "only the scanner accepts it";
        if (accepted &&
            !(slice_equal(buffer_slice(&scanners[i].output), buffer_slice(&reference->output)) &&
              slice_equal(buffer_slice(&scanners[i].rejects), buffer_slice(&reference->rejects))))
            return "the outputs differ";
    }
    return NULL;
}
