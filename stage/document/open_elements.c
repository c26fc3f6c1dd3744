#include "document/open_elements.h"

static Slice copy_to(char **at, Slice text) {
    Slice copy = {memcpy(*at, text.data, text.size), text.size};
    *at += text.size;
    return copy;
}

bool open_elements_push(OpenElements *open_elements, const Tag *tag) {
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
    level->declares = false;
    level->serial = ++open_elements->pushed;
    for (size_t i = 0; i < tag->count; i++) {
        copies[i] = tag->attributes[i];
        copies[i].name = copy_to(&at, copies[i].name);
        copies[i].value = copy_to(&at, copies[i].value);
        level->declares |= is_declaration(copies[i].name);
    }
    open_elements->depth++;
    return true;
}

Slice open_elements_resolve(const OpenElements *open_elements, size_t depth, Slice prefix) {
    if (slice_is(prefix, "xml"))
        return SLICE("http://www.w3.org/XML/1998/namespace");
    while (depth-- > 0) {
        const OpenElement *level = &open_elements->levels.items[depth];
        for (size_t i = 0; level->declares && i < level->tag.count; i++) {
            const Attribute *attribute = &level->tag.attributes[i];
            if (is_declaration(attribute->name) &&
                slice_equal(declared_prefix(attribute->name), prefix))
                return attribute->value;
        }
    }
    return SLICE("");
}

/* Whether `attribute` is a declaration that nothing overrides inside the first `depth` elements. */
static bool is_in_scope(const OpenElements *open_elements, size_t depth,
                        const Attribute *attribute) {
    return is_declaration(attribute->name) &&
           open_elements_resolve(open_elements, depth, declared_prefix(attribute->name)).data ==
               attribute->value.data;
}

void open_elements_add_scope(const OpenElements *open_elements, Buffer *out) {
    for (size_t depth = 0; depth < open_elements->depth; depth++) {
        const OpenElement *level = &open_elements->levels.items[depth];
        for (size_t i = 0; level->declares && i < level->tag.count; i++) {
            const Attribute *attribute = &level->tag.attributes[i];
            if (attribute->value.size &&
                is_in_scope(open_elements, open_elements->depth, attribute))
                scope_bind(out, attribute->name, attribute->value);
        }
    }
}

void open_elements_free(OpenElements *open_elements) {
    FOR_EACH (level, open_elements->levels)
        buffer_free(&level->storage);
    free(open_elements->levels.items);
}

void scope_bind(Buffer *scope, Slice prefix, Slice uri) {
    buffer_add(scope, prefix);
    buffer_add_byte(scope, '\0');
    buffer_add(scope, uri);
    buffer_add_byte(scope, '\0');
}

static void add_bindings_for(Buffer *scope, const OpenElements *open_elements, size_t depth,
                             const WrittenPrefix *written) {
    Slice uri = written->uri.size ? written->uri
                                  : open_elements_resolve(open_elements, depth, written->prefix);
    for (size_t outer = depth; outer-- > 0;) {
        const OpenElement *level = &open_elements->levels.items[outer];
        for (size_t i = 0; level->declares && i < level->tag.count; i++) {
            const Attribute *attribute = &level->tag.attributes[i];
            Slice prefix = declared_prefix(attribute->name);
            bool same_uri = uri.size && slice_equal(attribute->value, uri);
            if ((same_uri || slice_starts(prefix, written->prefix)) &&
                is_in_scope(open_elements, depth, attribute))
                scope_bind(scope, prefix, attribute->value);
        }
    }
}

void scope_add_bindings(Buffer *scope, const OpenElements *open_elements, size_t depth,
                        const WrittenPrefixes *prefixes) {
    FOR_EACH (written, *prefixes)
        add_bindings_for(scope, open_elements, depth, written);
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
