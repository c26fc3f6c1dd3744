#include "document/open_elements.h"

#include "base/name.h"

#define XXH_INLINE_ALL
#include <sys/random.h>
#include <xxhash.h>

static Slice key_in(const Binding *binding, BindingChain chain) {
    return chain == BY_URI ? binding->attribute->value : declared_prefix(binding->attribute->name);
}

static size_t hash_of(const OpenElements *open_elements, Slice key) {
    return key.size ? XXH3_64bits_withSeed(key.data, key.size, open_elements->seed) : 0;
}

static size_t *bucket_of(const OpenElements *open_elements, size_t hash, BindingChain chain) {
    return &open_elements->buckets[hash & (open_elements->bucket_count - 1)][chain];
}

static void link_binding(OpenElements *open_elements, size_t number) {
    Binding *binding = &open_elements->bindings.items[number - 1];
    for (BindingChain chain = 0; chain < CHAIN_COUNT; chain++) {
        size_t *bucket = bucket_of(open_elements, binding->hashes[chain], chain);
        binding->next[chain] = *bucket;
        *bucket = number;
    }
}

static bool grow_buckets(OpenElements *open_elements) {
    size_t count = larger(2 * open_elements->bucket_count, 16);
    void *buckets = calloc(count, sizeof *open_elements->buckets);
    if (!buckets)
        return false;
    if (!open_elements->buckets && getentropy(&open_elements->seed, sizeof(size_t)) != 0)
        open_elements->seed = (uintptr_t)buckets;
    free(open_elements->buckets);
    open_elements->buckets = buckets;
    open_elements->bucket_count = count;
    for (size_t number = 1; number <= open_elements->bindings.count; number++)
        link_binding(open_elements, number);
    return true;
}

static bool add_binding(OpenElements *open_elements, const Attribute *attribute) {
    if (open_elements->bindings.count == open_elements->bucket_count &&
        !grow_buckets(open_elements))
        return false;
    Binding binding = {attribute, .depth = open_elements->depth};
    for (BindingChain chain = 0; chain < CHAIN_COUNT; chain++)
        binding.hashes[chain] = hash_of(open_elements, key_in(&binding, chain));
    if (!VECTOR_ADD(open_elements->bindings, binding))
        return false;
    link_binding(open_elements, open_elements->bindings.count);
    return true;
}

static void drop_closed_bindings(OpenElements *open_elements) {
    while (open_elements->bindings.count &&
           VECTOR_LAST(open_elements->bindings).depth > open_elements->depth) {
        const Binding *last = &open_elements->bindings.items[--open_elements->bindings.count];
        for (BindingChain chain = 0; chain < CHAIN_COUNT; chain++)
            *bucket_of(open_elements, last->hashes[chain], chain) = last->next[chain];
    }
}

/* The innermost binding of the first `depth` elements that has `key`, or the next one outwards from
 * `after` if that is not NULL. NULL if there is none. */
static const Binding *find_binding(const OpenElements *open_elements, size_t depth,
                                   BindingChain chain, Slice key, const Binding *after) {
    if (open_elements->bindings.count == 0)
        return NULL;
    size_t number =
        after ? after->next[chain] : *bucket_of(open_elements, hash_of(open_elements, key), chain);
    while (number) {
        const Binding *binding = &open_elements->bindings.items[number - 1];
        if (binding->depth <= depth && slice_equal(key_in(binding, chain), key))
            return binding;
        number = binding->next[chain];
    }
    return NULL;
}

static Slice copy_to(char **at, Slice text) {
    Slice copy = {memcpy(*at, text.data, text.size), text.size};
    *at += text.size;
    return copy;
}

bool open_elements_push(OpenElements *open_elements, const Tag *tag) {
    drop_closed_bindings(open_elements);
    if (open_elements->depth == open_elements->levels.count &&
        !VECTOR_ADD(open_elements->levels, (OpenElement){0}))
        return false;
    OpenElement *level = &open_elements->levels.items[open_elements->depth];
    size_t size = tag->count * sizeof(Attribute) + tag->name.size;
    for (size_t i = 0; i < tag->count; i++)
        size += tag->attributes[i].name.size + tag->attributes[i].value.size;
    Attribute *copies = (Attribute *)(void *)buffer_room(&level->storage, size);
    if (!copies)
        return false;
    char *at = (char *)(copies + tag->count);
    level->tag = *tag;
    level->tag.name = copy_to(&at, tag->name);
    level->tag.attributes = copies;
    level->serial = ++open_elements->pushed;
    open_elements->depth++;
    for (size_t i = tag->count; i-- > 0;) {
        copies[i] = tag->attributes[i];
        copies[i].name = copy_to(&at, copies[i].name);
        copies[i].value = copy_to(&at, copies[i].value);
        if (is_declaration(copies[i].name) && !add_binding(open_elements, &copies[i]))
            return false;
    }
    return true;
}

