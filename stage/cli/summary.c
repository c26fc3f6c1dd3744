#include "summary.h"

#include "describe.h"
#include "message.h"
#include "quit.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_KEYS_SHOWN = 10 };

static void keep_name(Array *names, const Result *result) {
    char room[RESULT_NAME_SIZE];
    const char *name = result_name(result, room);
    array_add(names, name, strlen(name) + 1);
}

void summary_add(Summary *summary, const Result *result) {
    bool failed = result_failed(result), no_target = result->verdict == RESULT_NO_TARGET;
    summary->current += result->verdict == RESULT_CURRENT;
    summary->documents += result->verdict != RESULT_CURRENT;
    summary->failed += failed;
    summary->no_target += no_target;
    summary->bytes += result->bytes;
    summary->incomplete |= failed && result->verdict != RESULT_RETURNED;
    if (summary->keeps_names && (failed || no_target))
        keep_name(failed ? &summary->failed_names : &summary->no_target_names, result);
}

void summary_free(Summary *summary) {
    array_free(&summary->failed_names);
    array_free(&summary->no_target_names);
}

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

void summary_warn(const Summary *summary) {
    if (summary->skipped)
        say(NULL, "warning: skipped %zu file%s; --include chooses what is taken from a folder",
            summary->skipped, plural(summary->skipped));
    if (summary->current)
        say(NULL, "skipped %zu file%s whose output is up to date", summary->current,
            plural(summary->current));
    if (summary->documents + summary->current == 0)
        say(NULL, "warning: there were no documents");
    if (summary->no_target)
        say(NULL, "warning: %zu of %zu document%s had no target; --report lists which",
            summary->no_target, summary->documents, plural(summary->documents));
    if (summary->failed)
        say(NULL, "%zu of %zu document%s failed", summary->failed, summary->documents,
            plural(summary->documents));
}

static void print_missed_keys(const json_t *keys) {
    for (size_t i = 0; i < json_array_size(keys) && i < MOST_KEYS_SHOWN; i++) {
        const json_t *key = json_array_get(keys, i);
        fputs(i ? "           \"" : "  missed:  \"", stderr);
        print_string(stderr, json_object_get(key, "key"));
        fprintf(stderr, "\" (%zu)\n", count_in(key, "count"));
    }
}

static void print_mending(const json_t *lookup, const char *field, const char *setting) {
    size_t count = count_in(json_object_get(lookup, "mended_by"), field);
    if (count)
        fprintf(stderr, "  %s would mend %zu of the misses\n", setting, count);
}

static void print_lookup(const json_t *lookup) {
    print_string(stderr, json_object_get(lookup, "name"));
    fprintf(stderr, "\n  rows:    %zu, loaded in %.3f s\n", count_in(lookup, "rows"),
            json_number_value(json_object_get(lookup, "load_seconds")));
    fprintf(stderr, "  hits:    %zu (%zu inexact)\n", count_in(lookup, "hits"),
            count_in(lookup, "inexact_hits"));
    fprintf(stderr, "  misses:  %zu\n", count_in(lookup, "misses"));
    if (count_in(lookup, "unreadable_keys"))
        fprintf(stderr, "  unreadable keys: %zu\n", count_in(lookup, "unreadable_keys"));
    if (count_in(lookup, "removed_records"))
        fprintf(stderr, "  removed: %zu record%s\n", count_in(lookup, "removed_records"),
                plural(count_in(lookup, "removed_records")));
    print_missed_keys(json_object_get(lookup, "missed_keys"));
    print_mending(lookup, "ignoreCase", "ignoreCase");
    print_mending(lookup, "removeDiacriticalMarks", "removeDiacriticalMarks");
    print_mending(lookup, "number", "type=\"number\"");
}

void summary_print(const Summary *summary, const json_t *statistics) {
    fprintf(stderr, "documents: %zu (%zu failed, %zu with no target)\n", summary->documents,
            summary->failed, summary->no_target);
    fprintf(stderr, "skipped:   %zu (%zu up to date)\n", summary->skipped + summary->current,
            summary->current);
    fprintf(stderr, "read:      %s in %.3f s\n", size_in_words((double)summary->bytes).text,
            summary->seconds);
    fprintf(stderr, "scanner:   took %.1f%% of the bytes\n",
            100 * json_number_value(json_object_get(statistics, "scanner_share")));
    const json_t *lookups = json_object_get(statistics, "stages");
    for (size_t i = 0; i < json_array_size(lookups); i++)
        print_lookup(json_array_get(lookups, i));
}

/* JSON cannot hold a name that is not UTF-8, so such a one is spelt as in messages. */
static json_t *string_of(const char *name) {
    json_t *string = json_string(name);
    if (string)
        return string;
    char *text = NULL;
    size_t size;
    FILE *stream = allocated(open_memstream(&text, &size));
    print_escaped(stream, name);
    fclose(stream);
    string = json_string(text);
    free(text);
    return string;
}

static json_t *list_of(const Array *names) {
    json_t *list = json_array();
    const char *text = names->data;
    for (size_t at = 0; at < names->size; at += strlen(text + at) + 1)
        if (json_array_append_new(list, string_of(text + at)) != 0)
            quit_for_memory();
    return list;
}

bool summary_report(const Summary *summary, const json_t *statistics, Output *output) {
    json_t *report = allocated(json_pack(
        "{sI so so sI sI sI sf sO sO}", "documents", (json_int_t)summary->documents, "failed",
        list_of(&summary->failed_names), "no_target", list_of(&summary->no_target_names), "skipped",
        (json_int_t)summary->skipped + (json_int_t)summary->current, "up_to_date",
        (json_int_t)summary->current, "bytes", (json_int_t)summary->bytes, "seconds",
        summary->seconds, "scanner_share", json_object_get(statistics, "scanner_share"), "stages",
        json_object_get(statistics, "stages")));
    char *text = allocated(json_dumps(report, JSON_INDENT(2) | JSON_REAL_PRECISION(6)));
    bool ok = output_write(output, text, strlen(text)) && output_write(output, "\n", 1);
    free(text);
    json_decref(report);
    return ok;
}
