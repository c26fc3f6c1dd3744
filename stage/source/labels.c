#include "source/labels.h"

#include "base/text.h"

typedef struct {
    size_t count, column;
} LabelMatches;

static void add_match(LabelMatches *matches, size_t column) {
    if (matches->count++ == 0)
        matches->column = column;
}

static LabelMatches find_exact(const Header *header, Slice wanted) {
    LabelMatches matches = {0};
    for (size_t i = 0; i < header->count; i++)
        if (wanted.size && slice_equal(header->labels[i], wanted))
            add_match(&matches, i);
    return matches;
}

static bool find_folded(const Header *header, Slice wanted, LabelMatches *matches) {
    Buffer folded = {0}, label = {0};
    text_add_normalised(&folded, wanted, FORM_FOLD_CASE);
    for (size_t i = 0; i < header->count; i++) {
        label.size = 0;
        text_add_normalised(&label, text_trim_invisible(header->labels[i]), FORM_FOLD_CASE);
        if (label.size && slice_equal(buffer_slice(&label), buffer_slice(&folded)))
            add_match(matches, i);
    }
    bool ok = !folded.failed && !label.failed;
    buffer_free(&folded);
    buffer_free(&label);
    return ok;
}

/* A header may be written as a comment, as in "# id,name". */
static void find_after_hash(const Header *header, Slice wanted, LabelMatches *matches) {
    Slice first = header->labels[0];
    if (wanted.size && slice_starts(first, SLICE("#")) &&
        slice_equal_caseless(text_trim(slice_from(first, 1)), wanted))
        add_match(matches, 0);
}

static void find_numbered(const Header *header, Slice wanted, LabelMatches *matches) {
    Slice word = SLICE("column");
    size_t number;
    if (!slice_equal_caseless(slice_head(wanted, word.size), word) ||
        !text_to_count(slice_from(wanted, word.size), &number) || number > header->count)
        return;
    size_t column = number ? number - 1 : 0;
    if (header->numbered || header->labels[column].size == 0)
        add_match(matches, column);
}

static void add_nearest(Buffer *out, const Header *header, Slice wanted) {
    Nearest nearest = {.wanted = wanted};
    Arena copies = {0};
    for (size_t i = 0; i < header->count; i++) {
        const char *label = arena_copy(&copies, header->labels[i]);
        out->failed |= !label;
        if (label && *label)
            nearest_offer(&nearest, label);
    }
    if (nearest.best)
        buffer_format(out, "; the nearest is '%.*s'", SHOWN(slice_of(nearest.best)));
    arena_free(&copies);
}

static bool fail_missing(const Header *header, Setting wanted, Error *error) {
    enum { MAX_SHOWN = 1200 };
    Buffer list = {0};
    for (size_t i = 0; i < header->count; i++) {
        if (list.size > MAX_SHOWN) {
            buffer_format(&list, " and %zu more", header->count - i);
            break;
        }
        if (header->labels[i].size)
            buffer_format(&list, "%s'%.*s'", list.size ? ", " : "", SHOWN(header->labels[i]));
    }
    add_nearest(&list, header, slice_of(wanted.text));
    const char *file = header->place.file;
    bool elsewhere = wanted.place.file && file && strcmp(file, wanted.place.file) != 0;
    error_set(error, XMLENRICH_ERROR_TABLE, wanted.place.file ? wanted.place : header->place,
              "%s has no column '%s'; its columns are %s%s", elsewhere ? file : "the table",
              wanted.text, buffer_text(&list), header->advice);
    buffer_free(&list);
    return false;
}

bool label_find(const Header *header, Setting wanted, size_t *column, Error *error) {
    Slice name = slice_of(wanted.text);
    LabelMatches matches = find_exact(header, name);
    if (matches.count == 0 && !find_folded(header, text_trim_invisible(name), &matches))
        return FAIL_MEMORY(error);
    if (matches.count == 0)
        find_after_hash(header, text_trim(name), &matches);
    if (matches.count == 0)
        find_numbered(header, text_trim(name), &matches);
    if (matches.count > 1)
        return FAIL_TABLE(error, header->place,
                          "%zu columns are labelled '%s', so it is not clear which is meant",
                          matches.count, wanted.text);
    *column = matches.column;
    return matches.count == 1 || fail_missing(header, wanted, error);
}

bool header_copy(Header *copy, const Header *header, Arena *arena) {
    Slice *labels = arena_take(arena, header->count * sizeof *labels);
    for (size_t i = 0; labels && i < header->count; i++) {
        labels[i] = (Slice){arena_copy(arena, header->labels[i]), header->labels[i].size};
        if (!labels[i].data)
            return false;
    }
    *copy = *header;
    copy->labels = labels;
    copy->advice = arena_copy(arena, slice_of(header->advice));
    return labels && copy->advice;
}
