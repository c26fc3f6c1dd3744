/* An input is a configuration. */
#include "rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    xmlenrich_options *options = xmlenrich_options_new();
    xmlenrich_options_add_file(options, rig_file((Slice){(const char *)data, size}), NULL);
    xmlenrich_options_set(options, "property", "database=true", NULL);
    xmlenrich_options_set(options, "connection", "given=DSN=none", NULL);
    rig_prepare(options);
    xmlenrich_options_free(options);
    return 0;
}
