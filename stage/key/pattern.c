#include "key/pattern.h"

#include <unicode/utext.h>

/* ICU counts time in steps of its matcher, some thousands of them to a unit. */
enum { TIME_UNITS = 500, BYTES_PER_UNIT = 200 };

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

bool pattern_match(URegularExpression *pattern, Slice text, size_t most, Slices *matches,
                   Error *error) {
    UErrorCode status = U_ZERO_ERROR;
    UText input = UTEXT_INITIALIZER;
    utext_openUTF8(&input, text.data, (int64_t)text.size, &status);
    uregex_setUText(pattern, &input, &status);
    uregex_setTimeLimit(
        pattern, (int32_t)smaller(TIME_UNITS + text.size / BYTES_PER_UNIT, INT32_MAX), &status);
    int32_t group = uregex_groupCount(pattern, &status) > 0;
    while (matches->count < most && uregex_findNext(pattern, &status)) {
        int64_t start = uregex_start64(pattern, group, &status),
                end = uregex_end64(pattern, group, &status);
        if (end > start && !VECTOR_ADD(*matches, (Slice){text.data + start, (size_t)(end - start)}))
            status = U_MEMORY_ALLOCATION_ERROR;
    }
    utext_close(&input);
    if (status == U_MEMORY_ALLOCATION_ERROR)
        return FAIL_MEMORY(error);
    if (U_FAILURE(status))
        return FAIL(error, XMLENRICH_ERROR_LIMIT, NOWHERE,
                    "the key's pattern backtracks too much on '%.*s'; make it simpler",
                    SHOWN(text));
    return true;
}
