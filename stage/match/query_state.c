#include "match/query_state.h"

bool search_init(Search *search, const Query *query) {
    *search = (Search){.query = query, .grove.query = query};
    search->queue.width = query->only_own_parts ? 0 : query->parts.count;
    search->tallies = calloc(query->targets.count, sizeof *search->tallies);
    search->target_count = search->tallies ? query->targets.count : 0;
    return search->tallies != NULL;
}

bool search_reset(Search *search, Matcher *matcher) {
    const Query *query = search->query;
    queue_clear(&search->queue);
    grove_clear(&search->grove);
    if (search->existing)
        existing_reset(search->existing);
    search->open_values = search->tree_depth = search->tree_start = 0;
    for (size_t i = 0; i < search->target_count; i++)
        search->tallies[i].matches = 0;
    FOR_EACH (path, query->paths)
        if ((*path)->first && !matcher_follow(matcher, *path, (Owner){search, 0}))
            return false;
    if (query->scope == SCOPE_DOCUMENT) {
        tree_open(&search->grove.tree, NULL, 0);
        for (size_t unit = 0; unit < query->units.count; unit++)
            grove_mark(&search->grove, unit);
    }
    return !search->grove.tree.failed;
}

void search_free(Search *search) {
    for (size_t i = 0; i < search->target_count; i++)
        buffer_free(&search->tallies[i].paths);
    free(search->tallies);
    queue_free(&search->queue);
    grove_free(&search->grove);
}

static inline void describe(Element *element, const Opening *opening) {
    const Site *site = &opening->site;
    *element = (Element){.start = site->tag->start,
                         .tag_end = site->tag->end,
                         .serial = opening->serial,
                         .parent = opening->parent,
                         .depth = (uint32_t)site->depth,
                         .name_size = (uint32_t)site->tag->name.size,
                         .in_entity = site->tag->in_entity};
}

/* Appends the bindings that the query's prefixes need at the element, and returns their size. */
__attribute__((noinline)) static size_t add_bindings(Buffer *out, const Query *query,
                                                     const Site *site) {
    size_t start = out->size;
    scope_add_bindings(out, site->ancestors, site->depth - query->prefixes_outside,
                       &query->prefixes);
    return out->size - start;
}

static Value open_value(Search *search) {
    search->open_values++;
    ++*search->all_open_values;
    return (Value){queue_text_end(&search->queue), 0, .in_text = true};
}

static void close_value(Search *search, Value *value) {
    search->open_values--;
    --*search->all_open_values;
    value->size = queue_text_end(&search->queue) - value->start;
}

static bool await_end(Search *search, const Opening *opening, size_t number, ptrdiff_t part) {
    return VECTOR_ADD(*opening->endings, (Ending){.search = search,
                                                  .depth = opening->site.depth,
                                                  .number = number,
                                                  .part = part,
                                                  .node = queue_nodes_end(&search->queue)});
}

static bool wants_all_nodes(const Search *search, size_t part) {
    return search->query->parts.items[part].nodes == NODES_ALL;
}

bool search_fill_part(Search *search, const Opening *opening, size_t number, size_t part,
                      size_t rank) {
    Queue *queue = &search->queue;
    Found *found = queue_numbered(queue, number);
    PartNodes *nodes = found ? &queue_parts(queue, found)[part] : NULL;
    if (!nodes || (nodes->first && !wants_all_nodes(search, part)) ||
        (nodes->last_serial == opening->serial && nodes->last_rank == rank))
        return true;
    nodes->last_serial = opening->serial;
    nodes->last_rank = rank;
    if (rank == 0)
        return queue_add_node(queue, nodes, open_value(search)) &&
               await_end(search, opening, number, (ptrdiff_t)part);
    found->awaited -= !wants_all_nodes(search, part);
    return queue_add_node(queue, nodes,
                          queue_copy(queue, opening->site.tag->attributes[rank - 1].value));
}

/* The lowest rank from `least` on that a part selects in the target itself; or SIZE_MAX. */
static size_t find_own_rank(const Query *query, const Site *site, size_t part, size_t least) {
    size_t rank = SIZE_MAX;
    FOR_EACH (entry, query->part_paths) {
        const Path *path = *entry;
        if (path->index != part || path->first)
            continue;
        size_t own = path->attribute
                         ? site_find_attribute(site, path->attribute, larger(least, 1) - 1) + 1
                         : 0;
        if (own >= least && own <= site->tag->count)
            rank = smaller(rank, own);
    }
    return rank;
}

/* Fills a part from the target itself and, unless that settles it, starts its paths from there. A
 * part that wants all its nodes is awaited until the target ends. */
static bool seek_below(Search *search, const Opening *opening, Found *found, size_t part) {
    size_t number = search->queue.found_base + search->queue.found.count - 1;
    bool all = wants_all_nodes(search, part);
    for (size_t rank = 0;
         (rank = find_own_rank(search->query, &opening->site, part, rank)) != SIZE_MAX; rank++) {
        found->awaited += !all || rank == 0;
        if (!search_fill_part(search, opening, number, part, rank))
            return false;
        if (!all)
            return true;
    }
    bool followed = false;
    FOR_EACH (path, search->query->part_paths)
        if ((*path)->index == part && (*path)->first) {
            if (!matcher_follow(opening->matcher, *path, (Owner){search, number}))
                return false;
            followed = true;
        }
    found->awaited += followed;
    return true;
}

