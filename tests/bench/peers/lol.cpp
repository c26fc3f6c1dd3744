// Tags the links of HTML pages with lol-html's C library. It decodes no references in a link.
// usage: lol TABLE.csv FILE...
#include "rows.h"

#include <lol_html.h>

static void write_chunk(const char *chunk, size_t size, void *) {
    fwrite_unlocked(chunk, 1, size, stdout);
}

// lol-html escapes only the quotes in a value.
static void set_escaped(lol_html_element_t *link, const char *name, const char *value) {
    char escaped[1024], *end = escaped;
    for (; *value && end < escaped + sizeof escaped - 8; value++)
        end = *value == '&' ? stpcpy(end, "&amp;") : (*end = *value, end + 1);
    lol_html_element_set_attribute(link, name, strlen(name), escaped, end - escaped);
}

static lol_html_rewriter_directive_t tag_link(lol_html_element_t *link, void *) {
    lol_html_str_t key = lol_html_element_get_attribute(link, "href", 4);
    Row *found;
    HASH_FIND(hh, table, key.data, key.len, found);
    lol_html_str_free(key);
    if (found) {
        set_escaped(link, "name", found->cells[1]);
        set_escaped(link, "brand", found->cells[2]);
    }
    return LOL_HTML_CONTINUE;
}

int main(int argc, char **argv) {
    static char block[1 << 16], output[1 << 18];
    FILE *file = argc > 2 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return 2;
    load(file);
    fclose(file);
    setvbuf(stdout, output, _IOFBF, sizeof output);
    lol_html_rewriter_builder_t *builder = lol_html_rewriter_builder_new();
    lol_html_rewriter_builder_add_element_content_handlers(
        builder, lol_html_selector_parse("a[href]", 7), tag_link, NULL, NULL, NULL, NULL, NULL);
    for (int i = 2; i < argc; i++) {
        if (!(file = fopen(argv[i], "rb")))
            return 1;
        lol_html_rewriter_t *rewriter = lol_html_rewriter_build(
            builder, "UTF-8", 5, {1024, (size_t)-1}, write_chunk, NULL, true);
        for (size_t size; (size = fread(block, 1, sizeof block, file));)
            if (lol_html_rewriter_write(rewriter, block, size) != 0)
                return 1;
        if (lol_html_rewriter_end(rewriter) != 0)
            return 1;
        lol_html_rewriter_free(rewriter);
        fclose(file);
    }
}
