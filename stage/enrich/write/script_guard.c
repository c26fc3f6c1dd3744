#include "enrich/write/script_guard.h"

#include "base/name.h"
#include "document/html/element_names.h"
#include "document/html/tokens.h"

/* Browsers keep gaining events, so any on... counts, but for some plain words. */
static bool is_event_handler(Slice name) {
    if (name.size < strlen("oncut") || !slice_starts_caseless(name, SLICE("on")))
        return false;
    for (size_t i = 0; i < name.size; i++)
        if (!html_starts_name(name.data[i]))
            return false;
    static const char *const words[] = {"onboard", "ongoing", "onhand", "onhold",
                                        "onion",   "onix",    "online", "onorder",
                                        "onsale",  "onset",   "onsite", "ontolog"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (slice_starts_caseless(name, slice_of(words[i])))
            return false;
    return true;
}

/* The last four are SVG's, which can animate a link. */
static bool holds_url(Slice name) {
    return slice_is_among(name_local(name), "href src action formaction data from to by values ");
}

bool attribute_may_run(Slice name) {
    return is_event_handler(name) || slice_is_among(name, "srcdoc ") || holds_url(name);
}

/* A browser drops controls and spaces before a URL, and tabs and line ends inside it. */
static bool is_script_url(Slice url) {
    char start[128];
    size_t size = 0;
    for (size_t i = 0; i < url.size && size < sizeof start - 1 && url.data[i] != ','; i++)
        if ((unsigned char)url.data[i] > ' ')
            start[size++] = html_lower(url.data[i]);
    start[size] = '\0';
    Slice text = {start, size};
    if (slice_starts(text, SLICE("data:")))
        return strstr(start, "html") || strstr(start, "xml") || strstr(start, "script");
    return slice_starts(text, SLICE("javascript:")) || slice_starts(text, SLICE("vbscript:"));
}

/* Whether any value of this attribute, on the element `owner`, is script or loads some. */
static bool always_runs(Slice owner, Slice name) {
    if (!holds_url(name))
        return attribute_may_run(name);
    return slice_is_among(name_local(name), "href src ") &&
           slice_is_among(name_local(owner), "script base ");
}

bool guard_attribute(Window *window, const Element *element, Slice name, bool is_named,
                     Slice value) {
    if (holds_url(name) && is_script_url(value))
        return FAIL_DOCUMENT(window->document->error, window_place(window, element->start),
                             "%.*s=\"%.*s\" would run as script, and is never written", SHOWN(name),
                             SHOWN(value));
    Slice owner = {window_at(window, element->start + 1), element->name_size};
    if (is_named || !always_runs(owner, name))
        return true;
    return FAIL_DOCUMENT(
        window->document->error, window_place(window, element->start),
        "a browser would take the attribute '%.*s' for script; rename the column in "
        "metadataMap (%s %.*s=NAME) or, if you mean it, ask for the attribute by name",
        SHOWN(name), SHORT_SETTING("values"), SHOWN(name));
}

bool guard_fragment_attribute(Window *window, const Element *element, Slice owner, Slice name,
                              Slice value) {
    if (!always_runs(owner, name))
        return guard_attribute(window, element, name, true, value);
    return FAIL_DOCUMENT(window->document->error, window_place(window, element->start),
                         "a browser would take the attribute '%.*s' for script, so a fragment "
                         "cannot put a column in it",
                         SHOWN(name));
}

bool guard_content(Window *window, const Element *element, Slice name) {
    if (!(html_traits(name_local(name)) & HTML_RAW_TEXT))
        return true;
    return FAIL_DOCUMENT(
        window->document->error, window_place(window, element->start),
        "nothing is written into '%.*s', whose content is script, style or other raw "
        "text that cannot be escaped",
        SHOWN(name));
}
