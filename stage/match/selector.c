#include "match/selector.h"

/* A node of the element being opened that a path has reached. */
struct Pick {
    Search *search;
    ptrdiff_t part; /* or THE_TARGET */
    size_t number;  /* of the target whose part it is */
    size_t rank;
};

#define FOR_SEARCHES(search, finder)                                                               \
    for (Search *search = (finder)->searches; search < (finder)->searches + (finder)->count;       \
         search++)

__attribute__((cold)) static bool out_of_memory(const Finder *finder) {
    return FAIL_MEMORY(finder->window->document->error);
}

bool finder_init(Finder *finder, Window *window, const Query *const *queries, size_t count) {
    finder->window = window;
    finder->deepest = window->document->limits->of[LIMIT_DEPTH];
    finder->searches = calloc(count + 1, sizeof *finder->searches);
    while (finder->searches && finder->count < count) {
        const Query *query = queries[finder->count];
        finder->needs_ancestors |=
            query->reads_ancestors || query->prefixes.count || query->wants_scope;
        Search *search = &finder->searches[finder->count++];
        if (!search_init(search, query))
            return out_of_memory(finder);
        search->all_open_values = &finder->open_values;
    }
    return finder->searches || out_of_memory(finder);
}

void finder_track_existing(Finder *finder, Search *search, ExistingList *list) {
    finder->tracker = search;
    search->existing = list;
}

void finder_free(Finder *finder) {
    for (size_t i = 0; i < finder->count; i++)
        search_free(&finder->searches[i]);
    free(finder->searches);
    matcher_free(&finder->matcher);
    ancestors_free(&finder->ancestors);
    free(finder->endings.items);
    free(finder->picks.items);
}

static void count_unmatched(Finder *finder) {
    finder->unmatched = 0;
    FOR_SEARCHES (search, finder)
        for (size_t i = 0; i < search->target_count; i++)
            finder->unmatched += !search->tallies[i].ever_matched;
}

bool finder_reset(Finder *finder) {
    finder->depth = finder->serial = finder->trees = finder->gathered = 0;
    finder->ancestors.depth = finder->endings.count = finder->open_values = 0;
    finder->root_end_tag = SIZE_MAX;
    matcher_clear(&finder->matcher);
    FOR_SEARCHES (search, finder) {
        if (!search_reset(search, &finder->matcher))
            return out_of_memory(finder);
        finder->trees += search_has_tree(search);
    }
    count_unmatched(finder);
    return true;
}

__attribute__((cold)) static bool fail_limit(const Finder *finder, Limit limit, const char *what,
                                             size_t offset) {
    const Document *document = finder->window->document;
    return FAIL_LIMIT(document->limits, limit, what, window_place(finder->window, offset),
                      document->error);
}

static bool keep_ancestor(Finder *finder, const Tag *tag) {
    finder->ancestors.depth = finder->depth - 1;
    if (!ancestors_push(&finder->ancestors, tag))
        return false;
    FOR_SEARCHES (search, finder)
        for (size_t i = 0; finder->unmatched && i < search->target_count; i++)
            if (!search->tallies[i].ever_matched)
                tally_sight(&search->tallies[i], &search->query->targets.items[i],
                            &finder->ancestors);
    return true;
}

/* Keeps the picks in the order of their ranks, and the targets among them distinct. */
static bool add_pick(Finder *finder, struct Pick pick) {
    size_t at = finder->picks.count;
    while (at && finder->picks.items[at - 1].rank > pick.rank)
        at--;
    for (size_t i = at; pick.part == THE_TARGET && i-- && finder->picks.items[i].rank == pick.rank;)
        if (finder->picks.items[i].search == pick.search &&
            finder->picks.items[i].part == pick.part)
            return true;
    if (!VECTOR_RESERVE(finder->picks, 1))
        return false;
    for (size_t i = finder->picks.count++; i > at; i--)
        finder->picks.items[i] = finder->picks.items[i - 1];
    finder->picks.items[at] = pick;
    return true;
}

static void count_match(Finder *finder, const Hit *hit) {
    if (hit->path->role != PATH_TARGET)
        return;
    Tally *tally = &((Search *)hit->owner.search)->tallies[hit->path->index];
    tally->matches++;
    finder->unmatched -= !tally->ever_matched;
    tally->ever_matched = true;
}