static bool seek_above(Queue *queue, const Part *part, const Site *site, PartNodes *nodes) {
    ClimbedValues values = path_climb(part->expr->steps, site->ancestors);
    if (values.first.data && !queue_add_node(queue, nodes, queue_copy(queue, values.first)))
        return false;
    return !values.other.data || part->nodes == NODES_FIRST ||
           queue_add_node(queue, nodes, queue_copy(queue, values.other));
}

__attribute__((noinline)) static bool seek_parts(Search *search, const Opening *opening,
                                                 Found *found) {
    Queue *queue = &search->queue;
    for (size_t i = 0; i < queue->width; i++) {
        const Part *part = &search->query->parts.items[i];
        if (part->kind == PART_BELOW && !seek_below(search, opening, found, i))
            return false;
        if (part->kind == PART_ABOVE &&
            !seek_above(queue, part, &opening->site, &queue_parts(queue, found)[i]))
            return false;
    }
    return true;
}

__attribute__((noinline)) static Value copy_scope(Queue *queue, const Ancestors *ancestors) {
    Value value = queue_copy(queue, SLICE(""));
    ancestors_add_scope(ancestors, &queue->copies);
    value.size = queue->copies_base + queue->copies.size - value.start;
    return value;
}

bool search_add_target(Search *search, const Opening *opening, size_t rank) {
    const Query *query = search->query;
    Queue *queue = &search->queue;
    const Attribute *attribute = rank ? &opening->site.tag->attributes[rank - 1] : NULL;
    Found *found = queue_add(queue, attribute ? attribute->name : SLICE(""));
    if (!found)
        return false;
    describe(&found->element, opening);
    if (query->prefixes.count)
        found->scope_size = add_bindings(&queue->copies, query, &opening->site);
    if (query->has_own_part)
        found->own = attribute ? queue_copy(queue, attribute->value) : open_value(search);
    if (query->wants_scope)
        found->own = copy_scope(queue, opening->site.ancestors);
    found->awaited = found->own.in_text || query->needs_end;
    /* Its own ending goes in first, so that it comes after those of its parts. */
    size_t number = queue->found_base + queue->found.count - 1;
    if ((found->awaited || queue->width) && !await_end(search, opening, number, THE_TARGET))
        return false;
    return (queue->width == 0 || seek_parts(search, opening, found)) && !queue->copies.failed;
}

void search_end(const Ending *ending, size_t serial, size_t end_tag, size_t end) {
    Search *search = ending->search;
    Found *found = queue_numbered(&search->queue, ending->number);
    if (!found)
        return;
    if (ending->part != THE_TARGET) {
        close_value(search, &queue_node(&search->queue, ending->node)->value);
        found->awaited -= !wants_all_nodes(search, (size_t)ending->part);
        return;
    }
    if (found->own.in_text)
        close_value(search, &found->own);
    found->element.end_tag = end_tag;
    found->element.end = end;
    found->element.has_children = serial != found->element.serial;
    found->awaited = 0;
}

void search_forget_child(Search *search) {
    Queue *queue = &search->queue;
    queue->text.size = search->child_text - queue->text_base;
    for (size_t number = search->child_nodes + 1; number <= queue_nodes_end(queue); number++)
        queue_node(queue, number)->value.size = 0;
}

bool search_grow_tree(Search *search, const Opening *opening) {
    const Site *site = &opening->site;
    Tree *tree = &search->grove.tree;
    if (!search_has_tree(search)) {
        tree_open(tree, site->ancestors, site->depth - 1);
        search->tree_depth = site->depth;
        search->tree_start = site->tag->start;
    }
    Branch branch = {.scope = SLICE("")};
    describe(&branch.element, opening);
    if (search->query->prefixes.count) {
        tree->scratch.size = 0;
        branch.scope.size = add_bindings(&tree->scratch, search->query, site);
        branch.scope.data = arena_copy(&tree->elements, buffer_slice(&tree->scratch));
        tree->failed |= !branch.scope.data || tree->scratch.failed;
    }
    const ExistingList *list = search->existing;
    const ExistingElement *existing = list ? existing_at(list, VECTOR_LAST(list->open).own) : NULL;
    branch.outside_key = existing && existing->outside_key;
    tree_start(tree, site->tag, &branch);
    return !tree->failed;
}

size_t search_floor(const Search *search) {
    size_t floor = queue_floor(&search->queue);
    const ExistingList *list = search->existing;
    const ExistingElement *existing = list ? existing_at(list, list->released + 1) : NULL;
    if (existing)
        floor = smaller(floor, existing->element.start);
    return search_has_tree(search) ? smaller(floor, search->tree_start) : floor;
}

bool search_values(const Search *search, const Found *found, size_t part, Slices *values) {
    const Queue *queue = &search->queue;
    values->count = 0;
    if (search->query->parts.items[part].kind == PART_OWN)
        return VECTOR_ADD(*values, queue_read(queue, found->own));
    for (const NodeValue *node = queue_node(queue, queue_parts(queue, found)[part].first); node;
         node = queue_node(queue, node->next))
        if (!VECTOR_ADD(*values, queue_read(queue, node->value)))
            return false;
    return true;
}