Slice open_elements_resolve(const OpenElements *open_elements, size_t depth, Slice prefix) {
    if (slice_is(prefix, "xml"))
        return SLICE("http://www.w3.org/XML/1998/namespace");
    const Binding *binding = find_binding(open_elements, depth, BY_PREFIX, prefix, NULL);
    return binding ? binding->attribute->value : SLICE("");
}

/* Whether nothing overrides `binding` inside the first `depth` elements. */
static bool is_in_scope(const OpenElements *open_elements, size_t depth, const Binding *binding) {
    return open_elements_resolve(open_elements, depth, key_in(binding, BY_PREFIX)).data ==
           binding->attribute->value.data;
}

void open_elements_add_scope(const OpenElements *open_elements, Buffer *out) {
    const Binding *bindings = open_elements->bindings.items;
    for (size_t start = 0, end = 0; start < open_elements->bindings.count; start = end) {
        while (end < open_elements->bindings.count && bindings[end].depth == bindings[start].depth)
            end++;
        for (size_t i = end; i-- > start;) {
            const Attribute *attribute = bindings[i].attribute;
            if (attribute->value.size &&
                is_in_scope(open_elements, open_elements->depth, &bindings[i]))
                scope_bind(out, attribute->name, attribute->value);
        }
    }
}

void open_elements_free(OpenElements *open_elements) {
    FOR_EACH (level, open_elements->levels)
        buffer_free(&level->storage);
    free(open_elements->levels.items);
    free(open_elements->bindings.items);
    free(open_elements->buckets);
}

void scope_bind(Buffer *scope, Slice prefix, Slice uri) {
    buffer_add(scope, prefix);
    buffer_add_byte(scope, '\0');
    buffer_add(scope, uri);
    buffer_add_byte(scope, '\0');
}

/* Appends the nearest bindings of `uri`, up to one that has a prefix. Returns whether there may be
 * more. */
static bool add_nearest(Buffer *scope, const OpenElements *open_elements, size_t depth, Slice uri) {
    bool has_prefix = false;
    for (const Binding *binding = NULL;
         (binding = find_binding(open_elements, depth, BY_URI, uri, binding));) {
        if (has_prefix)
            return true;
        if (!is_in_scope(open_elements, depth, binding))
            continue;
        scope_bind(scope, key_in(binding, BY_PREFIX), uri);
        has_prefix = key_in(binding, BY_PREFIX).size > 0;
    }
    return false;
}

/* Appends the bindings of `uri` that the innermost element's attributes use. */
static void add_used(Buffer *scope, const OpenElements *open_elements, Slice uri) {
    const Tag *tag = open_elements_at(open_elements, open_elements->depth - 1);
    for (size_t i = 0; i < tag->count; i++) {
        Slice prefix = name_prefix(tag->attributes[i].name);
        if (prefix.size &&
            slice_equal(open_elements_resolve(open_elements, open_elements->depth, prefix), uri))
            scope_bind(scope, prefix, uri);
    }
}

/* Appends the bindings of `prefix`, and then of `prefix` with each number, until `wanted` of those
 * have turned out to be free. */
static void add_taken(Buffer *scope, const OpenElements *open_elements, size_t depth, Slice prefix,
                      size_t wanted) {
    for (size_t number = 0; wanted && !scope->failed; number = scope_next_number(number)) {
        size_t start = scope->size;
        buffer_add(scope, prefix);
        if (number > 9)
            buffer_format(scope, "%zu", number);
        else if (number)
            buffer_add_byte(scope, (char)('0' + number));
        Slice uri = open_elements_resolve(open_elements, depth,
                                          buffer_part(scope, start, scope->size - start));
        if (uri.size) {
            scope_bind(scope, SLICE(""), uri);
        } else {
            scope->size = start;
            wanted--;
        }
    }
}

void scope_add_bindings(Buffer *scope, const OpenElements *open_elements, size_t depth,
                        const WrittenPrefixes *prefixes) {
    if (open_elements->bindings.count == 0)
        return;
    FOR_EACH (written, *prefixes) {
        Slice uri = written->uri.size
                        ? written->uri
                        : open_elements_resolve(open_elements, depth, written->prefix);
        if (uri.size && add_nearest(scope, open_elements, depth, uri) &&
            depth == open_elements->depth)
            add_used(scope, open_elements, uri);
        add_taken(scope, open_elements, depth, written->prefix, prefixes->count);
    }
}

static bool next_binding(Slice *scope, Slice *prefix, Slice *uri) {
    if (scope->size == 0)
        return false;
    *prefix = slice_of(scope->data);
    *uri = slice_of(slice_end(*prefix) + 1);
    *scope = slice_from(*scope, prefix->size + uri->size + 2);
    return true;
}

Slice scope_uri(Slice scope, Slice prefix) {
    for (Slice bound, uri; next_binding(&scope, &bound, &uri);)
        if (slice_equal(bound, prefix))
            return uri;
    return SLICE("");
}

bool scope_find_prefix(Slice scope, Slice uri, bool allows_default, Slice *prefix) {
    for (Slice bound; next_binding(&scope, prefix, &bound);)
        if (slice_equal(bound, uri) && (prefix->size || allows_default))
            return true;
    return false;
}
