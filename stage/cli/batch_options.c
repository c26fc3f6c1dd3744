#include "cli/batch_options.h"

#include "batch/base_url.h"
#include "batch/side_file.h"
#include "cli/messages.h"
#include "cli/reloader.h"
#include "config/stage_options.h"
#include "io/path.h"

#include <unicode/ucnv.h>

static bool read_jobs(BatchSettings *settings, const char *text) {
    if (!text) {
        settings->jobs = count_cores();
        return true;
    }
    char *end;
    settings->jobs = strtoul(text, &end, 10);
    if (*end || settings->jobs < 1 || settings->jobs > MAX_THREADS)
        return FAIL_USAGE("--jobs takes a number from 1 to %d, not '%s'", MAX_THREADS, text);
    return true;
}

static bool read_min_hit_rate(BatchSettings *settings, const char *text) {
    if (!text)
        return true;
    char *end;
    settings->checks_hit_rate = true;
    settings->min_hit_rate = strtod(text, &end);
    bool is_decimal = end > text && end == text + strspn(text, "0123456789.");
    if (is_decimal && (!*end || strcmp(end, "%") == 0) && settings->min_hit_rate <= 100)
        return true;
    return FAIL_USAGE("--min-hit-rate takes a percentage from 0 to 100, not '%s'", text);
}

static bool read_framing(BatchSettings *settings, const char *const *value) {
    static const char *const names[] = {
        [FRAMING_NUL] = "nul", [FRAMING_LINES] = "lines", [FRAMING_CONCAT] = "concat"};
    if (value[OPTION_NULL] && value[OPTION_DOCUMENTS])
        return FAIL_USAGE("give either -0 or --documents, not both");
    const char *name = value[OPTION_NULL] ? names[FRAMING_NUL] : value[OPTION_DOCUMENTS];
    if (!name)
        return true;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i] && strcmp(name, names[i]) == 0) {
            settings->framing = (Framing)i;
            return true;
        }
    return FAIL_USAGE("--documents takes nul, lines or concat, not '%s'", name);
}

static bool is_wide_encoding(const char *name) {
    UErrorCode status = U_ZERO_ERROR;
    UConverter *converter = ucnv_open(name, &status);
    bool is_wide = converter && ucnv_getMinCharSize(converter) > 1;
    ucnv_close(converter);
    return is_wide;
}

static bool check_combination(const BatchSettings *settings, const char *encoding) {
    if ((settings->output != NULL) + (settings->folder != NULL) + settings->in_place > 1)
        return FAIL_USAGE("give only one of --output, --output-dir and --in-place");
    if (settings->resume && settings->in_place)
        return FAIL_USAGE("--resume does not go with --in-place, which keeps no input to compare");
    if (settings->resume && settings->output && path_is_standard(settings->output))
        return FAIL_USAGE("--resume applies only with --output-dir or --output");
    if (settings->framing && (!settings->output || settings->resume))
        return FAIL_USAGE("--documents writes one stream, so it does not go with --output-dir, "
                          "--in-place or --resume");
    if (settings->framing && encoding && is_wide_encoding(encoding))
        return FAIL_USAGE("--documents cannot divide a stream in %s", encoding);
    return true;
}

static bool check_base_url(const char *url) {
    const char *fault = url ? base_url_fault(url) : NULL;
    return !fault || FAIL_USAGE("--base-url %s, unlike '%s'", fault, url);
}

static bool check_side_files(const BatchSettings *settings) {
    if (!settings->output || !path_is_standard(settings->output))
        return true;
    for (size_t i = 0; i < SIDE_COUNT; i++)
        if (settings->side_files[i] && path_is_standard(settings->side_files[i]))
            return FAIL_USAGE("%s - needs standard output for itself; name a file for the %s, or "
                              "give -o or -d for the documents",
                              side_file_options[i], side_file_options[i] + strlen("--"));
    return true;
}

static bool check_standard_input(const BatchSettings *settings) {
    size_t piped = 0;
    FOR_EACH (path, settings->inputs)
        piped += path_is_standard(*path);
    if (piped && !settings->output)
        return FAIL_USAGE("--%s needs files or folders, not standard input",
                          settings->in_place ? "in-place" : "output-dir");
    piped += settings->files_from && path_is_standard(settings->files_from);
    if (piped > 1)
        return FAIL_USAGE("standard input, '-', can be read only once");
    return true;
}

static bool list_files(BatchSettings *settings, const Arguments *arguments) {
    for (size_t i = 0; i < arguments->operand_count; i++)
        if (!VECTOR_ADD(settings->inputs, arguments->operands[i]))
            return FAIL_NO_MEMORY();
    if (arguments->operand_count == 0 && !settings->files_from &&
        !VECTOR_ADD(settings->inputs, "-"))
        return FAIL_NO_MEMORY();
    FOR_EACH (given, arguments->given) {
        if (given->id == OPTION_INCLUDE && !VECTOR_ADD(settings->includes, given->value))
            return FAIL_NO_MEMORY();
        if (given->id == OPTION_CONFIG && !VECTOR_ADD(settings->configurations, given->value))
            return FAIL_NO_MEMORY();
    }
    return true;
}

bool batch_options_read(BatchOptions *options, const Arguments *arguments) {
    const char *const *value = arguments->value;
    *options =
        (BatchOptions){.batch = {.files_from = value[OPTION_FILES_FROM],
                                 .output = value[OPTION_OUTPUT],
                                 .folder = value[OPTION_OUTPUT_DIR],
                                 .in_place = value[OPTION_IN_PLACE] != NULL,
                                 .rejects = value[OPTION_REJECTS],
                                 .report = value[OPTION_REPORT],
                                 .side_files[SIDE_HITS] = value[OPTION_HITS],
                                 .side_files[SIDE_MISSES] = value[OPTION_MISSES],
                                 .base_url = value[OPTION_BASE_URL],
                                 .copies_rest = value[OPTION_COPY_REST] && !value[OPTION_DRY_RUN],
                                 .is_dry_run = value[OPTION_DRY_RUN] != NULL,
                                 .resume = value[OPTION_RESUME] != NULL,
                                 .fail_fast = value[OPTION_FAIL_FAST] != NULL}};
    BatchSettings *settings = &options->batch;
    if (!settings->output && !settings->folder && !settings->in_place)
        settings->output = "-";
    return read_jobs(settings, value[OPTION_JOBS]) &&
           reloader_read_seconds(value[OPTION_RELOAD], &options->reload_seconds) &&
           read_framing(settings, value) &&
           read_min_hit_rate(settings, value[OPTION_MIN_HIT_RATE]) &&
           check_combination(settings, value[OPTION_INPUT_ENCODING]) &&
           check_base_url(settings->base_url) && check_side_files(settings) &&
           list_files(settings, arguments) && check_standard_input(settings);
}

void batch_options_free(BatchOptions *options) {
    free(options->batch.inputs.items);
    free(options->batch.includes.items);
    free(options->batch.configurations.items);
}
