#include "base/malformed.h"

#include "base/text.h"

#include <stdio.h>

/* The first wording that fits an error is used. */
typedef struct {
    xmlParserErrors code;
    const char *clue; /* for a code with several causes: what libxml2's message holds; or NULL */
    const char *text; /* a ^ stands for the name that libxml2 gives */
} Wording;

#define BARE_AMPERSAND "this & starts no reference; write &amp; for the character itself"
#define BARE_ANGLE "this < starts no tag; write &lt; for the character itself"
#define BAD_CHARACTER_REFERENCE "a character reference is written as &#233; or &#xE9;"
#define BAD_CONTENT_MODEL "an element's content is declared as EMPTY, ANY, (a, b) or (a | b)"
#define BAD_MIXED_CONTENT "mixed content is declared as (#PCDATA) or (#PCDATA | a | b)*"
#define BAD_ATTRIBUTE_TYPE "an attribute's type is a word such as CDATA, or choices as in (a | b)"
#define BAD_PARAMETER_REFERENCE "a parameter entity is referred to as %name;"
#define BAD_DECLARATION                                                                            \
    "the XML declaration is written as <?xml version=\"1.0\" encoding=\"UTF-8\"?>"
#define UNBALANCED_ENTITY "markup that starts in an entity's text must end there too"
#define NO_CONDITIONAL_SECTION "only an external DTD can have a section that starts with <!["

