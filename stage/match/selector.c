#include "match/selector.h"

/* A node of the element being opened that a path has reached. */
struct Pick {
    QueryState *state;
    ptrdiff_t part; /* or THE_TARGET */
    size_t number;  /* of the target whose part it is */
    size_t rank;
};

#define FOR_EACH_STATE(state, selector)                                                            \
    for (QueryState *state = (selector)->states; state < (selector)->states + (selector)->count;   \
         state++)

__attribute__((cold)) static bool out_of_memory(const Selector *selector) {
    return FAIL_MEMORY(selector->window->document->error);
}

bool selector_init(Selector *selector, Window *window, const Query *const *queries, size_t count) {
    *selector =
        (Selector){.window = window, .max_depth = window->document->limits->of[LIMIT_DEPTH]};
    addresses_init(&selector->addresses, window);
    selector->states = calloc(count + 1, sizeof *selector->states);
    while (selector->states && selector->count < count) {
        const Query *query = queries[selector->count];
        selector->needs_ancestors |=
            query->reads_ancestors || query->prefixes.count || query->wants_scope;
        selector->addresses.wanted_variables |= query->variables;
        selector->addresses.wants_bases |= query->wants_origins;
        selector->addresses.has_url_keys |= query->has_url_keys;
        QueryState *state = &selector->states[selector->count++];
        if (!query_state_init(state, query, &selector->addresses))
            return out_of_memory(selector);
        state->all_open_values = &selector->open_values;
    }
    return selector->states || out_of_memory(selector);
}

void selector_track_existing(Selector *selector, QueryState *state, ExistingList *list) {
    selector->tracker = state;
    selector->records_tags = true;
    state->existing = list;
}

void selector_free(Selector *selector) {
    for (size_t i = 0; i < selector->count; i++)
        query_state_free(&selector->states[i]);
    free(selector->states);
    addresses_free(&selector->addresses);
    path_matcher_free(&selector->matcher);
    open_elements_free(&selector->open_elements);
    free(selector->awaited_ends.items);
    free(selector->picks.items);
}

static void count_unmatched(Selector *selector) {
    selector->unmatched = 0;
    FOR_EACH_STATE (state, selector)
        for (size_t i = 0; i < state->target_count; i++)
            selector->unmatched += !state->target_stats[i].ever_matched;
}

bool selector_reset(Selector *selector) {
    selector->depth = selector->serial = selector->open_trees = selector->tree_bytes = 0;
    selector->open_elements.depth = selector->awaited_ends.count = selector->open_values = 0;
    selector->root_end_tag = SIZE_MAX;
    selector->is_flat = false;
    selector->records_tags = true; /* until the root's tag has shown what the document needs */
    path_matcher_clear(&selector->matcher);
    addresses_reset(&selector->addresses);
    FOR_EACH_STATE (state, selector) {
        if (!query_state_reset(state, &selector->matcher))
            return out_of_memory(selector);
        selector->open_trees += query_state_has_tree(state);
    }
    count_unmatched(selector);
    return true;
}

__attribute__((cold)) static bool fail_limit(const Selector *selector, Limit limit,
                                             const char *what, size_t offset) {
    const Document *document = selector->window->document;
    return FAIL_LIMIT(document->limits, limit, what, window_place(selector->window, offset),
                      document->error);
}

static bool keep_ancestor(Selector *selector, const Tag *tag) {
    selector->open_elements.depth = selector->depth - 1;
    if (!open_elements_push(&selector->open_elements, tag))
        return false;
    FOR_EACH_STATE (state, selector)
        for (size_t i = 0; selector->unmatched && i < state->target_count; i++)
            if (!state->target_stats[i].ever_matched && !selector->is_flat)
                target_stats_note_path(&state->target_stats[i], &state->query->targets.items[i],
                                       &selector->open_elements);
    return true;
}

/* Keeps the picks in the order of their ranks, and the targets among them distinct. */
static bool add_pick(Selector *selector, struct Pick pick) {
    size_t at = selector->picks.count;
    while (at && selector->picks.items[at - 1].rank > pick.rank)
        at--;
    for (size_t i = at;
         pick.part == THE_TARGET && i-- && selector->picks.items[i].rank == pick.rank;)
        if (selector->picks.items[i].state == pick.state &&
            selector->picks.items[i].part == pick.part)
            return true;
    if (!VECTOR_RESERVE(selector->picks, 1))
        return false;
    for (size_t i = selector->picks.count++; i > at; i--)
        selector->picks.items[i] = selector->picks.items[i - 1];
    selector->picks.items[at] = pick;
    return true;
}

static void count_match(Selector *selector, const PathHit *hit) {
    if (hit->path->role != PATH_TARGET)
        return;
    TargetStats *stats = &((QueryState *)hit->owner.state)->target_stats[hit->path->index];
    stats->matches++;
    selector->unmatched -= !stats->ever_matched;
    stats->ever_matched = true;
}

