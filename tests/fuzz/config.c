/* Fuzzes the reading of configurations. A bad one must be refused with a message. */
#include "fuzz_support.h"

#include "enrich/lookup.h"

/* Reads the configuration and prepares its lookups, but opens nothing that it names. */
static void prepare_lookups(const xmlenrich_options *options) {
    Config config = {0};
    Error error = {0};
    bool ok = config_read(&config, options, &error);
    for (size_t i = 0; ok && i < config.lookups.count; i++) {
        Lookup lookup = {0};
        ok = lookup_prepare(&lookup, &config.lookups.items[i], options, &error);
        lookup_release(&lookup);
    }
    config_free(&config);
    require(ok || (error.code == XMLENRICH_ERROR_CONFIG && *error.message), error.message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    xmlenrich_options *options = xmlenrich_options_new();
    xmlenrich_options_add_file(options, file_holding((Slice){(const char *)data, size}), NULL);
    xmlenrich_options_set(options, "property", "database=true", NULL);
    xmlenrich_options_set(options, "connection", "given=DSN=none", NULL);
    prepare_lookups(options);
    xmlenrich_options_free(options);
    return 0;
}