static const Wording wordings[] = {
    {XML_ERR_DOCUMENT_START, NULL, "the root element should start here"},
    {XML_ERR_DOCUMENT_EMPTY, NULL, "the root element should start here"},
    {XML_ERR_DOCUMENT_END, NULL, CONTENT_AFTER_ROOT},
    {XML_ERR_INTERNAL_ERROR, "element content", "this markup cannot stand inside an element"},
    {XML_ERR_INTERNAL_ERROR, "Markup declaration", "this is not a declaration"},
    {XML_ERR_INTERNAL_ERROR, "depth", "the elements are nested too deeply"},
    {XML_ERR_NAME_TOO_LONG, NULL, "this name or value is too long"},

    {XML_ERR_NAME_REQUIRED, "EntityRef", BARE_AMPERSAND},
    {XML_ERR_ENTITYREF_NO_NAME, NULL, BARE_AMPERSAND},
    {XML_ERR_ENTITYREF_SEMICOL_MISSING, NULL,
     "the name after this & does not end with a semicolon; write &amp; for the character itself"},
    {XML_ERR_INVALID_HEX_CHARREF, NULL, BAD_CHARACTER_REFERENCE},
    {XML_ERR_INVALID_DEC_CHARREF, NULL, BAD_CHARACTER_REFERENCE},
    {XML_ERR_INVALID_CHARREF, NULL, BAD_CHARACTER_REFERENCE},
    {XML_ERR_UNDECLARED_ENTITY, "PEReference", "the parameter entity '^' is not declared"},
    {XML_ERR_UNDECLARED_ENTITY, "parse", "the text of the entity '^' is not well-formed"},
    {XML_ERR_UNDECLARED_ENTITY, NULL,
     "the entity '^' is not declared; without a DTD, XML has only &amp; &lt; &gt; &quot; &apos; "
     "and numbers such as &#160;"},
    {XML_ERR_UNPARSED_ENTITY, NULL, "the entity '^' is declared as NDATA, so it has no text"},
    {XML_ERR_ENTITY_IS_EXTERNAL, NULL, "an attribute cannot use the external entity '^'"},
    {XML_ERR_ENTITY_IS_PARAMETER, NULL, "'^' is a parameter entity, which only a DTD can use"},
    {XML_ERR_ENTITY_LOOP, NULL, "an entity refers to itself, or expands to too much text"},
    {XML_ERR_NOT_WELL_BALANCED, NULL, UNBALANCED_ENTITY},
    {XML_ERR_EXTRA_CONTENT, NULL, UNBALANCED_ENTITY},
    {XML_ERR_ENTITY_BOUNDARY, NULL, UNBALANCED_ENTITY},

    {XML_ERR_NAME_REQUIRED, "StartTag", BARE_ANGLE},
    {XML_ERR_NAME_REQUIRED, "attribute name",
     "an attribute's name, or the tag's >, should be here"},
    {XML_ERR_NAME_REQUIRED, NULL, "a name is missing here, or has a character that no name can"},
    {XML_ERR_GT_REQUIRED, "Start Tag", "the start tag of '^' does not end with > or />"},
    {XML_ERR_GT_REQUIRED, NULL, "a > should be here"},
    {XML_ERR_LTSLASH_REQUIRED, NULL, "an end tag should be here"},
    {XML_ERR_TAG_NOT_FINISHED, NULL, "the element '^' has no end tag"},
    {XML_ERR_SPACE_REQUIRED, "attributes construct", "a space, or the tag's >, should be here"},
    {XML_ERR_SPACE_REQUIRED, "PI ", "a space should follow the name in <?^"},
    {XML_ERR_SPACE_REQUIRED, NULL, "a space should be here"},
    {XML_ERR_LT_IN_ATTRIBUTE, "in entity", "an attribute cannot use the entity '^', which holds <"},
    {XML_ERR_LT_IN_ATTRIBUTE, NULL,
     "an attribute's value cannot hold <; write &lt;, or close its quotes"},
    {XML_ERR_ATTRIBUTE_NOT_STARTED, NULL, "an attribute's value must be in quotes"},
    {XML_ERR_ATTRIBUTE_NOT_FINISHED, NULL, "an attribute's value has no closing quote"},
    {XML_ERR_ATTRIBUTE_WITHOUT_VALUE, NULL, "the attribute '^' needs = and a value in quotes"},

    {XML_ERR_MISPLACED_CDATA_END, NULL, "text cannot hold ]]>; write ]]&gt;"},
    {XML_ERR_CDATA_NOT_FINISHED, NULL,
     "a CDATA section does not end with ]]>, or has a character that XML 1.0 cannot hold"},
    {XML_ERR_HYPHEN_IN_COMMENT, NULL, "a comment cannot hold two hyphens in a row"},
    {XML_ERR_COMMENT_NOT_FINISHED, NULL,
     "a comment does not end with -->, or has a character that XML 1.0 cannot hold"},
    {XML_ERR_PI_NOT_STARTED, NULL, "a name should follow <?"},
    {XML_ERR_PI_NOT_FINISHED, NULL,
     "<?^ does not end with ?>, or has a character that XML 1.0 cannot hold"},

    {XML_ERR_RESERVED_XML_NAME, NULL,
     "<?xml can stand only at the very start, in lower case and with not even a space before it"},
    {XML_ERR_XMLDECL_NOT_STARTED, NULL, BAD_DECLARATION},
    {XML_ERR_XMLDECL_NOT_FINISHED, NULL, BAD_DECLARATION},
    {XML_ERR_VERSION_MISSING, NULL, BAD_DECLARATION},
    {XML_ERR_EQUAL_REQUIRED, NULL, BAD_DECLARATION},
    {XML_ERR_STRING_NOT_STARTED, NULL, BAD_DECLARATION},
    {XML_ERR_STRING_NOT_CLOSED, NULL, BAD_DECLARATION},
    {XML_ERR_ENCODING_NAME, NULL, BAD_DECLARATION},
    {XML_ERR_UNKNOWN_VERSION, NULL, "there is no XML version '^'"},
    {XML_ERR_STANDALONE_VALUE, NULL, "standalone must be 'yes' or 'no'"},
    {XML_ERR_UNKNOWN_ENCODING, NULL, "unknown encoding '^'"},
    {XML_ERR_UNSUPPORTED_ENCODING, NULL, "unknown encoding '^'"},

    {XML_ERR_DOCTYPE_NOT_FINISHED, NULL, "the DOCTYPE should end here with >"},
    {XML_ERR_LITERAL_NOT_STARTED, NULL, "an identifier in quotes should be here"},
    {XML_ERR_URI_REQUIRED, NULL, "an identifier in quotes should be here"},
    {XML_ERR_PUBID_REQUIRED, NULL, "an identifier in quotes should be here"},
    {XML_ERR_LITERAL_NOT_FINISHED, NULL,
     "an identifier has no closing quote, or has a character that it cannot hold"},
    {XML_ERR_URI_FRAGMENT, NULL, "a system identifier cannot hold #"},
    {XML_ERR_INVALID_URI, NULL, "the system identifier '^' is not a URI"},
    {XML_ERR_VALUE_REQUIRED, NULL, "an entity needs text in quotes, SYSTEM or PUBLIC"},
    {XML_ERR_ENTITY_NOT_STARTED, NULL, "an entity's text must be in quotes"},
    {XML_ERR_ENTITY_NOT_FINISHED, "not terminated",
     "the declaration of '^' should end here with >"},
    {XML_ERR_ENTITY_NOT_FINISHED, NULL, "an entity's text has no closing quote"},
    {XML_ERR_ENTITY_CHAR_ERROR, NULL, "in an entity's text, & and % can only start references"},
    {XML_ERR_ENTITY_PE_INTERNAL, NULL, "a parameter entity can stand only between declarations"},
    {XML_ERR_PEREF_NO_NAME, NULL, BAD_PARAMETER_REFERENCE},
    {XML_ERR_PEREF_SEMICOL_MISSING, NULL, BAD_PARAMETER_REFERENCE},
    {XML_ERR_NOTATION_NOT_STARTED, NULL, "a notation's name, or a list of names, should be here"},
    {XML_ERR_NOTATION_NOT_FINISHED, NULL, "a notation, or a list of notations, should end here"},
    {XML_ERR_NOTATION_PROCESSING, NULL, "the notation '^' needs SYSTEM or PUBLIC"},
    {XML_ERR_ATTLIST_NOT_STARTED, NULL, BAD_ATTRIBUTE_TYPE},
    {XML_ERR_ATTLIST_NOT_FINISHED, NULL, BAD_ATTRIBUTE_TYPE},
    {XML_ERR_NMTOKEN_REQUIRED, NULL, BAD_ATTRIBUTE_TYPE},
    {XML_ERR_MIXED_NOT_STARTED, NULL, BAD_MIXED_CONTENT},
    {XML_ERR_MIXED_NOT_FINISHED, NULL, BAD_MIXED_CONTENT},
    {XML_ERR_PCDATA_REQUIRED, NULL, BAD_MIXED_CONTENT},
    {XML_ERR_ELEMCONTENT_NOT_STARTED, NULL, BAD_CONTENT_MODEL},
    {XML_ERR_ELEMCONTENT_NOT_FINISHED, "depth", "an element's declaration is nested too deeply"},
    {XML_ERR_ELEMCONTENT_NOT_FINISHED, NULL, BAD_CONTENT_MODEL},
    {XML_ERR_SEPARATOR_REQUIRED, NULL, BAD_CONTENT_MODEL},
    {XML_ERR_CONDSEC_INVALID, NULL, NO_CONDITIONAL_SECTION},
    {XML_ERR_CONDSEC_INVALID_KEYWORD, NULL, NO_CONDITIONAL_SECTION},
    {XML_ERR_CONDSEC_NOT_FINISHED, NULL, NO_CONDITIONAL_SECTION},
};

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static bool message_has(const xmlError *raised, const char *clue) {
    return strstr(or_empty(raised->message), clue);
}