static bool pick_nodes(Finder *finder, const Hit *hit, const Site *site) {
    const Path *path = hit->path;
    struct Pick pick = {hit->owner.search,
                        path->role == PATH_PART ? (ptrdiff_t)path->index : THE_TARGET,
                        hit->owner.number, 0};
    if (!path->attribute) {
        count_match(finder, hit);
        return add_pick(finder, pick);
    }
    while ((pick.rank = site_find_attribute(site, path->attribute, pick.rank) + 1) <=
           site->tag->count) {
        count_match(finder, hit);
        if (!add_pick(finder, pick))
            return false;
    }
    return true;
}

static bool mark_unit(Finder *finder, const Hit *hit, const Opening *opening) {
    Search *search = hit->owner.search;
    if (!search_has_tree(search)) {
        finder->trees++;
        if (!search_grow_tree(search, opening))
            return false;
    }
    grove_mark(&search->grove, hit->path->index);
    return true;
}

__attribute__((noinline)) static bool take_any_hits(Finder *finder, const Opening *opening) {
    finder->picks.count = 0;
    FOR_EACH (hit, finder->matcher.hits)
        if (!(hit->path->role == PATH_UNIT ? mark_unit(finder, hit, opening)
                                           : pick_nodes(finder, hit, &opening->site)))
            return false;
    FOR_EACH (pick, finder->picks)
        if (!(pick->part == THE_TARGET ? search_add_target(pick->search, opening, pick->rank)
                                       : search_fill_part(pick->search, opening, pick->number,
                                                          (size_t)pick->part, pick->rank)))
            return false;
    return true;
}

/* The document's own bytes are bounded by whoever holds the window; this bounds entities' too. */
static bool gather(Finder *finder, size_t size) {
    finder->gathered += size;
    return finder->gathered <= finder->window->document->limits->of[LIMIT_HOLD] ||
           fail_limit(finder, LIMIT_HOLD, TREE_HELD, finder_floor(finder));
}

static bool grow_trees(Finder *finder, const Opening *opening) {
    const Tag *tag = opening->site.tag;
    size_t size = tag->name.size + sizeof "<>";
    for (size_t i = 0; i < tag->count; i++)
        size += tag->attributes[i].name.size + tag->attributes[i].value.size;
    FOR_SEARCHES (search, finder)
        if (search_has_tree(search) && !search_grow_tree(search, opening))
            return out_of_memory(finder);
    return gather(finder, size);
}

static Opening opening_of(Finder *finder, const Tag *tag) {
    return (Opening){.site = {tag, &finder->ancestors, finder->depth},
                     .serial = finder->serial,
                     .parent = finder->tracker ? existing_parent(finder->tracker->existing) : 0,
                     .matcher = &finder->matcher,
                     .endings = &finder->endings};
}

static bool track_start(Finder *finder, const Tag *tag) {
    Search *search = finder->tracker;
    search->child_text = queue_text_end(&search->queue);
    search->child_nodes = queue_nodes_end(&search->queue);
    return existing_open(search->existing, &(Site){tag, &finder->ancestors, finder->depth},
                         finder->serial);
}

/* What only some queries need, kept out of the way of the others. */
__attribute__((noinline)) static bool remember(Finder *finder, const Tag *tag) {
    if ((finder->needs_ancestors || finder->unmatched) && !keep_ancestor(finder, tag))
        return out_of_memory(finder);
    if (finder->tracker && !track_start(finder, tag))
        return out_of_memory(finder);
    Opening opening = opening_of(finder, tag);
    return !finder->trees || grow_trees(finder, &opening);
}

/* Each of several nested targets has its own list of the nodes below it. */
static bool check_node_lists(const Finder *finder) {
    size_t hold = finder->window->document->limits->of[LIMIT_HOLD];
    FOR_SEARCHES (search, finder)
        if (search->queue.nodes.count > larger(hold * 2 / sizeof(NodeValue), 1 << 16))
            return fail_limit(finder, LIMIT_HOLD, "the list of this target's keys",
                              queue_floor(&search->queue));
    return true;
}

__attribute__((noinline, flatten)) static bool take_hits(Finder *finder, const Tag *tag) {
    Opening opening = opening_of(finder, tag);
    const Hit *first = finder->matcher.hits.items;
    bool simple = finder->matcher.hits.count == 1 && first->path->role == PATH_TARGET &&
                  !first->path->attribute;
    if (!simple)
        return take_any_hits(finder, &opening) ? check_node_lists(finder) : out_of_memory(finder);
    count_match(finder, first);
    return search_add_target(first->owner.search, &opening, 0) || out_of_memory(finder);
}

