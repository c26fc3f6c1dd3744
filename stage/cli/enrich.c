#include "commands.h"
#include "document.h"
#include "message.h"
#include "output.h"

#include <string.h>

typedef struct {
    const char *const *paths;
    size_t count;
} Inputs;

static Inputs inputs_of(const Arguments *arguments) {
    static const char *const standard_input[] = {"-"};
    return arguments->operand_count ? (Inputs){arguments->operands, arguments->operand_count}
                                    : (Inputs){standard_input, 1};
}

bool enrich_accepts(const Arguments *arguments) {
    Inputs inputs = inputs_of(arguments);
    const char *output = arguments->value[OPTION_OUTPUT];
    if (inputs.count > 1 && output && strcmp(output, "-") != 0)
        return FAIL_USAGE("--output takes one document, but there are %zu inputs", inputs.count);
    size_t piped = 0;
    for (size_t i = 0; i < inputs.count; i++)
        piped += document_is_standard_input(inputs.paths[i]);
    return piped <= 1 || FAIL_USAGE("standard input, '-', can be read only once");
}

/* A bad document does not stop the rest, but an output that cannot be written does. */
static bool enrich_all(xmlenrich_stage *stage, Inputs inputs, Output *output) {
    xmlenrich_error error;
    xmlenrich_run *run = xmlenrich_run_new(stage, output_write, output, &error);
    if (!run) {
        say_error(&error);
        return false;
    }
    bool ok = true;
    for (size_t i = 0; i < inputs.count && !output->broken; i++)
        if (!document_enrich(run, inputs.paths[i]))
            ok = false;
    xmlenrich_run_free(run);
    xmlenrich_warn_unmatched(stage);
    return ok;
}

Status enrich_run(const Arguments *arguments, xmlenrich_stage *stage) {
    Inputs inputs = inputs_of(arguments);
    const char *path = arguments->value[OPTION_OUTPUT];
    Output output;
    bool ok = output_open(&output, path);
    output.only_copy = path && document_is_file(inputs.paths[0], path);
    ok = ok && enrich_all(stage, inputs, &output);
    return output_close(&output, ok) ? STATUS_DONE : STATUS_FAILED;
}
