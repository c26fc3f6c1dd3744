#include "document/open_elements.h"

static Slice copy_to(char **at, Slice text) {
    Slice copy = {memcpy(*at, text.data, text.size), text.size};
    *at += text.size;
    return copy;
}

bool ancestors_push(Ancestors *ancestors, const Tag *tag) {
    if (ancestors->depth == ancestors->levels.count &&
        !VECTOR_ADD(ancestors->levels, (Ancestor){0}))
        return false;
    Ancestor *level = &ancestors->levels.items[ancestors->depth];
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
    level->serial = ++ancestors->pushed;
    for (size_t i = 0; i < tag->count; i++) {
        copies[i] = tag->attributes[i];
        copies[i].name = copy_to(&at, copies[i].name);
        copies[i].value = copy_to(&at, copies[i].value);
        level->declares |= is_declaration(copies[i].name);
    }
    ancestors->depth++;
    return true;
}

Slice ancestors_resolve(const Ancestors *ancestors, size_t depth, Slice prefix) {
    if (slice_is(prefix, "xml"))
        return SLICE("http://www.w3.org/XML/1998/namespace");
    while (depth-- > 0) {
        const Ancestor *level = &ancestors->levels.items[depth];
        for (size_t i = 0; level->declares && i < level->tag.count; i++) {
            const Attribute *attribute = &level->tag.attributes[i];
            if (is_declaration(attribute->name) &&
                slice_equal(declared_prefix(attribute->name), prefix))
                return attribute->value;
        }
    }
    return SLICE("");
}

void ancestors_add_scope(const Ancestors *ancestors, Buffer *out) {
    for (size_t depth = 0; depth < ancestors->depth; depth++) {
        const Ancestor *level = &ancestors->levels.items[depth];
        for (size_t i = 0; level->declares && i < level->tag.count; i++) {
            const Attribute *attribute = &level->tag.attributes[i];
            if (!is_declaration(attribute->name) || attribute->value.size == 0 ||
                ancestors_resolve(ancestors, ancestors->depth, declared_prefix(attribute->name))
                        .data != attribute->value.data)
                continue;
            buffer_add(out, attribute->name);
            buffer_add_byte(out, '\0');
            buffer_add(out, attribute->value);
            buffer_add_byte(out, '\0');
        }
    }
}

void ancestors_free(Ancestors *ancestors) {
    FOR_EACH (level, ancestors->levels)
        buffer_free(&level->storage);
    free(ancestors->levels.items);
}
