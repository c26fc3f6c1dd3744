#include "document/namespace_scope.h"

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
            if (!is_declaration(attribute->name))
                continue;
            Slice prefix = declared_prefix(attribute->name);
            bool same_uri = uri.size && slice_equal(attribute->value, uri);
            if ((same_uri || slice_starts(prefix, written->prefix)) &&
                open_elements_resolve(open_elements, depth, prefix).data == attribute->value.data)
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
