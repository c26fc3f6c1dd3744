#include "enrich/values.h"

#include <stdio.h>

static Slice value_of(const OutputColumn *output, const Slice *stored) {
    FOR_EACH (column, output->columns)
        if (stored[(*column)->value].size)
            return stored[(*column)->value];
    return SLICE("");
}

/* `row` is NULL for the defaults. */
static void add_row(Answer *answer, const Row *row) {
    const Join *join = answer->join;
    if (!VECTOR_RESERVE(answer->values, join->outputs.count) ||
        !VECTOR_RESERVE(answer->stored, join->table->width)) {
        answer->failed = true;
        return;
    }
    if (row)
        row_values(row, answer->stored.items, join->table->width);
    FOR_EACH (output, join->outputs)
        answer->values.items[answer->values.count++] =
            row ? value_of(output, answer->stored.items) : output->fallback;
}

void answer_add_any(Answer *answer, Rows rows) {
    size_t policy = answer->join->lookup->spec->on_multiple.value;
    if (!rows.first) {
        if (answer->join->has_fallback)
            add_row(answer, NULL);
    } else if (policy == MULTIPLE_ALL) {
        for (const Row *row = rows.first; row; row = rows_next(rows, row))
            add_row(answer, row);
    } else {
        add_row(answer, policy == MULTIPLE_FIRST ? rows.first : rows.last);
    }
}

static void set_distance(Answer *answer, size_t distance) {
    char digits[24];
    Slice text = {digits, (size_t)snprintf(digits, sizeof digits, "%zu", distance)};
    text.data = answer->failed ? NULL : arena_copy(&answer->distances, text);
    answer->failed = !text.data;
    if (text.data)
        VECTOR_LAST(answer->values) = text;
}

void answer_add_matches(Answer *answer, const Probe *probe) {
    if (answer->values.count == 0)
        arena_empty(&answer->distances);
    if (probe->matches.count == 0)
        answer_add_any(answer, (Rows){0});
    FOR_EACH (match, probe->matches) {
        add_row(answer, match->row);
        if (answer->join->lookup->spec->fuzzy.distance_field.text)
            set_distance(answer, match->distance);
    }
}

void answer_locate(Answer *answer, TextRange range) {
    while (!answer->failed &&
           answer->ranges.count * answer->join->outputs.count < answer->values.count)
        answer->failed = !VECTOR_ADD(answer->ranges, range);
}

/* Appends one output's values, and returns a slice of their size whose data is still to be set. */
static Slice join_output(Answer *answer, const TargetValues *rows, size_t output) {
    Buffer *joined = &answer->joined;
    size_t start = joined->size;
    bool any_value = false, any_filled = false;
    for (size_t i = output; i < rows->count; i += answer->join->outputs.count) {
        if (i > output)
            buffer_add(joined, join_value_separator(answer->join));
        buffer_add(joined, rows->values[i]);
        any_value |= !is_no_value(rows->values[i]);
        any_filled |= rows->values[i].size > 0;
    }
    if (!any_filled)
        joined->size = start;
    return any_value ? (Slice){"", joined->size - start} : NO_VALUE;
}

void answer_join_rows(Answer *answer, TargetValues *rows) {
    size_t width = answer->join->outputs.count;
    Slice *values = rows->values;
    buffer_clear(&answer->joined);
    for (size_t output = 0; output < width; output++)
        values[output] = join_output(answer, rows, output);
    for (size_t output = 0, start = 0; output < width; start += values[output++].size)
        if (values[output].size)
            values[output] = buffer_part(&answer->joined, start, values[output].size);
    rows->count = width;
    answer->failed |= answer->joined.failed;
}

void answer_free(Answer *answer) {
    free(answer->values.items);
    free(answer->ranges.items);
    free(answer->stored.items);
    buffer_free(&answer->joined);
    arena_free(&answer->distances);
}
