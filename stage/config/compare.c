#include "config/compare.h"

#define SAME_LISTS(a, b, same)                                                                     \
    (same_items((a).items, (b).items, (a).count, (b).count, sizeof *(a).items, same))

static bool same_items(const void *a, const void *b, size_t count, size_t other_count, size_t size,
                       bool (*same)(const void *, const void *)) {
    for (size_t i = 0; count == other_count && i < count; i++)
        if (!same((const char *)a + i * size, (const char *)b + i * size))
            return false;
    return count == other_count;
}

static bool same_text(Setting a, Setting b) {
    return a.text && b.text ? strcmp(a.text, b.text) == 0 : a.text == b.text;
}

static bool same_setting(const void *a, const void *b) {
    return same_text(*(const Setting *)a, *(const Setting *)b);
}

static bool same_pair(const void *left, const void *right) {
    const Pair *a = left, *b = right;
    return strcmp(a->name, b->name) == 0 && strcmp(a->value, b->value) == 0;
}

static bool same_file(const void *left, const void *right) {
    const FileSpec *a = left, *b = right;
    return same_text(a->name, b->name) && same_text(a->separator, b->separator) &&
           same_text(a->quote, b->quote) && same_text(a->encoding, b->encoding) &&
           same_text(a->escape, b->escape) && same_text(a->comment, b->comment) &&
           a->has_labels.value == b->has_labels.value && a->skip_rows.value == b->skip_rows.value;
}

/* Rows that come from the document depend on what the stages before have done to it. */
static bool same_xml(const XmlSpec *a, const XmlSpec *b) {
    return a->name.text && same_text(a->name, b->name) && same_text(a->rows, b->rows) &&
           SAME_LISTS(a->labels, b->labels, same_setting) &&
           SAME_LISTS(a->selects, b->selects, same_setting) &&
           SAME_LISTS(a->namespaces, b->namespaces, same_pair);
}

static bool same_sql(const SqlSpec *a, const SqlSpec *b) {
    return same_text(a->query, b->query) && same_text(a->connection_string, b->connection_string) &&
           same_text(a->user, b->user) && same_text(a->password, b->password) &&
           a->query_timeout.value == b->query_timeout.value;
}

bool same_source(const LookupSpec *left, const LookupSpec *right) {
    const SourceSpec *a = &left->source, *b = &right->source;
    return a->kind == b->kind && a->host.callback == b->host.callback &&
           a->host.context == b->host.context && same_file(&a->file, &b->file) &&
           SAME_LISTS(a->files, b->files, same_file) && same_text(a->rows, b->rows) &&
           (a->kind != SOURCE_XML || same_xml(&a->xml, &b->xml)) && same_sql(&a->sql, &b->sql);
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

bool same_index(const LookupSpec *a, const LookupSpec *b) {
    return SAME_LISTS(a->keys, b->keys, same_table_key) &&
           SAME_LISTS(a->conditions, b->conditions, same_pair) &&
           a->match.value == b->match.value && a->ignore_case.value == b->ignore_case.value &&
           a->remove_marks.value == b->remove_marks.value && a->trim.value == b->trim.value;
}

static bool same_from(const void *a, const void *b) {
    return same_text(((const KeySpec *)a)->from, ((const KeySpec *)b)->from);
}

bool same_targets(const LookupSpec *a, const LookupSpec *b) {
    return SAME_LISTS(a->targets, b->targets, same_setting) &&
           SAME_LISTS(a->keys, b->keys, same_from) &&
           SAME_LISTS(a->namespaces, b->namespaces, same_pair);
}
