#include "pipeline/writer.h"

#include "base/name.h"
#include "xml/markup.h"

bool writer_init(Writer *writer) {
    writer->written_on = calloc(writer->join->outputs.count + 1, sizeof *writer->written_on);
    return writer->written_on != NULL;
}

void writer_reset(Writer *writer) {
    memset(writer->written_on, 0, writer->join->outputs.count * sizeof *writer->written_on);
}

void writer_free(Writer *writer) {
    free(writer->written_on);
    free(writer->standing.items);
    buffer_free(&writer->scratch);
}

bool writer_check_name(Writer *writer, const Element *element, Slice name, uint32_t prefix_bit) {
    if (prefix_bit & ~element->prefixes)
        return FAIL_AT(writer, element,
                       "cannot write '%.*s': the prefix '%.*s' is not declared here", SHOWN(name),
                       SHOWN(name_prefix(name)));
    return markup_can_spell(name, writer->codec->repertoire) ||
           FAIL_AT(writer, element,
                   "the name '%.*s' cannot be written in %s; rename it in metadataMap", SHOWN(name),
                   writer->codec->name);
}

bool writer_claim(Writer *writer, const Element *element, size_t output) {
    if (writer->written_on[output] == element->serial)
        return FAIL_AT(writer, element,
                       "two keys of this element would both write '%s'; look each up in a "
                       "component of its own, with its own metadataMap",
                       writer->join->outputs.items[output].name.data);
    writer->written_on[output] = element->serial;
    return true;
}

static bool has_no_end_tag(const Element *element) {
    return element->end == element->tag_end;
}

size_t writer_begin_content(Writer *writer, const Element *element) {
    size_t start = writer->edits->text.size;
    if (has_no_end_tag(element))
        buffer_add_byte(&writer->edits->text, '>');
    return start;
}

void writer_end_content(Writer *writer, const Element *element, size_t start, size_t offset,
                        size_t removed) {
    if (has_no_end_tag(element)) {
        Buffer *text = &writer->edits->text;
        buffer_add(text, SLICE("</"));
        buffer_add(text,
                   (Slice){window_at(writer->window, element->start + 1), element->name_size});
        offset = element->tag_end - strlen("/>");
        removed = 1;
    }
    edit_add(writer->edits, offset, removed, start);
}
