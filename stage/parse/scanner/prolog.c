#include "parse/scanner/prolog.h"

#include "base/name.h"
#include "base/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

static bool take(Slice *rest, const char *word) {
    bool there = slice_starts(*rest, slice_of(word));
    *rest = slice_from(*rest, there ? strlen(word) : 0);
    return there;
}

/* The markup's closing > bounds the strspn here and in take_quoted, since no set of bytes has >. */
static bool take_space(Slice *rest) {
    size_t size = strspn(rest->data, " \t\r\n");
    *rest = slice_from(*rest, size);
    return size > 0;
}

static bool take_quoted(Slice *rest, const char *allowed, Slice *value) {
    const char *quote = *rest->data == '"' ? "\"" : "'";
    if (!take(rest, quote))
        return false;
    *value = slice_head(*rest, strspn(rest->data, allowed));
    *rest = slice_from(*rest, value->size);
    return take(rest, quote);
}

/* Takes ` name="value"`, or nothing. */
static bool take_setting(Slice *rest, const char *name, Slice *value) {
    Slice after = *rest;
    if (!take_space(&after) || !take(&after, name))
        return false;
    take_space(&after);
    if (!take(&after, "="))
        return false;
    take_space(&after);
    if (!take_quoted(&after, LETTERS DIGITS "._-", value))
        return false;
    *rest = after;
    return true;
}

bool prolog_take_declaration(Prolog *prolog, Slice markup) {
    if (slice_equal(markup, SLICE("<?xml version=\"1.0\" encoding=\"UTF-8\"?>")))
        return true;
    Slice value;
    if (!take(&markup, "<?xml") || !take_setting(&markup, "version", &value) ||
        !slice_is(value, "1.0"))
        return false;
    if (take_setting(&markup, "encoding", &value) && strspn(value.data, LETTERS) == 0)
        return false;
    bool stated = take_setting(&markup, "standalone", &value);
    take_space(&markup);
    if (!slice_is(markup, "?>") || (stated && !slice_is(value, "yes") && !slice_is(value, "no")))
        return false;
    prolog->standalone = stated && slice_is(value, "yes");
    return true;
}

static bool take_identifier(Slice *rest) {
    Slice value;
    return take_space(rest) && take_quoted(rest, LETTERS DIGITS " \r\n-()+,./:=?;!*#@$_%", &value);
}

bool prolog_take_doctype(Prolog *prolog, Slice markup) {
    if (prolog->has_doctype || !take(&markup, "<!DOCTYPE") || !take_space(&markup))
        return false;
    Slice name = slice_head(markup, strcspn(markup.data, " \t\r\n>"));
    markup = slice_from(markup, name.size);
    take_space(&markup);
    size_t identifiers = take(&markup, "PUBLIC") ? 2 : take(&markup, "SYSTEM");
    for (size_t i = 0; i < identifiers; i++)
        if (!take_identifier(&markup))
            return false;
    take_space(&markup);
    if (!slice_is(markup, ">") || !name_is_qualified(name))
        return false;
    prolog->has_doctype = true;
    prolog->has_external_subset = identifiers > 0;
    return true;
}

void prolog_restate(const Prolog *prolog, Buffer *out) {
    buffer_format(out, "<?xml version='1.0'%s?>", prolog->standalone ? " standalone='yes'" : "");
    if (prolog->has_doctype)
        buffer_format(out, "<!DOCTYPE root%s>",
                      prolog->has_external_subset ? " SYSTEM 'unread'" : "");
}
