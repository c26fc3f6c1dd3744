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
        selector->has_searches |= query->scope != SCOPE_TAG;
        selector->reads_ids |= query->plan.reads_ids;
        if (!query_state_init(state, query, &selector->addresses, &selector->open_values))
            return out_of_memory(selector);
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
    selector->depth = selector->serial = selector->ignored = selector->latest_start = 0;
    selector->open_elements.depth = selector->awaited_ends.count = selector->open_values = 0;
    selector->root_end_tag = selector->too_deep = SIZE_MAX;
    selector->is_flat = false;
    selector->records_tags = true; /* until the root's tag has shown what the document needs */
    path_matcher_clear(&selector->matcher);
    addresses_reset(&selector->addresses);
    FOR_EACH_STATE (state, selector)
        if (!query_state_reset(state, &selector->matcher))
            return out_of_memory(selector);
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

__attribute__((noinline)) static bool take_any_hits(Selector *selector, const Opening *opening) {
    selector->picks.count = 0;
    const PathHit *first = selector->matcher.hits.items;
    if (selector->matcher.hits.count == 1 && first->path->role == PATH_TARGET &&
        !first->path->attribute) {
        count_match(selector, first);
        return query_state_add_target(first->owner.state, opening, 0);
    }
    FOR_EACH (hit, selector->matcher.hits)
        if (!pick_nodes(selector, hit, &opening->tag_context))
            return false;
    FOR_EACH (pick, selector->picks)
        if (!(pick->part == THE_TARGET ? query_state_add_target(pick->state, opening, pick->rank)
                                       : query_state_fill_part(pick->state, opening, pick->number,
                                                               (size_t)pick->part, pick->rank)))
            return false;
    return true;
}

__attribute__((noinline)) static bool check_trees(Selector *selector) {
    const Document *document = selector->window->document;
    size_t total = 0, step = smaller(document->limits->of[LIMIT_TREE] / 64, 1 << 16);
    FOR_EACH_STATE (state, selector) {
        size_t size = state->search ? tree_size(&state->search->builder.tree) : 0;
        total += size;
        state->checked_tree_size = size + step;
        /* The tree of a page, or of a query that needs the whole document, is never pruned. */
        if (state->query->scope == SCOPE_PENDING && document->format != FORMAT_HTML &&
            size > limits_held_nodes(document->limits->of[LIMIT_HOLD]))
            return fail_limit(selector, LIMIT_HOLD, "what an XPath must keep to decide its targets",
                              smaller(query_state_first_undecided(state), selector->latest_start));
    }
    if (document_check_tree(document, total, "the tree that an XPath needs"))
        return true;
    error_locate(document->error, window_place(selector->window, selector->latest_start));
    return false;
}

static bool check_tree(Selector *selector, const QueryState *state) {
    return tree_size(&state->search->builder.tree) < state->checked_tree_size ||
           check_trees(selector);
}

static bool check_queue(const Selector *selector, const QueryState *state) {
    return match_queue_fits(&state->queue, selector->window->document->limits->of[LIMIT_HOLD]) ||
           fail_limit(selector, LIMIT_HOLD,
                      "the list of the targets and keys that wait from here on",
                      match_queue_oldest_needed(&state->queue));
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
    if (addresses_may_release(addresses)) {
        size_t oldest_needed = selector_oldest_needed(selector);
        FOR_EACH_STATE (state, selector)
            if (state->search)
                oldest_needed = smaller(oldest_needed, state->search->pruned_offset);
        addresses_release(addresses, oldest_needed);
    }
    return addresses_note_tag(addresses, tag, selector->depth);
}

__attribute__((noinline, flatten)) static bool start_in_trees(Selector *selector, const Tag *tag) {
    Opening opening = opening_of(selector, tag);
    selector->latest_start = tag->start;
    if (selector->serial == 1)
        selector->root_start = tag->start;
    FOR_EACH_STATE (state, selector) {
        if (!state->search)
            continue;
        TreeOpening own = {&opening.tag_context, opening.serial, opening.parent, state->existing};
        if (!tree_builder_start(&state->search->builder, &own))
            return out_of_memory(selector);
        if (!check_tree(selector, state))
            return false;
    }
    return true;
}

