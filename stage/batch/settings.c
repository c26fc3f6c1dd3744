#include "batch/settings.h"

#include "base/text.h"
#include "batch/base_url.h"
#include "config/stage_options.h"
#include "io/path.h"

#include <locale.h>
#include <unicode/ucnv.h>

#define REFUSE(error, ...) FAIL_CONFIG(error, NOWHERE, __VA_ARGS__)

/* ---- One setting ---- */

/* `field` is the member of `settings` that the setting fills. */
typedef struct {
    BatchSettings *settings;
    void *field;
    const char *value;
    Error *error;
} Assignment;

static bool set_text(Assignment given) {
    *(const char **)given.field = given.value;
    return true;
}

static bool set_flag(Assignment given) {
    bool is_on;
    if (!flag_parse(&is_on, given.value, given.error))
        return false;
    *(bool *)given.field = is_on;
    return true;
}

static bool add_text(Assignment given) {
    return VECTOR_ADD(*(Strings *)given.field, given.value) || FAIL_MEMORY(given.error);
}

static bool set_jobs(Assignment given) {
    size_t jobs = count_cores();
    if (strcmp(given.value, "auto") != 0 &&
        (!text_to_count(slice_of(given.value), &jobs) || jobs < 1 || jobs > MAX_THREADS))
        return REFUSE(given.error, "%s takes a number from 1 to %d, not '%s'", SETTING("jobs"),
                      MAX_THREADS, given.value);
    given.settings->jobs = jobs;
    return true;
}

static bool set_min_hit_rate(Assignment given) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return FAIL_MEMORY(given.error);
    const char *text = given.value;
    char *end;
    double percent = strtod_l(text, &end, plain);
    freelocale(plain);
    bool is_decimal = end > text && end == text + strspn(text, "0123456789.");
    if (!is_decimal || (*end && strcmp(end, "%") != 0) || percent > 100)
        return REFUSE(given.error, "%s takes a percentage from 0 to 100, not '%s'",
                      SETTING("min-hit-rate"), text);
    given.settings->checks_hit_rate = true;
    given.settings->min_hit_rate = percent;
    return true;
}

static bool set_framing(Assignment given) {
    static const char *const names[] = {
        [FRAMING_NUL] = "nul", [FRAMING_LINES] = "lines", [FRAMING_CONCAT] = "concat"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i] && strcmp(given.value, names[i]) == 0) {
            given.settings->framing = (Framing)i;
            return true;
        }
    return REFUSE(given.error, "%s takes nul, lines or concat, not '%s'", SETTING("documents"),
                  given.value);
}

static bool set_base_url(Assignment given) {
    const char *fault = base_url_fault(given.value);
    if (fault)
        return REFUSE(given.error, "%s %s, unlike '%s'", SETTING("base-url"), fault, given.value);
    return set_text(given);
}

#define AT(member) offsetof(BatchSettings, member)

static const struct {
    const char *name;
    bool (*set)(Assignment given);
    size_t offset;
} known[] = {
    {"input", add_text, AT(inputs)},
    {"files-from", set_text, AT(files_from)},
    {"include", add_text, AT(includes)},
    {"documents", set_framing, AT(framing)},
    {"base-url", set_base_url, AT(base_url)},
    {"output", set_text, AT(output)},
    {"output-dir", set_text, AT(folder)},
    {"in-place", set_flag, AT(in_place)},
    {"copy-rest", set_flag, AT(copies_rest)},
    {"resume", set_flag, AT(resume)},
    {"fail-fast", set_flag, AT(fail_fast)},
    {"min-hit-rate", set_min_hit_rate, AT(min_hit_rate)},
    {"rejects", set_text, AT(rejects)},
    {"hits", set_text, AT(side_files[SIDE_HITS])},
    {"misses", set_text, AT(side_files[SIDE_MISSES])},
    {"jobs", set_jobs, AT(jobs)},
    {"list", set_flag, AT(lists_documents)},
};

