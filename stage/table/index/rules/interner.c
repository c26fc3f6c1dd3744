#include "table/index/rules/interner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The slot that holds the number of `string`, or else the free one where that belongs. */
static uint32_t *slot_of(const Interner *interner, Slice string) {
    for (uint64_t at = XXH3_64bits_withSeed(string.data, string.size, interner->seed);; at++) {
        uint32_t *slot = &interner->slots[at & (interner->slot_count - 1)];
        if (*slot == NOT_INTERNED || slice_equal(interner_string(interner, *slot), string))
            return slot;
    }
}

static bool grow(Interner *interner) {
    size_t count = larger(2 * interner->slot_count, 64);
    uint32_t *slots = malloc(count * sizeof *slots);
    if (!slots)
        return false;
    free(interner->slots);
    interner->slots = memset(slots, 0xFF, count * sizeof *slots);
    interner->slot_count = count;
    for (uint32_t id = 0; id < interner->ends.count; id++)
        *slot_of(interner, interner_string(interner, id)) = id;
    return true;
}

uint32_t interner_add(Interner *interner, Slice string) {
    if (2 * interner->ends.count >= interner->slot_count && !grow(interner))
        return NOT_INTERNED;
    uint32_t *slot = slot_of(interner, string);
    if (*slot != NOT_INTERNED)
        return *slot;
    buffer_add(&interner->bytes, string);
    if (interner->bytes.failed || interner->bytes.size > UINT32_MAX ||
        !VECTOR_ADD(interner->ends, (uint32_t)interner->bytes.size))
        return NOT_INTERNED;
    return *slot = (uint32_t)interner->ends.count - 1;
}

uint32_t interner_find(const Interner *interner, Slice string) {
    return interner->slots ? *slot_of(interner, string) : NOT_INTERNED;
}

void interner_free(Interner *interner) {
    buffer_free(&interner->bytes);
    free(interner->ends.items);
    free(interner->slots);
    *interner = (Interner){.seed = interner->seed};
}

static int ids_in_order(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

void ids_sort(Ids *ids) {
    if (ids->count < 2)
        return;
    qsort(ids->items, ids->count, sizeof *ids->items, ids_in_order);
    size_t kept = 1;
    for (size_t i = 1; i < ids->count; i++)
        if (ids->items[i] != ids->items[kept - 1])
            ids->items[kept++] = ids->items[i];
    ids->count = kept;
}
