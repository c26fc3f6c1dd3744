#include "enrich/write/page_check.h"

#include "enrich/write/page_gaps.h"

typedef struct {
    Writer *writer;
    const Edit *edits;
    size_t count;
    size_t *new_starts; /* for each edit, where its text starts in `window` */
    Window window;      /* the edited page */
    Page page;
    size_t *old_serials; /* for each element of `page`, the old one that it is; or 0 */
    Placements found;    /* of the elements that start in an edit's text, with parents in `page` */
} PageCheck;

static bool fail_at(const PageCheck *check, size_t offset) {
    Window *window = check->writer->window;
    return FAIL_DOCUMENT(window->document->error, window_place(window, offset),
                         "a browser would not read the edit near here as it is meant, because HTML "
                         "would move or close elements; write attributes, or another element");
}

static bool apply_edits(PageCheck *check) {
    const Window *old = check->writer->window;
    size_t copied = 0;
    for (size_t i = 0; i < check->count; i++) {
        const Edit *edit = &check->edits[i];
        /* An insertion where a removal starts follows that removal. */
        if (edit->offset < copied && (edit->removed || edit->offset != edit[-1].offset))
            return fail_at(check, edit->offset);
        size_t offset = larger(edit->offset, copied);
        if (!window_add(&check->window, window_between(old, copied, offset)))
            return false;
        check->new_starts[i] = window_end(&check->window);
        Slice text = buffer_part(&check->writer->edits->text, edit->start, edit->size);
        if (!window_add(&check->window, text))
            return false;
        copied = offset + edit->removed;
    }
    return window_add(&check->window, window_between(old, copied, window_end(old)));
}

/* How many edits have text that starts at the new `offset` or before. */
static size_t count_edits_until(const PageCheck *check, size_t offset) {
    size_t low = 0, high = check->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (check->new_starts[middle] <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int by_offset(const void *offset, const void *edit) {
    size_t a = *(const size_t *)offset, b = ((const Edit *)edit)->offset;
    return (a > b) - (a < b);
}

/* Where the old page goes on after `edit`, and after the others at its offset. */
static size_t old_end_of(const PageCheck *check, const Edit *edit) {
    size_t offset = edit->offset, end = offset;
    while (edit > check->edits && edit[-1].offset == offset)
        edit--;
    for (; edit < check->edits + check->count && edit->offset == offset; edit++)
        end += edit->removed;
    return end;
}

static bool is_removed(const PageCheck *check, const PageElement *element) {
    const Edit *edit =
        bsearch(&element->start, check->edits, check->count, sizeof *edit, by_offset);
    return edit && old_end_of(check, edit) == element->end;
}

/* The serial of the first old element, from `serial` on, that has a tag and stays; or 0. */
static size_t next_kept(const PageCheck *check, size_t serial) {
    const Page *old = check->writer->page;
    while (serial <= old->elements.count) {
        const PageElement *element = page_element(old, serial++);
        if (element->start == element->tag_end)
            continue;
        if (!is_removed(check, element))
            return serial - 1;
        while (serial <= old->elements.count && page_element(old, serial)->depth > element->depth)
            serial++;
    }
    return 0;
}

/* Whether the edited page's element `serial` is the old page's `old_serial`. Either may be 0, for
 * the document. Elements that HTML implies are the same if their names and parents are. */
static bool is_same_element(const PageCheck *check, size_t serial, size_t old_serial) {
    while (serial && old_serial && serial != NEW_PARENT && old_serial != NEW_PARENT) {
        const PageElement *element = page_element(&check->page, serial);
        const PageElement *old = page_element(check->writer->page, old_serial);
        if (element->start != element->tag_end)
            return check->old_serials[serial - 1] == old_serial;
        if (old->start != old->tag_end || old->tag != element->tag)
            return false;
        serial = element->parent;
        old_serial = old->parent;
    }
    return serial == old_serial;
}

/* NEW_PARENT if an edit has written the element's parent, and otherwise that parent's serial. */
static size_t parent_of_new(const PageCheck *check, const PageElement *element) {
    for (size_t serial = element->parent; serial;) {
        const PageElement *outer = page_element(&check->page, serial);
        if (outer->start != outer->tag_end)
            return check->old_serials[serial - 1] ? element->parent : NEW_PARENT;
        serial = outer->parent;
    }
    return element->parent;
}

static bool compare_elements(PageCheck *check) {
    size_t old_serial = next_kept(check, 1);
    for (size_t i = 0; i < check->page.elements.count; i++) {
        const PageElement *element = &check->page.elements.items[i];
        if (element->start == element->tag_end)
            continue;
        size_t before = count_edits_until(check, element->start), start = element->start;
        if (before) {
            const Edit *edit = &check->edits[before - 1];
            size_t text_end = check->new_starts[before - 1] + edit->size;
            if (start < text_end) {
                if (!VECTOR_ADD(check->found,
                                (Placement){edit->offset, parent_of_new(check, element)}))
                    return FAIL_MEMORY(check->window.document->error);
                continue;
            }
            start = old_end_of(check, edit) + (start - text_end);
        }
        const PageElement *old = old_serial ? page_element(check->writer->page, old_serial) : NULL;
        if (!old || old->start != start || old->tag != element->tag ||
            !is_same_element(check, element->parent, old->parent))
            return fail_at(check, start);
        check->old_serials[i] = old_serial;
        old_serial = next_kept(check, old_serial + 1);
    }
    return !old_serial || fail_at(check, page_element(check->writer->page, old_serial)->start);
}

static int by_place(const void *left, const void *right) {
    const Placement *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->parent > b->parent) - (a->parent < b->parent);
}

static void sort_placements(Placements *placements) {
    if (placements->count > 1)
        qsort(placements->items, placements->count, sizeof(Placement), by_place);
}

/* The elements inside a repeated record have no placements, so a new element may hold more than
 * were meant. */
static bool compare_placements(PageCheck *check) {
    Placements *meant = &check->writer->placements;
    sort_placements(meant);
    sort_placements(&check->found);
    size_t matched = 0;
    FOR_EACH (found, check->found) {
        const Placement *next = matched < meant->count ? &meant->items[matched] : NULL;
        if (next && next->offset == found->offset &&
            is_same_element(check, found->parent, next->parent))
            matched++;
        else if (found->parent != NEW_PARENT)
            return fail_at(check, next ? smaller(next->offset, found->offset) : found->offset);
    }
    return !meant->items || matched == meant->count || fail_at(check, meant->items[matched].offset);
}

static bool parse_and_compare(PageCheck *check) {
    if (!apply_edits(check) || !page_read(&check->page, &check->window, NULL))
        return false;
    check->old_serials = calloc(check->page.elements.count, sizeof *check->old_serials);
    if (!check->old_serials)
        return FAIL_MEMORY(check->window.document->error);
    return compare_elements(check) && compare_placements(check);
}

bool page_check_edits(Writer *writer) {
    const EditList *list = writer->edits;
    Error *error = writer->window->document->error;
    page_fill_gaps(writer->edits, writer->window);
    if (list->text.failed)
        return FAIL_MEMORY(error);
    if (list->edits.count == 0)
        return true;
    PageCheck check = {.writer = writer,
                       .edits = list->edits.items,
                       .count = list->edits.count,
                       .new_starts = calloc(list->edits.count, sizeof(size_t)),
                       .window.document = writer->window->document};
    bool ok = check.new_starts ? parse_and_compare(&check) : FAIL_MEMORY(error);
    free(check.old_serials);
    free(check.new_starts);
    free(check.found.items);
    buffer_free(&check.window.bytes);
    page_free(&check.page);
    return ok;
}
