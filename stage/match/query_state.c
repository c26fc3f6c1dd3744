#include "match/query_state.h"

bool query_state_init(QueryState *state, const Query *query, const Addresses *addresses,
                      size_t *all_open_values) {
    *state = (QueryState){.query = query, .addresses = addresses};
    state->all_open_values = all_open_values;
    state->wants_only_text = query->has_own_part && query->only_own_parts &&
                             !query->wants_origins && !query->wants_scope &&
                             query->prefixes.count == 0;
    state->queue.width = query->only_own_parts ? 0 : query->parts.count;
    state->target_stats = calloc(query->targets.count, sizeof *state->target_stats);
    state->target_count = state->target_stats ? query->targets.count : 0;
    if (!state->target_stats || query->scope == SCOPE_TAG)
        return state->target_stats != NULL;
    state->search = malloc(sizeof *state->search);
    return state->search && tree_search_init(state->search, query, addresses, all_open_values);
}

bool query_state_reset(QueryState *state, PathMatcher *matcher) {
    const Query *query = state->query;
    match_queue_clear(&state->queue);
    if (state->existing)
        existing_reset(state->existing);
    state->open_values = state->checked_tree_size = 0;
    for (size_t i = 0; i < state->target_count; i++)
        state->target_stats[i].matches = 0;
    FOR_EACH (path, query->paths)
        if ((*path)->first && !path_matcher_follow(matcher, *path, (PathOwner){state, 0}))
            return false;
    return !state->search || tree_search_reset(state->search);
}

void query_state_free(QueryState *state) {
    for (size_t i = 0; i < state->target_count; i++)
        buffer_free(&state->target_stats[i].paths);
    free(state->target_stats);
    match_queue_free(&state->queue);
    if (state->search)
        tree_search_free(state->search);
    free(state->search);
}

/* Appends the bindings that the query's prefixes need at the element, and returns their size. */
__attribute__((noinline)) static size_t add_bindings(Buffer *out, const Query *query,
                                                     const TagContext *tag_context) {
    size_t start = out->size;
    query_add_bindings(query, tag_context, out);
    return out->size - start;
}

static QueuedText open_value(QueryState *state) {
    state->open_values++;
    ++*state->all_open_values;
    return (QueuedText){match_queue_text_end(&state->queue), 0, .in_text = true};
}

static void close_value(QueryState *state, QueuedText *value) {
    state->open_values--;
    --*state->all_open_values;
    value->size = match_queue_text_end(&state->queue) - value->start;
}

static bool await_end(QueryState *state, const Opening *opening, size_t number, ptrdiff_t part) {
    return VECTOR_ADD(*opening->awaited_ends,
                      (AwaitedEnd){.state = state,
                                   .depth = opening->tag_context.depth,
                                   .number = number,
                                   .part = part,
                                   .node = match_queue_nodes_end(&state->queue)});
}

static bool wants_all_nodes(const QueryState *state, size_t part) {
    return state->query->parts.items[part].nodes == NODES_ALL;
}

/* The origin of an open element's text, or of its `attribute` unless that is NULL. */
__attribute__((noinline)) static ValueOrigin origin_of(const QueryState *state, const Tag *tag,
                                                       size_t depth, const Attribute *attribute) {
    return addresses_origin(state->addresses, state->addresses->xml_base, depth, tag->name,
                            attribute ? attribute->name : SLICE(""));
}

/* Adds an open element's text to a part, or its `attribute` unless that is NULL. */
static bool add_node(QueryState *state, PartNodes *nodes, const Tag *tag, size_t depth,
                     const Attribute *attribute) {
    MatchQueue *queue = &state->queue;
    QueuedText value = attribute ? match_queue_copy(queue, attribute->value) : open_value(state);
    if (!match_queue_add_node(queue, nodes, value))
        return false;
    if (state->query->wants_origins)
        VECTOR_LAST(queue->nodes).origin = origin_of(state, tag, depth, attribute);
    return true;
}

