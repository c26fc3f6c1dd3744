#include "pipeline/answer.h"

#include <stdio.h>

static Slice value_of(const Output *output, const Slice *stored) {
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

void answer_join_rows(Answer *answer) {
    const char *separator = answer->join->lookup->spec->value_separator.text;
    size_t width = answer->join->outputs.count;
    Slice *values = answer->values.items;
    Buffer *joined = &answer->joined;
    buffer_clear(joined);
    for (size_t output = 0; output < width; output++) {
        size_t start = joined->size;
        for (size_t i = output; i < answer->values.count; i += width) {
            if (values[i].size && joined->size > start)
                buffer_add_text(joined, separator ? separator : ";");
            buffer_add(joined, values[i]);
        }
        values[output].size = joined->size - start;
    }
    for (size_t output = 0, start = 0; output < width; start += values[output++].size)
        values[output] = buffer_part(joined, start, values[output].size);
    answer->values.count = width;
    answer->failed |= joined->failed;
}

void answer_free(Answer *answer) {
    free(answer->values.items);
    free(answer->stored.items);
    buffer_free(&answer->joined);
    arena_free(&answer->distances);
}