static bool pick_nodes(Selector *selector, const PathHit *hit, const TagContext *tag_context) {
    const Path *path = hit->path;
    struct Pick pick = {.state = hit->owner.state,
                        .part = path->role == PATH_PART ? (ptrdiff_t)path->index : THE_TARGET,
                        .number = hit->owner.number};
    if (!path->attribute) {
        count_match(selector, hit);
        return add_pick(selector, pick);
    }
    while ((pick.rank = tag_context_find_attribute(tag_context, path->attribute, pick.rank) + 1) <=
           tag_context->tag->count) {
        count_match(selector, hit);
        if (!add_pick(selector, pick))
            return false;
    }
    return true;
}

static bool mark_subtree_start(Selector *selector, const PathHit *hit, const Opening *opening) {
    QueryState *state = hit->owner.state;
    if (!query_state_has_tree(state)) {
        selector->open_trees++;
        if (!query_state_grow_tree(state, opening))
            return false;
    }
    subtree_add_start(&state->subtree, hit->path->index);
    return true;
}

__attribute__((noinline)) static bool take_any_hits(Selector *selector, const Opening *opening) {
    selector->picks.count = 0;
    FOR_EACH (hit, selector->matcher.hits)
        if (!(hit->path->role == PATH_SUBTREE ? mark_subtree_start(selector, hit, opening)
                                              : pick_nodes(selector, hit, &opening->tag_context)))
            return false;
    FOR_EACH (pick, selector->picks)
        if (!(pick->part == THE_TARGET ? query_state_add_target(pick->state, opening, pick->rank)
                                       : query_state_fill_part(pick->state, opening, pick->number,
                                                               (size_t)pick->part, pick->rank)))
            return false;
    return true;
}

/* The Reader bounds the document's own bytes; this also bounds the text that entities add. */
static bool count_tree_bytes(Selector *selector, size_t size) {
    selector->tree_bytes += size;
    return selector->tree_bytes <= selector->window->document->limits->of[LIMIT_HOLD] ||
           fail_limit(selector, LIMIT_HOLD, TREE_HELD, selector_oldest_needed(selector));
}

static bool grow_trees(Selector *selector, const Opening *opening) {
    const Tag *tag = opening->tag_context.tag;
    size_t size = tag->name.size + sizeof "<>";
    for (size_t i = 0; i < tag->count; i++)
        size += tag->attributes[i].name.size + tag->attributes[i].value.size;
    FOR_EACH_STATE (state, selector)
        if (query_state_has_tree(state) && !query_state_grow_tree(state, opening))
            return out_of_memory(selector);
    return count_tree_bytes(selector, size);
}

static Opening opening_of(Selector *selector, const Tag *tag) {
    return (Opening){.tag_context = {tag, &selector->open_elements, selector->depth},
                     .serial = selector->serial,
                     .parent = selector->tracker ? existing_parent(selector->tracker->existing) : 0,
                     .matcher = &selector->matcher,
                     .awaited_ends = &selector->awaited_ends};
}

static bool track_start(Selector *selector, const Tag *tag) {
    QueryState *state = selector->tracker;
    return existing_open(state->existing, &state->queue,
                         &(TagContext){tag, &selector->open_elements, selector->depth},
                         selector->serial);
}

static bool note_addresses(Selector *selector, const Tag *tag) {
    Addresses *addresses = &selector->addresses;
    if (addresses->first_closed)
        addresses_release(addresses, selector_oldest_needed(selector));
    return addresses_note_tag(addresses, tag,
                              (TagPosition){selector->depth, .in_tree = selector->open_trees > 0});
}

/* Records ancestors, bases, existing elements and trees. Not inlined, since few queries need them.
 */
__attribute__((noinline)) static bool record_start_tag(Selector *selector, const Tag *tag) {
    if ((selector->needs_ancestors || selector->unmatched) && !keep_ancestor(selector, tag))
        return out_of_memory(selector);
    if (addresses_are_wanted(&selector->addresses) && !note_addresses(selector, tag))
        return false;
    if (selector->tracker && !track_start(selector, tag))
        return out_of_memory(selector);
    selector->records_tags =
        selector->needs_ancestors || selector->tracker || addresses_need_tags(&selector->addresses);
    Opening opening = opening_of(selector, tag);
    return !selector->open_trees || grow_trees(selector, &opening);
}

/* Each of several nested targets has its own list of the nodes below it. */
static bool check_node_lists(const Selector *selector) {
    size_t hold = selector->window->document->limits->of[LIMIT_HOLD];
    FOR_EACH_STATE (state, selector)
        if (state->queue.nodes.count > larger(hold * 2 / sizeof(NodeValue), 1 << 16))
            return fail_limit(selector, LIMIT_HOLD, "the list of this target's keys",
                              match_queue_oldest_needed(&state->queue));
    return true;
}

