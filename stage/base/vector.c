#include "base/vector.h"

bool vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    size_t wanted =
        larger(needed, larger(*capacity + growth_of(*capacity * item_size) / item_size, 4));
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = reallocarray(memory, wanted, item_size);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = wanted;
    return true;
}