/* Records ancestors, bases and existing elements. Not inlined, since few queries need them. */
__attribute__((noinline)) static bool record_start_tag(Selector *selector, const Tag *tag) {
    if ((selector->needs_ancestors || selector->unmatched) && !keep_ancestor(selector, tag))
        return out_of_memory(selector);
    if (addresses_are_wanted(&selector->addresses) && !note_addresses(selector, tag))
        return false;
    if (selector->tracker && !track_start(selector, tag))
        return out_of_memory(selector);
    selector->records_tags =
        selector->needs_ancestors || selector->tracker || addresses_need_tags(&selector->addresses);
    return true;
}

static bool check_queues(const Selector *selector) {
    FOR_EACH_STATE (state, selector)
        if (!check_queue(selector, state))
            return false;
    return true;
}

__attribute__((noinline, flatten)) static bool take_other_hits(Selector *selector, const Tag *tag) {
    Opening opening = opening_of(selector, tag);
    return take_any_hits(selector, &opening) ? check_queues(selector) : out_of_memory(selector);
}

static bool take_hits(Selector *selector, const Tag *tag) {
    const PathHit *first = selector->matcher.hits.items;
    QueryState *state = first->owner.state;
    if (selector->matcher.hits.count > 1 || first->path->attribute || !state->wants_only_text ||
        selector->tracker)
        return take_other_hits(selector, tag);
    count_match(selector, first);
    if (!query_state_add_text_target(state, tag, selector->depth, selector->serial,
                                     &selector->awaited_ends))
        return out_of_memory(selector);
    /* Such matches are all of one small size. */
    return state->queue.matches.count % 1024 || check_queue(selector, state);
}

static bool any_step_takes(const Paths *paths, Slice name) {
    FOR_EACH (path, *paths)
        for (const StreamStep *step = (*path)->first; step; step = step->next)
            if (step_takes_name(step->step, name))
                return true;
    return false;
}

bool selector_ignores_name(const Selector *selector, Slice name) {
    FOR_EACH_STATE (state, selector)
        if (any_step_takes(&state->query->paths, name) ||
            any_step_takes(&state->query->part_paths, name))
            return false;
    return true;
}

__attribute__((noinline)) bool selector_catch_up(Selector *selector) {
    for (; selector->ignored; selector->ignored--)
        if (!path_matcher_start(&selector->matcher, &(Tag){.name = SLICE("")},
                                &selector->open_elements))
            return out_of_memory(selector);
    return true;
}

bool selector_start(Selector *selector, const Tag *tag) {
    if (selector->ignored && !selector_catch_up(selector))
        return false;
    if (selector->depth >= selector->max_depth) {
        selector->too_deep = tag->start;
        return fail_limit(selector, LIMIT_DEPTH, "this element", tag->start);
    }
    selector->depth++;
    selector->serial++;
    if ((selector->records_tags || selector->unmatched) && !record_start_tag(selector, tag))
        return false;
    if (selector->has_searches && !start_in_trees(selector, tag))
        return false;
    if (!path_matcher_start(&selector->matcher, tag, &selector->open_elements))
        return out_of_memory(selector);
    return selector->matcher.hits.count == 0 || take_hits(selector, tag);
}

__attribute__((noinline, flatten)) static void end_in_trees(Selector *selector, size_t end_tag,
                                                            size_t end) {
    FOR_EACH_STATE (state, selector)
        if (state->search)
            tree_search_end(state->search, selector->serial, end_tag, end);
}

/* What the lookup wrote into a target in an earlier run is no part of its key. */
__attribute__((noinline)) static void track_end(Selector *selector, size_t end_tag, size_t end) {
    QueryState *state = selector->tracker;
    ExistingList *list = state->existing;
    const ExistingElement *existing = existing_at(list, VECTOR_LAST(list->open).own);
    existing_close(list, selector->serial, end_tag, end);
    if (existing && is_outside_key(existing->outside_key, &existing->element) && !state->search &&
        match_queue_has_element_at(&state->queue, VECTOR_LAST(list->open).start) &&
        !existing_holds_match(existing, &state->queue))
        query_state_forget_child(state, existing);
}

