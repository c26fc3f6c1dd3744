#include "batch/report_json.h"

#include "base/escape.h"
#include "base/json_load.h"
#include "base/text.h"

json_t *report_read_statistics(xmlenrich_stage *stage, Error *error) {
    char *text = xmlenrich_statistics(stage, error);
    if (!text)
        return NULL;
    json_error_t why;
    json_t *statistics = json_load_slice(slice_of(text), 0, &why);
    if (!statistics)
        error_set(error, errno == ENOMEM ? XMLENRICH_ERROR_MEMORY : XMLENRICH_ERROR_OUTPUT, NOWHERE,
                  "cannot read the statistics: %s", errno == ENOMEM ? "out of memory" : why.text);
    free(text);
    return statistics;
}

static bool add_bytes(void *buffer, Slice bytes) {
    buffer_add(buffer, bytes);
    return true;
}

/* JSON cannot hold a name that is not UTF-8, so such a name is escaped as in messages. */
static json_t *string_of(const char *name) {
    if (text_is_utf8(slice_of(name)))
        return json_string(name);
    Buffer text = {0};
    escape_for_display(name, (Sink){add_bytes, &text});
    json_t *string = text.failed ? NULL : json_stringn(text.data, text.size);
    buffer_free(&text);
    return string;
}

static json_t *describe_failure(const Failure *failure) {
    return json_pack("{so so sI sI}", "document", string_of(failure->document), "message",
                     string_of(failure->message), "line", (json_int_t)failure->line, "column",
                     (json_int_t)failure->column);
}

/* NULL if memory ran out. */
static json_t *describe_run(const Summary *summary) {
    const BatchTotals *totals = summary->totals;
    json_t *failed = json_array(), *failures = json_array(), *no_target = json_array();
    int lacks_memory = 0;
    FOR_EACH (failure, totals->failures) {
        lacks_memory |= json_array_append_new(failed, string_of(failure->document));
        lacks_memory |= json_array_append_new(failures, describe_failure(failure));
    }
    FOR_EACH (name, totals->no_target_names)
        lacks_memory |= json_array_append_new(no_target, string_of(*name));
    json_t *report = json_pack(
        "{sI so so so sI sI s{sI sI} sO sO sI sf sO sO}", "documents",
        (json_int_t)totals->documents, "failed", failed, "failures", failures, "no_target",
        no_target, "skipped", (json_int_t)totals->skipped + (json_int_t)totals->current,
        "up_to_date", (json_int_t)totals->current, "copied", "files",
        (json_int_t)totals->copied_files, "entries", (json_int_t)totals->copied_entries, "formats",
        json_object_get(summary->statistics, "formats"), "forgiven",
        json_object_get(summary->statistics, "forgiven"), "bytes", (json_int_t)totals->bytes,
        "seconds", summary->seconds, "scanner_share",
        json_object_get(summary->statistics, "scanner_share"), "stages",
        json_object_get(summary->statistics, "stages"));
    if (!lacks_memory)
        return report;
    json_decref(report);
    return NULL;
}

static int add_to_buffer(const char *bytes, size_t size, void *buffer) {
    buffer_add(buffer, (Slice){bytes, size});
    return 0;
}

bool report_write_json(const Summary *summary, Buffer *text) {
    json_t *report = describe_run(summary);
    bool whole = report && json_dump_callback(report, add_to_buffer, text,
                                              JSON_INDENT(2) | JSON_REAL_PRECISION(6)) == 0;
    buffer_add_byte(text, '\n');
    json_decref(report);
    return whole && !text->failed;
}
