#include "support/generate.h"

#include <stdlib.h>

size_t roll(Dice *dice, size_t sides) {
    return (size_t)nrand48(dice->state) % sides;
}

static const char *some_name(Dice *dice, unsigned features) {
    return features & WITH_NAMESPACES && roll(dice, 4) == 0 ? PICK(dice, "p:k", "q:k", "p:a")
                                                            : PICK(dice, "a", "b", "k", "k");
}

static void add_attributes(Dice *dice, unsigned features, Buffer *out) {
    if (features & WITH_NAMESPACES && roll(dice, 3) == 0)
        buffer_add_text(out, PICK(dice, " xmlns='urn:1'", " xmlns=''", " xmlns:p='urn:1'",
                                  " xmlns:p='urn:2' p:x='7'", " xmlns:q='urn:1' q:x='8'"));
    if (roll(dice, 2))
        buffer_add_text(out, PICK(dice, " x='7'", " x=\"8\"", "\r\n x = '&#55;'", " x='>\"'"));
    if (roll(dice, 3) == 0)
        buffer_add_text(out, features & WITH_DTD && roll(dice, 2)
                                 ? " y='&seven;'"
                                 : PICK(dice, " y='8'", " y='\t7\r\n'", " y='é&amp;'", " y=''"));
    buffer_add_text(out, PICK(dice, "", "", "", " "));
}

static const char *some_content(Dice *dice, unsigned features) {
    if (features & WITH_DTD && roll(dice, 6) == 0)
        return PICK(dice, "&seven;", "&markup;", "&nothing;");
    return roll(dice, 2) ? PICK(dice, "7", "8", "9")
                         : PICK(dice, " ", "\r\n", "\r", "<![CDATA[7]]>", "<![CDATA[<k>]]]>",
                                "&#x38;", "<!--<k>'-->", "<?go \"<k>?>", "]] ", "é😀", "&lt;", "> ");
}

static void add_element(Dice *dice, unsigned features, size_t depth, Buffer *out) {
    const char *name = some_name(dice, features);
    buffer_format(out, "<%s", name);
    add_attributes(dice, features, out);
    if (depth && roll(dice, 8) == 0) {
        buffer_add_text(out, "/>");
        return;
    }
    buffer_add_byte(out, '>');
    bool leaf = depth > 3 || (depth && roll(dice, 2));
    for (size_t count = 1 + roll(dice, leaf ? 2 : 5); count--;)
        if (leaf || roll(dice, 5) == 0)
            buffer_add_text(out, some_content(dice, features));
        else
            add_element(dice, features, depth + 1, out);
    buffer_format(out, "</%s%s>", name, PICK(dice, "", "", "", "\n"));
}

static void add_entity(Dice *dice, const char *name, Buffer *out) {
    buffer_format(out, "<!ENTITY %s %s>", name,
                  roll(dice, 5)
                      ? PICK(dice, "'7'", "''", "' 7\t\r\n8 '", "'é&amp;&#38;#60;'", "'>\"]]'")
                      : PICK(dice, "'&nothing;7'", "'<k>7</k>'", "'&#13;'", "']]>'", "'&#38;'",
                             "'&#60;'", "SYSTEM 'e'", "SYSTEM 'e' NDATA n", "'&u;'"));
}

static void add_attribute_list(Dice *dice, unsigned features, Buffer *out) {
    buffer_format(out, "<!ATTLIST %s", some_name(dice, features));
    for (size_t count = 1 + roll(dice, 2); count--;) {
        buffer_add_text(out, PICK(dice, " x", " x", " y", " y", " p:x", " xml:lang", " xmlns",
                                  " xmlns:p", " a:b:c"));
        buffer_add_text(out, PICK(dice, " CDATA", " CDATA", " ID", " NMTOKENS", " (7|8)"));
        buffer_add_text(out, PICK(dice, " #IMPLIED", " #REQUIRED", " '7'", " #FIXED '8'", " ''",
                                  " ' 7  8&#9;'", " 'urn:1'", " '&amp;'"));
    }
    buffer_add_byte(out, '>');
}

