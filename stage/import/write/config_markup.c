#include "import/write/config_markup.h"

#include "document/markup.h"

static void use_property(ConfigMarkup *markup, Slice name) {
    FOR_EACH (used, markup->properties)
        if (slice_is(name, *used))
            return;
    ADD(markup->import, markup->properties, import_copy(markup->import, name));
}

/* A ${ that nothing closes is text in a job, but an error in a configuration. */
static const char *take_properties(ConfigMarkup *markup, const char *text) {
    for (const char *open = text; (open = strstr(open, "${"));) {
        const char *close = strchr(open, '}');
        if (!close) {
            use_property(markup, SLICE("$"));
            return import_format(markup->import, "%s%s",
                                 import_copy(markup->import, slice_between(text, open)),
                                 template_quote(markup->import, open));
        }
        use_property(markup, slice_between(open + 2, close));
        open = close;
    }
    return text;
}

/* Line ends in text stay as they are, so that rows and queries can be read. */
static void put_text(ConfigMarkup *markup, const char *text) {
    for (text = take_properties(markup, text); *text;) {
        Slice line = {text, strcspn(text, "\n")};
        markup_escape(markup->out, line, IN_TEXT, NULL);
        text += line.size;
        if (*text)
            buffer_add_byte(markup->out, *text++);
    }
}

static void put_tag(ConfigMarkup *markup, const char *name, const MarkupAttribute *attributes) {
    buffer_format(markup->out, "%*s<%s", 2 * (int)markup->depth, "", name);
    for (; attributes && attributes->name; attributes++) {
        if (!attributes->value)
            continue;
        buffer_format(markup->out, " %s=\"", attributes->name);
        markup_escape(markup->out, slice_of(take_properties(markup, attributes->value)),
                      IN_ATTRIBUTE, NULL);
        buffer_add_byte(markup->out, '"');
    }
}

void put_element(ConfigMarkup *markup, const char *name, const MarkupAttribute *attributes,
                 const char *text) {
    put_tag(markup, name, attributes);
    if (!text) {
        buffer_add_text(markup->out, "/>\n");
        return;
    }
    buffer_add_byte(markup->out, '>');
    put_text(markup, text);
    buffer_format(markup->out, "</%s>\n", name);
}

void put_start(ConfigMarkup *markup, const char *name, const MarkupAttribute *attributes) {
    put_tag(markup, name, attributes);
    buffer_add_text(markup->out, ">\n");
    markup->depth++;
}

void put_end(ConfigMarkup *markup, const char *name) {
    buffer_format(markup->out, "%*s</%s>\n", 2 * (int)--markup->depth, "", name);
}
