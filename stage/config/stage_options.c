#include "config/stage_options.h"

#include "base/convert.h"
#include "base/name.h"
#include "base/text.h"

#include <sched.h>

const char *pairs_find(const Pairs *pairs, Slice name) {
    for (size_t i = pairs->count; i-- > 0;)
        if (slice_is(name, pairs->items[i].name))
            return pairs->items[i].value;
    return NULL;
}

bool namespace_check(const Pair *binding, Error *error) {
    if (!name_is_plain(slice_of(binding->name)))
        return FAIL_CONFIG(error, binding->place,
                           "'%s' cannot be a namespace prefix; names with no prefix already match "
                           "in any default namespace",
                           binding->name);
    if (!*binding->value)
        return FAIL_CONFIG(error, binding->place, "the prefix '%s' needs a URI", binding->name);
    return true;
}

xmlenrich_options *xmlenrich_options_new(void) {
    Options *options = calloc(1, sizeof *options);
    if (options)
        *options = (Options){.limits = limits_default(), .threads = 1};
    return options;
}

void xmlenrich_options_free(xmlenrich_options *options) {
    if (!options)
        return;
    arena_free(&options->strings);
    free(options->origins.items);
    FOR_EACH (lookup, options->tables)
        free(lookup->given.items);
    free(options->tables.items);
    free(options->host_rows.items);
    free(options->properties.items);
    free(options->connections.items);
    free(options->namespaces.items);
    free(options);
}

void xmlenrich_options_on_warning(xmlenrich_options *options, xmlenrich_warning_fn *callback,
                                  void *context) {
    options->warnings = (Warnings){callback, context};
}

void xmlenrich_options_on_progress(xmlenrich_options *options, xmlenrich_progress_fn *callback,
                                   void *context) {
    options->progress = (Progress){callback, context};
}

/* Copies `text`, which may be NULL. */
static bool copy_text(Options *options, const char *text, const char **copy, Error *error) {
    *copy = text ? arena_copy(&options->strings, slice_of(text)) : NULL;
    return *copy || !text || FAIL_MEMORY(error);
}

bool xmlenrich_options_add_text(xmlenrich_options *options, const char *text, const char *name,
                                xmlenrich_error *error) {
    Error failure;
    Origin origin = {0};
    if (!copy_text(options, name, &origin.name, &failure) ||
        !copy_text(options, text, &origin.text, &failure))
        return error_export(error, &failure);
    bool added = VECTOR_ADD(options->origins, origin) || FAIL_MEMORY(&failure);
    return added || error_export(error, &failure);
}

bool xmlenrich_options_add_file(xmlenrich_options *options, const char *path,
                                xmlenrich_error *error) {
    return xmlenrich_options_add_text(options, NULL, path, error);
}

bool xmlenrich_options_on_rows(xmlenrich_options *options, const char *lookup,
                               xmlenrich_rows_fn *callback, void *context, xmlenrich_error *error) {
    Error failure;
    HostRows rows = {NULL, callback, context};
    if (!copy_text(options, lookup, &rows.lookup, &failure))
        return error_export(error, &failure);
    bool added = VECTOR_ADD(options->host_rows, rows) || FAIL_MEMORY(&failure);
    return added || error_export(error, &failure);
}

/* Splits NAME=VALUE, or fails with the message `form`. No error quotes `text`, which may hold a
 * password. */
static bool split(Options *options, const char *text, const char *form, Pair *pair, Error *error) {
    const char *equals = strchr(text, '=');
    if (!equals)
        return FAIL_CONFIG(error, NOWHERE, "%s", form);
    *pair = (Pair){.name = arena_copy(&options->strings, slice_between(text, equals))};
    if (!pair->name)
        return FAIL_MEMORY(error);
    return copy_text(options, equals + 1, &pair->value, error);
}

static bool add_pair(Pairs *pairs, Pair pair, Error *error) {
    return VECTOR_ADD(*pairs, pair) || FAIL_MEMORY(error);
}

static bool set_property(Options *options, const char *text, Error *error) {
    Pair pair;
    return split(options, text, "a property is given as NAME=VALUE", &pair, error) &&
           add_pair(&options->properties, pair, error);
}

