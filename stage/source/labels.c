#include "source/labels.h"

#include "base/text.h"

typedef struct {
    size_t count, column;
} LabelMatches;

static void add_match(LabelMatches *matches, size_t column) {
    if (matches->count++ == 0)
        matches->column = column;
}

/* An entry of a header's index, which has one for each column, in the order of `folded`. */
typedef struct FoldedLabel {
    Slice folded;
    size_t column;
} FoldedLabel;

static Slice fold(Buffer *out, Slice label) {
    out->size = 0;
    text_add_normalised(out, text_trim_invisible(label), FORM_FOLD_CASE);
    return buffer_slice(out);
}

/* How many entries of the index are below `folded`, or with `or_equal` are not above it. */
static size_t count_below(const Header *header, const LabelIndex *index, Slice folded,
                          bool or_equal) {
    size_t low = 0;
    for (size_t high = header->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = slice_compare(index[middle].folded, folded);
        if (order < 0 || (order == 0 && or_equal))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Finds the labels that are `wanted` or, failing that, fold as it does. False if memory ran out. */
static bool find_labelled(const Header *header, const LabelIndex *index, Slice wanted,
                          LabelMatches *matches) {
    Buffer own = {0}, other = {0};
    Slice folded = fold(&own, wanted);
    size_t start = index ? count_below(header, index, folded, false) : 0;
    size_t end = index ? count_below(header, index, folded, true) : header->count;
    for (size_t folds = 0; folds < 2 && matches->count == 0; folds++)
        for (size_t i = start; i < end; i++) {
            size_t column = index ? index[i].column : i;
            Slice label = folds ? fold(&other, header->labels[column]) : header->labels[column];
            if (label.size && slice_equal(label, folds ? folded : wanted))
                add_match(matches, column);
        }
    bool ok = !own.failed && !other.failed;
    buffer_free(&own);
    buffer_free(&other);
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
    /* column0 is Aspire's default for keyColumn, with labels or without. */
    if (header->numbered || number == 0 || header->labels[column].size == 0)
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
    return label_find_indexed(header, NULL, wanted, column, error);
}

bool label_find_indexed(const Header *header, const LabelIndex *index, Setting wanted,
                        size_t *column, Error *error) {
    Slice name = slice_of(wanted.text);
    LabelMatches matches = {0};
    if (!find_labelled(header, index, name, &matches))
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
    size_t size = header->count * sizeof *header->typings;
    ColumnTyping *typings = header->typings ? arena_take(arena, size) : NULL;
    copy->typings = typings ? memcpy(typings, header->typings, size) : NULL;
    return labels && copy->advice && (typings || !header->typings);
}

static int by_folded(const void *left, const void *right) {
    return slice_compare(((const FoldedLabel *)left)->folded, ((const FoldedLabel *)right)->folded);
}

bool label_index_make(const LabelIndex **made, const Header *header, Arena *arena) {
    enum { FEW = 64 };
    *made = NULL;
    if (header->count <= FEW)
        return true;
    FoldedLabel *index = arena_take(arena, header->count * sizeof *index);
    Buffer scratch = {0};
    bool ok = index != NULL;
    for (size_t i = 0; ok && i < header->count; i++) {
        Slice folded = fold(&scratch, header->labels[i]);
        index[i] = (FoldedLabel){{arena_copy(arena, folded), folded.size}, i};
        ok = index[i].folded.data && !scratch.failed;
    }
    buffer_free(&scratch);
    if (!ok)
        return false;
    qsort(index, header->count, sizeof *index, by_folded);
    *made = index;
    return true;
}
