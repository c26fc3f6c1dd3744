#include "source/json/json_start.h"

#include "source/csv/cells.h"

static Slice skip_any(Slice text, const char *bytes) {
    while (text.size && *text.data && strchr(bytes, *text.data))
        text = slice_from(text, 1);
    return text;
}

static bool starts_with_any(Slice text, const char *bytes) {
    return skip_any(slice_head(text, 1), bytes).data != text.data;
}

/* What follows the bracket that closes the first of `line`; empty if none does. */
static Slice after_first_value(Slice line) {
    size_t depth = 0;
    bool in_string = false;
    for (size_t i = 0; i < line.size; i++) {
        char byte = line.data[i];
        if (byte == '"')
            in_string = !in_string;
        else if (in_string)
            i += byte == '\\';
        else if (byte == '[' || byte == '{')
            depth++;
        else if ((byte == ']' || byte == '}') && --depth == 0)
            return slice_from(line, i + 1);
    }
    return SLICE("");
}

/* Whether other cells follow a first one that looks like JSON. Objects with commas between them
 * are a list that has lost its brackets, and get a message about JSON. */
static bool has_further_cells(Slice line) {
    Slice rest = skip_any(after_first_value(line), " ");
    if (text_trim(rest).size == 0 || starts_with_any(rest, "[{"))
        return false;
    bool starts_object = slice_starts(skip_any(line, "[ "), SLICE("{\""));
    if (!starts_object)
        return true;
    Slice next = skip_any(slice_from(rest, 1), " ");
    return is_usual_separator(*rest.data) && next.size && *next.data != '{';
}

/* Passes over brackets, commas, numbers and JSON's three words. */
static Slice skip_literals(Slice text) {
    static const char *const words[] = {"null", "true", "false"};
    for (size_t before = 0; before != text.size;) {
        before = text.size;
        text = skip_any(text, "[], \t\r\n");
        if (starts_with_any(text, "-0123456789"))
            text = skip_any(text, "-+.eE0123456789");
        for (size_t i = 0; i < COUNT_OF(words); i++)
            if (slice_starts(text, slice_of(words[i])))
                text = slice_from(text, strlen(words[i]));
    }
    return text;
}

bool starts_as_json(Slice text, bool expects_csv) {
    text = skip_any(text, " \t\r\n");
    Slice line = text_trim(first_line_of(text));
    if (!starts_with_any(text, "[{") || has_further_cells(line))
        return false;
    Slice inside = skip_any(line, "[]{}, \t");
    if (inside.size == 0)
        return true;
    if (*text.data == '{' || starts_with_any(skip_any(line, "[ \t"), "{"))
        return starts_with_any(inside, "\"'") &&
               (slice_count(inside, ':') || !slice_count(inside, '}'));
    Slice rest = skip_literals(line);
    if (starts_with_any(rest, "\"{"))
        return true;
    return rest.size == 0 && slice_count(line, ',') && !expects_csv;
}