bool selector_end(Selector *selector, size_t end_tag, size_t end) {
    if (selector->ignored) {
        selector->ignored--;
        selector->depth--;
        return true;
    }
    while (selector->awaited_ends.count &&
           VECTOR_LAST(selector->awaited_ends).depth == selector->depth)
        query_state_end(&selector->awaited_ends.items[--selector->awaited_ends.count],
                        selector->serial, end_tag, end);
    if (selector->tracker)
        track_end(selector, end_tag, end);
    if (selector->has_searches)
        end_in_trees(selector, end_tag, end);
    path_matcher_end(&selector->matcher);
    if (--selector->depth == 0)
        selector->root_end_tag = end_tag;
    return true;
}

__attribute__((noinline, flatten)) static bool add_to_tree(Selector *selector, QueryState *state,
                                                           Slice text) {
    return tree_builder_add_text(&state->search->builder, text) ? check_tree(selector, state)
                                                                : out_of_memory(selector);
}

bool selector_text(Selector *selector, Slice text) {
    FOR_EACH_STATE (state, selector) {
        if (state->search && !add_to_tree(selector, state, text))
            return false;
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
    return true;
}

bool selector_comment_or_pi(Selector *selector, Slice target, Slice text) {
    FOR_EACH_STATE (state, selector) {
        if (!state->search)
            continue;
        if (!tree_builder_add_comment_or_pi(&state->search->builder, target, text))
            return out_of_memory(selector);
        if (!check_tree(selector, state))
            return false;
    }
    return true;
}

bool selector_finish(Selector *selector) {
    end_in_trees(selector, 0, 0);
    return addresses_open(&selector->addresses);
}

static bool search_tree(Selector *selector, QueryState *state, bool is_urgent) {
    SearchRound round = {.queue = &state->queue,
                         .target_stats = state->target_stats,
                         .offset = selector->latest_start,
                         .hold = selector->window->document->limits->of[LIMIT_HOLD],
                         .is_urgent = is_urgent};
    SearchResult result = tree_search_run(state->search, &round);
    if (result != SEARCH_DONE)
        return result == SEARCH_NO_MEMORY && out_of_memory(selector);
    const Tree *tree = &state->search->builder.tree;
    /* At the document's end, only a text that was given up can leave a target undecided. */
    if (!state->search->has_more && tree->nodes.count && tree_node(tree, 0)->end)
        return fail_limit(
            selector, LIMIT_HOLD,
            "the text of an earlier element that this target's XPath reads, counted 16 times,",
            smaller(query_state_first_undecided(state), selector->latest_start));
    return check_queue(selector, state);
}

bool selector_decide(Selector *selector, bool is_urgent, bool *has_more) {
    bool goes_on = false;
    FOR_EACH_STATE (state, selector)
        goes_on |= state->search && state->search->has_more;
    *has_more = false;
    if (!selector->has_searches || selector->serial == 0)
        return true;
    FOR_EACH_STATE (state, selector) {
        if (!state->search || (goes_on && !state->search->has_more))
            continue;
        if (!search_tree(selector, state, is_urgent))
            return false;
        *has_more |= state->search->has_more;
    }
    count_unmatched(selector);
    return true;
}

const char *selector_describe_held(const Selector *selector, size_t offset) {
    FOR_EACH_STATE (state, selector)
        if (query_state_first_undecided(state) == offset)
            return state->query->scope == SCOPE_DOCUMENT
                       ? "the document, all of which an XPath needs,"
                       : "what must be read before this target's XPath is decided";
    return "this target or record";
}

size_t selector_oldest_needed(const Selector *selector) {
    size_t oldest_needed = SIZE_MAX;
    FOR_EACH_STATE (state, selector) {
        const MatchQueue *queue = &state->queue;
        bool root_waits = queue->taken < queue->matches.count &&
                          queue->matches.items[queue->taken].element.serial == 1;
        root_waits |= state->search && query_state_first_undecided(state) <= selector->root_start;
        if (state->query->holds_prolog && (selector->serial == 0 || root_waits))
            return 0;
        oldest_needed = smaller(oldest_needed, query_state_oldest_needed(state));
    }
    return oldest_needed;
}