bool batch_settings_has(const char *name) {
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(name, known[i].name) == 0)
            return true;
    return false;
}

bool batch_settings_set(BatchSettings *settings, const char *name, const char *value,
                        Error *error) {
    Nearest nearest = {.wanted = slice_of(name)};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(name, known[i].name) == 0)
            return known[i].set(
                (Assignment){settings, (char *)settings + known[i].offset, value, error});
    for (size_t i = 0; i < COUNT_OF(known); i++)
        nearest_offer(&nearest, known[i].name);
    return REFUSE(error, "a batch has no setting '%s'; the nearest is '%s'", name, nearest.best);
}

void batch_settings_free(BatchSettings *settings) {
    free(settings->inputs.items);
    free(settings->includes.items);
}

/* ---- All of them together ---- */

static bool is_wide_encoding(const char *name) {
    UErrorCode status = U_ZERO_ERROR;
    UConverter *converter = ucnv_open(name, &status);
    bool is_wide = converter && ucnv_getMinCharSize(converter) > 1;
    ucnv_close(converter);
    return is_wide;
}

static bool check_combination(const BatchSettings *settings, const char *encoding, Error *error) {
    int outputs = (settings->output != NULL) + (settings->folder != NULL) + settings->in_place;
    if (outputs != 1)
        return REFUSE(error, "give %s of %s, %s and %s", outputs ? "only one" : "one",
                      SETTING("output"), SETTING("output-dir"), SETTING("in-place"));
    if (settings->copies_rest && !settings->folder)
        return REFUSE(error, "%s applies only with %s", SETTING("copy-rest"),
                      SETTING("output-dir"));
    if (settings->resume && settings->in_place)
        return REFUSE(error, "%s does not go with %s, which keeps no input to compare",
                      SETTING("resume"), SETTING("in-place"));
    if (settings->resume && settings->output && path_is_standard(settings->output))
        return REFUSE(error, "%s applies only with %s or %s", SETTING("resume"),
                      SETTING("output-dir"), SETTING("output"));
    if (settings->framing && (!settings->output || settings->resume))
        return REFUSE(error, "%s writes one stream, so it does not go with %s, %s or %s",
                      SETTING("documents"), SETTING("output-dir"), SETTING("in-place"),
                      SETTING("resume"));
    if (settings->framing && encoding && is_wide_encoding(encoding))
        return REFUSE(error, "%s cannot divide a stream in %s", SETTING("documents"), encoding);
    return true;
}

static bool check_side_files(const BatchSettings *settings, Error *error) {
    if (!settings->output || !path_is_standard(settings->output))
        return true;
    for (SideKind i = 0; i < SIDE_COUNT; i++)
        if (settings->side_files[i] && path_is_standard(settings->side_files[i]))
            return REFUSE(error,
                          "%s - needs standard output for itself; name a file for the %s, or "
                          "give %s or %s for the documents",
                          side_file_setting(i), i == SIDE_HITS ? "hits" : "misses",
                          SHORT_SETTING("output"), SHORT_SETTING("output-dir"));
    return true;
}

static bool check_inputs(const BatchSettings *settings, Error *error) {
    if (settings->inputs.count == 0 && !settings->files_from)
        return REFUSE(error, "the batch has no input");
    size_t piped = 0;
    FOR_EACH (path, settings->inputs)
        piped += path_is_standard(*path);
    if (piped && !settings->output)
        return REFUSE(error, "%s needs files or folders, not standard input",
                      settings->in_place ? SETTING("in-place") : SETTING("output-dir"));
    piped += settings->files_from && path_is_standard(settings->files_from);
    return piped <= 1 || REFUSE(error, "standard input, '-', can be read only once");
}

bool batch_settings_check(const BatchSettings *settings, const char *encoding, Error *error) {
    return check_combination(settings, encoding, error) && check_side_files(settings, error) &&
           check_inputs(settings, error);
}
