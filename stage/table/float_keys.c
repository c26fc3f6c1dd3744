#include "table/float_keys.h"

#include "table/index.h"

enum { MAX_PARTS = 32 };

uint32_t float_keys_possible(const LookupSpec *lookup) {
    size_t count = lookup->source.sql.parameters ? 0 : lookup_exact_count(lookup);
    if (count && lookup->match != &exact_index)
        count--;
    uint32_t parts = 0;
    for (size_t i = 0; i < smaller(count, MAX_PARTS); i++) {
        const KeySpec *key = &lookup->keys.items[i];
        parts |= (uint32_t)(key->type.value == KEY_TEXT && !key->table_pattern.text) << i;
    }
    return parts;
}

/* Whether `text` is a whole number and then `suffix`. */
static bool is_whole_number(Slice text, Slice suffix) {
    text = slice_from(text, slice_starts(text, SLICE("-")));
    return text_take_digits(&text).size && slice_equal(text, suffix);
}

uint32_t float_keys_narrow(uint32_t parts, const Slice *cells, const size_t *positions) {
    for (size_t i = 0; i < MAX_PARTS && parts >> i; i++) {
        Slice text = parts >> i & 1 ? text_trim(cells[positions[i]]) : SLICE("");
        if (text.size && !is_whole_number(text, SLICE(".0")))
            parts &= ~((uint32_t)1 << i);
    }
    return parts;
}

static void add_adapted(Buffer *out, Slice key, const Table *table) {
    for (size_t i = 0; i < MAX_PARTS && table->float_parts >> i; i++) {
        const char *end = memchr(key.data, KEY_SEPARATOR, key.size);
        Slice part = end ? slice_between(key.data, end) : key;
        buffer_add(out, part);
        if ((table->float_parts >> i & 1) && !table->lookup->keys.items[i].type.given &&
            is_whole_number(part, SLICE("")))
            buffer_add(out, SLICE(".0"));
        if (!end)
            return;
        buffer_add_byte(out, KEY_SEPARATOR);
        key = slice_from(key, part.size + 1);
    }
    buffer_add(out, key);
}

bool float_keys_adapt(const Table *table, KeyBuilder *key_builder, Error *error) {
    Buffer *out = &key_builder->scratch;
    for (size_t i = 0; table->float_parts && i < key_builder->keys.count; i++) {
        Slice *key = &key_builder->keys.items[i];
        if (key->size > table_longest_key(table))
            continue;
        buffer_clear(out);
        add_adapted(out, *key, table);
        if (!out->failed && out->size == key->size)
            continue;
        const char *copy = out->failed ? NULL : arena_copy(&key_builder->made, buffer_slice(out));
        if (!copy)
            return FAIL_MEMORY(error);
        *key = (Slice){copy, out->size};
    }
    return true;
}
