/* xmlenrich_describe: what the caller knows of a document besides its bytes. */
#include "api/run.h"

static bool copy_fact(Run *run, Slice value, const char **fact) {
    *fact = value.size ? arena_copy(&run->facts, value) : NULL;
    return *fact || value.size == 0 || FAIL_MEMORY(&run->error);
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
        return format_parse(&run->format_choice.wanted, value, &run->error);
    if (slice_is(fact, "content-type"))
        return copy_fact(run, slice_of(value), &run->format_choice.content_type) &&
               copy_fact(run, content_type_charset(value), &document->charset);
    return FAIL_CONFIG(&run->error, NOWHERE,
                       "unknown fact '%.*s'; there are path, url, content-type and format",
                       SHOWN(fact));
}

bool xmlenrich_describe(xmlenrich_run *run, const char *fact, const char *value,
                        xmlenrich_error *error) {
    if (run->state == RUN_IDLE)
        xmlenrich_begin(run, NULL);
    if (run->state == RUN_READING && !set_fact(run, slice_of(fact), value))
        run->state = RUN_FAILED;
    return run->state == RUN_READING || error_export(error, &run->error);
}
