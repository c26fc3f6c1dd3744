#include "key/pattern.h"

#include "base/text.h"

#include <unicode/utext.h>

/* ICU counts time in steps of its matcher, some thousands of them to a unit. */
enum { TIME_UNITS = 500, BYTES_PER_UNIT = 200 };

enum { SHORT_TEXT_SIZE = 1024 };

URegularExpression *pattern_open(Setting pattern, Error *error) {
    UErrorCode status = U_ZERO_ERROR;
    UText text = UTEXT_INITIALIZER;
    UParseError fault = {0};
    utext_openUTF8(&text, pattern.text, -1, &status);
    URegularExpression *compiled = uregex_openUText(&text, 0, &fault, &status);
    utext_close(&text);
    if (status == U_MEMORY_ALLOCATION_ERROR)
        FAIL_MEMORY(error);
    else if (U_FAILURE(status))
        error_set(error, XMLENRICH_ERROR_CONFIG, pattern.place,
                  "the pattern '%s' is not a regular expression: %s at character %d", pattern.text,
                  u_errorName(status), fault.offset);
    return compiled;
}

/* ICU matches UTF-16 in one piece far quicker than UTF-8, and in ASCII their offsets are the same.
 * `units` has room for SHORT_TEXT_SIZE. */
static void set_text(URegularExpression *pattern, Slice text, UChar *units, UErrorCode *status) {
    if (text.size <= SHORT_TEXT_SIZE && text_ascii_size(text) == text.size) {
        for (size_t i = 0; i < text.size; i++)
            units[i] = (UChar)text.data[i];
        uregex_setText(pattern, units, (int32_t)text.size, status);
        return;
    }
    UText input = UTEXT_INITIALIZER;
    utext_openUTF8(&input, text.data, (int64_t)text.size, status);
    uregex_setUText(pattern, &input, status);
    utext_close(&input);
}

bool pattern_match(URegularExpression *pattern, Slice text, size_t most, Slices *matches,
                   Error *error) {
    UErrorCode status = U_ZERO_ERROR;
    UChar units[SHORT_TEXT_SIZE];
    set_text(pattern, text, units, &status);
    uregex_setTimeLimit(
        pattern, (int32_t)smaller(TIME_UNITS + text.size / BYTES_PER_UNIT, INT32_MAX), &status);
    int32_t group = uregex_groupCount(pattern, &status) > 0;
    while (matches->count < most && uregex_findNext(pattern, &status)) {
        int64_t start = uregex_start64(pattern, group, &status),
                end = uregex_end64(pattern, group, &status);
        if (end > start && !VECTOR_ADD(*matches, (Slice){text.data + start, (size_t)(end - start)}))
            status = U_MEMORY_ALLOCATION_ERROR;
    }
    if (status == U_MEMORY_ALLOCATION_ERROR)
        return FAIL_MEMORY(error);
    if (U_FAILURE(status))
        return FAIL(error, XMLENRICH_ERROR_LIMIT, NOWHERE,
                    "the key's pattern backtracks too much on '%.*s'; make it simpler",
                    SHOWN(text));
    return true;
}
