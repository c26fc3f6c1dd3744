/* XPath's functions on booleans, numbers and strings. */
#include "base/text.h"
#include "match/tree/evaluator.h"

#include <math.h>
#include <unicode/utf8.h>

static bool starts_character(char byte) {
    return !U8_IS_TRAIL(byte);
}

static size_t count_characters(Slice text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += starts_character(text.data[i]);
    return count;
}

/* The size of the first `count` characters, or of the text if it has fewer. */
static size_t size_of_characters(Slice text, size_t count) {
    size_t size = 0;
    while (size < text.size && !(starts_character(text.data[size]) && count-- == 0))
        size++;
    return size;
}

/* Halves go up, and what rounds to zero keeps its sign. */
static double round_half_up(double number) {
    double below = floor(number);
    return copysign(number - below >= 0.5 ? below + 1 : below, number);
}

static Slice substring(Slice text, double start, const Value *length) {
    double first = round_half_up(start);
    double end = length ? first + round_half_up(length->number) : INFINITY;
    first = first < 1 ? 1 : first;
    if (!(first < end) || first > (double)text.size)
        return SLICE("");
    text = slice_from(text, size_of_characters(text, (size_t)first - 1));
    if (end - first >= (double)text.size)
        return text;
    return slice_head(text, size_of_characters(text, (size_t)(end - first)));
}

static void normalize_space(Buffer *out, Slice text) {
    for (size_t at = 0; at < text.size; at++) {
        size_t start = at;
        while (at < text.size && !is_xml_space(text.data[at]))
            at++;
        if (at > start && out->size)
            buffer_add_byte(out, ' ');
        buffer_add(out, (Slice){text.data + start, at - start});
    }
}

static Slice first_character(Slice text) {
    return slice_head(text, size_of_characters(text, 1));
}

static void translate(Buffer *out, Slice text, Slice from, Slice to) {
    bool is_ascii = text_is_ascii(from) && text_is_ascii(to);
    while (text.size) {
        Slice character = first_character(text);
        text = slice_from(text, character.size);
        const char *found = slice_find(from, character);
        if (found && is_ascii) {
            character =
                slice_head(slice_from(to, smaller(to.size, (size_t)(found - from.data))), 1);
        } else if (found) {
            size_t index = count_characters(slice_between(from.data, found));
            character = first_character(slice_from(to, size_of_characters(to, index)));
        }
        buffer_add(out, character);
    }
}

static bool is_in_language(Slice stated, Slice wanted) {
    return slice_starts_caseless(stated, wanted) &&
           (stated.size == wanted.size || stated.data[wanted.size] == '-');
}

static Value value_of_bool(bool holds) {
    return value_of_truth(truth_if(holds));
}

/* All of `arguments` are known whole. `out` is empty, and holds a result that needs room. */
static Value call_function(Function function, const Value *arguments, size_t count, Buffer *out) {
    Slice text = arguments[0].text;
    const char *found;
    switch (function) {
    case FUNCTION_NOT:
        return value_of_bool(arguments[0].number == 0);
    case FUNCTION_FLOOR:
        return (Value){.number = floor(arguments[0].number)};
    case FUNCTION_CEILING:
        return (Value){.number = ceil(arguments[0].number)};
    case FUNCTION_ROUND:
        return (Value){.number = round_half_up(arguments[0].number)};
    case FUNCTION_STRING_LENGTH:
        return (Value){.number = (double)count_characters(text)};
    case FUNCTION_STARTS_WITH:
        return value_of_bool(slice_starts(text, arguments[1].text));
    case FUNCTION_CONTAINS:
        return value_of_bool(slice_find(text, arguments[1].text));
    case FUNCTION_LANG:
        return value_of_bool(is_in_language(arguments[1].text, text));
    case FUNCTION_SUBSTRING_BEFORE:
        found = slice_find(text, arguments[1].text);
        return value_of_text(slice_between(text.data, found ? found : text.data));
    case FUNCTION_SUBSTRING_AFTER:
        found = slice_find(text, arguments[1].text);
        return value_of_text(found ? slice_between(found + arguments[1].text.size, slice_end(text))
                                   : SLICE(""));
    case FUNCTION_SUBSTRING:
        return value_of_text(
            substring(text, arguments[1].number, count > 2 ? &arguments[2] : NULL));
    case FUNCTION_TRANSLATE:
        translate(out, text, arguments[1].text, arguments[2].text);
        return value_of_text(buffer_slice(out));
    default:
        normalize_space(out, text);
        return value_of_text(buffer_slice(out));
    }
}

/* What a call is sure to give although an argument is not known whole. */
static Value call_early(Function function, const Value *arguments) {
    bool searches = function == FUNCTION_STARTS_WITH || function == FUNCTION_CONTAINS;
    if (!searches || arguments[1].known != KNOWN_WHOLE)
        return UNKNOWN_STRING;
    Slice start = arguments[0].text, wanted = arguments[1].text;
    if (function == FUNCTION_CONTAINS)
        return value_of_truth(slice_find(start, wanted) ? TRUTH_YES : TRUTH_UNDECIDED);
    if (slice_starts(start, wanted))
        return value_of_bool(true);
    return value_of_truth(slice_starts(wanted, start) ? TRUTH_UNDECIDED : TRUTH_NO);
}

static Value concat(Evaluator *evaluator, const PlanTerm *call, const Focus *focus, Buffer *out) {
    for (const PlanTerm *argument = call->operands; argument; argument = argument->next) {
        Value value = evaluate_term(evaluator, argument, focus);
        if (value.known != KNOWN_WHOLE)
            return UNKNOWN_STRING;
        buffer_add(out, value.text);
    }
    evaluator->failed |= out->failed;
    return value_of_text(buffer_slice(out));
}

Value evaluate_call(Evaluator *evaluator, const PlanTerm *call, const Focus *focus) {
    Buffer *out = &evaluator->terms[call->index].text;
    buffer_clear(out);
    if (call->function == FUNCTION_CONCAT)
        return concat(evaluator, call, focus, out);
    Value arguments[3] = {UNKNOWN_STRING, UNKNOWN_STRING, UNKNOWN_STRING};
    size_t count = 0;
    bool is_known = true;
    for (const PlanTerm *argument = call->operands; argument; argument = argument->next) {
        arguments[count] = evaluate_term(evaluator, argument, focus);
        is_known &= arguments[count++].known == KNOWN_WHOLE;
    }
    if (!is_known)
        return call_early(call->function, arguments);
    Value result = call_function(call->function, arguments, count, out);
    evaluator->failed |= out->failed;
    return result;
}
