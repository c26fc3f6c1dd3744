#include "batch/hit_rate.h"

#include <stdio.h>

/* One division, so that 333 of 1000 equals what strtod makes of "33.3". */
static double percent_of(size_t part, size_t whole) {
    return 100 * (double)part / (double)whole;
}

static int side_of(double value, double bound) {
    return (value > bound) - (value < bound);
}

PercentText format_percent(size_t part, size_t whole, double bound) {
    enum { MAX_DECIMALS = 20 };
    double exact = percent_of(part, whole);
    PercentText percent;
    int size = 0;
    for (int decimals = 1; decimals <= MAX_DECIMALS; decimals++) {
        size = snprintf(percent.text, sizeof percent.text, "%.*f", decimals, exact);
        double shown = strtod(percent.text, NULL);
        if (side_of(shown, 0) == side_of(exact, 0) && side_of(shown, 100) == side_of(exact, 100) &&
            side_of(shown, bound) == side_of(exact, bound))
            break;
    }
    if (strcmp(percent.text + size - 2, ".0") == 0)
        size -= 2;
    memcpy(percent.text + size, "%", sizeof "%");
    return percent;
}

bool hit_rate_check(const char *lookup, const Counts *counts, double least, Error *error) {
    size_t keys = counts->hits + counts->misses + counts->unreadable;
    if (keys == 0)
        return FAIL(error, XMLENRICH_ERROR_MISS, NOWHERE,
                    "the lookup '%s' saw no key, so it does not reach %s %.15g%%", lookup,
                    SETTING("min-hit-rate"), least);
    return percent_of(counts->hits, keys) >= least ||
           FAIL(error, XMLENRICH_ERROR_MISS, NOWHERE,
                "the hit rate of '%s' is %s (%zu of %zu), below %s %.15g%%", lookup,
                format_percent(counts->hits, keys, least).text, counts->hits, keys,
                SETTING("min-hit-rate"), least);
}
