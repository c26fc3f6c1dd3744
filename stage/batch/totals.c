#include "batch/totals.h"

static bool keep_name(BatchTotals *totals, const Result *result, const Error *reason) {
    char room[RESULT_NAME_SIZE];
    const char *name = arena_copy(&totals->strings, slice_of(result_name(result, room)));
    if (!name || !outcome_is_failure(result->outcome))
        return name && VECTOR_ADD(totals->no_target_names, name);
    /* An error may be about another file, such as the document's output. */
    bool is_elsewhere = *reason->file && strncmp(reason->file, name, sizeof reason->file - 1) != 0;
    Buffer message = {0};
    buffer_format(&message, "%s%s%s", is_elsewhere ? reason->file : "", is_elsewhere ? ": " : "",
                  reason->message);
    Failure failure = {
        .document = name,
        .message = message.failed ? NULL : arena_copy(&totals->strings, buffer_slice(&message)),
        .line = is_elsewhere ? 0 : reason->line,
        .column = is_elsewhere ? 0 : reason->column};
    buffer_free(&message);
    return failure.message && VECTOR_ADD(totals->failures, failure);
}

static bool add_names(BatchTotals *totals, const BatchTotals *more) {
    FOR_EACH (failure, more->failures) {
        Failure copy = *failure;
        copy.document = arena_copy(&totals->strings, slice_of(failure->document));
        copy.message = arena_copy(&totals->strings, slice_of(failure->message));
        if (!copy.document || !copy.message || !VECTOR_ADD(totals->failures, copy))
            return false;
    }
    FOR_EACH (name, more->no_target_names) {
        const char *copy = arena_copy(&totals->strings, slice_of(*name));
        if (!copy || !VECTOR_ADD(totals->no_target_names, copy))
            return false;
    }
    return true;
}

static bool add_contents(BatchTotals *totals, const BatchTotals *contents) {
    totals->documents += contents->documents;
    totals->failed += contents->failed;
    totals->no_target += contents->no_target;
    totals->withheld += contents->withheld;
    totals->bytes += contents->bytes;
    totals->copied_entries += contents->copied_entries;
    return add_names(totals, contents);
}

static bool is_copy(const Result *result) {
    return result->file &&
           (result->outcome == OUTCOME_COPIED || result->outcome == OUTCOME_RETURNED);
}

void totals_forget_copy(BatchTotals *totals, const Result *result) {
    totals->copied_files -= is_copy(result);
}

bool totals_add(BatchTotals *totals, const Result *result, const Error *reason) {
    Outcome outcome = result->outcome;
    totals->current += result->is_current;
    if (result->contents && outcome_is_done(outcome))
        return add_contents(totals, &result->contents->totals);
    totals->copied_files += is_copy(result);
    if (outcome == OUTCOME_COPIED)
        return true;
    bool failed = outcome_is_failure(outcome);
    totals->documents += outcome != OUTCOME_CURRENT;
    totals->failed += failed;
    totals->no_target += outcome == OUTCOME_NO_TARGET;
    totals->withheld += outcome == OUTCOME_WITHHELD;
    totals->bytes += outcome == OUTCOME_CURRENT ? 0 : result->bytes;
    totals->incomplete |= outcome == OUTCOME_FAILED || outcome == OUTCOME_FATAL;
    return !totals->keeps_names || (!failed && outcome != OUTCOME_NO_TARGET) ||
           keep_name(totals, result, reason);
}

bool totals_add_late_failure(BatchTotals *totals, const Result *result, const Error *reason) {
    totals->failed++;
    return !totals->keeps_names || keep_name(totals, result, reason);
}

void totals_free(BatchTotals *totals) {
    free(totals->failures.items);
    free(totals->no_target_names.items);
    arena_free(&totals->strings);
}

void container_totals_free(ContainerTotals *contents) {
    totals_free(&contents->totals);
    free(contents);
}