static void add_any_dtd(Dice *dice, unsigned features, Buffer *out) {
    buffer_add_text(out,
                    PICK(dice, "<!DOCTYPE a [", "<!DOCTYPE a[\r", "<!DOCTYPE a SYSTEM '~' [\n"));
    add_entity(dice, "seven", out);
    add_entity(dice, "markup", out);
    buffer_add_text(out, roll(dice, 8) ? "<!ENTITY nothing ''>" : "");
    for (size_t count = roll(dice, 5); count--;)
        if (roll(dice, 2))
            add_attribute_list(dice, features, out);
        else
            buffer_add_text(out, PICK(dice, "<!--]>'-->", "<?p ']>?>", "<!ELEMENT a (k|b)*>",
                                      "<!ELEMENT k EMPTY>", "<!NOTATION n SYSTEM 'n'>",
                                      "<!ENTITY seven '8'>", "<!ENTITY % u ''>",
                                      "<!ENTITY % p '<!ENTITY u \"8\">'>%p;",
                                      "<!ENTITY % x SYSTEM 'x'>%x;"));
    buffer_add_text(out, PICK(dice, "]>", "] >\r\n", "]><!--c-->"));
}

void generate_document(Dice *dice, unsigned features, Buffer *out) {
    buffer_add_text(out, PICK(dice, "", "\xEF\xBB\xBF", "<?xml version='1.0'?>\r\n", "<!--c-->\n",
                              "<?xml version=\"1.0\" encoding=\"utf-8\" ?>"));
    if (features & WITH_ANY_DTD)
        add_any_dtd(dice, features, out);
    else if (features & WITH_DTD)
        buffer_add_text(out, "<!DOCTYPE a [<!ENTITY seven '7'><!ENTITY nothing ''><?p ']>?>"
                             "<!ENTITY markup '<k x=\"8\">&seven;</k>'><!--'-->"
                             "<!ATTLIST b x CDATA '7'>]>");
    add_element(dice, features, 0, out);
    buffer_add_text(out, PICK(dice, "", "\n", "<!--z-->\n"));
}

static const char *some_predicate(Dice *dice, bool streams) {
    if (streams || roll(dice, 3) == 0)
        return PICK(dice, "[@x]", "[@x='7']", "[@x!='7']", "[not(@y)]", "[1]", "[2]", "[@x][2]",
                    "[2][@x]", "[@x='8' or '8'=@y]", "[@* and not(@x='7')]", "[@*='8']");
    return PICK(dice, "[k]", "[. > 7]", "[last()]", "[../@x]", "[../k=7]", "[not(*)]", "[.//k=8]",
                "[position()>1]", "[ancestor::a]", "[ancestor::a/k]", "[ancestor::b/@x=7]",
                "[..=7]", "[following-sibling::k]", "[preceding::k]", "[/*/@x]", "[/*/k]",
                "[count(*)]", "[comment()]", "[text()='7']", "[name(..)='a']",
                "[string-length()=1]", "[-@x<-7]", "[count(ancestor::*)=2]", "[(k|b)[1]=7]",
                "[parent::*[k]]", "[../../k]");
}

static void add_path(Dice *dice, unsigned features, bool streams, Buffer *out) {
    buffer_add_text(out, PICK(dice, "/", "//", "//", "", ".//", "/*/"));
    for (size_t step = 0, count = 1 + roll(dice, 3); step < count; step++) {
        if (step)
            buffer_add_text(out, PICK(dice, "/", "/", "//", "/./"));
        if (step && !streams && roll(dice, 4) == 0)
            buffer_add_text(out, PICK(dice, "parent::", "ancestor::", "descendant::", "self::",
                                      "following-sibling::", "descendant-or-self::"));
        buffer_add_text(out, roll(dice, 3) ? some_name(dice, features) : "*");
        if (roll(dice, 3) == 0)
            buffer_add_text(out, some_predicate(dice, streams));
    }
}

void generate_xpath(Dice *dice, unsigned features, bool streams, Buffer *out) {
    const char *ending = roll(dice, 4) ? "" : PICK(dice, "/@x", "//@x", "/@y", "/@*");
    for (size_t count = 1 + roll(dice, 2); count--;) {
        add_path(dice, features, streams, out);
        buffer_format(out, "%s%s", ending, count ? " | " : "");
    }
}