__attribute__((noinline, flatten)) static bool take_hits(Selector *selector, const Tag *tag) {
    Opening opening = opening_of(selector, tag);
    const PathHit *first = selector->matcher.hits.items;
    bool simple = selector->matcher.hits.count == 1 && first->path->role == PATH_TARGET &&
                  !first->path->attribute;
    if (!simple)
        return take_any_hits(selector, &opening) ? check_node_lists(selector)
                                                 : out_of_memory(selector);
    count_match(selector, first);
    return query_state_add_target(first->owner.state, &opening, 0) || out_of_memory(selector);
}

bool selector_start(Selector *selector, const Tag *tag) {
    if (++selector->depth > selector->max_depth)
        return fail_limit(selector, LIMIT_DEPTH, "this element", tag->start);
    selector->serial++;
    if ((selector->records_tags || selector->unmatched) && !record_start_tag(selector, tag))
        return false;
    if (!path_matcher_start(&selector->matcher, tag, &selector->open_elements))
        return out_of_memory(selector);
    return selector->matcher.hits.count == 0 || take_hits(selector, tag);
}

static bool evaluate_tree(Selector *selector, QueryState *state) {
    Error *error = selector->window->document->error;
    if (--selector->open_trees == 0)
        selector->tree_bytes = 0;
    if (!subtree_evaluate(&state->subtree, &state->queue, state->target_stats,
                          selector->window->document->limits, error)) {
        error_locate(error, window_place(selector->window, state->tree_start));
        return false;
    }
    count_unmatched(selector);
    return true;
}

__attribute__((noinline)) static bool end_in_trees(Selector *selector, size_t end_tag, size_t end) {
    FOR_EACH_STATE (state, selector) {
        if (!query_state_has_tree(state))
            continue;
        tree_end(&state->subtree.tree, end_tag, end);
        if (state->tree_depth == selector->depth && !evaluate_tree(selector, state))
            return false;
    }
    return true;
}

/* What the lookup wrote into a target in an earlier run is no part of its key. */
__attribute__((noinline)) static void track_end(Selector *selector, size_t end_tag, size_t end) {
    QueryState *state = selector->tracker;
    ExistingList *list = state->existing;
    const ExistingElement *existing = existing_at(list, VECTOR_LAST(list->open).own);
    existing_close(list, selector->serial, end_tag, end);
    if (existing && is_outside_key(existing->outside_key, &existing->element) &&
        state->query->scope == SCOPE_STREAM &&
        match_queue_has_element_at(&state->queue, VECTOR_LAST(list->open).start) &&
        !existing_holds_match(existing, &state->queue))
        query_state_forget_child(state, existing);
}

bool selector_end(Selector *selector, size_t end_tag, size_t end) {
    while (selector->awaited_ends.count &&
           VECTOR_LAST(selector->awaited_ends).depth == selector->depth)
        query_state_end(&selector->awaited_ends.items[--selector->awaited_ends.count],
                        selector->serial, end_tag, end);
    if (selector->tracker)
        track_end(selector, end_tag, end);
    if (selector->open_trees && !end_in_trees(selector, end_tag, end))
        return false;
    path_matcher_end(&selector->matcher);
    if (--selector->depth == 0)
        selector->root_end_tag = end_tag;
    return true;
}

bool selector_text(Selector *selector, Slice text) {
    FOR_EACH_STATE (state, selector) {
        if (query_state_has_tree(state))
            tree_add_text(&state->subtree.tree, text);
        if (!state->open_values)
            continue;
        MatchQueue *queue = &state->queue;
        buffer_add(&queue->text, text);
        if (queue->text.failed)
            return out_of_memory(selector);
        if (queue->text.size > selector->window->document->limits->of[LIMIT_HOLD] * 2)
            return fail_limit(selector, LIMIT_HOLD, "the text of this target",
                              match_queue_oldest_needed(queue));
    }
    return !selector->open_trees || count_tree_bytes(selector, text.size);
}

bool selector_comment_or_pi(Selector *selector, Slice target, Slice text) {
    FOR_EACH_STATE (state, selector)
        if (query_state_has_tree(state))
            tree_add_comment_or_pi(&state->subtree.tree, target, text);
    return !selector->open_trees || count_tree_bytes(selector, text.size + sizeof "<!---->");
}

bool selector_finish(Selector *selector) {
    if (!addresses_open(&selector->addresses))
        return false;
    FOR_EACH_STATE (state, selector)
        if (query_state_has_tree(state) && !evaluate_tree(selector, state))
            return false;
    return true;
}

size_t selector_oldest_needed(const Selector *selector) {
    size_t oldest_needed = SIZE_MAX;
    FOR_EACH_STATE (state, selector) {
        const MatchQueue *queue = &state->queue;
        bool root_waits = queue->taken < queue->matches.count &&
                          queue->matches.items[queue->taken].element.serial == 1;
        if (state->query->holds_prolog && (selector->serial == 0 || root_waits))
            return 0;
        oldest_needed = smaller(oldest_needed, query_state_oldest_needed(state));
    }
    return oldest_needed;
}
