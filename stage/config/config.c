#include "config/config.h"

#include "base/buffer.h"
#include "config/lookup.h"
#include "config/order.h"

#include <errno.h>
#include <limits.h>

static bool read_file(const char *path, Buffer *text, Error *error) {
    FILE *file = fopen(path, "rbe");
    char block[4096];
    for (size_t size;
         file && text->size <= INT_MAX && (size = fread(block, 1, sizeof block, file));)
        buffer_add(text, (Slice){block, size});
    bool ok = (file && !ferror(file)) ||
              FAIL_CONFIG(error, (Place){.file = path}, "cannot read the configuration: %s",
                          strerror(errno));
    if (file)
        fclose(file);
    return ok && (!text->failed || FAIL_MEMORY(error));
}

/* An entity is not expanded, so what it stood for would be missing without a word. */
static bool refuse_entities(Reading *reading, xmlNode *node) {
    for (xmlNode *child = node->children; child; child = child->next) {
        if (child->type == XML_ENTITY_REF_NODE)
            return FAIL_CONFIG(reading->error, node_place(reading, node),
                               "a configuration cannot use the entity &%s;: use a ${property}",
                               node_name(child));
        if (child->type == XML_ELEMENT_NODE && !refuse_entities(reading, child))
            return false;
    }
    return true;
}

static bool parse(ConfigFile *file, Slice text) {
    Reading *reading = &file->reading;
    if (text.size == 0 || text.size > INT_MAX)
        return FAIL_CONFIG(reading->error, (Place){.file = reading->file},
                           "the configuration is %s", text.size ? "too large" : "empty");
    Trap trap;
    trap_set(&trap);
    xmlParserCtxt *parser = xmlNewParserCtxt();
    if (parser) {
        libxml_configure(parser, 0);
        file->document = xmlCtxtReadMemory(parser, text.data, (int)text.size, NULL, NULL,
                                           XML_PARSE_NONET | XML_PARSE_BIG_LINES);
        xmlFreeParserCtxt(parser);
    }
    trap_release(&trap);
    if (trap.sprung || !file->document)
        return trap_report(&trap, XMLENRICH_ERROR_CONFIG, reading->file, reading->error);
    return refuse_entities(reading, xmlDocGetRootElement(file->document));
}

static bool find_home(Reading *reading, const Origin *origin) {
    reading->home = reading->options->home;
    if (reading->home || origin->text || !origin->name)
        return true;
    reading->home = getenv("ASPIRE_HOME");
    if (reading->home && *reading->home)
        return true;
    const char *slash = strrchr(origin->name, '/');
    reading->home = arena_copy(&reading->config->strings,
                               slice_between(origin->name, slash ? slash + 1 : origin->name));
    return reading->home || FAIL_MEMORY(reading->error);
}

static bool open_file(ConfigFile *file, const Origin *origin) {
    Reading *reading = &file->reading;
    if (origin->name &&
        !(reading->file = arena_copy(&reading->config->strings, slice_of(origin->name))))
        return FAIL_MEMORY(reading->error);
    if (!find_home(reading, origin))
        return false;
    if (origin->text)
        return parse(file, slice_of(origin->text));
    Buffer text = {0};
    bool ok = read_file(origin->name, &text, reading->error) && parse(file, buffer_slice(&text));
    buffer_free(&text);
    return ok;
}

bool config_read(Config *config, const Options *options, Error *error) {
    size_t count = options->origins.count;
    if (count == 0)
        return FAIL_CONFIG(error, NOWHERE, "no configuration was given");
    ConfigFile *files = calloc(count, sizeof *files);
    if (!files)
        return FAIL_MEMORY(error);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        files[i].reading = (Reading){.options = options, .config = config, .error = error};
        ok = open_file(&files[i], &options->origins.items[i]);
    }
    ok = ok && order_lookups(files, count, error);
    for (size_t i = 0; i < count; i++)
        xmlFreeDoc(files[i].document);
    free(files);
    return ok;
}

void config_free(Config *config) {
    FOR_EACH (lookup, config->lookups)
        lookup_free(lookup);
    free(config->lookups.items);
    arena_free(&config->strings);
}
