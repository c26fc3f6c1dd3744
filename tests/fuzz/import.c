/* An input is a job. It must be refused with a message, or give well-formed XML. */
#include "rig.h"

#include "import/import.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    xmlenrich_options *options = xmlenrich_options_new();
    const char *path = rig_file((Slice){(const char *)data, size});
    for (ImportProduct product = IMPORT_CONFIGURATION; product <= IMPORT_OUTPUT_SCHEMA; product++) {
        xmlenrich_error error = {0};
        char *text = import_run(&(ImportRequest){product, .job = path}, options, &error);
        require(text || (error.code > XMLENRICH_ERROR_MEMORY && *error.message),
                "a refusal says why");
        require(!text || product != IMPORT_CONFIGURATION || rig_is_well_formed(slice_of(text)),
                "the configuration is well-formed");
        free(text);
        if (!text)
            break;
    }
    xmlenrich_options_free(options);
    return 0;
}
