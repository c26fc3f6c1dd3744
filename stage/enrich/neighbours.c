#include "enrich/neighbours.h"

enum { DEFAULT_DISTANCE = 4 << 20, FOREIGN_DISTANCE = 256 << 10 };

void neighbours_init(Neighbours *neighbours, Reader *reader, QueryState *query_state,
                     Writer *writer) {
    size_t hold = reader->window.document->limits->of[LIMIT_HOLD];
    *neighbours =
        (Neighbours){.reader = reader,
                     .query_state = query_state,
                     .writer = writer,
                     .max_distance = smaller(hold / 4, larger(hold / 64, DEFAULT_DISTANCE))};
    existing_init(&neighbours->existing, bound_lookup_writes_element, writer->bound);
    if (writer->bound->lookup->spec->write.indent.value)
        neighbours->existing.window = &reader->window;
    selector_track_existing(&reader->selector, query_state, &neighbours->existing);
}

void neighbours_reset(Neighbours *neighbours) {
    neighbours->checked = neighbours->parents.count = 0;
}

void neighbours_free(Neighbours *neighbours) {
    existing_free(&neighbours->existing);
    free(neighbours->parents.items);
    free(neighbours->found.items);
}

static bool are_siblings(const Neighbours *neighbours) {
    return neighbours->writer->bound->lookup->spec->write.form.value == WRITE_SIBLINGS;
}

/* Every target that starts before this offset has been found. */
static size_t searched_offset(const Neighbours *neighbours) {
    if (neighbours->reader->ended)
        return SIZE_MAX;
    return smaller(query_state_first_undecided(neighbours->query_state),
                   reader_offset(neighbours->reader));
}

/* The offset by which the target's later siblings must end. Sets `*is_final` if another target
 * stands there. */
static size_t find_limit(const Neighbours *neighbours, const Element *target, bool *is_final) {
    const MatchQueue *queue = &neighbours->query_state->queue;
    size_t limit = target->end + neighbours->max_distance;
    for (const Match *next = match_queue_first_from(queue, target->end);
         next && next <= &VECTOR_LAST(queue->matches) && next->element.start < limit; next++) {
        *is_final = next->element.depth <= target->depth && !next->element.is_untagged;
        if (*is_final)
            return next->element.start;
    }
    return limit;
}

static const FragmentNode *fragment_of(const Neighbours *neighbours) {
    return neighbours->writer->bound->lookup->spec->fragment.nodes;
}

/* If the next target is a sibling that the fragment may have given, its number among the existing
 * elements; or else 0. */
static size_t find_first_foreign(const Neighbours *neighbours, const Element *target) {
    const Match *next = fragment_of(neighbours)
                            ? match_queue_first_from(&neighbours->query_state->queue, target->end)
                            : NULL;
    if (!next || next->element.parent != target->parent)
        return 0;
    size_t number = existing_first_after(&neighbours->existing, next->element.serial - 1);
    const ExistingElement *existing = existing_at(&neighbours->existing, number);
    return existing && existing->element.serial == next->element.serial ? number : 0;
}

/* The offset by which foreign siblings must end. It is near, because all targets up to it wait. */
static size_t foreign_limit(const Neighbours *neighbours, const Element *target) {
    return target->end + smaller(neighbours->max_distance, FOREIGN_DISTANCE);
}

bool neighbours_are_known(const Neighbours *neighbours, const Element *target) {
    if (!are_siblings(neighbours) || target->is_untagged ||
        !existing_parent_is_open(&neighbours->existing, target))
        return true;
    if (find_first_foreign(neighbours, target) &&
        foreign_limit(neighbours, target) > searched_offset(neighbours))
        return false;
    bool is_final = false;
    return find_limit(neighbours, target, &is_final) <= searched_offset(neighbours) || is_final;
}

/* NULL if memory ran out. */
static ParentState *parent_state_at(Neighbours *neighbours, size_t depth) {
    while (neighbours->parents.count <= depth)
        if (!VECTOR_ADD(neighbours->parents, (ParentState){0})) {
            error_set(neighbours->reader->window.document->error, XMLENRICH_ERROR_MEMORY, NOWHERE,
                      "out of memory");
            return NULL;
        }
    return &neighbours->parents.items[depth];
}

/* Under append, existing elements only keep a second run from adding the same again. */
static bool allow_distant(const Neighbours *neighbours, const Element *element) {
    Window *window = &neighbours->reader->window;
    if (writer_existing_policy(neighbours->writer) == POLICY_APPEND)
        return true;
    return FAIL(window->document->error, XMLENRICH_ERROR_LIMIT,
                window_place(window, element->start),
                "a target and its existing sibling are more than %zu bytes apart; raise the hold "
                "limit (%s hold=N) to 64 times their distance, or set onExisting to append",
                neighbours->max_distance, SETTING("limit"));
}

/* Checks the existing elements that start before `offset`. All the targets before `offset` have
 * been collected, so an element that follows one of them and is not assigned lies too far from
 * it. */
