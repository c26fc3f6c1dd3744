#include "config/template.h"

#include "config/validate.h"

static bool add_label(Reading *reading, Slice label, Place place, SettingList *labels,
                      size_t *index) {
    for (*index = 0; *index < labels->count; ++*index)
        if (slice_is(label, labels->items[*index].text))
            return true;
    Setting copy = {arena_copy(&reading->config->strings, label), place};
    return (copy.text && VECTOR_ADD(*labels, copy)) || FAIL_MEMORY(reading->error);
}

/* Reads the text at `*at` up to the first brace that is not doubled. False if memory ran out. */
static bool take_fixed_text(Arena *arena, const char **at, Slice *text) {
    Buffer fixed = {0};
    for (; **at; ++*at) {
        bool is_brace = **at == '{' || **at == '}';
        if (is_brace && (*at)[1] != **at)
            break;
        *at += is_brace;
        buffer_add_byte(&fixed, **at);
    }
    *text = (Slice){fixed.failed ? NULL : arena_copy(arena, buffer_slice(&fixed)), fixed.size};
    buffer_free(&fixed);
    return text->data != NULL;
}

static bool read_pieces(Reading *reading, Setting text, SettingList *labels,
                        const Template **link) {
    Arena *arena = &reading->config->strings;
    for (const char *at = text.text;;) {
        Template *piece = arena_take(arena, sizeof *piece);
        Slice fixed;
        if (!piece || !take_fixed_text(arena, &at, &fixed))
            return FAIL_MEMORY(reading->error);
        *piece = (Template){.text = fixed, .label = NO_LABEL};
        *link = piece;
        link = &piece->next;
        if (!*at)
            return true;
        Slice label = {at + 1, strcspn(at + 1, "{}")};
        if (*at != '{' || label.size == 0 || *slice_end(label) != '}')
            return FAIL_CONFIG(reading->error, text.place,
                               "a '%c' in '%.*s' belongs to no {column}; write '%c%c' for a brace",
                               *at, SHOWN(slice_of(text.text)), *at, *at);
        if (!add_label(reading, label, text.place, labels, &piece->label))
            return false;
        at = slice_end(label) + 1;
    }
}

const Template *template_read(Reading *reading, Setting text, SettingList *labels) {
    const Template *first = NULL;
    return check_text(text, reading->error) && read_pieces(reading, text, labels, &first) ? first
                                                                                          : NULL;
}

bool template_fill(const Template *template, const Slice *cells, const size_t *positions,
                   Buffer *out) {
    bool has_value = template_is_fixed(template);
    for (; template->next; template = template->next) {
        Slice cell = cells[positions[template->label]];
        buffer_add(out, template->text);
        buffer_add(out, cell);
        has_value |= cell.size > 0;
    }
    buffer_add(out, template->text);
    return has_value;
}
