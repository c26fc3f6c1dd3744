#include "match/match_queue.h"

Match *match_queue_add(MatchQueue *queue, Slice attribute) {
    if (!VECTOR_RESERVE(queue->matches, 1) ||
        (queue->width && !VECTOR_RESERVE(queue->parts, queue->width)))
        return NULL;
    for (size_t i = 0; i < queue->width; i++)
        queue->parts.items[queue->parts.count++] = (PartNodes){0};
    Match *match = &queue->matches.items[queue->matches.count++];
    match->own = (QueuedText){0};
    match->attribute_size = attribute.size;
    match->text_mark = match_queue_text_end(queue);
    match->copies_mark = queue->copies_base + queue->copies.size;
    match->nodes_mark = match_queue_nodes_end(queue);
    match->awaited = match->scope_size = 0;
    if (attribute.size)
        buffer_add(&queue->copies, attribute);
    return match;
}

void match_queue_drop_last(MatchQueue *queue) {
    const Match *match = &queue->matches.items[--queue->matches.count];
    queue->parts.count -= queue->width;
    queue->text.size = match->text_mark - queue->text_base;
    queue->copies.size = match->copies_mark - queue->copies_base;
    queue->nodes.count = match->nodes_mark - queue->nodes_base;
}

QueuedText match_queue_copy(MatchQueue *queue, Slice text) {
    QueuedText value = {queue->copies_base + queue->copies.size, text.size, false};
    buffer_add(&queue->copies, text);
    return value;
}

bool match_queue_add_node(MatchQueue *queue, PartNodes *part, QueuedText value) {
    if (queue->copies.failed || !VECTOR_ADD(queue->nodes, (NodeValue){.value = value}))
        return false;
    size_t number = match_queue_nodes_end(queue);
    if (part->last)
        match_queue_node(queue, part->last)->next = number;
    else
        part->first = number;
    part->last = number;
    return true;
}

size_t match_queue_ready(const MatchQueue *queue, size_t most) {
    size_t count = 0;
    most = smaller(most, queue->matches.count - queue->taken);
    while (count < most && queue->matches.items[queue->taken + count].awaited == 0)
        count++;
    return count;
}

const Match *match_queue_first_from(const MatchQueue *queue, size_t offset) {
    size_t low = queue->taken, high = queue->matches.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (queue->matches.items[middle].element.start < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < queue->matches.count ? &queue->matches.items[low] : NULL;
}

bool match_queue_has_element_at(const MatchQueue *queue, size_t offset) {
    for (const Match *match = match_queue_first_from(queue, offset);
         match && match <= &VECTOR_LAST(queue->matches) && match->element.start == offset; match++)
        if (!match->element.is_untagged)
            return true;
    return false;
}

size_t match_queue_oldest_needed(const MatchQueue *queue) {
    return queue->taken < queue->matches.count ? queue->matches.items[queue->taken].element.start
                                               : SIZE_MAX;
}

void match_queue_compact(MatchQueue *queue) {
    size_t left = queue->matches.count - queue->taken;
    if (queue->taken == 0 || queue->taken < left)
        return;
    const Match *first = queue->matches.items + queue->taken;
    size_t text = left ? first->text_mark - queue->text_base : queue->text.size;
    size_t copies = left ? first->copies_mark - queue->copies_base : queue->copies.size;
    buffer_drop_front(&queue->text, text);
    buffer_drop_front(&queue->copies, copies);
    queue->text_base += text;
    queue->copies_base += copies;
    size_t nodes = left ? first->nodes_mark - queue->nodes_base : queue->nodes.count;
    queue->nodes_base += nodes;
    queue->nodes.count -= nodes;
    if (queue->nodes.count)
        memmove(queue->nodes.items, queue->nodes.items + nodes,
                queue->nodes.count * sizeof(NodeValue));
    queue->parts.count = left * queue->width;
    if (queue->parts.count)
        memmove(queue->parts.items, match_queue_parts(queue, first),
                queue->parts.count * sizeof(PartNodes));
    if (queue->own_origins.count) {
        queue->own_origins.count = left;
        memmove(queue->own_origins.items, queue->own_origins.items + queue->taken,
                left * sizeof(ValueOrigin));
    }
    memmove(queue->matches.items, first, left * sizeof *first);
    queue->matches.count = left;
    queue->matches_base += queue->taken;
    queue->taken = 0;
}

void match_queue_clear(MatchQueue *queue) {
    queue->matches.count = queue->parts.count = queue->nodes.count = queue->taken = 0;
    queue->own_origins.count = 0;
    buffer_clear(&queue->text);
    buffer_clear(&queue->copies);
}

void match_queue_free(MatchQueue *queue) {
    free(queue->matches.items);
    free(queue->parts.items);
    free(queue->nodes.items);
    free(queue->own_origins.items);
    buffer_free(&queue->text);
    buffer_free(&queue->copies);
}
