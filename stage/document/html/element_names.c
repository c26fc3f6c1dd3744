#include "document/html/element_names.h"

#include <pthread.h>

/* From WHATWG HTML, section 13.2.6, with the obsolete elements that gumbo still knows. Each name
 * has a space after it. */
static const struct {
    HtmlTrait trait;
    const char *names;
} lists[] = {
    {HTML_VOID, "area base basefont bgsound br col embed frame hr image img input keygen link meta "
                "param source track wbr "},
    {HTML_RAW_TEXT, "iframe noembed noframes plaintext script style xmp "},
    {HTML_ESCAPABLE_TEXT, "textarea title "},
    {HTML_HOLDS_NO_TEXT, "colgroup frameset head html table tbody tfoot thead tr "},
    {HTML_NEVER_NESTS,
     "a body caption colgroup dd dt head html li option p tbody td tfoot th thead "
     "tr "},
    {HTML_MAY_BE_IGNORED,
     "body caption col colgroup form frame head html noscript tbody td tfoot th "
     "thead tr "},
    {HTML_FITS_SELECT, "optgroup option "},
    {HTML_ENDS_FOREIGN,
     "b big blockquote body br center code dd div dl dt em embed font h1 h2 h3 h4 "
     "h5 h6 head hr i img li listing menu meta nobr ol p pre ruby s small span "
     "strike strong sub sup table tt u ul var "},
    {HTML_HOLDS_HTML, "annotation-xml desc foreignobject mi mn mo ms mtext title "},
    {HTML_CHANGES_MODE, "col frameset image isindex math select svg template "},
};

static HtmlNames table;

HtmlNameCode html_name_code(Slice name) {
    HtmlNameCode code = 0;
    for (size_t i = 0; i < name.size; i++)
        code = html_name_code_add(code, name.data[i]);
    return code;
}

static void add_trait(Slice name, HtmlTrait trait) {
    HtmlNameCode code = html_name_code(name);
    size_t i = html_name_slot(code);
    while (table.slots[i].traits && table.slots[i].code != code)
        i = (i + 1) % HTML_NAME_SLOTS;
    table.slots[i].code = code;
    table.slots[i].name = name.data;
    table.slots[i].size = (unsigned)name.size;
    table.slots[i].traits |= trait;
}

static void fill_table(void) {
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const char *name = lists[i].names, *end; (end = strchr(name, ' ')); name = end + 1)
            add_trait(slice_between(name, end), lists[i].trait);
}

const HtmlNames *html_names(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    return &table;
}

unsigned html_traits(Slice name) {
    return html_names_find(html_names(), name, html_name_code(name));
}