bool query_state_fill_part(QueryState *state, const Opening *opening, size_t number, size_t part,
                           size_t rank) {
    MatchQueue *queue = &state->queue;
    Match *match = match_queue_numbered(queue, number);
    PartNodes *nodes = match ? &match_queue_parts(queue, match)[part] : NULL;
    if (!nodes || (nodes->first && !wants_all_nodes(state, part)) ||
        (nodes->last_serial == opening->serial && nodes->last_rank == rank))
        return true;
    nodes->last_serial = opening->serial;
    nodes->last_rank = rank;
    const Tag *tag = opening->tag_context.tag;
    if (rank == 0)
        return add_node(state, nodes, tag, opening->tag_context.depth, NULL) &&
               await_end(state, opening, number, (ptrdiff_t)part);
    match->awaited -= !wants_all_nodes(state, part);
    return add_node(state, nodes, tag, opening->tag_context.depth, &tag->attributes[rank - 1]);
}

/* The lowest rank from `least` on that a part selects in the target itself; or SIZE_MAX. */
static size_t find_own_rank(const Query *query, const TagContext *tag_context, size_t part,
                            size_t least) {
    size_t rank = SIZE_MAX;
    FOR_EACH (entry, query->part_paths) {
        const Path *path = *entry;
        if (path->index != part || path->first)
            continue;
        size_t own = 0;
        if (path->attribute)
            own =
                tag_context_find_attribute(tag_context, path->attribute, larger(least, 1) - 1) + 1;
        if (own >= least && own <= tag_context->tag->count)
            rank = smaller(rank, own);
    }
    return rank;
}

/* Fills a part from the target itself and, unless that settles it, starts its paths from there. A
 * part that wants all its nodes is awaited until the target ends. */
static bool find_part_below(QueryState *state, const Opening *opening, Match *match, size_t part) {
    size_t number = state->queue.matches_base + state->queue.matches.count - 1;
    bool all = wants_all_nodes(state, part);
    for (size_t rank = 0;
         (rank = find_own_rank(state->query, &opening->tag_context, part, rank)) != SIZE_MAX;
         rank++) {
        match->awaited += !all || rank == 0;
        if (!query_state_fill_part(state, opening, number, part, rank))
            return false;
        if (!all)
            return true;
    }
    bool followed = false;
    FOR_EACH (path, state->query->part_paths)
        if ((*path)->index == part && (*path)->first) {
            if (!path_matcher_follow(opening->matcher, *path, (PathOwner){state, number}))
                return false;
            followed = true;
        }
    match->awaited += followed;
    return true;
}

__attribute__((noinline)) static bool find_parts(QueryState *state, const Opening *opening,
                                                 Match *match) {
    for (size_t i = 0; i < state->queue.width; i++)
        if (state->query->parts.items[i].kind == PART_BELOW &&
            !find_part_below(state, opening, match, i))
            return false;
    return true;
}

__attribute__((noinline)) static QueuedText copy_scope(MatchQueue *queue,
                                                       const OpenElements *open_elements) {
    QueuedText value = match_queue_copy(queue, SLICE(""));
    open_elements_add_scope(open_elements, &queue->copies);
    value.size = queue->copies_base + queue->copies.size - value.start;
    return value;
}

bool query_state_add_target(QueryState *state, const Opening *opening, size_t rank) {
    const Query *query = state->query;
    MatchQueue *queue = &state->queue;
    const Attribute *attribute = rank ? &opening->tag_context.tag->attributes[rank - 1] : NULL;
    Match *match = match_queue_add(queue, attribute ? attribute->name : SLICE(""));
    if (!match)
        return false;
    element_fill(&match->element, opening->tag_context.tag, opening->tag_context.depth,
                 opening->serial);
    match->element.parent = opening->parent;
    if (state->existing)
        match->element.layout = VECTOR_LAST(state->existing->open).layout;
    if (query->prefixes.count)
        match->scope_size = add_bindings(&queue->copies, query, &opening->tag_context);
    if (query->has_own_part)
        match->own = attribute ? match_queue_copy(queue, attribute->value) : open_value(state);
    if (query->wants_origins &&
        !VECTOR_ADD(queue->own_origins, origin_of(state, opening->tag_context.tag,
                                                  opening->tag_context.depth, attribute)))
        return false;
    if (query->wants_scope)
        match->own = copy_scope(queue, opening->tag_context.open_elements);
    match->awaited = match->own.in_text || query->needs_end;
    /* The target's AwaitedEnd is pushed first, so that it is popped after those of its parts. */
    size_t number = queue->matches_base + queue->matches.count - 1;
    if ((match->awaited || queue->width) && !await_end(state, opening, number, THE_TARGET))
        return false;
    return (queue->width == 0 || find_parts(state, opening, match)) && !queue->copies.failed;
}

