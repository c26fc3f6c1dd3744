#include "xml/search.h"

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

static inline void describe(Element *element, const Query *query, const Opening *opening) {
    const Site *site = &opening->site;
    *element = (Element){.start = site->tag->start,
                         .tag_end = site->tag->end,
                         .serial = opening->serial,
                         .name_size = (uint32_t)site->tag->name.size,
                         .in_entity = site->tag->in_entity};
    size_t depth = site->depth - query->prefixes_outside;
    for (size_t i = 0; i < query->prefixes.count; i++)
        if (ancestors_resolve(site->ancestors, depth, query->prefixes.items[i]).size)
            element->prefixes |= 1U << i;
}

static Value open_value(Search *search) {
    search->open_values++;
    ++*search->all_open_values;
    return (Value){queue_text_end(&search->queue), 0, .in_text = true, .begun = true};
}

static void close_value(Search *search, Value *value) {
    search->open_values--;
    --*search->all_open_values;
    value->size = queue_text_end(&search->queue) - value->start;
}

static bool await_end(Search *search, const Opening *opening, size_t number, ptrdiff_t part) {
    return VECTOR_ADD(*opening->endings, (Ending){search, opening->site.depth, number, part});
}

bool search_fill_part(Search *search, const Opening *opening, size_t number, size_t part,
                      size_t rank) {
    Queue *queue = &search->queue;
    Found *found = queue_numbered(queue, number);
    Value *value = found ? &queue_values(queue, found)[part] : NULL;
    if (!value || value->begun)
        return true;
    if (rank == 0) {
        *value = open_value(search);
        return await_end(search, opening, number, (ptrdiff_t)part);
    }
    *value = queue_copy(queue, opening->site.tag->attributes[rank - 1].value);
    found->awaited--;
    return !queue->copies.failed;
}

/* Fills a part from the target itself or, failing that, starts its paths from there. */
static bool seek_below(Search *search, const Opening *opening, Found *found, size_t part) {
    size_t number = search->queue.found_base + search->queue.found.count - 1, rank = SIZE_MAX;
    FOR_EACH (entry, search->query->part_paths) {
        const Path *path = *entry;
        if (path->index != part || path->first)
            continue;
        size_t own =
            path->attribute ? site_find_attribute(&opening->site, path->attribute, 0) + 1 : 0;
        if (own <= opening->site.tag->count)
            rank = smaller(rank, own);
    }
    if (rank != SIZE_MAX) {
        found->awaited++;
        return search_fill_part(search, opening, number, part, rank);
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

__attribute__((noinline)) static bool seek_parts(Search *search, const Opening *opening,
                                                 Found *found) {
    for (size_t i = 0; i < search->queue.width; i++) {
        const Part *part = &search->query->parts.items[i];
        if (part->kind == PART_BELOW && !seek_below(search, opening, found, i))
            return false;
        if (part->kind == PART_ABOVE)
            queue_values(&search->queue, found)[i] =
                queue_copy(&search->queue, path_climb(part->expr->steps, opening->site.ancestors));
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
    describe(&found->element, query, opening);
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
        close_value(search, &queue_values(&search->queue, found)[ending->part]);
        found->awaited--;
        return;
    }
    if (found->own.in_text)
        close_value(search, &found->own);
    found->element.end_tag = end_tag;
    found->element.end = end;
    found->element.has_children = serial != found->element.serial;
    found->awaited = 0;
}

bool search_grow_tree(Search *search, const Opening *opening) {
    const Site *site = &opening->site;
    Tree *tree = &search->grove.tree;
    if (!search_has_tree(search)) {
        tree_open(tree, site->ancestors, site->depth - 1);
        search->tree_depth = site->depth;
        search->tree_start = site->tag->start;
    }
    Element element;
    describe(&element, search->query, opening);
    tree_start(tree, site->tag, &element);
    return !tree->failed;
}

size_t search_floor(const Search *search) {
    return smaller(queue_floor(&search->queue),
                   search_has_tree(search) ? search->tree_start : SIZE_MAX);
}
