/* xmlenrich_describe: what the caller knows of a document besides its bytes. */
#include "api/run.h"
#include "base/convert.h"

static bool copy_fact(Run *run, Slice value, const char **fact) {
    *fact = value.size ? arena_copy(&run->facts, value) : NULL;
    return *fact || value.size == 0 || FAIL_MEMORY(&run->error);
}

static bool set_format(Run *run, const char *value) {
    run->format_choice.wanted = run->stage->format;
    return !*value || format_parse(&run->format_choice.wanted, value, &run->error);
}

static bool set_encoding(Run *run, const char *value) {
    if (*value && !encoding_is_known(value))
        return FAIL_CONFIG(&run->error, NOWHERE, "unknown encoding '%s'", value);
    const char *copy;
    if (!copy_fact(run, slice_of(value), &copy))
        return false;
    run_force_encoding(run, copy ? copy : run->stage->input_encoding);
    return true;
}

static bool set_fact(Run *run, Slice fact, const char *value) {
    Document *document = &run->document;
    if (run->bytes)
        return FAIL_CONFIG(&run->error, NOWHERE, "a document is described before it is fed");
    if (slice_is(fact, "path"))
        return copy_fact(run, slice_of(value), &document->path);
    if (slice_is(fact, "url"))
        return copy_fact(run, slice_of(value), &document->url);
    if (slice_is(fact, "format"))
        return set_format(run, value);
    if (slice_is(fact, "encoding"))
        return set_encoding(run, value);
    if (slice_is(fact, "content-type"))
        return copy_fact(run, slice_of(value), &run->format_choice.content_type) &&
               copy_fact(run, content_type_charset(value), &document->charset);
    return FAIL_CONFIG(
        &run->error, NOWHERE,
        "unknown fact '%.*s'; there are path, url, content-type, format and encoding", SHOWN(fact));
}

bool xmlenrich_describe(xmlenrich_run *run, const char *fact, const char *value,
                        xmlenrich_error *error) {
    if (run->state == RUN_IDLE)
        xmlenrich_begin(run, NULL);
    if (run->state == RUN_READING && !set_fact(run, slice_of(fact), value))
        run->state = RUN_FAILED;
    return run->state == RUN_READING || error_export(error, &run->error);
}