bool query_state_add_text_target(QueryState *state, const Tag *tag, size_t depth, size_t serial,
                                 AwaitedEnds *awaited_ends) {
    MatchQueue *queue = &state->queue;
    if (!VECTOR_RESERVE(queue->matches, 1) || !VECTOR_RESERVE(*awaited_ends, 1))
        return false;
    AwaitedEnd *awaited = &awaited_ends->items[awaited_ends->count++];
    awaited->state = state;
    awaited->depth = depth;
    awaited->number = queue->matches_base + queue->matches.count;
    awaited->part = THE_TARGET;
    Match *match = &queue->matches.items[queue->matches.count++];
    element_fill(&match->element, tag, depth, serial);
    match->own.start = match->text_mark = open_value(state).start;
    match->own.in_text = true;
    match->attribute_size = match->scope_size = 0;
    match->copies_mark = queue->copies_base + queue->copies.size;
    match->nodes_mark = match_queue_nodes_end(queue);
    match->awaited = 1;
    return true;
}

void query_state_end(const AwaitedEnd *ending, size_t serial, size_t end_tag, size_t end) {
    QueryState *state = ending->state;
    Match *match = match_queue_numbered(&state->queue, ending->number);
    if (!match)
        return;
    if (ending->part != THE_TARGET) {
        close_value(state, &match_queue_node(&state->queue, ending->node)->value);
        match->awaited -= !wants_all_nodes(state, (size_t)ending->part);
        return;
    }
    if (match->own.in_text)
        close_value(state, &match->own);
    match->element.end_tag = end_tag;
    match->element.end = end;
    match->element.has_children = serial != match->element.serial;
    match->awaited = 0;
}

void query_state_forget_child(QueryState *state, const ExistingElement *child) {
    MatchQueue *queue = &state->queue;
    queue->text.size = child->text_mark - queue->text_base;
    for (size_t number = child->nodes_mark + 1; number <= match_queue_nodes_end(queue); number++)
        match_queue_node(queue, number)->value.size = 0;
}

size_t query_state_oldest_needed(const QueryState *state) {
    size_t oldest_needed = match_queue_oldest_needed(&state->queue);
    const ExistingList *list = state->existing;
    const ExistingElement *existing = list ? existing_at(list, list->released + 1) : NULL;
    if (existing)
        oldest_needed = smaller(oldest_needed, existing->element.start);
    return smaller(oldest_needed, query_state_first_undecided(state));
}

bool query_state_values(const QueryState *state, const Match *match, size_t part, Slices *values) {
    const MatchQueue *queue = &state->queue;
    values->count = 0;
    PartKind kind = state->query->parts.items[part].kind;
    if (kind == PART_OWN || kind == PART_VARIABLE)
        return VECTOR_ADD(*values, query_state_value(state, match, part));
    for (const NodeValue *node =
             match_queue_node(queue, match_queue_parts(queue, match)[part].first);
         node; node = match_queue_node(queue, node->next))
        if (!VECTOR_ADD(*values, match_queue_read(queue, node->value)))
            return false;
    return true;
}

ValueOrigin query_state_next_origin(const QueryState *state, const Match *match, size_t part,
                                    size_t *cursor) {
    const MatchQueue *queue = &state->queue;
    PartKind kind = state->query->parts.items[part].kind;
    if (kind == PART_OWN)
        return queue->own_origins.items[match - queue->matches.items];
    if (kind == PART_VARIABLE)
        return (ValueOrigin){.kind = VALUE_TEXT};
    *cursor = *cursor ? match_queue_node(queue, *cursor)->next
                      : match_queue_parts(queue, match)[part].first;
    return match_queue_node(queue, *cursor)->origin;
}
