/* Fuzzes `import` and `sql`. A job must be refused with a message, or give well-formed XML. */
#include "fuzz_support.h"

#include "import/import.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    xmlenrich_options *options = xmlenrich_options_new();
    const char *path = file_holding((Slice){(const char *)data, size});
    static const ImportProduct products[] = {IMPORT_CONFIGURATION, IMPORT_SELECT,
                                             IMPORT_OUTPUT_SCHEMA};
    for (size_t i = 0; i < COUNT_OF(products); i++) {
        ImportProduct product = products[i];
        xmlenrich_error error = {0};
        char *text = import_run(&(ImportRequest){product, .job = path}, options, &error);
        require(text || blames_input(&error), "a refusal says why");
        require(!text || product != IMPORT_CONFIGURATION || is_well_formed(slice_of(text)),
                "the configuration is well-formed");
        free(text);
        if (!text)
            break;
    }
    xmlenrich_options_free(options);
    return 0;
}
