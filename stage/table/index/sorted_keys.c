#include "table/index/sorted_keys.h"

/* The heads settle most comparisons, with no need to fetch the keys. */
typedef struct {
    uint64_t head;
    const Slice *key;
} HeadedKey;

static int headed_in_order(const void *left, const void *right) {
    const HeadedKey *a = left, *b = right;
    if (a->head != b->head)
        return a->head > b->head ? 1 : -1;
    return slice_compare(*a->key, *b->key);
}

static bool are_sorted(const Slices *keys) {
    for (size_t i = 1; i < keys->count; i++)
        if (slice_compare(keys->items[i - 1], keys->items[i]) > 0)
            return false;
    return true;
}

bool keys_sort(Slices *keys) {
    if (keys->count < 2 || are_sorted(keys))
        return true;
    HeadedKey *headed = malloc(keys->count * sizeof *headed);
    if (!headed)
        return false;
    for (size_t i = 0; i < keys->count; i++)
        headed[i] = (HeadedKey){key_head(keys->items[i]), &keys->items[i]};
    qsort(headed, keys->count, sizeof *headed, headed_in_order);
    Slice *sorted = malloc(keys->count * sizeof *sorted);
    if (sorted) {
        for (size_t i = 0; i < keys->count; i++)
            sorted[i] = *headed[i].key;
        free(keys->items);
        *keys = (Slices){sorted, keys->count, keys->count};
    }
    free(headed);
    return sorted != NULL;
}
