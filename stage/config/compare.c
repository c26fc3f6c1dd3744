#include "config/compare.h"

#include "config/index_type.h"

#define SAME_LISTS(a, b, same)                                                                     \
    (same_items((a).items, (b).items, (a).count, (b).count, sizeof *(a).items, same))

static bool same_items(const void *a, const void *b, size_t count, size_t other_count, size_t size,
                       bool (*same)(const void *, const void *)) {
    for (size_t i = 0; count == other_count && i < count; i++)
        if (!same((const char *)a + i * size, (const char *)b + i * size))
            return false;
    return count == other_count;
}

bool same_text(Setting a, Setting b) {
    return a.text && b.text ? strcmp(a.text, b.text) == 0 : a.text == b.text;
}

static bool same_setting(const void *a, const void *b) {
    return same_text(*(const Setting *)a, *(const Setting *)b);
}

static bool same_pair(const void *left, const void *right) {
    const Pair *a = left, *b = right;
    return strcmp(a->name, b->name) == 0 && strcmp(a->value, b->value) == 0;
}

bool same_pairs(const Pairs *a, const Pairs *b) {
    return SAME_LISTS(*a, *b, same_pair);
}

static bool same_table_key(const void *left, const void *right) {
    const KeySpec *a = left, *b = right;
    return same_text(a->column, b->column) && a->type.value == b->type.value &&
           same_text(a->format, b->format) && same_text(a->locale, b->locale) &&
           same_text(a->table_pattern, b->table_pattern) && same_text(a->start, b->start) &&
           same_text(a->end, b->end) && a->ignore_case.value == b->ignore_case.value &&
           a->trim.value == b->trim.value && a->start_included.value == b->start_included.value &&
           a->end_included.value == b->end_included.value;
}

static bool same_condition(const void *left, const void *right) {
    const Condition *a = left, *b = right;
    return same_text(a->column, b->column) && same_text(a->equals, b->equals) &&
           same_text(a->test, b->test);
}

bool same_index(const LookupSpec *a, const LookupSpec *b) {
    return SAME_LISTS(a->keys, b->keys, same_table_key) &&
           SAME_LISTS(a->conditions, b->conditions, same_condition) && a->match == b->match &&
           a->match_empty.value == b->match_empty.value &&
           a->ignore_case.value == b->ignore_case.value &&
           a->remove_marks.value == b->remove_marks.value && a->trim.value == b->trim.value;
}

static bool same_from(const void *a, const void *b) {
    return same_text(((const KeySpec *)a)->from, ((const KeySpec *)b)->from);
}

bool same_targets(const LookupSpec *a, const LookupSpec *b) {
    return SAME_LISTS(a->targets, b->targets, same_setting) &&
           SAME_LISTS(a->keys, b->keys, same_from) && same_pairs(&a->namespaces, &b->namespaces) &&
           lookup_resolves_urls(a) == lookup_resolves_urls(b) &&
           lookup_has_url_keys(a) == lookup_has_url_keys(b);
}