static bool set_connection(Options *options, const char *text, Error *error) {
    Pair pair;
    if (!split(options, text, "a connection is given as NAME=ODBC-STRING", &pair, error))
        return false;
    const char *slash = strrchr(pair.name, '/');
    pair.name = slash ? slash + 1 : pair.name;
    return add_pair(&options->connections, pair, error);
}

static bool set_namespace(Options *options, const char *text, Error *error) {
    Pair pair;
    return split(options, text, "a namespace is given as PREFIX=URI", &pair, error) &&
           namespace_check(&pair, error) && add_pair(&options->namespaces, pair, error);
}

static bool set_limit(Options *options, const char *text, Error *error) {
    Pair pair;
    return split(options, text, "a limit is given as NAME=VALUE", &pair, error) &&
           limits_set(&options->limits, slice_of(pair.name), pair.value, error);
}

static bool set_home(Options *options, const char *text, Error *error) {
    return copy_text(options, text, &options->home, error);
}

static bool set_input_encoding(Options *options, const char *text, Error *error) {
    if (!encoding_is_known(text))
        return FAIL_CONFIG(error, NOWHERE, "unknown input encoding '%s'", text);
    return copy_text(options, text, &options->input_encoding, error);
}

const char *const format_names[FORMAT_COUNT] = {"auto", "xml", "lenient", "html"};

bool format_parse(Format *format, const char *name, Error *error) {
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        if (strcmp(name, format_names[i]) == 0) {
            *format = (Format)i;
            return true;
        }
    return FAIL_CONFIG(error, NOWHERE, "unknown format '%s'; there are auto, xml, lenient and html",
                       name);
}

static bool set_format(Options *options, const char *text, Error *error) {
    return format_parse(&options->format, text, error);
}

static bool set_engine(Options *options, const char *text, Error *error) {
    static const char *const names[] = {"auto", "libxml2", "tree"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(text, names[i]) == 0) {
            options->engine = (Engine)i;
            return true;
        }
    return FAIL_CONFIG(error, NOWHERE, "unknown engine '%s'; there are auto, libxml2 and tree",
                       text);
}

size_t count_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

static bool set_threads(Options *options, const char *text, Error *error) {
    size_t count = count_cores();
    if (strcmp(text, "auto") != 0 &&
        (!text_to_count(slice_of(text), &count) || count < 1 || count > MAX_THREADS))
        return FAIL_CONFIG(error, NOWHERE, "threads is auto or a number from 1 to %d, not '%s'",
                           MAX_THREADS, text);
    options->threads = count;
    return true;
}

bool flag_parse(bool *flag, const char *text, Error *error) {
    *flag = strcmp(text, "true") == 0;
    return *flag || strcmp(text, "false") == 0 ||
           FAIL_CONFIG(error, NOWHERE, "expected true or false, not '%s'", text);
}

static bool set_explain_misses(Options *options, const char *text, Error *error) {
    return flag_parse(&options->explain_misses, text, error);
}

static bool set_trial(Options *options, const char *text, Error *error) {
    return flag_parse(&options->trial, text, error);
}

static bool set_compile(Options *options, const char *text, Error *error) {
    return flag_parse(&options->compile, text, error);
}

bool xmlenrich_options_set(xmlenrich_options *options, const char *option, const char *value,
                           xmlenrich_error *error) {
    static const struct {
        const char *name;
        bool (*set)(Options *, const char *, Error *);
    } setters[] = {
        {"property", set_property},   {"connection", set_connection},
        {"namespace", set_namespace}, {"limit", set_limit},
        {"home", set_home},           {"input-encoding", set_input_encoding},
        {"engine", set_engine},       {"explain-misses", set_explain_misses},
        {"compile", set_compile},     {"format", set_format},
        {"trial", set_trial},         {"threads", set_threads},
    };
    Error failure;
    for (size_t i = 0; i < COUNT_OF(setters); i++)
        if (strcmp(option, setters[i].name) == 0)
            return setters[i].set(options, value, &failure) || error_export(error, &failure);
    error_set(&failure, XMLENRICH_ERROR_CONFIG, NOWHERE, "unknown option '%s'", option);
    return error_export(error, &failure);
}
