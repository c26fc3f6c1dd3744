#include "match/existing_elements.h"

void existing_init(ExistingList *list, ExistingFilter *filter, const void *context) {
    *list = (ExistingList){.filter = filter, .context = context};
}

void existing_reset(ExistingList *list) {
    list->items.count = list->open.count = list->base = list->released = 0;
}

void existing_free(ExistingList *list) {
    free(list->items.items);
    free(list->open.items);
}

static bool preserves_space(const Tag *tag, bool inherited) {
    if (tag->is_html)
        return inherited || slice_is_among(tag->name, "pre listing ");
    for (size_t i = 0; i < tag->count; i++)
        if (slice_is(tag->attributes[i].name, "xml:space"))
            return slice_is(tag->attributes[i].value, "preserve");
    return inherited;
}

/* Notes the layout of the element that `tag` has just opened. */
static void note_layout(ExistingList *list, const Tag *tag) {
    ExistingParent *open = &VECTOR_LAST(list->open);
    ExistingParent *parent = list->open.count > 1 ? open - 1 : NULL;
    open->child_end = tag->end;
    /* The root has no neighbour to take a step from. */
    open->layout = parent ? parent->layout : (Layout){.step = 2, .fill = ' '};
    open->layout.line_size = 0;
    open->layout.preserves = preserves_space(tag, open->layout.preserves);
    open->indentation = parent ? parent->indentation : 0;
    if (tag->is_untagged)
        return;
    Slice line = indentation_line(list->window, tag->start), own = indentation_of_line(line);
    if (line.size)
        open->indentation = own.size;
    if (!parent)
        return;
    size_t space = indentation_start(list->window, 0, tag->start);
    parent->has_text |= space > parent->child_end && indentation_follows_text(list->window, space);
    if (line.size == 0 || parent->has_text || parent->layout.preserves)
        return;
    open->layout.line_size = (uint16_t)line.size;
    layout_set_step(&open->layout, own, parent->indentation);
}

bool existing_open(ExistingList *list, const MatchQueue *queue, const TagContext *tag_context,
                   size_t serial) {
    const Tag *tag = tag_context->tag;
    if (!VECTOR_ADD(list->open, (ExistingParent){.serial = serial, .start = tag->start}))
        return false;
    if (list->window)
        note_layout(list, tag);
    ExistingElement existing = {.parent_end = SIZE_MAX,
                                .text_mark = match_queue_text_end(queue),
                                .nodes_mark = match_queue_nodes_end(queue)};
    if (tag->is_untagged || tag_context->depth == 1 ||
        !list->filter(list->context, tag_context, &existing))
        return true;
    ExistingParent *open = &VECTOR_LAST(list->open), *parent = open - 1;
    element_fill(&existing.element, tag, tag_context->depth, serial);
    existing.element.parent = parent->serial;
    existing.element.layout = open->layout;
    existing.previous = parent->last_child;
    if (!VECTOR_ADD(list->items, existing))
        return false;
    open->own = parent->last_child = list->base + list->items.count;
    return true;
}

void existing_close(ExistingList *list, size_t serial, size_t end_tag, size_t end) {
    ExistingParent open = list->open.items[--list->open.count];
    if (list->open.count)
        VECTOR_LAST(list->open).child_end = end;
    ExistingElement *own = existing_at(list, open.own);
    if (own) {
        own->element.end_tag = end_tag;
        own->element.end = end;
        own->element.has_children = serial != open.serial;
    }
    for (ExistingElement *child = existing_at(list, open.last_child); child;
         child = existing_at(list, child->previous))
        child->parent_end = end;
}

size_t existing_first_after(const ExistingList *list, size_t serial) {
    size_t low = list->released - list->base, high = list->items.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->items.items[middle].element.serial <= serial)
            low = middle + 1;
        else
            high = middle;
    }
    return list->base + low + 1;
}

bool existing_holds_match(const ExistingElement *existing, const MatchQueue *queue) {
    const Element *element = &existing->element;
    const Match *inner = match_queue_first_from(queue, element->tag_end);
    return match_queue_has_element_at(queue, element->start) ||
           (element->has_children && inner && inner->element.start < element->end);
}

bool existing_parent_is_open(const ExistingList *list, const Element *element) {
    size_t depth = element->depth - 1;
    return depth && depth <= list->open.count &&
           list->open.items[depth - 1].serial == element->parent;
}

void existing_compact(ExistingList *list) {
    size_t gone = list->released - list->base, left = list->items.count - gone;
    if (gone == 0 || gone < left)
        return;
    memmove(list->items.items, list->items.items + gone, left * sizeof(ExistingElement));
    list->items.count = left;
    list->base = list->released;
}