/* In an attribute, a CDATA section or a processing instruction, libxml2 stops at a character that
 * XML cannot hold, but blames something else. Returns that character, or else -1. */
static int32_t character_stopped_at(const xmlError *raised) {
    const xmlParserCtxt *parser = raised->domain == XML_FROM_PARSER ? raised->ctxt : NULL;
    bool may_hide = raised->code == XML_ERR_PI_NOT_FINISHED ||
                    raised->code == XML_ERR_CDATA_NOT_FINISHED ||
                    (raised->code == XML_ERR_INVALID_CHAR && raised->int1 == 0 &&
                     (message_has(raised, "UTF-8") || message_has(raised, "attribute")));
    if (!may_hide || !parser || !parser->input || parser->input->cur >= parser->input->end)
        return -1;
    Slice rest = slice_between((const char *)parser->input->cur, (const char *)parser->input->end);
    size_t size = 0;
    int32_t character = text_next(rest, &size);
    return text_find_non_xml(slice_head(rest, size)) == 0 ? character : -1;
}

bool malformed_is_encoding(const xmlError *raised) {
    if (raised->code == XML_ERR_INVALID_CHAR)
        return message_has(raised, "UTF-8") && character_stopped_at(raised) < 0;
    return raised->code == XML_ERR_INVALID_ENCODING || raised->code == XML_IO_ENCODER ||
           raised->domain == XML_FROM_I18N;
}

bool malformed_is_forgivable(const xmlError *raised, const xmlParserCtxt *parser) {
    if (!parser)
        return false;
    bool is_own_text = raised->ctxt == parser && !parser->inSubset && parser->depth == 0;
    switch (raised->code) {
    case XML_ERR_UNDECLARED_ENTITY:
        return !message_has(raised, "PEReference") && !message_has(raised, "parse");
    case XML_ERR_NAME_REQUIRED:
        return is_own_text && message_has(raised, "EntityRef");
    case XML_ERR_ENTITYREF_NO_NAME:
    case XML_ERR_ENTITYREF_SEMICOL_MISSING:
    case XML_ERR_INVALID_HEX_CHARREF:
    case XML_ERR_INVALID_DEC_CHARREF:
    case XML_ERR_INVALID_CHARREF:
        return is_own_text;
    case XML_ERR_INVALID_CHAR:
        return is_own_text || !message_has(raised, "CharRef");
    default:
        return malformed_is_encoding(raised) || character_stopped_at(raised) >= 0;
    }
}

