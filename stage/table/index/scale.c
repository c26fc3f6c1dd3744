#include "table/index/scale.h"

#include "base/arena.h"
#include "table/index/sorted_keys.h"

/* How many searches take their steps together, so that none waits for memory alone. */
enum { ABREAST = 32 };

bool scale_finish(Scale *scale) {
    Slices *values = &scale->values;
    if (!keys_sort(values))
        return false;
    scale->heads = allocate_large((values->count + 1) * sizeof *scale->heads);
    if (!scale->heads)
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < values->count; i++)
        if (kept == 0 || !slice_equal(values->items[kept - 1], values->items[i])) {
            scale->heads[kept] = key_head(values->items[i]);
            values->items[kept++] = values->items[i];
        }
    values->count = kept;
    return kept < UINT32_MAX / 2;
}

void scale_free(Scale *scale) {
    free(scale->values.items);
    free(scale->heads);
}

/* `low` is the first of the scale's values whose head is not below `head`. */
static uint32_t rank_from(const Scale *scale, Slice value, uint64_t head, size_t low) {
    size_t count = scale->values.count, step = 1;
    if (low == count || scale->heads[low] != head)
        return (uint32_t)(2 * low);
    if (value.size < sizeof head)
        return (uint32_t)(2 * low + 1);
    while (low + step < count && scale->heads[low + step] == head)
        step *= 2;
    for (size_t high = smaller(low + step, count); low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = slice_compare(scale->values.items[middle], value);
        if (order == 0)
            return (uint32_t)(2 * middle + 1);
        low = order < 0 ? middle + 1 : low;
        high = order < 0 ? high : middle;
    }
    return (uint32_t)(2 * low);
}

static void rank_abreast(const Scale *scale, const Slice *values, size_t count, uint32_t *ranks) {
    uint64_t heads[ABREAST];
    size_t lows[ABREAST] = {0};
    for (size_t i = 0; i < count; i++)
        heads[i] = key_head(values[i]);
    for (size_t places = scale->values.count + 1; places > 1; places -= places / 2)
        for (size_t i = 0, half = places / 2; i < count; i++)
            lows[i] += half * (scale->heads[lows[i] + half - 1] < heads[i]);
    for (size_t i = 0; i < count; i++)
        ranks[i] = rank_from(scale, values[i], heads[i], lows[i]);
}

void scale_rank(const Scale *scale, const Slice *values, size_t count, uint32_t *ranks) {
    for (size_t done = 0; done < count; done += ABREAST)
        rank_abreast(scale, values + done, smaller(count - done, ABREAST), ranks + done);
}