static bool check_until(Neighbours *neighbours, size_t offset) {
    for (ExistingElement *existing;
         (existing = existing_at(&neighbours->existing, neighbours->checked + 1)) &&
         existing->element.start < offset;
         neighbours->checked++) {
        const ParentState *parent_state = parent_state_at(neighbours, existing->element.depth);
        if (!parent_state)
            return false;
        bool follows_target = parent_state->parent == existing->element.parent;
        if (follows_target && !existing->assigned && parent_state->writes &&
            !allow_distant(neighbours, &existing->element))
            return false;
        existing->assigned |= follows_target || !are_siblings(neighbours);
    }
    return true;
}

static bool add_found(Neighbours *neighbours, ExistingElement *existing, bool is_foreign) {
    const Element *record = neighbours->copied_record;
    if (record &&
        (existing->element.start < record->start || existing->element.start >= record->end))
        return true;
    existing->assigned |= !is_foreign;
    return VECTOR_ADD(neighbours->found,
                      (Neighbour){.existing = existing, .is_foreign = is_foreign}) ||
           FAIL_MEMORY(neighbours->reader->window.document->error);
}

static bool collect_children(Neighbours *neighbours, const Element *target) {
    const ExistingList *list = &neighbours->existing;
    ExistingElement *existing;
    for (size_t number = existing_first_after(list, target->serial);
         (existing = existing_at(list, number)) && existing->element.start < target->end;
         number++) {
        if (existing->element.parent != target->serial)
            continue;
        bool is_target =
            match_queue_has_element_at(&neighbours->query_state->queue, existing->element.start);
        if ((!is_target || fragment_of(neighbours)) && !add_found(neighbours, existing, is_target))
            return false;
    }
    return true;
}

/* Adds the siblings from the next target on, but no more than the rows' fragments have nodes. */
static bool collect_foreign_siblings(Neighbours *neighbours, const Element *target, size_t rows) {
    size_t most = 0, limit = foreign_limit(neighbours, target);
    for (const FragmentNode *node = fragment_of(neighbours); node; node = node->next)
        most += rows;
    ExistingElement *existing;
    for (size_t number = most ? find_first_foreign(neighbours, target) : 0;
         most && (existing = existing_at(&neighbours->existing, number)); number++) {
        const Element *element = &existing->element;
        if (element->depth > target->depth)
            continue;
        if (element->parent != target->parent || element->end == 0 || element->end > limit)
            break;
        if (!add_found(neighbours, existing, true))
            return false;
        most--;
    }
    return true;
}

static bool collect_siblings(Neighbours *neighbours, const Element *target, bool writes) {
    ParentState *parent_state = parent_state_at(neighbours, target->depth);
    if (!parent_state)
        return false;
    /* Several keys of one element come as several targets. */
    bool wrote = parent_state->parent == target->parent &&
                 parent_state->latest_target == target->serial && parent_state->writes;
    if (parent_state->parent != target->parent)
        parent_state->first_target = target->serial;
    parent_state->parent = target->parent;
    parent_state->latest_target = target->serial;
    parent_state->writes = writes || wrote;
    bool is_first = parent_state->first_target == target->serial, is_final = false;
    bool has_distant = is_first && parent_state->far_parent == target->parent;
    size_t limit = find_limit(neighbours, target, &is_final);
    const ExistingList *list = &neighbours->existing;
    ExistingElement *existing;
    for (size_t number = existing_first_after(list, is_first ? target->parent : target->serial - 1);
         (existing = existing_at(list, number)) && existing->element.start < limit; number++) {
        const Element *element = &existing->element;
        /* An element that is no deeper and has another parent lies past the end of this one. */
        if (element->depth <= target->depth && element->parent != target->parent)
            break;
        if (element->parent != target->parent)
            continue;
        if (element->serial == target->serial)
            existing->assigned = true;
        else if (element->start + neighbours->max_distance < target->start)
            has_distant = true;
        else if (element->end && element->end <= limit && !add_found(neighbours, existing, false))
            return false;
    }
    return !has_distant || !writes || allow_distant(neighbours, target);
}

bool neighbours_collect(Neighbours *neighbours, const Element *target, size_t rows) {
    neighbours->found.count = 0;
    if (target->is_untagged)
        return true;
    if (!are_siblings(neighbours))
        return rows == 0 || collect_children(neighbours, target);
    return target->depth == 1 || (check_until(neighbours, target->start) &&
                                  collect_siblings(neighbours, target, rows > 0) &&
                                  collect_foreign_siblings(neighbours, target, rows));
}

bool neighbours_release(Neighbours *neighbours) {
    ExistingList *list = &neighbours->existing;
    size_t offset = smaller(match_queue_oldest_needed(&neighbours->query_state->queue),
                            searched_offset(neighbours));
    if (!check_until(neighbours, offset))
        return false;
    for (; list->released < neighbours->checked; list->released++) {
        const ExistingElement *existing = existing_at(list, list->released + 1);
        if (existing->assigned || existing->parent_end <= offset)
            continue;
        if (existing->element.start + neighbours->max_distance >= offset)
            break;
        neighbours->parents.items[existing->element.depth].far_parent = existing->element.parent;
    }
    existing_compact(list);
    return true;
}