static const char *find_wording(const xmlError *raised) {
    for (const Wording *each = wordings; each < wordings + COUNT_OF(wordings); each++)
        if ((int)each->code == raised->code && (!each->clue || message_has(raised, each->clue)))
            return each->text;
    return "the XML is not well-formed here";
}

static void describe_character(int32_t character, const xmlParserCtxt *parser, char *out,
                               size_t size) {
    const char *version = parser ? or_empty((const char *)parser->version) : "";
    const char *note = strcmp(version, "1.1") == 0 ? ", and XML 1.1 is read as XML 1.0" : "";
    if (character > 0x10FFFF)
        snprintf(out, size, "this character reference is past the end of Unicode");
    else
        snprintf(out, size, "XML 1.0 cannot hold the character U+%04X%s", (unsigned)character,
                 note);
}

static void describe_mismatch(const xmlError *raised, char *out, size_t size) {
    Slice start = slice_of(or_empty(raised->str1)), end = slice_of(or_empty(raised->str2));
    /* That is libxml2's word for an end tag with no name. */
    if (slice_is(end, "unparsable"))
        end.size = 0;
    /* libxml2 gives the names without their prefixes. */
    const char *note = slice_equal(start, end) ? "; their prefixes differ" : "";
    snprintf(out, size, "tag mismatch: </%.*s> does not close <%.*s>, which starts on line %d%s",
             SHOWN(end), SHOWN(start), raised->int1, note);
}

static void describe_by_code(const xmlError *raised, bool in_doctype, char *out, size_t size) {
    const char *text = find_wording(raised), *mark = strchrnul(text, '^');
    Slice name = slice_of(*mark ? or_empty(raised->str1) : "");
    snprintf(out, size, "%s%.*s%.*s%s", in_doctype ? "in the DOCTYPE, " : "", (int)(mark - text),
             text, SHOWN(name), mark + (*mark != '\0'));
}

static void keep_message(const xmlError *raised, char *out, size_t size) {
    Slice message = text_trim(slice_of(or_empty(raised->message)));
    snprintf(out, size, "%.*s", SHOWN(message));
    for (char *at = out; (at = strchr(at, '\n'));)
        *at = ' ';
}

/* Newer versions of libxml2 have one message for every encoding; UTF-8 is read with no encoder. */
static bool is_bad_utf8(const xmlError *raised) {
    if (!message_has(raised, "Invalid bytes"))
        return message_has(raised, "proper UTF-8");
    const xmlParserCtxt *parser = raised->ctxt;
    return parser && parser->input && parser->input->buf && !parser->input->buf->encoder;
}

void malformed_describe(const xmlError *raised, const xmlParserCtxt *parser, char *out,
                        size_t size) {
    if (!parser && raised->domain == XML_FROM_PARSER)
        parser = raised->ctxt;
    bool in_doctype = parser && parser->inSubset && raised->code != XML_ERR_DOCTYPE_NOT_FINISHED;
    if (malformed_is_encoding(raised))
        snprintf(out, size, "these bytes are not %s",
                 is_bad_utf8(raised) ? "UTF-8" : "in the encoding that the file is read in");
    else if (raised->domain != XML_FROM_PARSER && raised->domain != XML_FROM_NAMESPACE)
        keep_message(raised, out, size);
    else if (character_stopped_at(raised) >= 0)
        describe_character(character_stopped_at(raised), parser, out, size);
    else if (raised->code == XML_ERR_INVALID_CHAR)
        describe_character(raised->int1, parser, out, size);
    else if (raised->code == XML_ERR_TAG_NAME_MISMATCH)
        describe_mismatch(raised, out, size);
    else if (raised->code == XML_ERR_ATTRIBUTE_REDEFINED)
        snprintf(out, size, "the attribute '%s%s%s' stands twice in this tag",
                 or_empty(raised->str1), raised->str2 ? ":" : "", or_empty(raised->str2));
    else
        describe_by_code(raised, in_doctype, out, size);
}