bool finder_start(Finder *finder, const Tag *tag) {
    if (++finder->depth > finder->deepest)
        return fail_limit(finder, LIMIT_DEPTH, "this element", tag->start);
    finder->serial++;
    if ((finder->needs_ancestors || finder->unmatched || finder->tracker) && !remember(finder, tag))
        return false;
    if (!matcher_start(&finder->matcher, tag, &finder->ancestors))
        return out_of_memory(finder);
    return finder->matcher.hits.count == 0 || take_hits(finder, tag);
}

static bool harvest(Finder *finder, Search *search) {
    Error *error = finder->window->document->error;
    if (--finder->trees == 0)
        finder->gathered = 0;
    if (!grove_harvest(&search->grove, &search->queue, search->tallies,
                       finder->window->document->limits, error)) {
        error_locate(error, window_place(finder->window, search->tree_start));
        return false;
    }
    count_unmatched(finder);
    return true;
}

__attribute__((noinline)) static bool end_in_trees(Finder *finder, size_t end_tag, size_t end) {
    FOR_SEARCHES (search, finder) {
        if (!search_has_tree(search))
            continue;
        tree_end(&search->grove.tree, end_tag, end);
        if (search->tree_depth == finder->depth && !harvest(finder, search))
            return false;
    }
    return true;
}

/* What the lookup wrote into a target in an earlier run is no part of its key. */
__attribute__((noinline)) static void track_end(Finder *finder, size_t end_tag, size_t end) {
    Search *search = finder->tracker;
    ExistingList *list = search->existing;
    const ExistingElement *existing = existing_at(list, VECTOR_LAST(list->open).own);
    existing_close(list, finder->serial, end_tag, end);
    if (existing && existing->outside_key && !existing->element.has_children &&
        search->query->scope == SCOPE_STREAM &&
        queue_has_element_at(&search->queue, VECTOR_LAST(list->open).start) &&
        !queue_has_element_at(&search->queue, existing->element.start))
        search_forget_child(search);
}

bool finder_end(Finder *finder, size_t end_tag, size_t end) {
    while (finder->endings.count && VECTOR_LAST(finder->endings).depth == finder->depth)
        search_end(&finder->endings.items[--finder->endings.count], finder->serial, end_tag, end);
    if (finder->tracker)
        track_end(finder, end_tag, end);
    if (finder->trees && !end_in_trees(finder, end_tag, end))
        return false;
    matcher_end(&finder->matcher);
    if (--finder->depth == 0)
        finder->root_end_tag = end_tag;

    return true;
}

bool finder_text(Finder *finder, Slice text) {
    FOR_SEARCHES (search, finder) {
        if (search_has_tree(search))
            tree_add_text(&search->grove.tree, text);
        if (!search->open_values)
            continue;
        Queue *queue = &search->queue;
        buffer_add(&queue->text, text);
        if (queue->text.failed)
            return out_of_memory(finder);
        if (queue->text.size > finder->window->document->limits->of[LIMIT_HOLD] * 2)
            return fail_limit(finder, LIMIT_HOLD, "the text of this target", queue_floor(queue));
    }
    return !finder->trees || gather(finder, text.size);
}

bool finder_aside(Finder *finder, Slice target, Slice text) {
    FOR_SEARCHES (search, finder)
        if (search_has_tree(search))
            tree_add_aside(&search->grove.tree, target, text);
    return !finder->trees || gather(finder, text.size + sizeof "<!---->");
}

bool finder_finish(Finder *finder) {
    FOR_SEARCHES (search, finder)
        if (search_has_tree(search) && !harvest(finder, search))
            return false;
    return true;
}

size_t finder_floor(const Finder *finder) {
    size_t floor = SIZE_MAX;
    FOR_SEARCHES (search, finder) {
        const Queue *queue = &search->queue;
        bool root_waits = queue->taken < queue->found.count &&
                          queue->found.items[queue->taken].element.serial == 1;
        if (search->query->holds_prolog && (finder->serial == 0 || root_waits))
            return 0;
        floor = smaller(floor, search_floor(search));
    }
    return floor;
}
