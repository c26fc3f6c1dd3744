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

bool existing_open(ExistingList *list, const TagContext *tag_context, size_t serial) {
    const Tag *tag = tag_context->tag;
    if (!VECTOR_ADD(list->open, (ExistingParent){.serial = serial, .start = tag->start}))
        return false;
    ExistingElement existing = {.parent_end = SIZE_MAX};
    if (tag->is_untagged || tag_context->depth == 1 ||
        !list->filter(list->context, tag_context, &existing))
        return true;
    ExistingParent *open = &VECTOR_LAST(list->open), *parent = open - 1;
    existing.element = element_at(tag_context, serial, parent->serial);
    existing.previous = parent->last_child;
    if (!VECTOR_ADD(list->items, existing))
        return false;
    open->own = parent->last_child = list->base + list->items.count;
    return true;
}

void existing_close(ExistingList *list, size_t serial, size_t end_tag, size_t end) {
    ExistingParent open = list->open.items[--list->open.count];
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
