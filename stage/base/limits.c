#include "base/limits.h"

#include "base/text.h"

#include <stdint.h>

static const struct {
    const char *name, *unit;
    size_t initial;
} known[LIMIT_COUNT] = {
    [LIMIT_DEPTH] = {"depth", "nested elements", 1024},
    [LIMIT_ATTRIBUTES] = {"attributes", "on one element", 10000},
    [LIMIT_HOLD] = {"hold", "bytes", 256 << 20},
    [LIMIT_EXPANSION] = {"expansion", "bytes plus 100 times those read", 8 << 20},
    [LIMIT_CELL] = {"cell", "bytes", 16 << 20},
    [LIMIT_TREE] = {"tree", "bytes of memory", (size_t)2 << 30},
};

Limits limits_default(void) {
    Limits limits;
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        limits.of[i] = known[i].initial;
    return limits;
}

size_t limits_longest_list(const Limits *limits) {
    return larger(limits->of[LIMIT_ATTRIBUTES], known[LIMIT_ATTRIBUTES].initial);
}

static bool parse_size(const char *text, size_t *size) {
    static const char *const units[][3] = {
        {"", "B", "bytes"}, {"K", "KB", "KiB"}, {"M", "MB", "MiB"}, {"G", "GB", "GiB"}};
    Slice digits = {text, strspn(text, "0123456789")};
    Slice unit = text_trim(slice_of(slice_end(digits)));
    if (!text_to_count(digits, size))
        return false;
    for (size_t power = 0; power < COUNT_OF(units); power++)
        for (size_t i = 0; i < COUNT_OF(units[power]); i++)
            if (slice_equal_caseless(unit, slice_of(units[power][i]))) {
                /* Capped, so that sums with a limit cannot overflow. */
                *size = smaller(*size, SIZE_MAX / 4 >> 10 * power) << 10 * power;
                return true;
            }
    return false;
}

bool limits_set(Limits *limits, Slice name, const char *value, Error *error) {
    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        if (!slice_is(name, known[i].name))
            continue;
        size_t size;
        if (!parse_size(value, &size) || size == 0)
            return FAIL_CONFIG(error, NOWHERE,
                               "the %s limit must be a number above 0, such as 2000 or 512M, "
                               "not '%s'",
                               known[i].name, value);
        limits->of[i] = size;
        return true;
    }
    return FAIL_CONFIG(
        error, NOWHERE,
        "unknown limit '%.*s'; there are depth, attributes, hold, expansion, cell and tree",
        SHOWN(name));
}

void limits_report(const Limits *limits, Limit limit, const char *what, Place place, Error *error) {
    error_set(error, limit == LIMIT_CELL ? XMLENRICH_ERROR_TABLE : XMLENRICH_ERROR_LIMIT, place,
              "%s is past the %s limit of %zu %s; %s %s=N raises it", what, known[limit].name,
              limits->of[limit], known[limit].unit, SETTING("limit"), known[limit].name);
}
